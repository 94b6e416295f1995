"""The files that the user has given up, and the checks that each must pass on the disk."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from blake3 import blake3

from imgsom.errors import InputError
from imgsom.images.limits import without_waiting
from imgsom.library.duplicates import verdicts
from imgsom.library.duplicates.companions import Companion, Listings, manager_of
from imgsom.library.duplicates.folders import Folder, indexed_folder, lies_in
from imgsom.library.duplicates.groups import find_reviews
from imgsom.library.duplicates.review import Claim, Member, Review
from imgsom.library.duplicates.series import thinned_series
from imgsom.library.results import Photo
from imgsom.library.storage.context import Context
from imgsom.library.storage.originals import is_placeholder, is_within
from imgsom.library.storage.photo_query import Passing

_CHUNK_BYTES = 1 << 20


class Spare(NamedTuple):
    photo: Photo
    kept: str
    """The path of a file that makes it redundant."""


@dataclass(frozen=True)
class Redundant:
    paths: list[str] = field(default_factory=list)
    size: int = 0
    """Of those files together, in bytes."""
    held_back: list[tuple[str, str]] = field(default_factory=list)
    """Path and reason of each duplicate that failed a check."""
    files: list[Spare] = field(default_factory=list, repr=False)
    """One for each of `paths`."""
    keep: tuple[bytes, ...] = ()
    """With `accept`, what was asked for. Setting aside asks the same again."""
    accept: str | None = None


class UnsafeError(Exception):
    """Its text says why a file must stay."""


def find_redundant(
    context: Context, keep: Iterable[Folder], accept: str | None, passing: Passing | None
) -> Redundant:
    """The files that the user gave up, checked against the disk now."""
    if accept not in (None, "identical"):
        raise InputError(f"only 'identical' groups can be accepted unseen, not {accept!r}")
    folders = tuple(indexed_folder(context, folder) for folder in keep)
    due = claims(context, folders, accept)
    due = {path: ones for path, ones in due.items() if not passing or passing.has(ones[0].file.id)}
    inspector, passed, held_back = Inspector(context), [], []
    for done, (path, alternatives) in enumerate(due.items()):
        context.progress("Checking redundant files", done, len(due))
        try:
            passed.append(inspector.first_sound(alternatives))
        except UnsafeError as error:
            held_back.append((path, str(error)))
    # Hashing can take hours, so look once more that nothing changed meanwhile.
    files = []
    for claim in passed:
        photo, kept = claim.file.photo, claim.keepers[0]
        if inspector.is_unchanged(claim):
            files.append(Spare(photo, kept.photo.path))
        else:
            held_back.append((photo.path, "it or the file to keep changed during the check"))
    paths, size = [one.photo.path for one in files], sum(one.photo.size for one in files)
    return Redundant(paths, size, held_back, files, folders, accept)


def claims(context: Context, keep: tuple[bytes, ...], accept: str | None) -> dict[str, list[Claim]]:
    """By path, the grounds on which each file may go. Any one of them will do.

    A keeper is never listed itself: the user's own are protected or lie in `keep`, and a suggested
    one is neither given up in any group nor spare in its own.
    """
    database = context.catalogue.database
    suggested = find_reviews(context, with_copies=verdicts.any_copy_given_up(database))
    found: dict[int, list[Claim]] = defaultdict(list)
    for review in verdicts.decided(database, suggested + thinned_series(context)):
        for claim in (*review.claims, *_unseen_claims(review, keep, accept)):
            if not lies_in(claim.file, keep):
                found[claim.file.id].append(claim)
    return {ones[0].file.photo.path: ones for ones in found.values()}


def _unseen_claims(review: Review, keep: tuple[bytes, ...], accept: str | None) -> list[Claim]:
    if review.kind != "identical" or review.status == "dismissed":
        return []
    unprotected = [member for member in review.members if member.id not in review.protected]
    if inside := [member for member in review.members if lies_in(member, keep)]:
        outside = [member for member in unprotected if not lies_in(member, keep)]
        return [Claim(member, (twin,)) for member in outside for twin in inside]
    if accept is None or review.has_lost_keeper:
        return []
    return [Claim(member, tuple(review.kept)) for member in review.others]


class Inspector:
    """Checks claims against the disk. A file is read once, unless it changes."""

    def __init__(self, context: Context) -> None:
        self.listings = Listings()
        self._uploads = os.fsencode(os.path.realpath(context.storage.uploads))
        self._read: dict[str, tuple[tuple[int, ...], bytes]] = {}

    def first_sound(self, alternatives: list[Claim]) -> Claim:
        """Raises UnsafeError, with the first one's fault, if none is."""
        faults = []
        for claim in alternatives:
            try:
                self._check(claim)
            except UnsafeError as error:
                faults.append(error)
            else:
                return claim
        raise faults[0]

    def is_unchanged(self, claim: Claim) -> bool:
        """Since it was found sound."""
        paths = [member.photo.path for member in (claim.file, *claim.keepers)]
        try:
            return all(_stamp(os.lstat(path)) == self._read[path][0] for path in paths)
        except OSError:
            return False

    def _check(self, claim: Claim) -> None:
        path = claim.file.photo.path
        if manager := manager_of(os.path.dirname(path)):
            raise UnsafeError(f"it belongs to {manager}")
        if claim.file.stays:
            raise UnsafeError(f"it {claim.file.stays}")
        kept = {
            one.photo.path: self._as_indexed(one, f"the file to keep, {one.photo.path},")
            for one in claim.keepers
            if not one.is_link
        }
        status = self._as_indexed(claim.file, "it")
        if not kept or (all(map(self._is_upload, kept)) and not self._is_upload(path)):
            raise UnsafeError("the file to keep is only a link or an upload")
        for other, its_status in kept.items():
            if may_be_one_file(status, its_status):
                raise UnsafeError(f"it may be {other} itself, under another name")
        try:
            theirs = [c for one in kept for c in self.listings.beside(one).companions_of(one)]
            for companion in self.listings.beside(path).companions_of(path):
                is_given_up = companion.stamp in claim.companions
                if not (is_given_up or any(self._are_same(companion, one) for one in theirs)):
                    raise UnsafeError(f"the file to keep lacks its companion {companion.name}")
        except OSError as error:
            raise UnsafeError(f"{error.filename} cannot be read: {error.strerror}") from error

    def _is_upload(self, path: str) -> bool:
        return is_within(os.fsencode(os.path.realpath(path)), self._uploads)

    def _as_indexed(self, member: Member, subject: str) -> os.stat_result:
        """The status of a regular file that still holds the bytes that were indexed."""
        try:
            status = os.lstat(member.photo.path)
            if is_placeholder(status):
                raise UnsafeError(f"{subject} is in the cloud, and not on this disk")
            if member.photo.offline:  # its path may now belong to another drive's file
                raise UnsafeError(f"{subject} was out of reach at the last index")
            if not stat.S_ISREG(status.st_mode):
                raise UnsafeError(f"{subject} is a link, or no longer a file")
            if self._digest(member.photo.path, status) != member.digest:
                raise UnsafeError(f"{subject} has changed since it was indexed")
        except OSError as error:
            raise UnsafeError(f"{subject} is gone or cannot be read") from error
        return status

    def _are_same(self, mine: Companion, theirs: Companion) -> bool:
        if mine.path == theirs.path:
            return True
        if not (mine.is_readable and theirs.is_readable and mine.size == theirs.size):
            return False
        return len({self._digest(one.path, os.lstat(one.path)) for one in (mine, theirs)}) == 1

    def _digest(self, path: str, status: os.stat_result) -> bytes:
        if path not in self._read or self._read[path][0] != _stamp(status):
            self._read[path] = _stamp(status), _hash_file(path)
        return self._read[path][1]


def _hash_file(path: str) -> bytes:
    hasher = blake3()
    with open(path, "rb", 0, opener=without_waiting) as file:
        while chunk := file.read(_CHUNK_BYTES):
            hasher.update(chunk)
    return hasher.digest()


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def may_be_one_file(a: os.stat_result, b: os.stat_result) -> bool:
    if a.st_dev == b.st_dev and a.st_ino and b.st_ino:
        return a.st_ino == b.st_ino
    # A share that is mounted twice gives one file two devices, and perhaps two inodes. Copying
    # can keep the time of the last write, but not that of the last change.
    is_as_old = abs(a.st_mtime - b.st_mtime) < 2 and abs(a.st_ctime - b.st_ctime) < 2
    return is_as_old and a.st_size == b.st_size
