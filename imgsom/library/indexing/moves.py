"""Which of the files that arrived somewhere are files that left somewhere else."""

import ctypes
import os
import sqlite3
import struct
import sys
from collections import Counter, defaultdict
from collections.abc import Container
from contextlib import suppress
from typing import NamedTuple

from imgsom.library.indexing.scan import Candidate
from imgsom.library.indexing.volumes import IN_PLACE, identity_of
from imgsom.library.storage import annotations
from imgsom.library.storage.catalogue import Catalogue
from imgsom.library.storage.schema import MISSING, PRESENT

_STATX = struct.Struct("=I76xqI164x")  # of struct statx: stx_mask and stx_btime
_STATX_BTIME = 0x800
_AT_FDCWD = -100


class Move(NamedTuple):
    id: int
    """Of the file that left."""
    is_certain: bool
    """The very same file, and not merely the same bytes."""


class _Donor(NamedTuple):
    id: int
    name: bytes
    inode: int
    mtime: float
    ctime: float
    just_left: bool
    """The last scan still saw it. An inode that has been free for longer may be another file's."""


def find_moves(
    catalogue: Catalogue,
    connection: sqlite3.Connection,
    arrived: list[tuple[Candidate, int]],
    newly_missing: Container[int],
) -> dict[int, Move]:
    """By places in `arrived`, which holds files with their contents.

    A file that turns up long after another left, or is one of several that might have come from
    there, takes its id but not its place in a decision. This settles the verdicts accordingly.
    """
    arrivals: dict[int, dict[int, Candidate]] = defaultdict(dict)
    for place, (file, content) in enumerate(arrived):
        arrivals[content][place] = file
    replaced = {file.id for file, _ in arrived}
    moves: dict[int, Move] = {}
    guessed = []
    for content, files in arrivals.items():
        inodes = {file.inode for file in files.values()} - {0}
        rows = connection.execute(
            "SELECT files.id, path, shelf, identity, name, inode, mtime, ctime, state FROM files"
            " JOIN folders ON folder = folders.id WHERE content = ? ORDER BY files.id DESC",
            [content],
        )
        donors = []
        for id, folder, shelf, identity, name, inode, mtime, ctime, state in rows:
            # A file in an absent folder has moved only if it is the very same file; anything else
            # may be a backup of a drive that is unplugged.
            has_left = state == MISSING or id in replaced
            if not has_left and not os.path.lexists(catalogue.real_path(folder, name)):
                is_online = state == PRESENT and shelf == IN_PLACE
                has_left = inode in inodes or (
                    is_online and _is_there(catalogue.real_path(folder), identity)
                )
            if has_left:
                donors.append(
                    _Donor(id, name, inode, mtime, ctime, state != MISSING or id in newly_missing)
                )
        pairs = _pair_up(files, donors)
        for place, donor in pairs.items():
            moves[place] = Move(donor.id, _is_certain(files[place], donor))
        certain = {place for place in pairs if moves[place].is_certain}
        names = Counter(file.name for place, file in files.items() if place not in certain)
        for place, donor in pairs.items():
            is_sole = len(files) == len(donors) == len(certain) + 1
            is_namesake = donor.name == files[place].name and names[donor.name] == 1
            is_plain = donor.just_left and donor.id not in replaced and (is_sole or is_namesake)
            if place not in certain and not is_plain:
                guessed.append(donor.id)
    renamed = {move.id for move in moves.values() if move.is_certain}
    annotations.protect_edited(
        connection,
        (
            (file.id, file.content, content, file.inode, file.stamp[1])
            for place, (file, content) in enumerate(arrived)
            if file.id and file.content and file.id not in renamed
            if not (place in moves and moves[place].is_certain)
        ),
    )
    annotations.detach_verdicts(connection, guessed)
    return moves


def _is_certain(file: Candidate, donor: _Donor) -> bool:
    is_same = bool(file.inode) and (file.inode, file.stamp[1]) == (donor.inode, donor.mtime)
    return is_same and donor.just_left and not _is_newer(file.path, donor.ctime)


def _is_newer(path: str, than: float) -> bool:
    """Whether it was created after that time. ext4 and FAT give a freed inode to the next file."""
    if sys.platform != "linux":
        with suppress(OSError):
            found = os.stat(path)
            return float(getattr(found, "st_birthtime", found.st_ctime)) > than
        return False
    statx = getattr(ctypes.CDLL(None), "statx", None)
    status = ctypes.create_string_buffer(_STATX.size)
    if statx is None or statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, status):
        return False
    known, seconds, nanoseconds = _STATX.unpack(status)
    return bool(known & _STATX_BTIME and seconds + nanoseconds * 1e-9 > than)


def _is_there(folder: bytes, identity: str) -> bool:
    """A mount point keeps its identity on FAT whichever card is in it, so it proves nothing."""
    with suppress(OSError):
        return identity_of(os.stat(folder)) == identity and not os.path.ismount(os.fsdecode(folder))
    return False


def _pair_up(files: dict[int, Candidate], donors: list[_Donor]) -> dict[int, _Donor]:
    """Among identical files, pair those of one inode first, then of one name, then any."""
    pairs: dict[int, _Donor] = {}
    for likeness in ("inode", "name", ""):
        taken = set(pairs.values())
        free: dict[object, list[_Donor]] = defaultdict(list)
        for donor in donors:
            if donor not in taken:
                free[getattr(donor, likeness, None)].append(donor)
        for place, file in files.items():
            if place not in pairs and (alike := free[getattr(file, likeness, None)]):
                is_reused = likeness == "inode" and _is_newer(file.path, alike[-1].ctime)
                if not is_reused:
                    pairs[place] = alike.pop()
    return pairs
