"""What ties a photo to other files: its sidecars, video and RAW partner, or an application."""

import os
import re
import stat
from collections import defaultdict
from contextlib import suppress
from pathlib import PurePath
from typing import NamedTuple

from blake3 import blake3

from imgsom import filetypes
from imgsom.library.filters import folded
from imgsom.library.storage.originals import is_placeholder

_SIDECARS = filetypes.SIDECAR_EXTENSIONS | {"nksc", "wav"}
_COMPANIONS = _SIDECARS | filetypes.VIDEO_EXTENSIONS | filetypes.RAW_EXTENSIONS
_SIDECAR_FOLDERS = re.compile(r"(captureone|nksc_param)(/settings\d*)?")
_ICLOUD_STUB = re.compile(r"\.(.+)\.icloud")
# An iPhone calls the edit of IMG_1234 IMG_E1234, and the original's adjustments IMG_O1234.
_APPLE_VARIANT = re.compile(r"^(img_)[eo](?=\d)")
_DARKTABLE_VERSION = re.compile(r"_\d\d(?=\.\w+\.xmp$)")
_STAMP_BYTES = 8

_MANAGERS = {
    ".photoslibrary": "Apple Photos",
    ".photolibrary": "iPhoto",
    ".migratedphotolibrary": "iPhoto",
    "iphoto library": "iPhoto",
    ".aplibrary": "Aperture",
    ".migratedaplibrary": "Aperture",
    ".cocatalog": "Capture One",
    ".lrlibrary": "Lightroom",
    "lightroom cc": "Lightroom",
    "photo booth library": "Photo Booth",
    ".imovielibrary": "iMovie",
    ".fcpbundle": "Final Cut Pro",
    ".library": "Eagle",
    ".scriv": "Scrivener",
    ".app": "an application",
}
_MANAGED_ENDINGS = tuple(_MANAGERS)


class Companion(NamedTuple):
    path: str
    size: int
    modified: float
    is_readable: bool
    """A file of its own, that can be read without a download."""

    @property
    def name(self) -> str:
        return os.path.basename(self.path)

    @property
    def stamp(self) -> bytes:
        """Lasts through a rename, but not through an edit."""
        facts = filetypes.extension(self.path), self.size, self.modified
        return blake3(ascii(facts).encode()).digest(_STAMP_BYTES)

    @property
    def is_raw(self) -> bool:
        return filetypes.extension(self.path) in filetypes.RAW_EXTENSIONS


def split_stamps(joined: bytes) -> frozenset[bytes]:
    return frozenset(joined[at : at + _STAMP_BYTES] for at in range(0, len(joined), _STAMP_BYTES))


def manager_of(folder: str) -> str | None:
    """The application whose library holds this folder, and would break if a file left it."""
    for name in map(str.lower, PurePath(folder).parts + PurePath(os.path.realpath(folder)).parts):
        if name.endswith(_MANAGED_ENDINGS):
            return next(manager for ending, manager in _MANAGERS.items() if name.endswith(ending))
    return None


class Listing:
    """One look at a folder. Raises OSError if it cannot be listed."""

    def __init__(self, folder: str) -> None:
        self._companions: dict[str, list[str]] = defaultdict(list)
        self._pictures: dict[str, list[str]] = defaultdict(list)
        self._read(folder, "")

    def companions_of(self, photo: str) -> tuple[Companion, ...]:
        found = []
        paths = {path for key in _keys(photo) for path in self._companions.get(key, ())}
        for path in sorted(paths - {photo}):
            with suppress(FileNotFoundError):
                status = os.lstat(path)
                is_stub = path.endswith(".icloud")
                is_readable = stat.S_ISREG(status.st_mode) and not (
                    is_stub or is_placeholder(status)
                )
                found.append(Companion(path, status.st_size, status.st_mtime, is_readable))
        return tuple(found)

    def is_in_use(self, companion: str) -> bool:
        """Whether any picture that it belongs to, indexed or not, is still in its place."""
        pictures = (path for key in _owners(companion) for path in self._pictures.get(key, ()))
        return any(map(os.path.lexists, pictures))

    def _read(self, folder: str, below: str) -> None:
        with os.scandir(folder) as entries:
            for entry in entries:
                name = _name(entry.name)
                extension = filetypes.extension(name)
                if entry.is_dir():
                    if _SIDECAR_FOLDERS.fullmatch(below + name):
                        self._read(entry.path, f"{below}{name}/")
                    continue
                if extension in (_SIDECARS if below else _COMPANIONS):
                    for key in _owners(entry.name):
                        self._companions[key].append(entry.path)
                if extension not in _SIDECARS and extension not in filetypes.VIDEO_EXTENSIONS:
                    for key in _keys(entry.name):
                        self._pictures[key].append(entry.path)


def _name(path: str) -> str:
    """Folded. That of an iCloud stub is the name of the file that it stands for."""
    name = folded(os.path.basename(path))
    return stub[1] if (stub := _ICLOUD_STUB.fullmatch(name)) else name


def _keys(picture: str) -> set[str]:
    """What a companion's name starts with: `img.cr2` or `img`."""
    name = _name(picture)
    return {name, _APPLE_VARIANT.sub(r"\1", os.path.splitext(name)[0])}


def _owners(companion: str) -> set[str]:
    """The keys of the pictures that a companion belongs to."""
    name = _name(companion)
    stem, extension = os.path.splitext(name)
    keys = {_APPLE_VARIANT.sub(r"\1", stem), stem}
    if extension[1:] in _SIDECARS:
        keys.add(os.path.splitext(_DARKTABLE_VERSION.sub("", name))[0])
        # As in IMG.jpg.supplemental-metadata.json and IMG.jpg.out.pp3.
        if filetypes.extension(whole := os.path.splitext(stem)[0]) in filetypes.OPENED_EXTENSIONS:
            keys.add(whole)
    return keys


class Listings(dict[str, Listing]):
    """Looks at each folder once."""

    def __missing__(self, folder: str) -> Listing:
        return self.setdefault(folder, Listing(folder))

    def beside(self, photo: str) -> Listing:
        return self[os.path.dirname(photo)]

    def shown_with(self, photo: str) -> tuple[Companion, ...]:
        """Its companions, or none if its folder is out of reach."""
        with suppress(OSError):
            return self.beside(photo).companions_of(photo)
        return ()
