"""The one path from a file's bytes to a picture."""

import os
from dataclasses import dataclass

import numpy as np
from PIL import Image, UnidentifiedImageError

from imgsom.errors import ImageError
from imgsom.filetypes import RAW_EXTENSIONS, UNSUPPORTED_EXTENSIONS, extension
from imgsom.images import metadata
from imgsom.images.colour import to_srgb
from imgsom.images.facts import Facts
from imgsom.images.formats import identify, open_image
from imgsom.images.jxl import jxl_size
from imgsom.images.limits import (
    MAX_PIXELS,
    NeedsMemoryError,
    UnavailableError,
    check_memory,
    check_pixels,
    read_file,
)
from imgsom.images.picture import LONGEST_SIDE, Picture, fitted_size, pack
from imgsom.images.raw import is_raw_tiff, open_raw

DECODER_VERSION = 1
"""Raise it when the same bytes would give another picture; libraries then decode again."""

_END_OF_JPEG = b"\xff\xd9"
# These decoders hold their own copies of the pixels beside Pillow's four bytes.
_BYTES_PER_PIXEL = {"WEBP": 16, "AVIF": 12, "HEIF": 12, "JXL": 12}


@dataclass(frozen=True)
class Decoded:
    picture: Picture
    facts: Facts


def load_image(path: str | os.PathLike[str]) -> Picture:
    """The file as an upright sRGB picture: uint8 (h, w, 3), longest side at most 256.

    Raises ImageError with the path and the cause.
    """
    name = os.fsdecode(path)
    try:
        return decode(read_file(name), name).picture
    except ImageError as error:
        raise ImageError(f"{name}: {error}") from error


def render(source: str | tuple[bytes, str], *, longest: int = LONGEST_SIDE) -> bytes:
    """A path, or a file's bytes and name, as a JPEG with no side over `longest`."""
    data, name = (read_file(source), source) if isinstance(source, str) else source
    return pack(decode(data, name, longest=longest).picture)


def decode(
    data: bytes, name: str = "", *, longest: int = LONGEST_SIDE, memory: int | None = None
) -> Decoded:
    """Decode a file's bytes, or raise ImageError with the cause.

    `name` matters only for RAW files that their first bytes do not give away. If the work would
    take more than `memory` bytes, NeedsMemoryError is raised before it starts.
    """
    format_name = identify(data)
    try:
        return _decode(data, format_name, extension(name), longest, memory)
    except (ImageError, NeedsMemoryError):
        raise
    except MemoryError as error:
        raise UnavailableError("not enough memory to decode the picture") from error
    except Image.DecompressionBombError as error:
        raise ImageError(f"over the limit of {MAX_PIXELS // 10**6} million pixels") from error
    except UnidentifiedImageError as error:
        raise ImageError(f"damaged or unsupported kind of {format_name} file") from error
    except Exception as error:  # on damaged data, decoders raise errors of every kind
        raise ImageError(f"damaged {format_name or 'RAW'} file ({error})") from error


def _decode(
    data: bytes, format_name: str | None, suffix: str, longest: int, memory: int | None
) -> Decoded:
    if not data:
        raise ImageError("the file is empty")
    is_raw = format_name == "RAW" or (format_name == "TIFF" and is_raw_tiff(data))
    if is_raw or (format_name in (None, "TIFF") and suffix in RAW_EXTENSIONS):
        if raw := open_raw(data, longest, memory):
            size = _load(raw.image, longest, len(data), memory)
            picture = metadata.turn_upright(to_srgb(raw.image, size), raw.orientation)
            return Decoded(picture, Facts(*raw.size, "RAW", raw.taken))
        # Pillow would show such a file's tiny thumbnail as if it were the photo.
        if format_name == "RAW" or (is_raw and suffix not in ("tif", "tiff")):
            raise ImageError("damaged RAW file, or one from a camera that LibRaw does not know")
    if format_name is None:
        if suffix in UNSUPPORTED_EXTENSIONS:
            raise ImageError(f"imgsom does not read {suffix.upper()} files")
        raise ImageError("not a picture in a format that imgsom reads")
    if format_name == "JXL":
        width, height = jxl_size(data)
        check_pixels(width, height)
        check_memory(len(data) + width * height * _BYTES_PER_PIXEL["JXL"], memory)
    try:
        return _decode_with_pillow(data, format_name, longest, memory)
    except OSError as error:
        if format_name != "JPEG" or "truncated" not in str(error):
            raise
    return _decode_truncated_jpeg(data, longest, memory)


def _decode_with_pillow(data: bytes, format_name: str, longest: int, memory: int | None) -> Decoded:
    with open_image(data, format_name) as image:
        width, height = image.size
        if format_name == "JPEG":
            image.decodermaxblock = len(data)  # libjpeg's quick path wants its input in one piece
        size = _load(image, longest, len(data), memory)
        orientation = metadata.orientation(image)
        if orientation >= 5:
            width, height = height, width
        picture = metadata.turn_upright(to_srgb(image, size), orientation)
        return Decoded(picture, Facts(width, height, format_name, metadata.date_taken(image)))


def _load(image: Image.Image, longest: int, file_bytes: int, memory: int | None) -> tuple[int, int]:
    """Load no more of `image` than `longest` needs, and return the size to shrink it to."""
    check_pixels(*image.size)
    size = fitted_size(*image.size, longest)
    # A progressive JPEG keeps every coefficient until its last scan, whatever the scale.
    held = image.width * image.height * 6 if image.info.get("progressive") else 0
    image.draft(None, size)
    held += image.width * image.height * _BYTES_PER_PIXEL.get(image.format or "", 4)
    check_memory(file_bytes + held, memory)
    image.load()
    return size


def _decode_truncated_jpeg(data: bytes, longest: int, memory: int | None) -> Decoded:
    """As viewers do, show what is there. libjpeg fills the rest with middle grey."""
    whole = data + _END_OF_JPEG
    with open_image(whole, "JPEG") as image:
        _load(image, LONGEST_SIDE, len(data), memory)
        rows = np.asarray(image, np.int16).reshape(image.height, -1)
    if (np.abs(rows - 128).max(axis=1) <= 1).mean() > 0.5:
        raise ImageError("truncated JPEG file: more than half of the picture is missing")
    return _decode_with_pillow(whole, "JPEG", longest, memory)
