"""What is particular to Windows. `.ci/windows --all` runs this under Wine."""

import csv
import ctypes
import io
import os
import shutil
import stat
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from fixtures.generated import generate
from fixtures.photos import COMMAND, fill, ids_by_path, put
from imgsom import Library
from imgsom.features import get_extractor
from imgsom.library import Filter
from imgsom.library.indexing.entries import changes_and_inodes
from imgsom.library.storage import originals
from imgsom.library.storage.kinds import vectors_of
from tests.systems import WINDOWS

pytestmark = pytest.mark.skipif(not WINDOWS, reason="particular to Windows")

VECTORS = np.random.default_rng(0).random((1500, 256), np.float32)
"""Over 1 MiB, so a map of them is mapped rather than read."""


@pytest.fixture
def library(tmp_path):
    with Library(tmp_path / "library", workers=1) as opened:
        yield opened


@pytest.fixture
def photos(tmp_path):
    return tmp_path / "Photos"


def names(library):
    return sorted(os.path.basename(path) for path in ids_by_path(library))


def set_attributes(path, attributes):
    """Returns whether the file system kept them."""
    assert ctypes.windll.kernel32.SetFileAttributesW(str(path), attributes)
    return path.stat().st_file_attributes & attributes == attributes


# Scanning


def test_an_edit_that_keeps_size_and_mtime_is_seen(library, photos):
    path = put(photos / "a.bmp", 1)
    library.index(photos)
    before = path.stat()
    path.write_bytes(path.read_bytes()[:-300] + bytes(300))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (path.stat().st_size, path.stat().st_mtime_ns) == (before.st_size, before.st_mtime_ns)
    assert (library.index().updated, library.index().unchanged) == (1, 1)


def test_a_long_listing_has_every_files_id_and_time_of_change(tmp_path):
    paths = [tmp_path / f"{number} 写真 🙂 {'x' * 40}.jpg" for number in range(500)]
    started = time.time()
    for path in paths:
        path.touch()
        os.utime(path, (0, 0))
    found = changes_and_inodes(os.fsencode(tmp_path))
    for path in paths:
        changed, inode = found[os.fsencode(path.name)]
        assert inode % 2**64 == path.stat().st_ino
        assert started - 2 < changed < time.time() + 2


def test_identical_files_keep_their_own_ids_when_renamed(library, photos, tmp_path):
    """Only their file ids tell which became which."""
    paths = [put(photos / name, 1) for name in ("a.jpg", "b.jpg", "c.jpg")]
    library.index(photos)
    ids = ids_by_path(library)
    renamed = photos.rename(tmp_path / "Renamed")
    expected = {
        str((renamed / path.name).rename(renamed / name)): ids[str(path)]
        for path, name in zip(paths, ("y.jpg", "z.jpg", "x.jpg"), strict=True)
    }
    assert library.index(renamed).moved == 3
    assert ids_by_path(library) == expected


def test_a_change_of_letter_case_alone_is_a_move(library, photos):
    path = put(photos / "trip/a.jpg", 1)
    library.index(photos)
    [id] = ids_by_path(library).values()
    for old, name in ((path, "A.JPG"), (path.parent, "Trip")):
        old.rename(old.with_name("aside")).rename(old.with_name(name))  # Wine needs two steps
    library.index()
    assert (ids_by_path(library), library.missing()) == ({str(photos / "Trip/A.JPG"): id}, [])


def test_a_root_in_which_every_photo_changed_is_still_that_root(library, photos):
    gone, *edited = fill(photos, 3)
    library.index(photos)
    gone.unlink()
    for seed, path in enumerate(edited, 10):
        put(path, seed)
    report = library.index()
    assert (report.updated, report.missing, report.offline) == (2, 1, 0)


def test_what_has_the_hidden_attribute_is_passed_over_unless_named(library, photos):
    for seed, name in enumerate(["shown.jpg", "hidden.jpg", "AppData/cached.jpg"]):
        put(photos / name, seed)
    for name in ("hidden.jpg", "AppData"):
        assert set_attributes(photos / name, stat.FILE_ATTRIBUTE_HIDDEN)
    library.index(photos)
    assert names(library) == ["shown.jpg"]
    library.index(photos / "AppData")
    assert names(library) == ["cached.jpg", "shown.jpg"]


