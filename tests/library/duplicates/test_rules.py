"""The rules of the redundant list, held against a model that follows each real file.

The model knows what the library cannot: which file is which after any move.
"""

import os
import random
import shutil
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache
from io import BytesIO
from itertools import count
from pathlib import Path

import pytest

from tests.copies.scenes import photo
from tests.systems import WINDOWS

FOLDERS = ("main/a", "main/b", "backup/a", "backup/b", "main/x.photoslibrary/originals")


@cache
def encoded(scene, shrink):
    buffer = BytesIO()
    photo(scene).reduce(shrink).save(buffer, "JPEG", quality=90)
    return buffer.getvalue()


@dataclass
class Marks:
    """What the user said of one file, by the kind of group."""

    kept: set = field(default_factory=set)
    given_up: dict = field(default_factory=dict)
    """The file's life then, its keepers with their bytes, and the sidecar that was shown."""


@dataclass(eq=False)
class File:
    path: Path
    scene: str
    data: bytes
    life: int = 0
    """Rises whenever it is no longer certainly the same file."""
    is_indexed: bool = False
    heir: "File | None" = None
    """One that appeared as this one went, which nobody could tell from a move."""

    @property
    def sidecar(self):
        path = self.path.with_suffix(".XMP")
        return path.read_bytes() if path.exists() else None


