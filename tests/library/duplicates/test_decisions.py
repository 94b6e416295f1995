import os
import shutil

import pytest

from imgsom.errors import InputError
from imgsom.library import OutdatedError
from tests.systems import WINDOWS

needs_birth_times = pytest.mark.skipif(WINDOWS, reason="Wine keeps no time of creation")


def test_keeping_a_file_among_its_twins_protects_it_among_its_copies(shelf):
    kept, twin, edit = shelf.save("a.jpg"), shelf.save("b.jpg"), shelf.save("c.jpg", shrink=2)
    shelf.index()
    shelf.confirm("identical", kept)
    shelf.confirm("copy", edit)
    assert shelf.listed(accept="identical") == [twin]
    [locked] = shelf.review("copy").locked
    action = shelf.confirm("copy", edit, release=locked)
    assert shelf.listed() == [kept]  # and its twin's decision has lost its keeper
    shelf.library.undo(action)
    assert shelf.listed() == [twin]


def test_several_files_can_be_kept_and_all_must_stay(shelf):
    first, second, third = (shelf.save(f"{name}.jpg") for name in "abc")
    shelf.index()
    shelf.confirm("identical", third, second)
    review = shelf.review("identical")
    assert [member.photo.path for member in review.kept] == [third, second]
    assert (review.gain, review.reason) == (os.path.getsize(first), "you chose it")
    assert shelf.listed() == [first]
    os.remove(second)
    assert shelf.listed() == []
    shelf.index()
    assert shelf.listed(accept="identical") == []
    with pytest.raises(InputError, match="at least one"):
        shelf.library.decide(review, "confirmed", keep=[])


def test_undo_restores_the_earlier_decision_and_a_repeat_is_one_decision(shelf):
    first, second = shelf.save("a.jpg"), shelf.save("b.jpg")
    library = shelf.index()
    earlier = shelf.confirm("identical", first)
    later = shelf.confirm("identical", second)
    assert shelf.confirm("identical", second) == later
    reopened = library.decide(shelf.review("identical"), "open")
    with pytest.raises(OutdatedError):
        library.undo(later)
    for action, listed in (
        (reopened, [first]),
        (later, [second]),
        (later, [second]),
        (earlier, []),
    ):
        library.undo(action)
        assert shelf.listed() == listed


def test_a_backup_that_is_found_later_is_neither_keeper_nor_spare(shelf):
    kept, spare = shelf.save("main/a.jpg"), shelf.save("main/b.jpg")
    shelf.index()
    shelf.confirm("identical", kept)
    os.utime(shutil.copy(kept, shelf.path("backup/a.jpg")), (1, 1))
    assert shelf.index().duplicates()[0].paths[0] == kept
    assert (shelf.review("identical").status, shelf.listed()) == ("open", [spare])


def test_a_backup_does_not_take_the_place_of_a_keeper_that_is_gone(shelf):
    kept, spare = shelf.save("a.jpg"), shelf.save("b.jpg")
    shelf.index()
    shelf.confirm("identical", kept)
    os.remove(kept)
    shelf.index()
    shutil.copy(spare, shelf.path("backup/a.jpg"))
    shelf.index()
    assert shelf.listed(accept="identical") == []


@needs_birth_times
def test_keep_follows_a_copying_move_and_remove_only_a_rename(shelf):
    renamed, copied, kept = (shelf.save(f"{name}.jpg") for name in "abc")
    shelf.index()
    shelf.confirm("identical", kept)
    os.rename(renamed, renamed := shelf.path("new/a.jpg"))
    for path in (kept, copied):
        shutil.copy2(path, shelf.path("new"))
        os.remove(path)
    shelf.index()
    assert shelf.listed() == [renamed]
    assert shelf.path("new/c.jpg") not in shelf.listed(accept="identical")


@needs_birth_times
def test_a_new_file_that_gets_a_deleted_ones_inode_is_not_given_up(shelf):
    kept = shelf.save("a.jpg")
    spare = shutil.copy2(kept, shelf.path("b.jpg"))
    shelf.index()
    shelf.confirm("identical", kept)
    os.remove(spare)
    shutil.copy2(kept, shelf.path("c.jpg"))
    assert shelf.index().redundant().paths == []


def test_keep_follows_through_remove_and_index(shelf):
    old, kept = shelf.save("a.jpg"), shelf.save("b.jpg")
    shelf.index()
    shelf.confirm("identical", kept)
    shelf.library.remove(shelf.root)
    shelf.index()
    assert (shelf.listed(), shelf.listed(accept="identical")) == ([], [old])


def test_a_newcomer_with_the_inode_of_a_moved_keeper_does_not_take_its_protection(shelf):
    kept = shelf.save("a.jpg")
    shutil.copy2(kept, shelf.path("b.jpg"))
    shelf.index()
    shelf.confirm("identical", kept)
    shelf.library.remove(shelf.root)
    moved = shutil.copy2(kept, shelf.path("elsewhere/a.jpg"))
    os.remove(kept)
    shutil.copy2(moved, shelf.path("new.jpg"))
    shelf.index()
    assert moved not in shelf.listed(accept="identical")


def test_keep_and_overlaps_merge_a_backup(shelf, capsys):
    scenes = {"2019/a.jpg": "coffee", "2020/b.jpg": "rocket", "2020/c.jpg": "chelsea"}
    backups = [shelf.save(f"backup/{name}", scene) for name, scene in scenes.items()]
    mains = [shelf.save(f"main/{name}", scene) for name, scene in scenes.items()]
    shelf.save("main/again.jpg"), shelf.save("backup/only here.jpg", "astronaut")
    library, main = shelf.index(), shelf.path("main")
    assert shelf.listed(keep=main) == backups
    os.remove(mains[2])
    assert shelf.listed(keep=[main]) == backups[:2]
    pair = shelf.index().overlaps()[0]
    size = sum(map(os.path.getsize, backups[:2]))
    assert tuple(vars(pair.first).values()) == (shelf.path("backup"), 4, 2, size)
    assert (pair.second.path, pair.second.shared) == (main, 3)
    assert shelf.run("--overlaps") == 0
    assert "2 of 4 photos" in capsys.readouterr().out
    for wrong in ("main", shelf.path("mai"), mains[0], ""):
        with pytest.raises(InputError):
            library.redundant(keep=wrong)
    plan = library.plan_keeping(library.reviews(), main)
    assert (sorted(one.photo.path for one, _ in plan.given_up), shelf.listed()) == (backups[:2], [])
    action = library.decide_all(plan)
    assert shelf.listed() == shelf.listed(keep=shelf.path("backup")) + backups[:2]
    assert library.plan_keeping(library.reviews(), main).choices == []
    library.undo(action)
    assert shelf.listed() == []


def test_a_kept_folder_shields_files_that_were_given_up(shelf):
    shelf.save("big.jpg"), (small := shelf.save("phone/small.jpg", shrink=2))
    library, phone = shelf.index(), shelf.path("phone")
    shelf.confirm("copy")
    assert (shelf.listed(), shelf.listed(keep=phone)) == ([small], [])
    library.decide_all(library.plan_keeping(library.reviews(), phone))
    assert shelf.listed() == []