def test_a_file_with_the_offline_attribute_is_read_only_when_asked(library, photos, monkeypatch):
    def evict(path):
        if not set_attributes(path, stat.FILE_ATTRIBUTE_OFFLINE):
            # Wine drops that attribute, so another stands for it.
            monkeypatch.setattr(originals, "_IN_THE_CLOUD", stat.FILE_ATTRIBUTE_READONLY)
            assert set_attributes(path, stat.FILE_ATTRIBUTE_READONLY)

    _, evicted, never_here = fill(photos, 3)
    evict(never_here)
    assert (library.index(photos).placeholders, len(library)) == (1, 2)
    evict(evicted)
    report = library.index()
    assert (report.placeholders, report.offline, report.missing) == (2, 1, 0)
    assert library.index(download=True).added == 1


@pytest.fixture
def junction(monkeypatch):
    """Makes one. Wine cannot: there it is a folder with the target's files, said to be one."""
    import _winapi

    imitated, scandir, realpath = {}, os.scandir, os.path.realpath

    class Entry:
        def __init__(self, entry):
            self.entry = entry

        def __getattr__(self, name):
            return getattr(self.entry, name)

        def stat(self, **_):
            attributes = stat.FILE_ATTRIBUTE_DIRECTORY | stat.FILE_ATTRIBUTE_REPARSE_POINT
            tag = stat.IO_REPARSE_TAG_MOUNT_POINT
            return SimpleNamespace(st_file_attributes=attributes, st_reparse_tag=tag)

    @contextmanager
    def listing(path):
        with scandir(path) as entries:
            yield [Entry(one) if one.path in imitated else one for one in entries]

    def resolved(path, **options):
        return realpath(imitated.get(os.fsencode(path), path), **options)

    def make(link, target):
        try:
            _winapi.CreateJunction(str(target), str(link))
        except OSError:
            link.mkdir(exist_ok=True)
            for file in target.glob("*.jpg"):
                os.link(file, link / file.name)
            imitated[os.fsencode(link)] = target
            monkeypatch.setattr("imgsom.library.indexing.scan.os", imitated_os)
            monkeypatch.setattr("imgsom.library.indexing.entries.os", imitated_os)

    imitated_os = SimpleNamespace(**vars(os))
    imitated_os.scandir = listing
    imitated_os.readlink = lambda path: os.fsencode(rf"\\?\{imitated[path]}")
    imitated_os.path = SimpleNamespace(**vars(os.path) | {"realpath": resolved})
    return make


def test_junctions_are_followed_only_when_asked_and_never_in_a_loop(
    library, photos, tmp_path, junction
):
    put(photos / "top.jpg", 1)
    put(photos / "inner/inner.jpg", 2)
    junction(photos / "more", put(tmp_path / "elsewhere/outside.jpg", 3).parent)
    junction(photos / "inner/loop", photos)
    library.index(photos)
    assert names(library) == ["inner.jpg", "top.jpg"]
    library.index(photos, follow_links=True)
    assert names(library) == ["inner.jpg", "outside.jpg", "top.jpg"]


# Names and paths


def test_uploads_get_names_that_windows_can_keep(library, tmp_path):
    kept_as = {
        "NUL.jpg": "_NUL.jpg",
        "con/Com1.tar.jpg": r"_con\_Com1.tar.jpg",
        "console.jpg": "console.jpg",
        'a<b>c|d?e*f"g\n.jpg': "a_b_c_d_e_f_g_.jpg",
        "a.jpg:stream.jpg": "a.jpg_stream.jpg",
        r"C:\trip\..\b.jpg": r"C_\trip\b.jpg",
        "dot./space /c.jpg": r"dot_\space_\c.jpg",
    }
    long_names = ["x" * 250 + ".jpg", "x" * 249 + "y.jpg", "outer/" + "deeper/" * 60 + "d.jpg"]
    paths = []
    for seed, name in enumerate([*kept_as, *long_names]):
        data = put(tmp_path / "sent.jpg", seed).read_bytes()
        paths.append(library.save_upload(name, io.BytesIO(data)))
        assert Path(paths[-1]).read_bytes() == data
    assert paths[: len(kept_as)] == [str(library.uploads / name) for name in kept_as.values()]
    assert max(map(len, paths)) < 260
    library.index_uploads()
    assert sorted(ids_by_path(library)) == sorted(paths)


