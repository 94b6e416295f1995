"""Every file but the catalogue and the uploads may be lost, cut or overwritten."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import imgsom
from fixtures.photos import fill, put
from imgsom.cli import main
from imgsom.library.storage import arrays
from tests.copies.scenes import photo

COUNT = 40


def answers(library, photos):
    """Something that depends on each kind of derived data."""
    query = photos / "0007.jpg"
    searches = [
        library.similar(query, COUNT),
        library.similar(query, COUNT, "lab"),
        library.similar(imgsom.load_image(query), 5, exact=True),
        library.find(query, 5, structure=0.2),
        library.find_colours("teal", 5),
        library.find_sketch(imgsom.load_image(query), 5),
    ]
    slots = library.mosaic(library.map())
    return {
        "matches": [[(m.path, round(m.distance, 3)) for m in matches] for matches in searches],
        "thumbnails": [library.thumbnail(one) for one in library.photos()],
        "slots": sorted(slots[slots >= 0].tolist()),
        "previews": library.draw(library.contents()[None], 4, background=(0, 0, 0))
        .mean()
        .round(-1),
        "duplicates": library.duplicates(),
    }


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """A library that has made everything, its photos, and its answers."""
    home = tmp_path_factory.mktemp("sound")
    fill(photos := home / "photos", COUNT)
    photo("coffee").save(photos / "coffee.jpg")
    photo("coffee").reduce(2).save(photos / "small.jpg")
    with imgsom.Library(home / "library", workers=1) as library:
        library.index(photos)
        expected = answers(library, photos)
    assert len(expected["duplicates"]) == 1
    return home / "library", photos, expected


@pytest.fixture
def copy(sound, tmp_path):
    return shutil.copytree(sound[0], tmp_path / "library")


def zero(path, start=0.0):
    size = path.stat().st_size
    with open(path, "r+b") as file:
        file.seek(first := int(start * size))
        file.write(bytes(size - first))


def flip_a_bit_unseen(path):
    """As a failing disk does: in the data, and with no new time."""
    status, data = path.stat(), bytearray(path.read_bytes())
    data[len(data) * 2 // 3] ^= 1
    path.write_bytes(data)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


MISHAPS = {
    "deleted": os.remove,
    "emptied": lambda path: os.truncate(path, 0),
    "cut": lambda path: os.truncate(path, path.stat().st_size // 2),
    "zeroed": zero,
    "zeroed at its end": lambda path: zero(path, 0.6),
}
STORES = "pictures previews hashes vectors-fusion-* colours-* signatures-* comparisons-*".split()
ARRAYS = "vectors contents weights learned-* manifest mosaic balance-? colours-*-layout".split()
FILES = [f"stores/{name}.sqlite" for name in STORES] + [f"maps/fusion/*/{a}.npy" for a in ARRAYS]


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_damaged_file_is_rebuilt_when_it_is_met(sound, copy, mishap):
    for pattern in FILES:
        MISHAPS[mishap](min(copy.glob(pattern)))
        if pattern.startswith("stores") and "pictures" not in pattern:
            continue  # together with the next, which is harder and quicker
        with imgsom.Library(copy, workers=1) as library:
            assert answers(library, sound[1]) == sound[2], pattern


@pytest.mark.parametrize("folder", ["stores", "maps", "locks"])
def test_a_folder_may_vanish_under_an_open_library(sound, copy, folder):
    with imgsom.Library(copy, workers=1) as library:
        assert answers(library, sound[1]) == sound[2]
        shutil.rmtree(copy / folder, ignore_errors=True)
        assert library.index().unchanged == COUNT + 2
        assert library.check() == []
        assert answers(library, sound[1]) == sound[2]


def test_a_rescan_restores_lost_pictures_before_the_drive_leaves(sound, tmp_path):
    photos = shutil.copytree(sound[1], tmp_path / "photos")
    with imgsom.Library(tmp_path / "library", workers=1) as library:
        library.index(photos)
    (tmp_path / "library/stores/pictures.sqlite").unlink()
    with imgsom.Library(tmp_path / "library", workers=1) as library:
        library.index()
        shutil.rmtree(photos)
        assert list(map(library.thumbnail, library.photos())) == sound[2]["thumbnails"]


def test_offline_photos_keep_what_can_be_saved_and_get_the_rest_back(library, photos, tmp_path):
    paths = fill(photos, 120)
    library.index(photos)
    before = {one.id: library.thumbnail(one) for one in library.photos()}
    library.close()
    photos.rename(tmp_path / "unplugged")
    MISHAPS["cut"](library.folder / "stores/pictures.sqlite")
    with imgsom.Library(library.folder, workers=1) as reopened:
        [damage] = reopened.check(repair=True)
        assert not damage.repaired
        assert "out of reach" in damage.problem
        assert reopened.thumbnail(reopened.photo(1)) == before[1]
        with pytest.raises(imgsom.NotFoundError, match="out of reach"):
            reopened.thumbnail(reopened.photo(120))
        assert len(reopened.similar(paths[-1], 999)) == 119
        assert 30 < len(reopened.similar(paths[0], 999, "lab")) < 70
        assert 30 < len(reopened.find_colours("teal", 999)) < 70
        (tmp_path / "unplugged").rename(photos)
        reopened.index()
        assert reopened.check() == []
        assert {one.id: reopened.thumbnail(one) for one in reopened.photos()} == before
        assert len(reopened.similar(paths[0], 999, "lab")) == 119
        assert len(reopened.find_colours("teal", 999)) == 120


@pytest.mark.parametrize("pattern", ["stores/vectors-fusion-*.sqlite", "maps/fusion/*/vectors.npy"])
def test_check_finds_one_wrong_bit_and_repair_mends_it(sound, copy, pattern, capsys, monkeypatch):
    monkeypatch.setattr(arrays, "_LARGEST_READ", 0)  # as for a large library
    command = ["check", "--library", str(copy), "--workers", "1"]
    assert main(command) == 0
    flip_a_bit_unseen(victim := min(copy.glob(pattern)))
    capsys.readouterr()
    for _ in ("checking", "mends nothing"):
        assert main([*command, "--json"]) == 1
        assert [one["path"] for one in json.loads(capsys.readouterr().out)] == [str(victim)]
    assert main([*command, "--repair"]) == main(command) == 0
    with imgsom.Library(copy, workers=1) as library:
        assert answers(library, sound[1]) == sound[2]


@pytest.mark.skipif(os.name == "nt", reason="Windows lets nobody cut a mapped file")
def test_a_mapped_file_that_is_cut_under_a_search_is_noticed(sound, copy, monkeypatch):
    monkeypatch.setattr(arrays, "_LARGEST_READ", 0)
    with imgsom.Library(copy, workers=1) as library:
        expected = library.similar(1)
        MISHAPS["emptied"](min(copy.glob("maps/fusion/*/vectors.npy")))
        assert library.similar(1) == expected


def test_check_reports_what_nothing_can_rebuild(library, tmp_path):
    with open(put(tmp_path / "a.jpg", 1), "rb") as file:
        upload = library.save_upload("a.jpg", file)
    library.index_uploads()
    put(upload, 2)
    assert [(one.path, one.repaired) for one in library.check(repair=True)] == [(upload, False)]


def test_a_lost_map_keeps_the_grid_that_the_user_chose(library, photos):
    fill(photos, 12)
    library.index(photos, extractor="lab")
    start = np.random.default_rng(0).random((3, 2, 48), np.float32)
    assert library.train(
        "lab", shape=np.array([3, 2]), init=start, seed=np.int64(3)
    ).grid.shape == (3, 2)
    with pytest.raises(imgsom.InputError, match="no option 'size'"):
        library.train("lab", size=4)
    library.close()
    shutil.rmtree(library.folder / "maps")
    with imgsom.Library(library.folder) as reopened:
        assert reopened.map("lab").grid.shape == (3, 2)


def test_a_new_version_of_a_kind_deletes_the_old(library, photos, monkeypatch):
    fill(photos, 3)
    library.index(photos, extractor="lab")
    monkeypatch.setattr(imgsom.features.get_extractor("lab"), "version", 77)
    library.map("lab")
    assert [p.name for p in library.folder.glob("stores/vec*.sqlite")] == ["vectors-lab-77.sqlite"]


def copy_catalogue(source, target):
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


@pytest.mark.parametrize("loses_its_hashes", [False, True])
def test_no_derived_data_outlives_a_restored_catalogue(photos, tmp_path, loses_its_hashes):
    folder, catalogue = tmp_path / "library", tmp_path / "library/catalogue.sqlite"

    def index_and_look():
        with imgsom.Library(folder, workers=1) as library:
            library.index(photos)
            for one in library.photos():
                stored = imgsom.images.unpack(library.thumbnail(one))
                assert np.abs(stored.astype(int) - imgsom.load_image(one.path)).mean() < 5
                assert library.similar(stored, 1)[0].id == one.id
                assert library.find_sketch(stored, 2)[0].distance < 0.05
            return [sorted(map(os.path.basename, group.paths)) for group in library.duplicates()]

    def show(first, second):
        first.save(photos / "x.jpg")
        second.save(photos / "y.jpg")

    fill(photos, 5)
    assert index_and_look() == []
    copy_catalogue(catalogue, tmp_path / "older")
    show(photo("coffee"), photo("coffee").reduce(2))
    assert index_and_look() == [["x.jpg", "y.jpg"]]
    copy_catalogue(catalogue, tmp_path / "newer")

    copy_catalogue(tmp_path / "older", catalogue)
    if loses_its_hashes:
        (folder / "stores/hashes.sqlite").unlink()
    show(photo("rocket"), photo("chelsea"))
    assert index_and_look() == []

    copy_catalogue(tmp_path / "newer", catalogue)
    show(photo("coffee"), photo("coffee").reduce(2))
    assert index_and_look() == [["x.jpg", "y.jpg"]]


def test_another_librarys_catalogue_meets_none_of_our_pictures(sound, copy, photos, tmp_path):
    paths = fill(photos, 5, first=500)
    with imgsom.Library(tmp_path / "other", workers=1) as other:
        other.index(photos)
        expected = other.similar(paths[0]), list(map(other.thumbnail, other.photos()))
    copy_catalogue(tmp_path / "other/catalogue.sqlite", copy / "catalogue.sqlite")
    with imgsom.Library(copy, workers=1) as library:
        assert (
            library.similar(paths[0]),
            list(map(library.thumbnail, library.photos())),
        ) == expected
