"""The user's own files and folders: how they are spelt, and whether they can be read now."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from blake3 import blake3

from imgsom.errors import InputError
from imgsom.library.filters import folded
from imgsom.library.results import Photo

SEPARATOR = os.fsencode(os.sep)

# Windows' FILE_ATTRIBUTE_OFFLINE, RECALL_ON_OPEN and RECALL_ON_DATA_ACCESS; macOS's SF_DATALESS.
_IN_THE_CLOUD = 0x1000 | 0x40000 | 0x400000
_DATALESS = 0x40000000


def digest_of(data: bytes) -> bytes:
    return blake3(data).digest()


def is_within(path: bytes, folder: bytes) -> bool:
    return path == folder or path.startswith(folder.rstrip(SEPARATOR) + SEPARATOR)


def typed_path(path: str | os.PathLike[str]) -> str:
    """A path as a user gave it, with `~` expanded. An empty one is not the current folder."""
    text = os.fsdecode(path)
    if not text or "\0" in text:
        raise InputError(f"{text!r} is not a path")
    return text if os.path.lexists(text) else os.path.expanduser(text)


def listed(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
) -> list[str | os.PathLike[str]]:
    """One path or several, as callers may give them."""
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def size_and_mtime(path: str | os.PathLike[str]) -> tuple[int, int] | None:
    """None for a file that is gone or out of reach."""
    with suppress(OSError):
        status = os.stat(path)
        return status.st_size, status.st_mtime_ns
    return None


def root_path(folder: str | os.PathLike[str]) -> bytes:
    """The one spelling under which a folder is known."""
    return os.fsencode(true_spelling(os.path.realpath(typed_path(folder))))


def true_spelling(path: str) -> str:
    """An absolute path in the letter case and Unicode form that the disk has.

    macOS takes `~/pictures` for `~/Pictures`, and `realpath` leaves the spelling as it was typed.
    """
    spelt, *names = Path(path).parts
    for name in names:
        parent, spelt = spelt, os.path.join(spelt, name)
        with suppress(OSError):
            wanted = folded(name)
            alike = sorted(one for one in os.listdir(parent) if folded(one) == wanted)
            paths = (os.path.join(parent, one) for one in alike)
            spelt = next((one for one in paths if is_same_entry(one, spelt)), spelt)
    return spelt


def is_same_entry(first: str, second: str) -> bool:
    """Whether two spellings of a path lead to one file. Some shares give every file inode 0."""
    try:
        one, other = os.lstat(first), os.lstat(second)
        return bool(one.st_ino) and os.path.samestat(one, other)
    except OSError:
        return False


def is_placeholder(status: os.stat_result) -> bool:
    """Whether reading the file would download it from OneDrive, iCloud or the like."""
    attributes, flags = getattr(status, "st_file_attributes", 0), getattr(status, "st_flags", 0)
    return bool(attributes & _IN_THE_CLOUD or flags & _DATALESS)


def is_on_disk(path: str | bytes) -> bool:
    """Whether `path` is a file that can be read without a download."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return False
    return stat.S_ISREG(status.st_mode) and not is_placeholder(status)


def is_in_reach(photo: Photo) -> bool:
    """Whether the photo's original can be read now. No file is opened."""
    if not (is_on_disk(photo.path) and os.access(photo.path, os.R_OK)):
        return False
    # The path of an offline photo may now belong to another card's file.
    return not photo.offline or is_unchanged(photo)


def is_unchanged(photo: Photo) -> bool:
    """Whether its file has the size and the time that the catalogue has."""
    with suppress(OSError):
        status = os.stat(photo.path)
        return (status.st_size, status.st_mtime) == (photo.size, photo.modified)
    return False
