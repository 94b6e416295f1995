"""The directories of tags in TIFF files, RAW files and Exif blocks.

A broken entry reads as absent and spares its neighbours. Pillow's reader warns, gives up on the
rest of the directory, and takes longer than a small photo's pixels do.
"""

import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

from PIL.ExifTags import Base as Tag

PIECES = ((Tag.StripOffsets, Tag.StripByteCounts), (Tag.TileOffsets, Tag.TileByteCounts))
"""The tags that say where a picture's data lies."""
# The `struct` code of each TIFF type. A rational is two numbers.
_CODES = dict(enumerate("B B H I II b B h i ii f d I".split(), 1)) | {16: "Q", 17: "q", 18: "Q"}
_SIZES = {kind: struct.calcsize("<" + code) for kind, code in _CODES.items()}
_BYTE_ORDERS = {b"II": "<", b"MM": ">"}
_BIGTIFF_SIGNATURES = (b"II+\0", b"MM\0+")
_MOST_ENTRIES = 1000
_MOST_DIRECTORIES = 10_000
_LONGEST_TEXT = 1000


@dataclass(frozen=True)
class Directory:
    data: bytes = b""
    """The whole TIFF structure, from whose start offsets count."""
    order: str = "<"
    entries: dict[int, tuple[int, int, bytes]] = field(default_factory=dict)
    """Each tag's type, count, and value or offset of the value."""
    next_offset: int = 0

    def raw(self, tag: int, most: int | None = None) -> bytes:
        """The bytes of the tag's values, or of the first `most`."""
        if tag not in self.entries:
            return b""
        kind, count, cell = self.entries[tag]
        unit = _SIZES.get(kind, 0)
        wanted = unit * min(count, most or count)
        if unit * count <= len(cell):
            return cell[:wanted]
        start = int.from_bytes(cell, "little" if self.order == "<" else "big")
        return self.data[start : start + wanted] if start + wanted <= len(self.data) else b""

    def text(self, tag: int) -> bytes:
        return self.raw(tag, _LONGEST_TEXT)

    def numbers(self, tag: int, most: int | None = None) -> list[float]:
        """A rational with no denominator, which is how Exif says "unknown", is NaN."""
        if not (raw := self.raw(tag, most)):
            return []
        values = struct.iter_unpack(self.order + _CODES[self.entries[tag][0]], raw)
        return [v[0] if len(v) == 1 else v[0] / v[1] if v[1] else math.nan for v in values]

    def integers(self, tag: int, most: int | None = None) -> list[int]:
        return [value for value in self.numbers(tag, most) if isinstance(value, int)]

    def integer(self, tag: int, default: int = 0) -> int:
        return next(iter(self.integers(tag, 1)), default)

    def is_cut(self) -> bool:
        """Whether any of its strips or tiles ends beyond the data."""
        return any(
            offset + length > len(self.data)
            for offsets, lengths in PIECES
            for offset, length in zip(self.integers(offsets), self.integers(lengths), strict=False)
        )

    def child(self, tag: int) -> "Directory":
        return _read(self.data, self.integer(tag))

    def children(self, tag: int) -> list["Directory"]:
        return [_read(self.data, offset) for offset in self.integers(tag, 16)]

    def chain(self) -> Iterator["Directory"]:
        """This directory and those that follow it."""
        directory, seen = self, {_first_offset(self.data)}
        while directory.entries and len(seen) <= _MOST_DIRECTORIES:
            yield directory
            if directory.next_offset in seen:
                return
            seen.add(directory.next_offset)
            directory = _read(self.data, directory.next_offset)


ABSENT = Directory()


def first_directory(data: bytes) -> Directory:
    """Of a TIFF structure. It is empty where there is none."""
    return _read(data, _first_offset(data))


def _first_offset(data: bytes) -> int:
    cell = data[8:16] if data.startswith(_BIGTIFF_SIGNATURES) else data[4:8]
    return int.from_bytes(cell, "little" if data.startswith(b"II") else "big")


def _read(data: bytes, offset: int) -> Directory:
    order = _BYTE_ORDERS.get(data[:2])
    is_big = data.startswith(_BIGTIFF_SIGNATURES)
    count_size, entry_size, pointer_size = (8, 20, 8) if is_big else (2, 12, 4)
    start = offset + count_size
    if order is None or offset < 8 or start > len(data):
        return ABSENT
    (count,) = struct.unpack_from(order + ("Q" if is_big else "H"), data, offset)
    end = start + entry_size * min(count, _MOST_ENTRIES, (len(data) - start) // entry_size)
    rows = struct.iter_unpack(order + ("HHQ8s" if is_big else "HHI4s"), data[start:end])
    entries = {row[0]: row[1:] for row in reversed(list(rows))}  # the first of a repeated tag wins
    pointer = data[end : end + pointer_size]
    return Directory(
        data, order, entries, int.from_bytes(pointer, "little" if order == "<" else "big")
    )
