"""Which files of a real folder are taken for photos."""

import os
import shutil
from pathlib import Path

import pytest

import imgsom
from fixtures.photos import fill, ids_by_path, put
from imgsom.library.indexing.ignore import Exclusions
from tests.systems import CAN_LINK, WINDOWS, allowed, needs_links

ODD_NAMES = ["new\nline.jpg", "<b>&amp;.jpg", "caf\udce9.jpg", "a'\"%_.JpEg", "-k.PNG"]


def names(library, photos):
    return {Path(path).relative_to(photos).as_posix() for path in ids_by_path(library)}


def test_junk_is_passed_over_and_videos_are_counted(library, photos):
    wanted = {
        "a.JPG",
        "Cache/b.png",
        "Photos Library.photoslibrary/originals/0/c.jpeg",
        "Old.photolibrary/Masters/d.jpg",
        "Shoot.cocatalog/Originals/e.jpg",
    }
    junk = [
        ".hidden.jpg",
        "._a.JPG",
        ".thumbnails/x.jpg",
        "@eaDir/a.JPG/SYNOFILE_THUMB_M.jpg",
        "__MACOSX/x.jpg",
        "$RECYCLE.BIN/S-1/x.jpg",
        "#recycle/x.jpg",
        "Catalog Previews.lrdata/0/x.jpg",
        "Shoot/CaptureOne/Cache/Thumbnails/x.jpg",
        "Shoot.cocatalog/Cache/x.jpg",
        "Photos Library.photoslibrary/resources/derivatives/x.jpeg",
    ]
    for seed, name in enumerate([*wanted, *junk]):
        put(photos / name, seed)
    for name in ["film.MOV", "film.mp4", "a.xmp", "a.AAE", "a.THM", "notes.txt", "README"]:
        (photos / name).write_text("not a photo")
    put(photos / "download", 99, format="JPEG")
    report = library.index(photos)
    assert names(library, photos) == wanted | {"download"}
    assert (report.videos, report.sidecars, report.skipped) == (2, 3, [])


def test_a_bad_file_is_skipped_with_its_reason_and_not_read_again(library, photos, reads):
    good = fill(photos, 6)
    (photos / "0002a.jpg").write_text("not a picture")
    (photos / "layers.psd").write_bytes(b"8BPS")
    skipped = [
        (str(photos / "0002a.jpg"), "not a picture in a format that imgsom reads"),
        (str(photos / "layers.psd"), "imgsom does not read PSD files"),
    ]
    assert library.index(photos).skipped == skipped
    for path in good:  # nothing slipped by one place
        stored = imgsom.images.unpack(
            library.thumbnail(library.photo(ids_by_path(library)[str(path)]))
        )
        assert abs(stored.astype(int) - imgsom.load_image(path)).mean() < 3
    reads.clear()
    assert library.index().skipped == library.skipped() == skipped
    assert reads == []
    put(photos / "0002a.jpg", 50)
    (photos / "layers.psd").unlink()
    report = library.index()
    assert (report.added, report.skipped, library.skipped()) == (1, [], [])


def test_odd_names_survive(library, photos):
    folder = photos / allowed("\udcff\n%")
    paths = [put(folder / allowed(name), seed) for seed, name in enumerate(ODD_NAMES)]
    assert library.index(photos).added == len(paths)
    assert {match.path for match in library.similar(paths[0])} == set(map(str, paths[1:]))
    assert library.index(photos).unchanged == len(paths)


@needs_links
def test_links_loops_and_pipes(library, photos, tmp_path):
    put(photos / "real/a.jpg", 1)
    (photos / "file-link.jpg").symlink_to(put(tmp_path / "elsewhere/b.jpg", 2))
    put(tmp_path / "linked/c.jpg", 3)
    (photos / "folder-link").symlink_to(tmp_path / "linked")
    (photos / "alias").symlink_to(photos / "real")
    (photos / "real/up").symlink_to(tmp_path)
    (tmp_path / "linked/again").symlink_to(tmp_path / "linked")
    (photos / "self").symlink_to(photos / "self")
    (photos / "dangling.jpg").symlink_to(tmp_path / "nothing.jpg")
    if not WINDOWS:
        os.mkfifo(photos / "pipe.jpg")
        os.mkfifo(photos / "pipe")
    report = library.index(photos)
    assert names(library, photos) == {"real/a.jpg", "file-link.jpg"}
    assert [os.path.basename(path) for path, _ in report.skipped] == ["dangling.jpg"]
    library.index(photos, follow_links=True)
    library.index()
    assert names(library, photos) == {"real/a.jpg", "file-link.jpg", "folder-link/c.jpg"}


