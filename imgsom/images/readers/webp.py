"""WebP, through OpenCV: Pillow's plug-in obeys whatever pixel limit the host has given it."""

from collections.abc import Iterator

import cv2
import numpy as np
from PIL import Image

from imgsom.images.limits import Budget
from imgsom.images.metadata import Metadata
from imgsom.images.readers.source import Source

_FRAME_CHUNKS = (b"VP8 ", b"VP8L", b"ANMF")
_METADATA_FLAGS = 0b101100
_SHORTEST_FOR_OPENCV = 32


def read(data: bytes, budget: Budget) -> Source:
    chunks: dict[bytes, bytes] = {}
    frames, is_cut = 0, False
    for kind, start, end in _chunks(data):
        if kind in _FRAME_CHUNKS:
            frames, is_cut = frames + 1, end > len(data)
            if is_cut and frames == 1:
                raise OSError("the file is truncated")
        if kind not in chunks:
            chunks[kind] = data[start:end]
    budget.admit(_size(chunks), 16, 2 * len(data))
    pixels = cv2.imdecode(np.frombuffer(_first_frame(chunks), np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise OSError("its pixels cannot be decoded")
    mode, stored = ("RGBA", "BGRA") if pixels.shape[2] == 4 else ("RGB", "BGR")
    image = Image.frombytes(mode, pixels.shape[1::-1], pixels.data, "raw", stored)
    metadata = Metadata(xmp=chunks.get(b"XMP ", b""))
    metadata.add_exif(chunks.get(b"EXIF", b""))
    profile = chunks.get(b"ICCP")
    return Source(image, image.size, metadata, metadata.orientation(), profile, frames, is_cut)


def _chunks(data: bytes) -> Iterator[tuple[bytes, int, int]]:
    """Each chunk's type, and where its body starts and ends."""
    position, file_end = 12, min(len(data), 8 + _number(data[4:8]))
    while position + 8 <= file_end:
        start = position + 8
        end = start + _number(data[start - 4 : start])
        yield data[position : position + 4], start, end
        position = end + end % 2


def _size(chunks: dict[bytes, bytes]) -> tuple[int, int]:
    if header := chunks.get(b"VP8X"):
        return _number(header[4:7]) + 1, _number(header[7:10]) + 1
    if header := chunks.get(b"VP8 "):
        return _number(header[6:8]) & 0x3FFF, _number(header[8:10]) & 0x3FFF
    if header := chunks.get(b"VP8L"):
        bits = _number(header[1:5])
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    raise OSError("it holds no picture")


def _first_frame(chunks: dict[bytes, bytes]) -> bytes:
    """A file of the first frame and nothing else."""
    parts = [b"WEBP"]
    for kind in (b"VP8X", b"ANIM", b"ALPH", *_FRAME_CHUNKS):
        if body := chunks.get(kind):
            if kind == b"VP8X":
                body = bytes([body[0] & ~_METADATA_FLAGS]) + body[1:]
            parts += [kind, len(body).to_bytes(4, "little"), body, bytes(len(body) % 2)]
            if kind in _FRAME_CHUNKS:
                break
    length = sum(map(len, parts)).to_bytes(4, "little")
    return b"".join([b"RIFF", length, *parts]).ljust(_SHORTEST_FOR_OPENCV, b"\0")


def _number(field: bytes) -> int:
    return int.from_bytes(field, "little")
