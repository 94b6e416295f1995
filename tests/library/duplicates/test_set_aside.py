import errno
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from imgsom.library.duplicates import renaming
from tests.systems import WINDOWS, needs_links

ASIDE = "imgsom-set-aside"


def backed_up(shelf):
    """Returns the backup's photos."""
    scenes = {"a.jpg": "coffee", "trip/b.jpg": "rocket", "trip/secret-name.jpg": "chelsea"}
    for top in ("main", "backup"):
        paths = [shelf.save(f"{top}/{name}", scene, 3) for name, scene in scenes.items()]
        shelf.write(f"{top}/a.xmp"), shelf.write(f"{top}/trip/b.MOV")
    shelf.index()
    return paths


def set_aside(shelf):
    return shelf.library.set_aside(shelf.library.redundant(keep=shelf.path("main")))


def test_set_aside_and_put_back_restore_everything_and_can_be_repeated(shelf):
    paths, library = backed_up(shelf), shelf.library
    library.tag(paths[0], "best")
    library.decide_all(library.plan_keeping(library.reviews(), shelf.path("main")))
    before = shelf.on_disk(), library.photos(), shelf.listed()
    found = library.redundant()
    moved = library.set_aside(found)
    assert (sorted(moved.paths), len(moved.companions), moved.held_back) == (paths, 2, [])
    for path in map(Path, moved.paths + moved.companions):
        assert not path.exists()
        assert (shelf.root / ASIDE / path.relative_to(shelf.root)).read_bytes() == before[0][path]
    assert tuple(vars(library.aside()).values()) == (5, moved.size, [str(shelf.root / ASIDE)])
    assert library.set_aside(found).paths == []
    report = library.index(shelf.root, extractor="grey")
    assert (len(library), report.added, report.missing, library.duplicates()) == (3, 0, 0, [])
    assert sorted(library.put_back().paths) == paths
    assert library.put_back().paths == []
    assert (shelf.on_disk(), library.photos(), shelf.listed()) == before
    assert library._context.catalogue.database.value("SELECT count(*) FROM set_aside") == 0


def test_only_companions_that_no_remaining_picture_uses_go_along(shelf):
    for top in ("main", "backup"):
        shelf.save(f"{top}/a.jpg")
        for name in ("a.xmp", "a.jpg.xmp", "a.cr2"):
            shelf.write(f"{top}/{name}")
    shelf.index()
    assert set_aside(shelf).companions == [shelf.path("backup/a.jpg.xmp")]
    assert sorted(os.listdir(shelf.path("backup"))) == ["a.cr2", "a.xmp"]


def test_a_list_that_has_gone_stale_moves_only_what_is_still_redundant(shelf):
    paths, library = backed_up(shelf), shelf.library
    found = library.redundant(keep=shelf.path("main"))
    [review] = [one for one in library.reviews() if paths[2] in one.group.paths]
    library.decide(review, "dismissed")
    shelf.write("backup/a.xmp", b"new edits")
    shelf.save("backup/unseen.jpg", "rocket", 3)
    assert shelf.index().set_aside(found).paths == [paths[1]]


def test_neither_way_overwrites(shelf):
    paths = backed_up(shelf)
    shelf.write(f"{ASIDE}/backup/trip/b.MOV", b"was here first")
    moved = set_aside(shelf)
    assert [(path, "in the way" in why) for path, why in moved.held_back] == [(paths[1], True)]
    shelf.write("backup/a.jpg", b"a newcomer")
    moved = shelf.library.put_back()
    assert moved.paths == [paths[2]]
    assert [path for path, _ in moved.held_back] == [paths[0], shelf.path("backup/a.xmp")]
    assert Path(paths[0]).read_bytes() == b"a newcomer"
    os.remove(paths[0])
    assert shelf.library.put_back().paths == [paths[0]]
    assert [path.read_bytes() for path in (shelf.root / ASIDE).rglob("*.*")] == [b"was here first"]


@pytest.mark.parametrize("is_offered", [True, False])
def test_a_rename_never_replaces_a_file(tmp_path, monkeypatch, is_offered):
    if not is_offered:
        monkeypatch.setattr(renaming, "_rename_exclusively", lambda *_: errno.EINVAL)
    for name in "ab":
        (tmp_path / name).write_text(name)
    with pytest.raises(FileExistsError):
        renaming.rename_new(str(tmp_path / "a"), str(tmp_path / "b"))
    renaming.rename_new(str(tmp_path / "a"), str(tmp_path / "c"))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"b": "b", "c": "a"}


def test_batches_come_back_last_first(shelf):
    paths, library = backed_up(shelf), shelf.library
    set_aside(shelf)
    later = shelf.save("backup/later.jpg", "coffee", 3)
    shelf.index()
    set_aside(shelf)
    assert [sorted(library.put_back().paths) for _ in range(3)] == [[later], paths, []]


