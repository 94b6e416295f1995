"""Photos that change, move, vanish and come back."""

import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import imgsom
from fixtures.photos import fill, ids_by_path, put
from imgsom.features import DEFAULT_EXTRACTOR, get_extractor
from imgsom.library.indexing import record as recording
from imgsom.library.indexing import run as indexing
from imgsom.library.indexing import scan
from imgsom.library.storage.kinds import PICTURES, PREVIEWS, vectors_of


def counts(report):
    names = ("added", "updated", "moved", "unchanged", "missing", "offline")
    return {name: getattr(report, name) for name in names if getattr(report, name)}


def test_a_rescan_decodes_only_new_content(library, photos, reads):
    paths = fill(photos, 6)
    library.index(photos)
    before = ids_by_path(library)
    reads.clear()
    assert counts(library.index()) == {"unchanged": 6}
    assert reads == []
    put(paths[0], 100)
    put(photos / "new.jpg", 101)
    os.utime(paths[1], (0, 0))
    shutil.copy(paths[2], photos / "copy.jpg")
    (photos / "sub").mkdir()
    moved = paths[3].rename(photos / "sub/renamed.jpg")
    paths[4].unlink()
    assert counts(library.index()) == {
        "added": 2,
        "updated": 1,
        "moved": 1,
        "unchanged": 3,
        "missing": 1,
    }
    assert (len(reads), sum(reads)) == (5, 2)
    after = ids_by_path(library)
    assert after[str(moved)] == before[str(paths[3])]
    assert after[str(paths[0])] == before[str(paths[0])]
    assert str(paths[4]) not in {match.path for match in library.similar(paths[5], k=20)}


def test_the_revision_shows_each_batch_of_files_even_if_all_are_alike(library, photos, monkeypatch):
    for name in "abc":
        put(photos / f"{name}.jpg", 1)
    monkeypatch.setattr(recording, "_COMMIT_SECONDS", -1)
    library.index(photos)
    assert library.revision() == 1 + 3  # the root, then each file


def test_an_edit_that_keeps_size_and_mtime_is_seen(library, photos):
    path = put(photos / "a.bmp", 1)
    library.index(photos)
    status = path.stat()
    put(path, 2)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert counts(library.index()) == {"updated": 1}


def test_renaming_a_whole_root_keeps_ids_but_a_backup_is_another_photo(library, photos, tmp_path):
    fill(photos, 3)
    library.index(photos)
    ids = set(ids_by_path(library).values())
    renamed = photos.rename(tmp_path / "renamed")
    assert counts(library.index(renamed)) == {"moved": 3}
    assert set(ids_by_path(library).values()) == ids
    shutil.copytree(renamed, tmp_path / "backup")
    renamed.rename(tmp_path / "unplugged")
    assert counts(library.index(tmp_path / "backup")) == {"added": 3}
    assert len(library) == 6


@pytest.mark.parametrize("leaves_a_folder", [False, True])
def test_an_absent_or_empty_root_is_offline(library, photos, tmp_path, reads, leaves_a_folder):
    paths = fill(photos / "2019", 4)
    library.index(photos)
    expected = library.similar(paths[0])
    photos.rename(tmp_path / "away")
    if leaves_a_folder:
        photos.mkdir()
        (photos / ".DS_Store").touch()
    report = library.index(photos)
    assert counts(report) == {"offline": 4}
    assert [path for path, _ in report.offline_folders] == [str(photos)]
    assert library.prune().missing == 0
    assert library.similar(paths[0]) == expected
    assert len(library.similar(paths[0], extractor="rgb")) == 3
    assert library.info().roots[0].offline
    assert library.view(library.photo(expected[0].id)) is None
    shutil.rmtree(photos, ignore_errors=True)
    (tmp_path / "away").rename(photos)
    reads.clear()
    assert counts(library.index()) == {"unchanged": 4}
    assert reads == []


def test_an_unmounted_subfolder_is_offline_and_an_emptied_one_is_not(library, photos, tmp_path):
    fill(photos, 1)
    fill(photos / "nas/deep", 2, first=10)
    [deleted] = fill(photos / "emptied", 1, first=20)
    library.index(photos)
    (photos / "nas").rename(tmp_path / "away")
    (photos / "nas").mkdir()
    deleted.unlink()
    for _ in range(2):
        report = library.index()
        assert counts(report) == {"unchanged": 1, "offline": 2, "missing": 1}
        assert report.offline_folders == [(str(photos / "nas"), "not mounted")]


def test_strays_in_a_mount_point_do_not_make_its_drive_look_present(library, photos, tmp_path):
    fill(photos / "nas", 2)
    library.index(photos)
    with library._context.catalogue.database.transaction() as connection:
        sql = "UPDATE folders SET is_mount = 1 WHERE path = ?"  # mounting would need privileges
        connection.execute(sql, [os.fsencode(photos / "nas")])
    (photos / "nas").rename(tmp_path / "away")
    fill(photos / "nas", 1, first=10)
    assert counts(library.index()) == {"added": 1, "offline": 2}
    assert counts(library.index()) == {"unchanged": 1, "offline": 2}


