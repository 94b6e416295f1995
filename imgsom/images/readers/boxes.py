"""The boxes of the ISO base media file format, which HEIF, AVIF, JPEG XL and CR3 share."""

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Box:
    data: bytes
    """The whole file."""
    kind: bytes = b""
    start: int = 0
    """Of the body; likewise `end`, which is past the data if the box was cut."""
    end: int = 0

    @classmethod
    def of_file(cls, data: bytes) -> "Box":
        return cls(data, end=len(data))

    @property
    def body(self) -> bytes:
        return self.data[self.start : self.end]

    @property
    def is_cut(self) -> bool:
        return self.end > len(self.data)

    def children(self, skip: int = 0) -> Iterator["Box"]:
        """The boxes that follow the first `skip` bytes of the body."""
        data, position, end = self.data, self.start + skip, min(self.end, len(self.data))
        while position + 8 <= end:
            length, start = int.from_bytes(data[position : position + 4]), position + 8
            if length == 1:
                length, start = int.from_bytes(data[start : start + 8]), start + 8
            elif length == 0:
                length = end - position
            if position + length < start:
                return
            yield Box(data, data[position + 4 : position + 8], start, position + length)
            position += length

    def find(self, *path: bytes, skip: int = 0) -> "Box":
        """The first box down that path of kinds, or an empty one."""
        box = next((child for child in self.children(skip) if child.kind == path[0]), Box(b""))
        return box.find(*path[1:]) if path[1:] else box


class Fields:
    """Reads the numbers of a box in turn, after its version and flags."""

    def __init__(self, box: Box) -> None:
        self._data, self._end = box.data, min(box.end, len(box.data))
        self.position = box.start
        self.version, self.flags = self.take(1), self.take(3)

    def take(self, size: int) -> int:
        self.position += size
        return int.from_bytes(self._data[self.position - size : self.position])

    def count(self, size: int) -> Iterator[int]:
        """Take a count and go round that often, or until the box ends."""
        for index in range(self.take(size)):
            if self.position >= self._end:
                return
            yield index
