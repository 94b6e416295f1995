"""Subfolders of roots, spellings of one root, and drives that share a mount point."""

import os
import shutil
import stat
from types import SimpleNamespace

import pytest

import imgsom
from fixtures.photos import fill, ids_by_path, put
from imgsom.library.indexing import scan, volumes
from imgsom.library.storage import originals
from tests.library.indexing.test_life_cycle import counts


def test_a_subfolder_is_rescanned_alone_and_stays_part_of_its_root(library, photos):
    [gone, _], _ = fill(photos / "a", 2), fill(photos / "b", 2, first=10)
    library.index(photos, exclude=["*.png", "drafts"])
    for seed, name in enumerate(["a/new.jpg", "a/x.png", "b/new.jpg", "drafts/c.jpg"], 20):
        put(photos / name, seed)
    gone.unlink()
    assert counts(library.index(photos / "a")) == {"added": 1, "unchanged": 1, "missing": 1}
    excluded = library.index(photos / "drafts")
    assert (counts(excluded), len(excluded.skipped)) == ({}, 1)
    assert list(library.roots()) == [str(photos)]
    shutil.rmtree(photos / "a")
    assert counts(library.index(photos / "a")) == {"missing": 3}
    assert library.prune().missing == 3
    assert counts(library.index()) == {"added": 1, "unchanged": 2}
    assert library.remove(photos) == 3
    assert (len(library), library.roots()) == (0, {})


def test_a_root_is_merged_into_one_that_is_added_above_it(library, photos):
    fill(photos / "plain", 2), fill(photos / "picky", 2, first=10)
    library.index(photos / "plain")
    library.index(photos / "picky", exclude=["0010.jpg"])
    ids = ids_by_path(library)
    assert counts(library.index(photos)) == {"unchanged": 3}
    assert list(library.roots()) == [str(photos), str(photos / "picky")]
    assert ids_by_path(library) == ids
    assert counts(library.index(photos, exclude=["plain"])) == {"unchanged": 1, "missing": 2}


def test_an_unplugged_root_is_not_merged_into_a_new_one(library, photos, tmp_path):
    fill(photos / "drive/DCIM", 2), fill(photos / "home", 1, first=10)
    library.index(photos / "drive/DCIM")
    (photos / "drive").rename(tmp_path / "unplugged")
    assert counts(library.index(photos)) == {"added": 1, "offline": 2}


def test_a_subfolder_of_an_absent_root_is_offline(library, photos, tmp_path):
    fill(photos / "a", 2), fill(photos / "b", 1, first=10)
    library.index(photos)
    photos.rename(tmp_path / "unplugged")
    assert counts(library.index(photos / "a")) == {"offline": 2}


def test_a_watchers_rescan_reads_only_what_it_is_told(library, photos, tmp_path):
    fill(photos / "deep", 1)
    library.index(photos)
    settled, _ = fill(photos, 2, first=10)
    fill(photos / "deep", 1, first=20), fill(photos / ".hidden", 1), fill(tmp_path / "outside", 1)
    report = library.rescan(
        [tmp_path / "outside", photos / ".hidden"],
        shallow=[photos],
        choose=lambda _: [str(settled)],
    )
    assert (counts(report), list(library.roots())) == ({"added": 1}, [str(photos)])
    assert counts(library.rescan([photos / "deep", photos])) == {"added": 2, "unchanged": 2}


def card(folder, seeds):
    for number, seed in enumerate(seeds):
        put(folder / f"DCIM/IMG_{number}.jpg", seed)
    return folder


@pytest.mark.parametrize("below", ["", "DCIM"])
def test_cards_that_share_a_mount_point_keep_their_own_photos(library, tmp_path, below):
    slot, second = card(tmp_path / "slot", range(5)), card(tmp_path / "second", range(10, 13))
    library.index(slot / below)
    firsts = library.photos()
    library.tag(firsts, "first")
    slot.rename(tmp_path / "first"), second.rename(slot)
    assert counts(library.index()) == {"added": 3, "offline": 5}
    assert counts(library.index()) == {"unchanged": 3, "offline": 5}
    [(path, photos)] = [(one.path, one.photos) for one in library.offline_folders()]
    assert (path, photos, library.prune().missing) == (str(slot / below), 5, 0)
    assert [one.id for one in library.photos(imgsom.Filter(tag="first"))] == [p.id for p in firsts]
    # The first card's path now leads to another photo, which must not be taken for it.
    assert library.view(library.photo(firsts[0].id)) is None
    assert len(library.copy(firsts, tmp_path / "copies")) == 5
    assert library.query(firsts[0].path).own.isdisjoint(one.id for one in firsts)

    slot.rename(second), (tmp_path / "first").rename(slot)
    os.remove(firsts[0].path)
    assert counts(library.index()) == {"unchanged": 4, "missing": 1, "offline": 3}
    assert [one for one in library.photos() if not one.offline] == library.photos_by_id(
        [one.id for one in firsts[1:]]
    )
    assert library.prune(offline=slot / below).missing == 3
    assert (len(library), library.offline_folders(), len(library.missing())) == (4, [], 1)


def test_a_root_that_was_restored_from_a_backup_is_the_same(library, photos, tmp_path):
    fill(photos, 4)
    library.index(photos)
    ids = ids_by_path(library)
    shutil.copytree(photos.rename(tmp_path / "old"), photos, copy_function=shutil.copy)
    put(photos / "0000.jpg", 50)
    assert counts(library.index()) == {"unchanged": 3, "updated": 1}
    assert ids_by_path(library) == ids


