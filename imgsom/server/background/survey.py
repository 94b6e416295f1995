"""Telling which folders below a root have changed. It lists folders, and opens no file."""

import os
import stat
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from imgsom import filetypes
from imgsom.library import is_passed_over


class Change(NamedTuple):
    folder: str
    is_deep: bool
    """Whether its subfolders need a look too: it came, went or is another."""


class _Listing(NamedTuple):
    identity: tuple[int, int]
    digest: int
    """Of the pictures' names, sizes and times."""
    subfolders: frozenset[str]
    newest: float
    """When the folder or a picture in it last changed."""


class Survey:
    """What the folders were like when last seen. Its size does not grow with their files."""

    def __init__(self, root: str, own: Collection[str] = (), *, follow_links: bool = False) -> None:
        """`own` are the library's folders, which are left out."""
        self.root = root
        self.follow_links = follow_links
        self.folders: dict[str, _Listing] = {}
        self._own = own

    def begin(self, since: float) -> list[Change]:
        """The first look. What changed after `since` may have come too late for a scan."""
        list(self.look(self.root, deep=True))
        if self.root not in self.folders:
            return [Change(self.root, True)]
        late = (folder for folder, listing in self.folders.items() if listing.newest >= since)
        return [Change(folder, True) for folder in late]

    def look(self, folder: str, *, deep: bool) -> Iterator[Change]:
        """How a folder differs from the last look, and with `deep` those below it."""
        stack = [(folder, False)]
        while stack:
            path, is_told = stack.pop()
            before, now = self.folders.pop(path, None), self._list(path)
            if now is not None:
                self.folders[path] = now
            is_another = (before and before.identity) != (now and now.identity)
            if not is_told and (is_another or (before and now and before.digest != now.digest)):
                yield Change(path, is_another)
            old, new = (one.subfolders if one else frozenset() for one in (before, now))
            below = old | new if deep or is_another else old ^ new
            stack += [(subfolder, is_told or is_another) for subfolder in below]

    def is_replaced(self) -> bool:
        """Whether the root has come, gone or become another since the last look."""
        known = self.folders.get(self.root)
        with suppress(OSError):
            status = os.stat(self.root)
            return known is None or known.identity != (status.st_dev, status.st_ino)
        return known is not None

    def _list(self, folder: str) -> _Listing | None:
        digest, subfolders = 0, set()
        try:
            status = os.stat(folder)
            newest = _changed_at(status)
            with os.scandir(folder) as entries:
                for entry in entries:
                    with suppress(OSError):
                        if not entry.is_dir() and _may_be_a_picture(entry.name):
                            facts = entry.stat()
                            digest ^= hash((entry.name, _stamp(facts)))
                            newest = max(newest, _changed_at(facts))
                        elif entry.is_dir() and self._enters(entry):
                            subfolders.add(entry.path)
        except OSError:
            return None
        return _Listing((status.st_dev, status.st_ino), digest, frozenset(subfolders), newest)

    def _enters(self, entry: os.DirEntry[str]) -> bool:
        if entry.path in self._own or is_passed_over(entry.path, is_folder=True):
            return False
        if not _is_link(entry):
            return True
        if not self.follow_links:
            return False
        target = os.path.realpath(entry.path)
        above = (Path(os.path.realpath(folder)) for folder in Path(entry.path).parents)
        return target not in self._own and not any(one.is_relative_to(target) for one in above)


def _may_be_a_picture(name: str) -> bool:
    extension = filetypes.extension(name)
    is_named_so = extension in filetypes.OPENED_EXTENSIONS or filetypes.says_nothing(extension)
    return is_named_so and not name.startswith(".")


def _is_link(entry: os.DirEntry[str]) -> bool:
    is_link = entry.is_symlink()
    if sys.platform == "win32":
        tag = entry.stat(follow_symlinks=False).st_reparse_tag
        is_link = is_link or tag == stat.IO_REPARSE_TAG_MOUNT_POINT  # a junction
    return is_link


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    """With the flags, which alone tell that a file has become a cloud placeholder, or is back."""
    flags = (getattr(status, name, 0) for name in ("st_file_attributes", "st_flags"))
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, *flags


def _changed_at(status: os.stat_result) -> float:
    return max(status.st_mtime, status.st_ctime)
