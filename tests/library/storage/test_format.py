"""The library's folder: its privacy, its version, and the libraries that releases stored."""

import os
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

import imgsom
from fixtures.photos import fill, ids_by_path
from imgsom.library.storage import schema
from tests.systems import WINDOWS

STORED = sorted((Path(__file__).parents[3] / "fixtures/libraries").glob("format-*.tar.xz"))


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def respell(catalogue):
    """The stored libraries come from Linux: give their paths this system's separator."""
    with closing(sqlite3.connect(catalogue)) as connection, connection:
        for table in ("roots", "folders"):
            sql = f"UPDATE {table} SET path = CAST(replace(path, '/', ?) AS BLOB)"
            connection.execute(sql, [os.sep])


def test_there_is_a_stored_library_for_every_format():
    assert len(STORED) == len(schema.MIGRATIONS)


@pytest.mark.parametrize("archive", STORED, ids=lambda path: path.name)
def test_a_stored_library_opens_whole(archive, tmp_path):
    with tarfile.open(archive) as file:
        file.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
        file.extractall(tmp_path)
    if WINDOWS:
        respell(tmp_path / "catalogue.sqlite")
    root = Path("/photos")
    with imgsom.Library(tmp_path, workers=1) as library:
        ids = ids_by_path(library)
        upload = str(tmp_path / "uploads/trip/upload.jpg")
        expected = {str(root / name) for name in ("0000.jpg", "0001.jpg", "0002.jpg", "twin.jpg")}
        assert set(ids) == expected | {upload}
        assert [(one.path, one.exclude) for one in library.info().roots] == [(str(root), ["*.gif"])]
        assert [path for path, _ in library.skipped()] == [str(root / "broken.jpg")]
        assert library.forgettable().missing == 1
        assert library._context.catalogue.database.value("SELECT count(*) FROM verdicts") == 2
        for extractor in (None, "lab", "haar"):
            matches = library.similar(ids[str(root / "0000.jpg")], extractor=extractor)
            assert (len(matches), matches[0].path) == (4, str(root / "twin.jpg"))
        assert imgsom.images.unpack(library.thumbnail(library.photo(ids[upload]))).shape == (
            64,
            96,
            3,
        )
        report = library.index()
        assert (report.offline, report.added, len(library)) == (4, 0, 5)


def test_a_migration_backs_up_first_and_is_all_or_nothing(library, photos, monkeypatch):
    fill(photos, 3)
    library.index(photos)
    library.close()
    today = list(schema.MIGRATIONS)
    step = "ALTER TABLE files ADD COLUMN stars INTEGER DEFAULT 3"
    monkeypatch.setattr(schema, "MIGRATIONS", [*today, f"{step}; SELECT * FROM nowhere"])
    with pytest.raises(imgsom.LibraryError):
        imgsom.Library(library.folder)
    monkeypatch.setattr(schema, "MIGRATIONS", [*today, step])
    with imgsom.Library(library.folder) as migrated:
        assert migrated._context.catalogue.database.value("SELECT sum(stars) FROM files") == 9
    with closing(sqlite3.connect(library.folder / f"catalogue-format-{len(today)}.backup")) as old:
        assert old.execute("PRAGMA user_version").fetchone() == (len(today),)
        assert old.execute("SELECT count(*) FROM files").fetchone() == (3,)


def test_a_newer_library_is_refused_untouched(library):
    library._context.catalogue.database.rows("PRAGMA user_version = 999")
    library.close()
    before = snapshot(library.folder)
    with pytest.raises(imgsom.LibraryError, match="newer imgsom"):
        imgsom.Library(library.folder)
    assert snapshot(library.folder) == before


@pytest.mark.parametrize("name", ["Uploads/mine.jpg", "catalogue.sqlite"])
def test_somebody_elses_folder_is_refused_untouched(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine, and long enough to be no empty database")
    before = snapshot(tmp_path)
    with pytest.raises(imgsom.LibraryError):
        imgsom.Library(tmp_path)
    assert snapshot(tmp_path) == before


@pytest.mark.skipif(WINDOWS, reason="Windows has no permission bits, and Wine no access lists")
def test_only_its_owner_can_read_a_library(library, photos):
    fill(photos, 1)
    library.index(photos)
    for path in (library.folder, *library.folder.iterdir()):
        assert path.stat().st_mode & 0o077 == 0, path
