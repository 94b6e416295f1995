import io
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import imgsom
from fixtures.photos import draw, fill, ids_by_path
from imgsom.library.indexing import uploads


def jpeg(seed):
    buffer = io.BytesIO()
    draw(seed).save(buffer, "JPEG")
    return io.BytesIO(buffer.getvalue())


def test_uploads_of_one_name_are_all_kept_and_a_repeat_is_not_doubled(library):
    names = ["trip/a.jpg", "trip/a.jpg", "trip/a.jpg/b.jpg", "trip/a.jpg"]
    paths = [library.save_upload(name, jpeg(seed % 3)) for seed, name in enumerate(names)]
    assert paths[3] == paths[0]
    for seed, (name, path) in enumerate(zip(names, paths, strict=True)):
        assert path.endswith(os.path.normpath(name))
        assert Path(path).read_bytes() == jpeg(seed % 3).getvalue()
    assert library.index_uploads().added == library.info().uploads == 3


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["..", "/", "\\", ".", "a", " ", "~", "\0", "C:", "\n", "é" * 99])))
def test_no_name_leaves_the_upload_folder(library, pieces):
    try:
        path = library.save_upload("".join(pieces) + "x.jpg", io.BytesIO(b"x"))
    except imgsom.InputError:
        return
    assert path is None or Path(path).resolve().is_relative_to(library.folder / "uploads")
    assert os.listdir(library.folder / "incoming") == []


def test_what_a_scan_would_pass_over_is_not_kept(library):
    for name in ["t/.DS_Store", "t/._a.jpg", "t/@eaDir/a.jpg", "t/film.mov", "t/a.xmp"]:
        assert library.save_upload(name, jpeg(1)) is None
    assert os.listdir(library.folder / "uploads") == []


def test_an_oversized_upload_is_refused_and_leaves_nothing(library, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_FILE_BYTES", 100)
    with pytest.raises(imgsom.InputError, match="over the limit"):
        library.save_upload("a.jpg", jpeg(1))
    assert os.listdir(library.folder / "uploads") + os.listdir(library.folder / "incoming") == []


def test_only_uploads_can_be_deleted(library, photos):
    [original] = fill(photos, 1)
    uploaded = library.save_upload("trip/a.jpg", io.BytesIO(original.read_bytes()))
    library.index(photos)
    library.index_uploads()
    ids = ids_by_path(library)
    with pytest.raises(imgsom.InputError, match="only uploads"):
        library.delete_upload(ids[str(original)])
    library.delete_upload(ids[uploaded])
    assert original.exists()
    assert os.listdir(library.folder / "uploads") == []
    assert library.thumbnail(library.photo(ids[str(original)]))
    assert library.index().unchanged == len(library) == 1


def test_uploads_move_with_their_library(library, tmp_path):
    library.save_upload("a.jpg", jpeg(1))
    library.index_uploads()
    library.close()
    with imgsom.Library(shutil.move(library.folder, tmp_path / "moved"), workers=1) as moved:
        assert moved.index().unchanged == 1
        assert list(ids_by_path(moved)) == [str(tmp_path / "moved/uploads/a.jpg")]