class World:
    def __init__(self, shelf, seed):
        self.shelf, self.library, self.random = shelf, shelf.library, random.Random(seed)
        self.files, self.marks, self.history, self.left = [], {}, [], []
        self.numbers, self.listed_ever = count(), 0
        self.roots = [shelf.root / "main", shelf.root / "backup"]
        for folder in FOLDERS:  # no root is ever empty, which would pass for unplugged
            shelf.save(f"{folder}/anchor.jpg", "camera", 8, comment=folder)
        self.anchors = {str(path) for path in shelf.root.rglob("anchor.jpg")}
        for _ in range(7):
            self.add()
        self.rescan()

    def new_path(self):
        [folder] = self.random.choices(FOLDERS, (4, 4, 4, 4, 1))
        return self.shelf.root / folder / f"{next(self.numbers)}.jpg"

    def any_file(self):
        return self.random.choice(self.files)

    def at(self, path):
        [file] = [file for file in self.files if str(file.path) == path]
        return file

    # What happens on the disk

    def add(self):
        scene = self.random.choice(["coffee", "coffee", "astronaut"])
        file = File(self.new_path(), scene, encoded(scene, self.random.choice([3, 3, 4])))
        file.path.write_bytes(file.data)
        os.utime(file.path, (1e9, self.random.choice([1e9, 1.1e9])))
        self.files.append(file)
        self.marks[file] = Marks()

    def delete(self):
        if len(self.files) > 4:
            self.files.remove(file := self.any_file())
            file.path.unlink()
            self.left.append((file, file.data))

    def rename(self):
        file, path = self.any_file(), self.new_path()
        file.path, file.is_indexed = file.path.rename(path), False

    def move_by_copying(self):
        file, path = self.any_file(), self.new_path()
        shutil.copy2(file.path, path)
        file.path.unlink()
        file.path, file.life, file.is_indexed = path, file.life + 1, False

    def edit(self):
        file = self.any_file()
        if not file.is_indexed:  # moved and edited at once, it is a new file to anybody
            self.rescan()
        self.left.append((file, file.data))
        file.data += b"%d" % next(self.numbers)
        file.path.write_bytes(file.data)
        self.rescan()

    def write_sidecar(self):
        data = self.random.choice([b"one", b"two"])
        self.any_file().path.with_suffix(".XMP").write_bytes(data)

    # What the user does

    def rescan(self):
        arrived = [file for file in self.files if not file.is_indexed]
        for file, data in self.left:
            file.heir = next((one for one in arrived if one.data == data), file.heir)
        self.library.index(self.roots, extractor="grey")
        self.left = []
        for file in arrived:
            file.is_indexed = True

    def prune(self):
        self.rescan()
        self.library.prune()

    def remove_and_index(self):
        self.rescan()
        self.library.remove(self.random.choice(self.roots))
        if self.random.random() < 0.5:
            self.move_by_copying()
        self.rescan()

    def reviews(self):
        self.rescan()
        return [r for r in self.library.reviews() if r.members[0].photo.path not in self.anchors]

    def decide(self):
        if not (reviews := self.reviews()):
            return
        review = self.random.choice(reviews)
        [status] = self.random.choices(["confirmed", "dismissed", "open"], (8, 1, 2))
        keep = self.random.sample(review.members, self.random.choice([1, 1, 1, 2]))
        before = self.snapshot()
        action = self.library.decide(review, status, keep=[member.id for member in keep])
        if all(action != earlier for earlier, _ in self.history):
            self.history.append((action, before))
        self.note(review, status, keep, is_seen=True)
        if status == "confirmed":
            # What was just given up is listed, unless something stands in the way.
            listed = self.check()
            for member in review.members:
                if member not in keep and not (member.managed_by or member.id in review.locked):
                    assert member.photo.path in listed

    def decide_all(self):
        reviews, before = self.reviews(), self.snapshot()
        if self.random.random() < 0.5:
            plan = self.library.plan(reviews, "confirmed")
        else:
            plan = self.library.plan_keeping(reviews, self.random.choice(self.roots))
        self.history.append((self.library.decide_all(plan), before))
        for review, status, kept in plan.choices:
            self.note(review, status, kept, is_seen=False)

    def note(self, review, status, keep, *, is_seen):
        kind = review.kind
        shown = [self.at(member.photo.path) for member in review.members]
        kept = [self.at(member.photo.path) for member in keep]
        kept += [f for f in shown if self.marks[f].kept - ({kind} if is_seen else set())]
        for file in self.files:
            if any(file.data == other.data for other in shown):
                self.marks[file].kept.discard(kind)
                self.marks[file].given_up.pop(kind, None)
        for file in shown if status != "open" else ():
            if status == "dismissed" or file in kept:
                self.marks[file].kept.add(kind)
            else:
                keepers = [(one, one.data) for one in kept]
                sidecar = file.sidecar if is_seen else None
                self.marks[file].given_up[kind] = (file.life, file.data), keepers, sidecar

    def snapshot(self):
        return {file: Marks(deepcopy(m.kept), dict(m.given_up)) for file, m in self.marks.items()}

    def undo(self):
        if self.history:
            action, marks = self.history.pop()
            self.library.undo(action)
            self.marks = {file: marks.get(file, Marks()) for file in self.marks}

    def set_aside_and_put_back(self):
        self.rescan()
        options = self.random.choice(self.ways())
        before = self.shelf.on_disk(), self.library.photos(), self.check(**options)
        moved = self.library.set_aside(self.library.redundant(**options))
        assert set(moved.paths) <= before[2]
        assert not any(map(os.path.exists, moved.paths))
        if self.random.random() < 0.5:
            self.prune()
        assert sorted(self.library.put_back().paths) == sorted(moved.paths)
        after = self.library.photos()
        assert self.shelf.on_disk() == before[0]
        assert [(p.id, p.path) for p in after] == [(p.id, p.path) for p in before[1]]
        assert self.check(**options) == before[2]

    # The rules

    def ways(self):
        return [{}, {"accept": "identical"}, {"keep": self.random.choice(self.roots)}]

    def is_there(self, keeper, data):
        if keeper in self.files and keeper.data == data:
            return True
        return keeper.heir is not None and any(one.data == data for one in self.files)

    def check(self, accept=None, keep=()):
        paths = set(self.library.redundant(accept=accept, keep=keep).paths) - self.anchors
        listed = [self.at(path) for path in paths]
        staying = [file for file in self.files if file not in listed]
        for file in listed:
            marks = self.marks[file]
            twins = [one for one in self.files if one is not file and one.data == file.data]
            grounds = [
                (sidecar, [one for one in self.files if one.data in {data for _, data in keepers}])
                for life, keepers, sidecar in marks.given_up.values()
                if life == (file.life, file.data) and all(self.is_there(*one) for one in keepers)
            ]
            if keep:
                assert keep not in file.path.parents
                grounds.append((None, [one for one in twins if keep in one.path.parents]))
            if accept:
                grounds.append((None, twins))
            grounds = [(sidecar, keepers) for sidecar, keepers in grounds if keepers]
            assert grounds, "listed without the user's word, or without its keeper"
            assert not marks.kept, "listed although it was kept"
            assert "photoslibrary" not in str(file.path.parent.parent.name)
            assert any(
                file.sidecar in (None, sidecar, *(one.sidecar for one in keepers))
                for sidecar, keepers in grounds
            ), "its sidecar would be lost"
            assert any(one in staying for _, keepers in grounds for one in keepers)
            assert any(one.scene == file.scene for one in staying), "the picture would be lost"
        self.listed_ever += len(listed)
        return paths


STEPS = {
    World.add: 4,
    World.delete: 2,
    World.rename: 2,
    World.move_by_copying: 3,
    World.edit: 1,
    World.write_sidecar: 1,
    World.rescan: 2,
    World.prune: 0.5,
    World.remove_and_index: 1,
    World.decide: 6,
    World.decide_all: 1,
    World.undo: 1,
    World.set_aside_and_put_back: 1,
}


@pytest.mark.skipif(WINDOWS, reason="Wine reuses file ids and keeps no time of creation")
@pytest.mark.parametrize("seed", range(int(os.environ.get("IMGSOM_TEST_WALKS", "6"))))
def test_only_what_the_user_gave_up_is_ever_listed(shelf, seed):
    world = World(shelf, seed)
    for step in world.random.choices(list(STEPS), list(STEPS.values()), k=40):
        print(step.__name__)  # shown if it fails
        step(world)
        for options in world.ways():
            world.check(**options)
    assert world.listed_ever
