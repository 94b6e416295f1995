"""The files that can be removed without losing a picture. People pipe this list into rm."""

import os
import stat
from dataclasses import dataclass, field

from imgsom.errors import ImageError
from imgsom.images import read_file
from imgsom.library.duplicates.groups import Member, Review
from imgsom.library.storage.context import Context
from imgsom.library.storage.originals import digest_of, is_placeholder, is_within
from imgsom.library.storage.photo_query import Passing


@dataclass(frozen=True)
class Redundant:
    paths: list[str] = field(default_factory=list)
    size: int = 0
    """Of those files together, in bytes."""
    held_back: list[tuple[str, str]] = field(default_factory=list)
    """Path and reason of each duplicate that failed a check."""


class _UnsafeError(Exception):
    """Its text completes the sentence "The file ..."."""


def find_redundant(
    context: Context, reviews: list[Review], accept: str | None, passing: Passing | None = None
) -> Redundant:
    """The files that the user gave up, checked against the disk now.

    In undecided groups of the kind `accept`, that is every file but the keeper and protected ones.
    """
    due = [(review, spare) for review in reviews if (spare := _spare(review, accept, passing))]
    listed: list[tuple[Member, os.stat_result, Member, os.stat_result]] = []
    held_back = []
    for done, (review, others) in enumerate(due):
        context.progress("Checking redundant files", done, len(due))
        keeper = review.members[0]
        try:
            kept = _checked(context, keeper)
        except _UnsafeError as error:
            reason = f"the file to keep, {keeper.photo.path}, {error}"
            held_back += [(other.photo.path, reason) for other in others]
            continue
        for other in others:
            try:
                if other.has_other_names:
                    raise _UnsafeError("has links that lead to it")
                status = _checked(context, other)
                if _may_be_one_file(kept, status):
                    raise _UnsafeError(f"may be {keeper.photo.path} itself, under another name")
            except _UnsafeError as error:
                held_back.append((other.photo.path, f"it {error}"))
            else:
                listed.append((other, status, keeper, kept))
    # Hashing can take hours, so look once more that nothing moved meanwhile.
    safe = []
    for other, status, keeper, kept in listed:
        if _is_unchanged(other, status) and _is_unchanged(keeper, kept):
            safe.append(other.photo)
        else:
            held_back.append((other.photo.path, "it or the file to keep changed during the check"))
    return Redundant([photo.path for photo in safe], sum(photo.size for photo in safe), held_back)


def _spare(review: Review, accept: str | None, passing: Passing | None) -> list[Member]:
    is_accepted = (review.kind, review.status) == (accept, "open")
    return [
        member
        for member in review.members[1:]
        if (id := member.photo.id) in review.spare or (is_accepted and id not in review.protected)
        if passing is None or passing.has(id)
    ]


def _checked(context: Context, member: Member) -> os.stat_result:
    """The status of a regular file of the user's that still holds the bytes that were indexed."""
    path = member.photo.path
    if is_within(os.fsencode(os.path.realpath(path)), context.catalogue.uploads):
        raise _UnsafeError("is an upload")
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            raise _UnsafeError("is a link")
        if is_placeholder(status):
            raise _UnsafeError("is in the cloud, and not on this disk")
        digest = digest_of(read_file(path))
    except (OSError, ImageError) as error:
        raise _UnsafeError("is gone or cannot be read") from error
    if digest != member.digest:
        raise _UnsafeError("has changed since it was indexed")
    return status


def _may_be_one_file(a: os.stat_result, b: os.stat_result) -> bool:
    if a.st_dev == b.st_dev and a.st_ino and b.st_ino:
        return a.st_ino == b.st_ino
    # A share that is mounted twice gives one file two devices, and perhaps two inodes. Copying
    # can keep the time of the last write, but not that of the last change.
    return abs(a.st_mtime - b.st_mtime) < 2 and abs(a.st_ctime - b.st_ctime) < 2


def _is_unchanged(member: Member, before: os.stat_result) -> bool:
    try:
        now = os.lstat(member.photo.path)
    except OSError:
        return False
    return all(
        getattr(now, name) == getattr(before, name)
        for name in ("st_dev", "st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")
    )
