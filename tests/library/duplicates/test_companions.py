import os

import pytest

from imgsom.library.duplicates import companions, redundant

NAMES = [
    "IMG_1234.xmp",
    "img_1234.JPG.XMP",
    "IMG_1234_01.jpg.xmp",
    "IMG_1234.AAE",
    "IMG_O1234.aae",
    "IMG_1234.MOV",
    "IMG_E1234.mov",
    "IMG_1234.CR2",
    "IMG_1234.jpg.supplemental-metadata.json",
    ".IMG_1234.MOV.icloud",
    "CaptureOne/Settings153/IMG_1234.jpg.cos",
]


def test_companions_are_known_by_their_names(shelf):
    photo, paths = shelf.write("IMG_1234.jpg"), list(map(shelf.write, NAMES))
    for name in (
        "IMG_12345.xmp",
        "IMG_1234.CR2.xmp",
        "IMG_1234.png",
        "IMG_123.mov",
        "a/IMG_1234.xmp",
    ):
        shelf.write(name)
    found = companions.Listing(str(shelf.root)).companions_of(photo)
    assert [one.path for one in found] == sorted(paths)


@pytest.mark.parametrize("name", ["b.xmp", "B.JPG.XMP", "b.MOV", "b.nef"])
def test_only_confirming_that_group_gives_up_a_companion_that_the_keeper_lacks(shelf, name):
    kept, other = shelf.save("main/a.jpg"), shelf.save("backup/b.jpg")
    shelf.write(f"backup/{name}", b"mine")
    twin = shelf.write(f"main/a{name[1:]}", b"ours")
    library, main = shelf.index(), shelf.path("main")
    action = library.decide_all(library.plan(library.reviews(), "confirmed"))
    [(path, reason)] = library.redundant(keep=main, accept="identical").held_back
    assert (path, name in reason, shelf.listed()) == (other, True, [])
    shelf.write(twin, b"mine")
    assert shelf.listed() == [other]
    os.remove(twin)
    library.undo(action)
    shelf.confirm("identical", kept)
    assert shelf.listed() == [other]
    shelf.write(f"backup/{name}", b"edited since")
    assert shelf.listed() == []


def test_the_twin_with_the_sidecar_is_suggested(shelf):
    bare, _ = shelf.save("a.jpg"), shelf.save("b.jpg")
    shelf.write("b.xmp")
    assert shelf.index().redundant(accept="identical").paths == [bare]


@pytest.mark.parametrize(
    "folder",
    [
        "P.photoslibrary/originals/0",
        "C.cocatalog/Originals",
        "A.APLIBRARY/Masters",
        "iPhoto Library",
    ],
)
def test_a_managed_library_is_never_listed(shelf, folder):
    shelf.save(f"{folder}/a.jpg")
    kept = shelf.save("main/a.jpg")
    shelf.index()
    shelf.confirm("identical", kept)
    found = shelf.library.redundant(keep=shelf.path("main"), accept="identical")
    assert (found.paths, shelf.review("identical").gain) == ([], 0)
    assert "belongs to" in found.held_back[0][1]


@pytest.mark.parametrize("name", ["x/a.jpg", "y/a.jpg", "x/a.mov", "y/a.mov"])
def test_a_cloud_placeholder_is_never_read(shelf, monkeypatch, name):
    shelf.save("x/a.jpg"), shelf.save("y/a.jpg"), shelf.write("x/a.mov"), shelf.write("y/a.mov")
    shelf.index()
    inode, read, hash_file = os.stat(shelf.path(name)).st_ino, [], redundant._hash_file
    for module in (companions, redundant):
        monkeypatch.setattr(module, "is_placeholder", lambda status: status.st_ino == inode)
    monkeypatch.setattr(redundant, "_hash_file", lambda path: read.append(path) or hash_file(path))
    assert shelf.listed(accept="identical") == []
    assert shelf.path(name) not in read
