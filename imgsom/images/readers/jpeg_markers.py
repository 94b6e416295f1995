"""The segments of a JPEG file, read as libjpeg reads them."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass

START, END = b"\xff\xd8", b"\xff\xd9"
APP1, APP2, APP13 = 0xE1, 0xE2, 0xED
_START_OF_IMAGE, _END_OF_IMAGE, _START_OF_SCAN = 0xD8, 0xD9, 0xDA
_START_OF_FRAME = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
# Neither a stuffed zero, a restart marker nor padding.
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")
_MODES = {1: "L", 3: "RGB", 4: "CMYK"}
_COEFFICIENTS = 64


@dataclass(frozen=True)
class Header:
    size: tuple[int, int]
    mode: str
    frame_marker: int
    segments: list[tuple[int, int, bytes]]
    """The marker, position and body of each segment before the first scan."""

    @property
    def is_progressive(self) -> bool:
        return self.frame_marker & 3 == 2

    @property
    def is_lossless(self) -> bool:
        return self.frame_marker & 3 == 3

    @property
    def is_arithmetic(self) -> bool:
        return self.frame_marker > 0xC8

    def blocks(self, marker: int, name: bytes) -> list[bytes]:
        """What follows `name` in each segment of that kind that starts with it."""
        return [
            body[len(name) :]
            for kind, _, body in self.segments
            if kind == marker and body.startswith(name)
        ]


def read_header(data: bytes, start: int = 0) -> Header:
    """Of the JPEG at `start`. Raises SyntaxError if it is broken or of a kind that is not read."""
    segments = []
    for marker, body_start, end in _segments(data, start + 2):
        if marker == _START_OF_SCAN:
            break
        segments.append((marker, body_start, data[body_start:end]))
    else:
        raise SyntaxError("no scan")
    frames = [(marker, body) for marker, _, body in segments if marker in _START_OF_FRAME]
    if len(frames) != 1 or len(frames[0][1]) < 6:
        raise SyntaxError("not one frame header")
    [(marker, body)] = frames
    bits, height, width, components = struct.unpack_from(">BHHB", body)
    if bits != 8 or components not in _MODES or not width * height:
        raise SyntaxError("not 8-bit grey, RGB or CMYK")
    return Header((width, height), _MODES[components], marker, segments)


def end_of_scans(data: bytes, header: Header) -> tuple[int, bool]:
    """Where the picture's data stops, and whether every scan that it needs has begun by then."""
    lacking = len(header.mode) * (1 if header.is_lossless else _COEFFICIENTS)
    stop = 0
    for marker, start, end in _segments(data, 2):
        if marker != _START_OF_SCAN:
            continue
        first, last, precision = data[end - 3 : end]
        if not header.is_progressive:
            lacking -= data[start] * (1 if header.is_lossless else _COEFFICIENTS)
        elif precision & 15 == 0:  # the last bit of these coefficients
            lacking -= data[start] * (last - first + 1)
        found = _MARKER.search(data, end)
        stop = found.start() if found else len(data)
        if lacking <= 0:
            break
    return stop, lacking <= 0


def _segments(data: bytes, position: int) -> Iterator[tuple[int, int, int]]:
    """Each whole segment's marker, and where its body starts and ends. Other bytes are passed."""
    while found := _MARKER.search(data, position):
        marker, start = found[0][1], found.end() + 2
        position = start + max(0, int.from_bytes(data[start - 2 : start]) - 2)
        if marker in (_START_OF_IMAGE, _END_OF_IMAGE) or position > len(data):
            return
        yield marker, start, position