def test_a_read_only_root_says_so(shelf, monkeypatch, capsys):
    backed_up(shelf)
    before, mkdir = shelf.on_disk(), os.mkdir

    def refuse(path, *arguments, **options):
        if ASIDE in str(path):
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))
        mkdir(path, *arguments, **options)

    monkeypatch.setattr(os, "mkdir", refuse)
    assert shelf.run("--keep", shelf.path("main"), "--set-aside") == 1
    assert capsys.readouterr().err.count("read-only") == 3
    assert (shelf.on_disk(), len(shelf.library)) == (before, 6)


@needs_links
def test_a_file_on_another_volume_stays(shelf):
    kept = shelf.save("main/a.jpg")
    if not os.path.isdir("/dev/shm") or os.stat("/dev/shm").st_dev == os.stat(kept).st_dev:
        pytest.skip("needs a second volume")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as volume:
        shutil.copy(kept, volume)
        os.symlink(volume, shelf.path("drive"))
        shelf.library.index(shelf.root, extractor="grey", follow_links=True)
        [(_, reason)] = set_aside(shelf).held_back
        assert "another volume" in reason
        assert (os.listdir(volume), (shelf.root / ASIDE).exists()) == (["a.jpg"], False)


def test_uploads_count_and_are_set_aside(shelf):
    library, data = shelf.library, Path(shelf.save("a.jpg"))
    for name in ("one.jpg", "trip/two.jpg"):
        with data.open("rb") as file:
            library.save_upload(name, file)
    library.index(library.uploads, extractor="grey")
    assert shelf.review("identical").gain == data.stat().st_size
    photos = library.photos()
    assert len(library.set_aside(library.redundant(accept="identical")).paths) == 1
    library.index(library.uploads, extractor="grey")
    assert (len(library), library.aside().folders) == (1, [str(library.uploads / ASIDE)])
    library.put_back()
    assert library.photos() == photos


def test_forgetting_leaves_no_name_and_the_files_can_still_come_back(shelf):
    paths, library = backed_up(shelf), shelf.library
    before = shelf.on_disk()
    set_aside(shelf)
    library.remove(shelf.root)
    if not WINDOWS:  # where the files that are locked cannot be read
        for path in library.folder.rglob("*"):
            assert not path.is_file() or b"secret-name" not in path.read_bytes(), path
    assert library.put_back().paths == []
    assert sorted(shelf.index().put_back().paths) == paths
    assert (shelf.on_disk(), len(library)) == (before, 6)


def test_files_come_back_after_their_root_became_part_of_another(shelf):
    paths, library = backed_up(shelf), shelf.library
    library.remove(shelf.root)
    library.index([shelf.path("main"), shelf.path("backup")], extractor="grey")
    set_aside(shelf)
    assert sorted(shelf.index().put_back().paths) == paths


def test_the_commands_set_aside_and_put_back(shelf, capsys):
    paths = backed_up(shelf)
    assert shelf.run("--set-aside") == 0
    assert all(map(os.path.exists, paths))
    for arguments in (("--keep", shelf.path("main"), "--set-aside"), ("--put-back",)):
        assert shelf.run(*arguments, "--json") == 0
        assert sorted(json.loads(capsys.readouterr().out)["paths"]) == paths
    assert shelf.run("--put-back", "--set-aside") == shelf.run("--print0", "--set-aside") == 1


# Dies without any cleaning up, just before or after its nth rename, commit or removal of a folder.
_MORTAL = """
import contextlib, itertools, os, sys
import imgsom
from imgsom.library.duplicates import set_aside
from imgsom.library.storage.database import Database

folder, keep, last = sys.argv[1:]
moments = itertools.count()

@contextlib.contextmanager
def mortal():
    for is_before in (True, False):
        if next(moments) == int(last):
            os._exit(9)
        if is_before:
            yield

@contextlib.contextmanager
def transaction(self, plain=Database.transaction):
    with mortal(), plain(self) as connection:
        yield connection

library = imgsom.Library(folder, workers=1)
Database.transaction = transaction
set_aside.rename_new, os.rmdir = mortal()(set_aside.rename_new), mortal()(os.rmdir)
library.set_aside(library.redundant(keep=keep)) if keep else library.put_back()
library.close()
"""


def test_a_kill_at_any_moment_loses_nothing(shelf):
    backed_up(shelf)
    library, chance = shelf.library, random.Random(0)
    before = shelf.on_disk(), library.photos()
    contents = sorted(filter(None, before[0].values()))
    rounds = int(os.environ.get("IMGSOM_TEST_WALKS", "3"))
    for first, second in zip(
        *(chance.sample(range(n), min(rounds, 14)) for n in (14, 20)), strict=True
    ):
        for keep, last in ((shelf.path("main"), first), ("", second)):
            command = [sys.executable, "-c", _MORTAL, library.folder, keep, str(last)]
            assert subprocess.run(command).returncode in ((9,) if keep else (0, 9))
            assert sorted(filter(None, shelf.on_disk().values())) == contents
            if chance.random() < 0.5:
                shelf.index().prune()
        library.put_back()
        assert (shelf.on_disk(), [(p.id, p.path) for p in library.photos()]) == (
            before[0],
            [(p.id, p.path) for p in before[1]],
        )