@pytest.mark.parametrize(
    ("serials", "seeds", "expected"),
    [
        ("AA", [10, 11], {"updated": 2, "missing": 2}),  # emptied in the camera, and used again
        ("AB", [0, 11], {"added": 2, "offline": 4}),  # one photo in common
        ("AB", [0, 1, 2], {"unchanged": 3, "missing": 1}),  # a clone
        ([None, None], [10, 11], {"added": 2, "offline": 4}),
        ([None, None], [10, 11, 12, 13], {"updated": 4}),  # all were edited
    ],
)
def test_fat_cards_have_one_inode(library, photos, monkeypatch, serials, seeds, expected):
    serial = iter(serials)
    place = volumes.Place("2049:1", True, next(serial), "")
    monkeypatch.setattr(scan, "place_of", lambda *_, **__: place)
    library.index(card(photos, range(4)))
    shutil.rmtree(photos / "DCIM")
    card(photos, seeds)
    place = place._replace(volume=next(serial))
    assert counts(library.index()) == expected


def test_a_move_to_another_root_keeps_the_id_before_the_old_one_is_rescanned(library, tmp_path):
    [moved, _] = fill(tmp_path / "old", 2)
    library.index(tmp_path / "old")
    id = ids_by_path(library)[str(moved)]
    (tmp_path / "new").mkdir()
    arrived = shutil.copy(moved, tmp_path / "new")
    moved.unlink()
    assert counts(library.index(tmp_path / "new")) == {"moved": 1}
    assert ids_by_path(library)[arrived] == id


@pytest.mark.skipif(os.name == "nt", reason="Windows' realpath gives the disk's own spelling")
@pytest.mark.parametrize(("real", "typed"), [("Pictures", "pictures"), ("Cafe\u0301", "Caf\u00e9")])
@pytest.mark.parametrize("was_doubled", [False, True])
def test_two_spellings_are_one_root_as_on_macos(
    library, tmp_path, monkeypatch, real, typed, was_doubled
):
    paths = fill(tmp_path / real, 3)
    if not (tmp_path / typed).exists():
        # The other spelling opens the same folder, is not listed, and `realpath` leaves it be.
        (tmp_path / typed).symlink_to(real)
        listdir, lstat, other = os.listdir, os.lstat, str(tmp_path / typed)
        monkeypatch.setattr(os, "listdir", lambda path: [n for n in listdir(path) if n != typed])
        monkeypatch.setattr(
            os, "lstat", lambda p, **o: os.stat(p) if os.fsdecode(p) == other else lstat(p, **o)
        )
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(originals, "is_same_entry", lambda *_: False)
        library.index(tmp_path / typed)
        ids = set(ids_by_path(library).values())
        if was_doubled:
            library.index(tmp_path / real)
            ids = set(ids_by_path(library).values()) - ids
    assert counts(library.index(tmp_path / real)) == {"unchanged": 3}
    assert counts(library.index(tmp_path / typed)) == {"unchanged": 3}
    assert list(library.roots()) == [str(tmp_path / real)]
    assert set(ids_by_path(library).values()) == ids
    assert len(library.similar(tmp_path / typed / paths[0].name)) == 2
    assert library.remove(tmp_path / typed) == 3


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        ({"st_file_attributes": 0x400000 | stat.FILE_ATTRIBUTE_ARCHIVE}, True),
        ({"st_file_attributes": stat.FILE_ATTRIBUTE_OFFLINE}, True),
        ({"st_file_attributes": 0x80000 | stat.FILE_ATTRIBUTE_REPARSE_POINT}, False),  # pinned
        ({"st_flags": 0x40000000 | stat.UF_COMPRESSED}, True),
        ({"st_flags": stat.UF_COMPRESSED}, False),
    ],
)
def test_placeholders_are_known_by_their_attributes(status, expected):
    assert originals.is_placeholder(SimpleNamespace(**status)) == expected


def test_placeholders_are_counted_and_never_read(library, photos, tmp_path, monkeypatch, reads):
    evicted, stubbed, _ = fill(photos, 3)
    library.index(photos)
    for path in (evicted, put(photos / "new.jpg", 10)):
        os.utime(path, (7e8, 7e8))
    for module in (scan, originals):
        monkeypatch.setattr(module, "is_placeholder", lambda status: status.st_mtime == 7e8)
    stubbed.rename(photos / f".{stubbed.name}.icloud")
    reads.clear()
    report = library.index()
    assert (counts(report), report.placeholders, reads) == ({"unchanged": 1, "offline": 2}, 3, [])
    assert library.view(library.photo(1)) is None
    assert len(library.copy([1], tmp_path / "copies")) == 1
    assert counts(library.index(download=True)) == {"added": 1, "unchanged": 2, "offline": 1}


def test_an_empty_string_is_no_path(library, photos, monkeypatch):
    monkeypatch.chdir(fill(photos, 2)[0].parent)
    library.index(".")
    calls = [imgsom.Library, library.index, library.remove, library.similar, library.export]
    calls += [lambda path: library.export(copy_to=path), lambda path: library.tag(path, "a")]
    for call in calls:
        with pytest.raises(imgsom.InputError, match="not a path"):
            call("")
    assert len(os.listdir()) == len(library) == 2


def test_a_copied_library_does_not_take_its_empty_uploads_for_a_lost_drive(library, tmp_path):
    library.index()
    library.close()
    with imgsom.Library(shutil.copytree(library.folder, tmp_path / "copy")) as copy:
        assert copy.index().offline_folders == []
