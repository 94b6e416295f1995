"""Groups of duplicate files, which of each to keep, and what the user decided about them."""

import os
import stat
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Literal

from blake3 import blake3

from imgsom.errors import InputError
from imgsom.library.duplicates.edited import copy_groups
from imgsom.library.results import Group, Photo
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids, id_list
from imgsom.library.storage.originals import is_placeholder, is_within, root_path
from imgsom.library.storage.photo_query import Passing
from imgsom.library.storage.schema import MISSING

Kind = Literal["identical", "copy"]
Status = Literal["open", "confirmed", "dismissed"]


@dataclass(frozen=True)
class Member:
    """One file of a group, under the best of its names."""

    photo: Photo
    digest: bytes
    """BLAKE3 of the file when it was indexed."""
    in_reach: bool
    is_link: bool
    has_other_names: bool
    """A hard or symbolic link in the library leads to it too."""

    @property
    def is_original(self) -> bool:
        """Whether this is a file of its own in one of the user's folders."""
        return not (self.is_link or self.photo.uploaded)

    @property
    def is_removable(self) -> bool:
        """Whether removing it would gain space and break no link."""
        return self.is_original and not self.has_other_names


@dataclass(frozen=True)
class Review:
    """A group with all that it takes to decide on it."""

    kind: Kind
    members: list[Member]
    """The one to keep comes first."""
    status: Status = "open"
    spare: frozenset[int] = frozenset()
    """The ids of the members that the user gave up, and has not kept anywhere else."""
    protected: frozenset[int] = frozenset()
    """The ids of the members that the user kept or dismissed, in this group or another."""

    @property
    def key(self) -> str:
        """Names the group for as long as it holds exactly these contents."""
        return blake3(b"".join(sorted({m.digest for m in self.members}))).hexdigest(16)

    @property
    def gain(self) -> int:
        """Bytes that removing the others would free."""
        return sum(m.photo.size for m in self.members[1:] if m.is_removable)

    def passes(self, passing: Passing | None) -> bool:
        """Whether any of its files does. A filter picks whole groups, so it changes no keeper."""
        if passing is None:
            return True
        return any(passing.shows(member.photo.content) for member in self.members)

    def keeping(self, keeper: Member, status: Status) -> "Review":
        others = [member for member in self.members if member is not keeper]
        return replace(self, members=[keeper, *others], status=status)


def find_reviews(context: Context, *, with_copies: bool = True) -> list[Review]:
    """Every group as imgsom suggests it, before the user's decisions. The largest gain first."""
    groups = copy_groups(context) if with_copies else []
    repeated = _repeated_contents(context).tolist()
    files = _files(
        context, sorted({*repeated, *(content for group in groups for content in group)})
    )
    reviews = [Review("identical", members) for members in files.values() if len(members) > 1]
    for group in groups:
        # Identical files have a group of their own, so here one stands for them all.
        members = [files[content][0] for content in group if content in files]
        if len(members) > 1:
            reviews.append(Review("copy", members).keeping(_best_copy(members), "open"))
    return sorted(reviews, key=lambda r: (r.kind == "copy", -r.gain, r.members[0].photo.path))


def _repeated_contents(context: Context) -> Ids:
    return context.catalogue.database.ids(
        f"SELECT content AS id FROM files WHERE state < {MISSING}"
        " GROUP BY content HAVING count(*) > 1"
    )


def _files(context: Context, contents: list[int]) -> dict[int, list[Member]]:
    """Each content's distinct files, the best to keep first."""
    rows = context.catalogue.database.rows(
        "SELECT files.id, inode, hash FROM json_each(?) JOIN contents ON contents.id = value"
        " JOIN files ON content = value",
        [id_list(contents)],
    )
    stored = {id: (inode, digest) for id, inode, digest in rows}
    files = {}
    for content, photos in context.catalogue.photos_showing(contents).items():
        names: dict[object, list[Member]] = defaultdict(list)
        for photo in photos:
            if photo.id in stored:
                identity, member = _look_at(photo, *stored[photo.id])
                names[identity].append(member)
        members = [
            replace(min(same, key=_preference), has_other_names=True) if len(same) > 1 else same[0]
            for same in names.values()
        ]
        if members:
            files[content] = sorted(members, key=_preference)
    return files


def _look_at(photo: Photo, inode: int, digest: bytes) -> tuple[object, Member]:
    """What is the same for all names of one file, and the file. No file is opened."""
    if not photo.offline:
        try:
            status = os.lstat(photo.path)
            is_link = stat.S_ISLNK(status.st_mode)
            status = os.stat(photo.path) if is_link else status
        except OSError:
            pass
        else:
            identity = (status.st_dev, status.st_ino or os.path.realpath(photo.path))
            return identity, Member(photo, digest, not is_placeholder(status), is_link, False)
    return (None, inode or photo.path, photo.modified), Member(photo, digest, False, False, False)


def _preference(member: Member) -> tuple[object, ...]:
    photo = member.photo
    # "a.jpg" before "a copy.jpg", when copying kept the time.
    age = (photo.modified, len(os.path.basename(photo.path)), photo.id)
    return (not member.is_original, not member.in_reach, not member.has_other_names, *age)


def _best_copy(members: list[Member]) -> Member:
    """The likely original, which comes first, unless another holds clearly more."""
    best, *others = [member for member in members if member.is_original] or members
    for other in others:
        gained = other.photo.width * other.photo.height / (best.photo.width * best.photo.height)
        is_finer = (
            other.photo.format == best.photo.format and other.photo.size > 2 * best.photo.size
        )
        if gained > 1.5 or (gained >= 1 and is_finer):
            best = other
    return best


def find_leaks(
    context: Context,
    first: str | os.PathLike[str],
    second: str | os.PathLike[str],
    passing: Passing | None,
) -> list[Group]:
    """The groups that have files under both folders, with those files alone.

    A link counts here, and so does a dismissed group: either way the picture is on both sides.
    """
    folders = [root_path(first), root_path(second)]
    if folders[0] == folders[1]:
        raise InputError("name two different folders to compare")
    for folder in folders:
        if not context.catalogue.count(folder):
            raise InputError(
                f"the library has no photos in {os.fsdecode(folder)}; add them with: imgsom index"
            )
    # Where one folder lies inside the other, its photos count for the inner one.
    deepest_first = sorted(folders, key=len, reverse=True)
    groups = copy_groups(context)
    contents = {*_repeated_contents(context).tolist(), *(c for group in groups for c in group)}
    placed: dict[int, list[tuple[int, str, int]]] = defaultdict(list)
    for content, photos in context.catalogue.photos_showing(contents).items():
        for photo in photos:
            homes = [f for f in deepest_first if is_within(os.fsencode(photo.path), f)]
            if homes:
                placed[content].append((folders.index(homes[0]), photo.path, photo.id))

    def across(kind: Kind, files: list[tuple[int, str, int]]) -> list[Group]:
        sides, paths, ids = zip(*sorted(files), strict=True)
        passes = passing is None or any(map(passing.has, ids))
        return [Group(kind, list(paths))] if passes and len(set(sides)) == 2 else []

    leaks = [leak for files in placed.values() for leak in across("identical", files)]
    for group in groups:
        present = [placed[content] for content in group if content in placed]
        if len(present) > 1:
            leaks += across("copy", [file for files in present for file in files])
    return sorted(leaks, key=lambda leak: (leak.kind == "copy", leak.paths))