def test_either_slash_and_any_letter_case_name_one_folder(library, photos):
    [other], wanted = fill(photos, 1), fill(photos / "Été/Rome", 2, first=10)
    spellings = [str(photos).upper(), photos.as_posix().lower() + "/", f"{photos}\\"]
    assert sum(library.index(spelling).added for spelling in spellings) == 3
    assert list(library.roots()) == [str(photos)]
    for folder in ["été/rome", "ÉTÉ\\ROME\\", *(f"{one}/éTÉ" for one in spellings)]:
        assert [Path(photo.path) for photo in library.photos(Filter(folder=folder))] == wanted
    assert {Path(match.path) for match in library.similar(other.as_posix().upper())} == {*wanted}
    assert library.remove(spellings[1]) == 3


def test_a_library_may_lie_on_a_path_that_looks_like_an_address(photos, tmp_path):
    folder = tmp_path / "Mes données #1 100%41 ¿a=b&c; 写真 [x]"
    paths = fill(photos, 3)
    with Library(folder, workers=1) as library:
        library.index(photos)
    with Library(folder, create=False) as library:
        assert (len(library.similar(paths[0])), library.check()) == (2, [])
    assert set(tmp_path.iterdir()) == {folder, photos}


def test_a_pipe_gets_utf_8_and_one_carriage_return_at_most(tmp_path):
    def output(*arguments):
        result = subprocess.run([*COMMAND, *arguments], capture_output=True, timeout=120)
        return (result.stdout if result.returncode == 0 else result.stderr).decode("utf-8")

    paths = list(map(str, fill(tmp_path / "Été 写真", 2)))
    with Library(os.environ["IMGSOM_LIBRARY"], workers=1) as library:
        library.index(tmp_path / "Été 写真")
    assert output("list").splitlines() == paths
    assert output("similar", paths[0]).splitlines()[1].endswith(paths[1])
    assert "Été 写真" in output("index", tmp_path / "Été 写真/absent")
    table = output("export")
    assert table.startswith("path,")
    assert table.count("\r") == table.count("\r\n") == 3
    assert [row["path"] for row in csv.DictReader(table.splitlines())] == paths


# Files that are mapped, which Windows neither deletes nor replaces


@pytest.fixture
def large(tmp_path):
    blobs = {vectors_of(get_extractor("lab")): lambda rows: map(bytes, VECTORS[rows])}
    with generate(tmp_path / "large", len(VECTORS), blobs) as library:
        library.map("lab")
    return library.folder


def is_right(photo_map):
    return np.array_equal(photo_map.vectors_of(np.arange(len(VECTORS)) + 1), VECTORS)


def vector_files(folder):
    return list(folder.glob("maps/*/*/vectors.npy"))


def test_a_closed_library_can_be_deleted_while_its_map_is_held(large):
    with Library(large) as library:
        held = library.map("lab")
        assert is_right(held)
        with pytest.raises(PermissionError):
            vector_files(large)[0].unlink()
        retrained = library.train("lab", shape=(4, 4))
        assert is_right(retrained)
    shutil.rmtree(large)


def test_retraining_beside_a_reader_of_the_old_map(large):
    with Library(large) as writer:
        with Library(large) as reader:
            old = reader.map("lab")
            writer.train("lab", shape=(4, 4))
            assert is_right(old)
            assert reader.map("lab").grid.shape == (4, 4)
        writer.train("lab", shape=(3, 3))
        assert len(vector_files(large)) == 1


def test_what_a_reader_kept_from_being_erased_goes_with_the_next_change(large):
    with Library(large) as writer:
        with Library(large) as reader:
            old = reader.map("lab")
            assert writer.remove(*writer.roots()) == len(VECTORS)
            assert is_right(old)
            assert (len(reader), reader.mapped()) == (0, [])
        writer.prune()
        assert vector_files(large) == []


def test_removing_erases_the_librarys_own_open_map(large):
    with Library(large) as library:
        assert is_right(library.map("lab"))
        library.remove(*library.roots())
        assert vector_files(large) == []


def damage_to_maps(library, repair):
    """A generated library also lacks its pictures."""
    found = library.check(repair=repair)
    return [(one.path, one.repaired) for one in found if one.path.endswith(".npy")]


def test_repairing_beside_a_reader_of_the_damaged_map(large):
    with Library(large) as writer, Library(large) as reader:
        held = reader.map("lab")
        [path] = vector_files(large)
        before = path.stat()
        with open(path, "r+b") as file:
            file.seek(5000)
            file.write(bytes(100))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))  # as a failing disk does
        assert not is_right(held)
        assert damage_to_maps(writer, repair=True) == [(str(path), True)]
        assert is_right(reader.map("lab"))
        assert damage_to_maps(writer, repair=False) == []
