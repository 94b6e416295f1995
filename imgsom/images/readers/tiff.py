"""TIFF and BigTIFF: the first page is decoded and the others are counted."""

import io
import struct

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import TiffImageFile

from imgsom.images.colour import to_8_bits, usual_white
from imgsom.images.colour_spaces import LINEAR_SRGB, ColourSpace
from imgsom.images.exif import PIECES, Directory, first_directory
from imgsom.images.limits import Budget
from imgsom.images.metadata import Metadata
from imgsom.images.readers.source import Source, load_whole
from imgsom.images.readers.unlimited import unlimited

Entries = dict[int, tuple[int, int, bytes]]
"""Each tag's type, count and values."""

_File = unlimited(TiffImageFile)
# Sizes and samples, strips and tiles, compression and its tables, the palette, and YCbCr.
_PICTURE_TAGS = frozenset(
    [256, 257, 258, 259, 262, 266, 273, 277, 278, 279, 284, 292, 293, 317, 318, 320]
) | {322, 323, 324, 325, 332, 338, 339, 347, *range(512, 522), *range(529, 533)}
# Old-style JPEG compression has offsets of its own.
_OFFSET_TAGS = (Tag.StripOffsets, Tag.TileOffsets, 513, 519, 520, 521)
_SHORT, _LONG, _LONG8 = 3, 4, 16
_REDUCED_OR_MASK = 0b101
_RGB, _PLANAR, _FLOAT, _FLOAT_PREDICTOR = 2, 2, 3, 3
_MODES_BY_EXTRA_SAMPLE = {1: "RGBa", 2: "RGBA"}
_SHARE_BELOW_HIGHLIGHTS, _LEAST_HIGHLIGHT = 0.75, 1.5


def read(data: bytes, budget: Budget) -> Source:
    first = first_directory(data)
    directories = list(first.chain())
    pages = [d for d in directories if not d.integer(Tag.NewSubfileType) & _REDUCED_OR_MASK]
    page = pages[0] if pages else first
    metadata = Metadata()
    metadata.add_tags(page)
    orientation = metadata.orientation()
    size = page.integer(Tag.ImageWidth), page.integer(Tag.ImageLength)
    entries = {
        tag: _integers(page, page.integers(tag)) if kind == _LONG8 else (kind, count, page.raw(tag))
        for tag, (kind, count, _) in page.entries.items()
        if tag in _PICTURE_TAGS
    }
    colours: bytes | ColourSpace = page.raw(Tag.InterColorProfile)
    if _is_beyond_pillow(page):
        image, is_hdr = _load_deep_rgb(page, entries, size, budget)
        colours = colours or (LINEAR_SRGB if is_hdr else b"")
    else:
        entries[Tag.Orientation] = _integers(page, [orientation], _SHORT)
        image, orientation = _load(page, entries, size, budget), 1
    lacks_pages = directories[-1].next_offset >= len(data)
    truncated = lacks_pages or (len(pages) > 1 and pages[-1].is_cut())
    frames = len(pages) + lacks_pages
    return Source(image, image.size, metadata, orientation, colours, frames, truncated)


def _load(page: Directory, entries: Entries, size: tuple[int, int], budget: Budget) -> Image.Image:
    """Upright, as Pillow turns a TIFF while loading it."""
    budget.admit(size, 4, len(page.data))
    image = _File(io.BytesIO(_with_directory(page, entries)))
    if sorted(image.size) != sorted(size):
        raise SyntaxError("an unclear size")
    load_whole(image)
    return image


def _is_beyond_pillow(page: Directory) -> bool:
    """It refuses RGB in floating point or 32 bits, and garbles 16 bits in separate planes."""
    bits = page.integer(Tag.BitsPerSample)
    is_planar = page.integer(Tag.PlanarConfiguration) == _PLANAR
    is_deep = bits > 16 or page.integer(Tag.SampleFormat) == _FLOAT or (is_planar and bits == 16)
    return is_deep and page.integer(Tag.PhotometricInterpretation) == _RGB


