"""JPEG and MPO, decoded at no more than the scale that is needed."""

import random
import re
import struct
from contextlib import suppress
from dataclasses import replace

import numpy as np
from PIL import Image

from imgsom.errors import ImageError
from imgsom.images.colour_spaces import ADOBE_RGB
from imgsom.images.exif import first_directory
from imgsom.images.limits import Budget
from imgsom.images.metadata import Metadata
from imgsom.images.picture import fitted_size
from imgsom.images.readers.jpeg_markers import (
    APP1,
    APP2,
    APP13,
    END,
    START,
    Header,
    end_of_scans,
    read_header,
)
from imgsom.images.readers.source import Source

_EXIF, _XMP, _MULTI_PICTURE = b"Exif\0", b"http://ns.adobe.com/xap/1.0/\0", b"MPF\0"
_MP_ENTRIES = 0xB002
_MP_UNDEFINED, _MP_MULTI_FRAME = 0, 2
_MOST_MP_ENTRIES = 100
_AUXILIARY = re.compile(rb"hdrgm|gainmap|auxiliaryimage|depth|iso:ts:21496", re.IGNORECASE)
_THUMBNAIL_OR_TABLES = re.compile(rb"\xff\xd8\xff.*?(?:\xff\xd9|\Z)|(\xff\xdb\0)", re.DOTALL)
# Noise for a decoder that reads on past the data, whichever restart marker it waits for.
_FILLER = b"".join(
    bytes(random.Random(number).choices(range(255), k=64)) + bytes([0xFF, 0xD0 + number % 8])
    for number in range(9)
)
_ZERO_PADDING = bytes(512)
_MIDDLE_GREY = 128


def read(data: bytes, budget: Budget) -> Source:
    try:
        return _read(data, budget)
    except (SyntaxError, ValueError):
        # A wrong length among the metadata hides what follows. Start again at the picture's tables.
        tables = next((found for found in _THUMBNAIL_OR_TABLES.finditer(data, 2) if found[1]), None)
        if tables is None:
            raise
    metadata = Metadata()
    metadata.add_exif(data[: tables.start()].partition(_EXIF)[2])
    source = _read(START + data[tables.start() :], budget)
    return replace(source, metadata=metadata, orientation=metadata.orientation())


def _read(data: bytes, budget: Budget) -> Source:
    header = read_header(data)
    image, truncated = _load(data, header, budget)
    if not any(marker in (APP1, APP2, APP13) for marker, _, _ in header.segments):
        return Source(image, header.size, truncated=truncated)  # as in most data sets
    metadata = read_metadata(header)
    parts = sorted(header.blocks(APP2, b"ICC_PROFILE\0"))  # each starts with its number and a count
    profile = b"".join(part[2:] for part in parts)
    colours = profile or (ADOBE_RGB if metadata.is_adobe_rgb() else None)
    frames = _count_frames(data, header)
    return Source(image, header.size, metadata, metadata.orientation(), colours, frames, truncated)


def read_metadata(header: Header) -> Metadata:
    metadata = Metadata(
        xmp=b"".join(header.blocks(APP1, _XMP)),
        iptc=b"".join(header.blocks(APP13, b"Photoshop 3.0\0")),
    )
    metadata.add_exif(b"".join(part[1:] for part in header.blocks(APP1, _EXIF)))
    return metadata


def _load(data: bytes, header: Header, budget: Budget) -> tuple[Image.Image, bool]:
    """The picture, and whether some of its data is lacking."""
    (width, height), wanted = header.size, fitted_size(*header.size, budget.longest)
    spare = 1 if header.is_lossless else min(width // wanted[0], height // wanted[1])
    scale = next(scale for scale in (8, 4, 2, 1) if scale <= spare)
    # The zeros after a download that stopped would decode without complaint, to noise.
    if data.endswith(_ZERO_PADDING):
        data = data.rstrip(b"\0")
    image = None
    with suppress(ValueError):
        image = _decode(data, header, scale, budget)
        # libjpeg fills in with middle grey where an end marker comes too soon.
        corner = image.getpixel((-1, -1))
        levels = corner if isinstance(corner, tuple) else [corner or 0]
        if header.is_arithmetic or any(abs(level - _MIDDLE_GREY) > 1 for level in levels):
            return image, False

    # As viewers do, show what is there, and let whatever follows it be.
    stop, has_all_scans = end_of_scans(data, header)
    scans = data[:stop]
    image = image or _decode(scans + END, header, scale, budget)
    # The last scans of a progressive file hold detail that only shows at full scale.
    if has_all_scans and _is_whole(scans, header, 1 if header.is_progressive else scale, budget):
        return image, False
    rows = np.asarray(image, np.int16).reshape(image.height, -1)
    if (np.abs(rows - _MIDDLE_GREY).max(axis=1) <= 1).mean() > 0.5:
        raise ImageError("truncated JPEG file: more than half of the picture is missing")
    return image, True


def _is_whole(scans: bytes, header: Header, scale: int, budget: Budget) -> bool:
    """If it is, no pixel depends on what comes after it."""
    first, second = (
        hash(_decode(scans + tail + END, header, scale, budget).tobytes())
        for tail in (b"", _FILLER)
    )
    return first == second


def _decode(data: bytes, header: Header, scale: int, budget: Budget) -> Image.Image:
    """Raises ValueError if libjpeg fails or runs out of data."""
    # A progressive JPEG keeps every coefficient until its last scan, whatever the scale.
    budget.admit(header.size, 4 / scale**2 + (6 if header.is_progressive else 0))
    size = -(-header.size[0] // scale), -(-header.size[1] // scale)
    stored = "CMYK;I" if header.mode == "CMYK" else header.mode  # inverted, as Adobe writes it
    return Image.frombytes(header.mode, size, data, "jpeg", stored, "", scale, 0)


def _count_frames(data: bytes, header: Header) -> int:
    """From the Multi-Picture index, which also lists previews, gain maps and depth maps."""
    for marker, position, body in header.segments:
        if marker == APP2 and body.startswith(_MULTI_PICTURE):
            index = first_directory(body[len(_MULTI_PICTURE) :])
            entries = index.raw(_MP_ENTRIES, 16 * _MOST_MP_ENTRIES)
            rows = struct.iter_unpack(index.order + "3I4x", entries[16 : len(entries) // 16 * 16])
            return 1 + sum(
                _is_frame(data, position + len(_MULTI_PICTURE) + offset, flags >> 16 & 0xFF, header)
                for flags, _, offset in rows
            )
    return 1


def _is_frame(data: bytes, start: int, kind: int, first: Header) -> bool:
    # An editor that drops the other pictures may leave the index behind.
    if kind not in (_MP_UNDEFINED, _MP_MULTI_FRAME) or not data.startswith(START, start):
        return False
    with suppress(SyntaxError):
        other = read_header(data, start)
        labels = b"".join(other.blocks(APP1, _XMP) + other.blocks(APP2, b"urn:"))
        is_alike = (other.size, other.mode) == (first.size, first.mode)
        return kind == _MP_MULTI_FRAME or (is_alike and not _AUXILIARY.search(labels))
    return False
