"""Which names hold no photos of the user's: hidden files, bins, caches, and `--exclude`."""

import os
import re
from collections.abc import Sequence
from fnmatch import translate

from imgsom.library.filters import folded_path
from imgsom.library.indexing.entries import has_hidden_attribute
from imgsom.library.storage.schema import SET_ASIDE_FOLDER

_JUNK_FOLDERS = frozenset(
    {
        SET_ASIDE_FOLDER,
        "#recycle",
        "#snapshot",
        "$recycle.bin",
        "@__thumb",
        "@eadir",
        "@recently-snapshot",
        "@recycle",
        "__macosx",
        "lost+found",
        "network trash folder",
        "recycler",
        "system volume information",
    }
)
_LIGHTROOM_CACHES = (".lrdata", ".lrcat-data")
_APPLE_LIBRARIES = (".photoslibrary", ".photolibrary", ".aplibrary", ".migratedphotolibrary")
_APPLE_ORIGINALS = ("originals", "masters")


def is_hidden(name: str) -> bool:
    return name.startswith(".")


def is_junk_folder(name: str, parent: str) -> bool:
    """`parent` is the name of the folder that holds `name`."""
    name, parent = name.lower(), parent.lower()
    if is_hidden(name) or name in _JUNK_FOLDERS or name.endswith(_LIGHTROOM_CACHES):
        return True
    if parent.endswith(_APPLE_LIBRARIES):
        return name not in _APPLE_ORIGINALS
    return name == "cache" and (parent == "captureone" or parent.endswith(".cocatalog"))


def is_passed_over(path: str, is_folder: bool) -> bool:
    """Whether a scan that met this file or folder would leave it out, whatever the user's rules."""
    parent, name = os.path.split(path)
    if is_junk_folder(name, os.path.basename(parent)) if is_folder else is_hidden(name):
        return True
    try:
        return has_hidden_attribute(os.lstat(path))
    except OSError:
        return False


class Exclusions:
    """The user's patterns for one root.

    A pattern matches a file's or folder's name or, if it has a slash, the end of its path below
    the root. It may also be an absolute path. Letter case and the kind of slash do not matter.
    """

    def __init__(self, root: str, patterns: Sequence[str]) -> None:
        self._root = folded_path(root).rstrip("/")
        self._start = len(root.rstrip(os.sep))
        self._matches = re.compile("|".join(map(self._expression, patterns))).search
        self._is_empty = not patterns

    def __bool__(self) -> bool:
        return not self._is_empty

    def covers(self, path: str) -> bool:
        return bool(self) and self._matches(folded_path(path[self._start :])) is not None

    def _expression(self, pattern: str) -> str:
        pattern = folded_path(os.path.expanduser(pattern.strip())).rstrip("/")
        start = "/"
        for anchor in (self._root + "/", "./", "/"):
            if pattern.startswith(anchor):
                pattern, start = pattern[len(anchor) :], "^/"
                break
        pattern = pattern.removeprefix("**/")
        # Brackets are common in folder names, so a pattern also matches its own letters.
        return f"{start}(?:{translate(pattern)}|{re.escape(pattern)}$)"
