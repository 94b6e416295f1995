"""A ZIP of originals, made while it is sent."""

import os
import re
import stat
import time
import zipfile
from collections.abc import Iterator
from itertools import count
from pathlib import PurePath
from typing import IO, BinaryIO, cast

from imgsom.images.formats import identify
from imgsom.images.limits import without_waiting
from imgsom.library import Library, Photo, folded, is_unchanged

_CHUNK_BYTES = 1 << 20
_LEFT_OUT = "left-out.txt"
# Control characters, bytes that are not UTF-8, and what Windows cannot have in a name.
_UNSAFE = re.compile(r'[\x00-\x1f\x7f\ud800-\udfff\\:<>"|?*]|[. ]$')
_DEVICE = re.compile(r"(?i)^(?=(con|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\.|$))")
_FIRST_ZIP_TIME, _LAST_ZIP_TIME = 315_619_200, 4_354_646_400


class _Outbox:
    """Stands in for the archive's file, and holds only what has not been sent yet."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: bytes) -> int:
        self._pieces.append(data)
        return len(data)

    def flush(self) -> None:
        """ZipFile calls it."""

    def take(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


def zipped(library: Library, photos: list[Photo]) -> Iterator[bytes]:
    """Folders are kept below the one that all share. Files out of reach are listed inside."""
    outbox = _Outbox()
    left_out = []
    with zipfile.ZipFile(cast(IO[bytes], outbox), "w") as archive:
        for photo, name in zip(photos, _names(photos), strict=True):
            try:
                with _open_original(library.reachable(photo)) as file:
                    for _ in _copy(file, archive, name):
                        yield outbox.take()
            except OSError as error:
                left_out.append(f"{name}: {error.strerror or error}\n")
        if left_out:
            archive.writestr(_LEFT_OUT, "These could not be read:\n" + "".join(left_out))
    yield outbox.take()


def _open_original(photo: Photo | None) -> BinaryIO:
    """Whatever has taken the photo's place since it was indexed is sent only if it is a picture."""
    if photo is None:
        raise OSError("out of reach")
    file = open(photo.path, "rb", opener=without_waiting)  # noqa: SIM115
    status = os.fstat(file.fileno())
    if not stat.S_ISREG(status.st_mode) or not (is_unchanged(photo) or identify(file.peek(4096))):
        file.close()
        raise OSError("no longer a picture")
    return file


def _copy(file: BinaryIO, archive: zipfile.ZipFile, name: str) -> Iterator[None]:
    status = os.fstat(file.fileno())
    modified = min(max(status.st_mtime, _FIRST_ZIP_TIME), _LAST_ZIP_TIME)
    entry = zipfile.ZipInfo(name, time.localtime(modified)[:6])
    entry.file_size = status.st_size
    entry.external_attr = (stat.S_IFREG | 0o644) << 16
    with archive.open(entry, "w") as target:
        while chunk := file.read(_CHUNK_BYTES):
            target.write(chunk)
            yield


def _names(photos: list[Photo]) -> Iterator[str]:
    """Names that any system can unpack, distinct even where letter case is ignored."""
    paths = [PurePath(photo.path).parts for photo in photos]
    shared = len(os.path.commonprefix([path[:-1] for path in paths]))  # noqa: RUF071
    safe = [[_safe(part) for part in path[shared:] if part != "/"] for path in paths]
    folders = {"/".join(path[:end]) for path in safe for end in range(1, len(path))}
    taken = {_LEFT_OUT, *map(folded, folders)}
    for name in map("/".join, safe):
        stem, suffix = os.path.splitext(name)
        for number in count(2):
            if folded(name) not in taken:
                break
            name = f"{stem} ({number}){suffix}"
        taken.add(folded(name))
        yield name


def _safe(part: str) -> str:
    """One step of a path. The first may be a drive, such as `C:\\`."""
    if PurePath(part).drive:
        part = part.strip(":\\")
    return _DEVICE.sub("_", _UNSAFE.sub("_", part))
