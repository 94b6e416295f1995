"""GIF: the first frame is decoded and the others are counted."""

import io
import re
import struct
from collections.abc import Iterator

from PIL.GifImagePlugin import GifImageFile

from imgsom.images.limits import Budget
from imgsom.images.readers.source import Source, load_whole

_BLOCK_START = re.compile(b"[!,;]")  # an extension, a frame, the end
_FRAME, _CONTROL = b",", b"!\xf9\x04"
_TRANSPARENCY_FLAG = 1


def read(data: bytes, budget: Budget) -> Source:
    header_end = 13 + _palette_bytes(data[10])
    control, first, frames, truncated = b"", b"", 0, False
    for start, end in _blocks(data, header_end):
        if data.startswith(_FRAME, start):
            first = first or data[start:end]
            frames += 1
            truncated = end > len(data)
        elif not frames and data.startswith(_CONTROL, start):
            flags, transparent_index = data[start + 3], data[start + 6]
            control = _CONTROL + bytes([flags & _TRANSPARENCY_FLAG, 0, 0, transparent_index, 0])
    # Pillow checks its own pixel limit on a frame that overflows the screen or is disposed of.
    left, top, width, height = struct.unpack_from("<4H", first, 1)
    screen = struct.unpack_from("<2H", data, 6)
    size = max(screen[0], left + width), max(screen[1], top + height)
    budget.admit(size, 4)
    header = data[:6] + struct.pack("<2H", *size) + data[10:header_end]
    image = GifImageFile(io.BytesIO(header + control + first))
    load_whole(image)
    return Source(image, size, frames=frames, truncated=truncated and frames > 1)


def _palette_bytes(flags: int) -> int:
    return 6 << (flags & 7) if flags & 0x80 else 0


def _blocks(data: bytes, position: int) -> Iterator[tuple[int, int]]:
    """Where each extension and frame starts and ends. One that is cut ends past the data."""
    while (found := _BLOCK_START.search(data, position)) and found[0] != b";":
        start = found.start()
        if found[0] == _FRAME:
            position = start + 11 + _palette_bytes(int.from_bytes(data[start + 9 : start + 10]))
        else:
            position = start + 2
        while position < len(data) and data[position]:
            position += data[position] + 1
        yield start, position
        position += 1  # the empty piece that ends it