def test_an_unreadable_subfolder_is_offline(library, photos, monkeypatch):
    fill(photos, 1)
    fill(photos / "locked/deep", 2, first=10)
    library.index(photos)
    scandir = os.scandir

    def refuse(path):  # permissions alone would not stop root
        if os.fsdecode(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    report = library.index()
    assert counts(report) == {"unchanged": 1, "offline": 2}
    assert report.offline_folders == [(str(photos / "locked"), "cannot be read: Permission denied")]


def test_naming_a_deleted_subfolder_does_not_make_it_an_offline_root(library, photos):
    fill(photos, 1)
    fill(photos / "gone", 2, first=10)
    library.index(photos)
    shutil.rmtree(photos / "gone")
    assert counts(library.index(photos / "gone")) == {"missing": 2}
    assert [root.path for root in library.info().roots] == [str(photos)]


def test_only_prune_forgets(library, photos, tmp_path, reads):
    paths = fill(photos, 4)
    library.index(photos)
    id = ids_by_path(library)[str(paths[0])]
    for path in paths[:2]:
        path.rename(tmp_path / path.name)
    assert library.index().missing == 2
    assert len(library) == 2
    reads.clear()
    back = (tmp_path / paths[0].name).rename(photos / "back.jpg")
    assert counts(library.index()) == {"moved": 1, "unchanged": 2, "missing": 1}
    assert (ids_by_path(library)[str(back)], sum(reads)) == (id, 0)
    assert library.forgettable() == library.prune() == imgsom.library.Forgettable(1, 1)
    for kind in (PICTURES, PREVIEWS, vectors_of(get_extractor(DEFAULT_EXTRACTOR))):
        assert len(library._context.derived.store(kind).keys()) == 3
    assert counts(library.index()) == {"unchanged": 3}


def test_a_photo_that_became_unreadable_leaves_the_results(library, photos):
    paths = fill(photos, 3)
    library.index(photos)
    paths[0].write_bytes(b"ruined")
    assert len(library.index().skipped) == 1
    assert [match.path for match in library.similar(paths[1])] == [str(paths[2])]


def test_remove_drops_a_root_and_touches_no_file(library, photos):
    paths = fill(photos, 3)
    library.index(photos)
    with pytest.raises(imgsom.NotFoundError):
        library.remove(photos.parent)
    assert library.remove(photos) == 3
    assert (len(library), library.similar(paths[0]), library.info().maps) == (0, [], [])
    assert sorted(photos.iterdir()) == paths


def test_new_photos_join_the_map_until_it_no_longer_fits(library, photos):
    fill(photos, 300)
    library.index(photos)
    first = library.map()
    contents = first.column("contents")
    slots = library.mosaic(first)

    fill(photos, 5, first=300)
    library.index()
    with_tail = library.map()
    assert (len(with_tail), with_tail.arrays.folder) == (305, first.arrays.folder)
    patched = library.mosaic(with_tail)
    assert np.array_equal(patched[: len(slots)][slots >= 0], slots[slots >= 0])
    assert sorted(patched[patched >= 0]) == sorted(with_tail.column("contents"))

    fill(photos, 25, first=305)
    library.index()
    merged = library.map()
    assert (len(merged), len(merged.blocks)) == (330, 1)
    assert np.array_equal(merged.weights, first.weights)
    assert np.array_equal(merged.cells_of(contents), first.cells_of(contents))

    fill(photos, 200, first=330)
    library.index()
    retrained = library.map()
    assert retrained.grid.size > first.grid.size
    old, new = (m.grid.fractions[m.cells_of(contents)] for m in (first, retrained))
    # Two places picked at random lie 0.52 of the map's side apart.
    assert np.median(np.linalg.norm(old - new, axis=1)) < 0.15


def test_photos_of_a_new_kind_retrain_the_map_early(library, photos):
    fill(photos, 100)
    library.index(photos, extractor="lab")
    for shade in range(15):
        Image.new("RGB", (9, 9), (255, 17 * shade, 255 - 17 * shade)).save(photos / f"{shade}.png")
    library.index(extractor="lab")
    assert library.map("lab").training.pictures == 115


def test_a_new_extractor_version_is_built_without_the_originals(library, photos, monkeypatch):
    paths = fill(photos, 5)
    library.index(photos)
    old = library.map()
    shutil.rmtree(photos)
    monkeypatch.setattr(get_extractor(DEFAULT_EXTRACTOR), "version", 10**6)
    assert len(library.similar(paths[0])) == 4
    assert library.map().version != old.version


def test_a_new_decoder_version_decodes_again_and_keeps_ids(library, photos, monkeypatch, reads):
    fill(photos, 3)
    library.index(photos)
    ids = ids_by_path(library)
    for module in (indexing, recording, scan):
        monkeypatch.setattr(module, "DECODER_VERSION", 10**6)
    reads.clear()
    assert counts(library.index()) == {"updated": 3}
    assert (sum(reads), ids_by_path(library)) == (3, ids)


NAMES = st.sampled_from(["a.png", "b.png", "c.png", "x/a.png", "x/d.png", "y/e.png"])


@settings(max_examples=12)
@given(st.lists(st.dictionaries(NAMES, st.integers(0, 4)), min_size=2, max_size=5))
def test_after_any_changes_the_library_shows_exactly_the_folder(states):
    with tempfile.TemporaryDirectory() as scratch:
        photos = Path(scratch).resolve() / "photos"
        anchor = put(photos / "anchor.png", 99)
        with imgsom.Library(Path(scratch) / "library", workers=1) as library:
            old_state, old_ids = {}, {}
            for state in states:
                for name in old_state.keys() - state.keys():
                    (photos / name).unlink()
                for name, seed in state.items() - old_state.items():
                    put(photos / name, seed)
                library.index(photos)
                ids = ids_by_path(library)
                assert set(ids) == {str(photos / name) for name in state} | {str(anchor)}
                matches = library.similar(anchor, k=20)
                assert len(matches) == len(set(state.values()))
                assert sum(1 + match.copies for match in matches) == len(state)
                for name, seed in state.items():
                    were = [old for old, value in old_state.items() if value == seed]
                    if len(were) == 1 == list(state.values()).count(seed):
                        assert ids[str(photos / name)] == old_ids[str(photos / were[0])]
                old_state, old_ids = state, ids
