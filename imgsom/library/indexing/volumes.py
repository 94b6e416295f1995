"""Telling one card or drive from another that is mounted at the same path.

Device numbers change with the port, and every FAT card has the same inodes. So where a root or a
mount point may have been exchanged, a sample of its catalogued files decides. The folders of the
drive that left go on a shelf, with their photos offline, until that drive is back.
"""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

from imgsom.errors import ImageError
from imgsom.images import read_file
from imgsom.library.storage.catalogue import (
    NEW_REVISION,
    PATH_WITHIN,
    Catalogue,
    FolderRow,
    Place,
)
from imgsom.library.storage.database import IN_LIST, id_list
from imgsom.library.storage.originals import digest_of, is_placeholder
from imgsom.library.storage.schema import MISSING, OFFLINE, PRESENT

Item = TypeVar("Item")

IN_PLACE = 0
"""The shelf of the folders that are where their paths say."""
_SAMPLE = 48
_SERIALS = "/dev/disk/by-uuid"


class Exchange(NamedTuple):
    path: bytes
    shelf: int | None
    """Of the drive that is there now; None for one that was never seen."""


def place_of(path: bytes, status: os.stat_result, *, is_mount: bool) -> Place:
    """Of a root or a mount point, with the volume's serial number if the system tells it."""
    if os.name == "nt":
        # No time of creation: where a file system keeps none, it moves with every change.
        return Place(identity_of(status), is_mount, str(status.st_dev) if status.st_dev else None)
    serial, file_system = None, 0
    with suppress(OSError):
        file_system = os.statvfs(path).f_fsid
    with suppress(OSError), os.scandir(_SERIALS) as disks:
        serial = next((one.name for one in disks if one.stat().st_rdev == status.st_dev), None)
    fingerprint = f"{file_system}:{getattr(status, 'st_birthtime', 0)}"
    return Place(identity_of(status), is_mount, serial, fingerprint)


def identity_of(status: os.stat_result) -> str:
    return f"{status.st_dev}:{status.st_ino}"


def find_exchange(catalogue: Catalogue, rows: list[FolderRow], now: Place) -> Exchange | None:
    """`rows` are all that the catalogue has for one path. None if the same drive is there."""
    has_photos = False
    for row in sorted(rows, key=lambda row: row.shelf):
        then = row.place
        is_as_it_was = row.shelf == IN_PLACE and then == now._replace(
            fingerprint=then.fingerprint and now.fingerprint, volume=then.volume and now.volume
        )
        if is_as_it_was and (then.volume or not now.is_mount):
            return None
        found = _look_for_sample(catalogue, row)
        if then.volume and now.volume and then.volume != now.volume:
            is_there = 2 * found["same"] > found.total()  # a clone of that drive
        elif is_as_it_was:
            is_there = bool(found["same"] or (found["other"] and not found["absent"]))
        else:
            is_there = found["same"] >= max(1, found["other"])
        if is_there:
            return None if row.shelf == IN_PLACE else Exchange(row.path, row.shelf)
        has_photos = has_photos or (row.shelf == IN_PLACE and bool(found))
    return Exchange(rows[0].path, None) if has_photos else None


def record_exchange(catalogue: Catalogue, exchange: Exchange) -> None:
    bounds = catalogue.bounds(exchange.path)
    leaving = f"(SELECT id FROM folders WHERE {PATH_WITHIN} AND shelf = {IN_PLACE})"
    move = f"UPDATE folders SET shelf = ? WHERE {PATH_WITHIN} AND shelf = ?"
    with catalogue.database.transaction() as connection:
        connection.execute(
            f"UPDATE files SET state = {OFFLINE} WHERE state = {PRESENT} AND folder IN {leaving}",
            bounds,
        )
        connection.execute(f"DELETE FROM skipped WHERE folder IN {leaving}", bounds)
        [free] = connection.execute("SELECT max(shelf) + 1 FROM folders").fetchone()
        connection.execute(move, [free, *bounds, IN_PLACE])
        connection.execute(move, [IN_PLACE, *bounds, exchange.shelf])
        connection.execute(NEW_REVISION)


def _look_for_sample(catalogue: Catalogue, top: FolderRow) -> Counter[str]:
    """How many of some files of that shelf are the `same`, `other` bytes, or `absent`."""
    database = catalogue.database
    folders = database.rows(
        f"SELECT id, path FROM folders WHERE {PATH_WITHIN} AND shelf = ?"
        f" AND EXISTS (SELECT 1 FROM files WHERE folder = folders.id AND state < {MISSING})",
        [*catalogue.bounds(top.path), top.shelf],
    )
    found = Counter[str]()
    for folder, path in _spread(folders, _SAMPLE):
        ids = database.ids(f"SELECT id FROM files WHERE folder = ? AND state < {MISSING}", [folder])
        rows = database.rows(
            "SELECT name, files.size, mtime, hash FROM files JOIN contents ON content = contents.id"
            f" WHERE files.id {IN_LIST}",
            [id_list(_spread(ids.tolist(), -(-_SAMPLE // len(folders))))],
        )
        found.update(_compare(catalogue.real_path(path, name), *facts) for name, *facts in rows)
    return found


def _compare(path: bytes, size: int, mtime: float, digest: bytes) -> str:
    try:
        status = os.stat(path)
        is_same = status.st_size == size and (
            status.st_mtime == mtime
            or is_placeholder(status)
            or digest_of(read_file(path)) == digest
        )
    except (OSError, ImageError):
        return "absent"
    return "same" if is_same else "other"


def _spread(items: Sequence[Item], most: int) -> Sequence[Item]:
    """From the newest back, as the oldest are the likeliest to have been deleted."""
    return items[:: -(1 + (len(items) - 1) // most)] if items else items