@needs_links
def test_photos_behind_a_link_to_an_absent_drive_are_offline(library, photos, tmp_path):
    put(photos / "a.jpg", 1)
    (photos / "b.jpg").symlink_to(put(tmp_path / "drive/b.jpg", 2))
    (photos / "more").symlink_to(put(tmp_path / "drive/more/c.jpg", 3).parent)
    library.index(photos, follow_links=True)
    (tmp_path / "drive").rename(tmp_path / "unplugged")
    report = library.index()
    assert (report.offline, report.missing, len(library)) == (2, 0, 3)


def test_overlapping_roots_hold_each_photo_once(library, photos, tmp_path):
    fill(photos, 2)
    fill(photos / "inner", 3, first=10)
    fill(photos / ".chosen", 1, first=20)
    fill(tmp_path / "photos 2", 1, first=30)
    roots = [photos / "inner", photos, photos / ".chosen"]
    if CAN_LINK:
        (tmp_path / "shortcut").symlink_to(photos)
        roots.insert(2, tmp_path / "shortcut")
    assert library.index([*roots, tmp_path / "photos 2"]).added == len(library) == 7
    report = library.index(f"{photos}/")
    assert (report.unchanged, report.missing) == (6, 0)
    assert library.remove(photos) == 6
    assert list(library.roots()) == [str(tmp_path / "photos 2")]


def test_a_library_inside_the_photos_does_not_index_itself(photos, tmp_path):
    [path] = fill(photos, 1)
    with (
        imgsom.Library(photos / "library", workers=1) as library,
        open(put(tmp_path / "u.jpg", 5), "rb") as file,
    ):
        library.save_upload("u.jpg", file)
        shutil.copy(path, library.folder / "stray.jpg")
        assert library.index(photos).added == 1
        assert library.index().added == 1
        assert len(library) == 2


def test_exclusions_are_remembered_until_replaced(library, photos):
    for seed, name in enumerate(["a.jpg", "b.png", "Drafts/c.jpg"]):
        put(photos / name, seed)
    library.index(photos, exclude=["*.PNG", "drafts/"])
    library.index()
    assert names(library, photos) == {"a.jpg"}
    library.index(photos, exclude=["a.jpg"])
    assert names(library, photos) == {"b.png", "Drafts/c.jpg"}
    library.index(photos, exclude=[""])
    assert len(library) == 3


@pytest.mark.parametrize(
    ("pattern", "path", "covered"),
    [
        ("raw", "/p/2019/RAW", True),
        ("raw", "/p/drawings", False),
        ("p", "/p/a.jpg", False),
        ("2019/scans", "/p/old/2019/scans", True),
        ("2019\\scans\\", "/p/2019/scans", True),
        ("./scans", "/p/2019/scans", False),
        ("./scans", "/p/scans", True),
        ("/p/scans", "/p/scans", True),
        ("**/tmp", "/p/tmp", True),
        ("tmp/*", "/p/a/tmp/b.jpg", True),
        ("IMG*", "/p/a/img_1.jpg", True),
        ("Trip [old]", "/p/Trip [old]", True),
        ("caf\u00e9", "/p/cafe\u0301", True),
    ],
)
def test_patterns_as_people_type_them(pattern, path, covered):
    assert Exclusions(os.path.normpath("/p"), [pattern]).covers(os.path.normpath(path)) == covered


def test_an_unknown_folder_is_an_error_and_changes_nothing(library, photos):
    [path] = fill(photos, 1)
    with pytest.raises(imgsom.InputError, match="no such folder"):
        library.index([photos, photos / "typo"])
    with pytest.raises(imgsom.InputError, match="not a folder"):
        library.index(path)
    assert library.info().roots == []