def _load_deep_rgb(
    page: Directory, entries: Entries, size: tuple[int, int], budget: Budget
) -> tuple[Image.Image, bool]:
    """In 8 bits, and whether it had highlights far over white, as only linear light does."""
    samples, bits = page.integer(Tag.SamplesPerPixel), page.integer(Tag.BitsPerSample)
    is_float = page.integer(Tag.SampleFormat) == _FLOAT
    is_half = is_float and bits == 16
    is_predicted_half = is_half and page.integer(Tag.Predictor) == _FLOAT_PREDICTOR
    if samples not in (3, 4) or bits not in (16, 32, 64) or is_predicted_half:
        raise SyntaxError("an unknown layout")
    if page.is_cut():
        raise OSError("the file is truncated")
    # The samples, a strip of them that may be the whole picture, and what converting one takes.
    budget.admit(size, samples * bits / 4 + 20, len(page.data))
    if is_half:
        del entries[Tag.SampleFormat]  # OpenCV then hands over the bits as they are
    if page.integer(Tag.PlanarConfiguration) == _PLANAR:
        planes = [_decode(page, _plane(page, entries, index, samples)) for index in range(samples)]
    else:
        pixels = _decode(page, entries)
        planes = [pixels[..., index] for index in (2, 1, 0, 3)[:samples]]
    if is_half:
        planes = [plane.view(np.float16) for plane in planes]
    sample = np.nan_to_num(np.array([plane[::8, ::8] for plane in planes[:3]], np.float32))
    white = usual_white(np.quantile(sample, [_SHARE_BELOW_HIGHLIGHTS])) if is_float else 2**bits - 1
    bands = [Image.fromarray(to_8_bits(plane, white)) for plane in planes]
    extra = page.integer(Tag.ExtraSamples) if samples == 4 else 0
    mode = _MODES_BY_EXTRA_SAMPLE.get(extra, "RGB")
    image = Image.merge(mode, bands[: len(mode)]).convert(mode.upper())
    return image, bool(sample.max() > _LEAST_HIGHLIGHT * white)


def _plane(page: Directory, entries: Entries, index: int, samples: int) -> Entries:
    """The entries of a grey picture that is one of the page's planes."""
    changes = {Tag.SamplesPerPixel: [1], Tag.PhotometricInterpretation: [1]}
    changes |= {tag: page.integers(tag, 1) for tag in (Tag.BitsPerSample, Tag.SampleFormat)}
    for tag in (*PIECES[0], *PIECES[1]):
        values = page.integers(tag)
        changes[tag] = values[index * len(values) // samples : (index + 1) * len(values) // samples]
    return {
        tag: _integers(page, changes[Tag(tag)]) if tag in changes else entry
        for tag, entry in entries.items()
        if tag not in (Tag.PlanarConfiguration, Tag.ExtraSamples)
    }


def _decode(page: Directory, entries: Entries) -> NDArray[np.generic]:
    file = np.frombuffer(_with_directory(page, entries), np.uint8)
    if (pixels := cv2.imdecode(file, cv2.IMREAD_UNCHANGED)) is None:
        raise OSError("its pixels cannot be decoded")
    return pixels


def _integers(page: Directory, values: list[int], kind: int = _LONG) -> tuple[int, int, bytes]:
    code = "H" if kind == _SHORT else "I"
    return kind, len(values), struct.pack(f"{page.order}{len(values)}{code}", *values)


def _with_directory(page: Directory, entries: Entries) -> bytes:
    """The file as a classic TIFF, which Pillow reads in either byte order, of `entries` alone.

    The directory goes before the pixels, so that a cut file still ends where it was cut.
    """
    order = page.order
    rows = sorted((tag, *entry) for tag, entry in entries.items() if entry[2])
    table_end = 8 + 2 + 12 * len(rows) + 4
    shift = table_end + sum(4 * count + len(values) for _, _, count, values in rows)
    table, overflow = b"", b""
    for tag, kind, count, values in rows:
        if tag in _OFFSET_TAGS:
            offsets = Directory(order=order, entries={tag: (kind, count, values)}).integers(tag)
            kind, count, values = _integers(page, [offset and offset + shift for offset in offsets])
        if len(values) > 4:
            cell, overflow = struct.pack(order + "I", table_end + len(overflow)), overflow + values
        else:
            cell = values
        table += struct.pack(order + "HHI4s", tag, kind, count, cell)
    header = page.data[:2] + struct.pack(order + "HIH", 42, 8, len(rows))
    return (header + table + bytes(4) + overflow).ljust(shift, b"\0") + page.data
