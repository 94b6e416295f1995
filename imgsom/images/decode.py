"""The one path from a file's bytes to a picture."""

import os
from dataclasses import dataclass, replace
from importlib import import_module

import numpy as np
from numpy.typing import NDArray

from imgsom.errors import ImageError
from imgsom.filetypes import RAW_EXTENSIONS, UNSUPPORTED_EXTENSIONS, extension
from imgsom.images.backdrop import with_backdrop
from imgsom.images.colour import to_srgb
from imgsom.images.facts import Facts
from imgsom.images.formats import identify
from imgsom.images.limits import Budget, NeedsMemoryError, UnavailableError, read_file
from imgsom.images.metadata import Metadata
from imgsom.images.picture import LONGEST_SIDE, Picture, fitted_size, pack, turn_upright
from imgsom.images.readers import raw
from imgsom.images.readers.source import Source

DECODER_VERSION = 2
"""Raise it when the same bytes would give another picture or other facts; libraries then decode
again."""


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
    picture, alpha, facts = _decode_on_white(data, name, Budget(longest, len(data), memory))
    return Decoded(picture if alpha is None else with_backdrop(picture, alpha), facts)


def decode_canvas(file: tuple[bytes, str]) -> NDArray[np.uint8]:
    """A sketch's bytes and name as uint8 (h, w, 4), with no side over 256."""
    picture, alpha, _ = _decode_on_white(*file, Budget(LONGEST_SIDE, len(file[0]), None))
    if alpha is None:
        alpha = np.full(picture.shape[:2], 255, np.uint8)
    colours = 255 - (255 - picture) * (255 / np.maximum(alpha, 1))[..., None]  # without the white
    return np.dstack([colours.round().clip(0, 255).astype(np.uint8), alpha])


def _decode_on_white(
    data: bytes, name: str, budget: Budget
) -> tuple[Picture, NDArray[np.uint8] | None, Facts]:
    """The upright picture on white, and its alpha if it has any."""
    format_name = identify(data)
    try:
        format_name, source = _read(data, format_name, extension(name), budget)
        size = fitted_size(*source.size, budget.longest)
        picture, alpha = to_srgb(source.image, size, source.colours)
    except (ImageError, NeedsMemoryError):
        raise
    except MemoryError as error:
        raise UnavailableError("not enough memory to decode the picture") from error
    except SyntaxError as error:  # how Pillow's plug-ins decline a file
        raise ImageError(f"damaged or unsupported kind of {format_name} file") from error
    except Exception as error:  # on damaged data, decoders raise errors of every kind
        raise ImageError(f"damaged {format_name or 'RAW'} file ({error})") from error
    if alpha is not None:
        alpha = turn_upright(alpha, source.orientation)
    return turn_upright(picture, source.orientation), alpha, _facts(source, format_name)


def _read(data: bytes, format_name: str | None, suffix: str, budget: Budget) -> tuple[str, Source]:
    if not data:
        raise ImageError("the file is empty")
    is_raw = format_name == "RAW" or (format_name == "TIFF" and raw.is_raw_tiff(data))
    if is_raw or (format_name in (None, "TIFF") and suffix in RAW_EXTENSIONS):
        # Cameras and scanners write ordinary TIFF files that look much like RAW ones.
        may_be_tiff = format_name == "TIFF" and (not is_raw or suffix in ("tif", "tiff"))
        if source := raw.read(data, budget, is_certain=not may_be_tiff):
            return "RAW", source
        # The TIFF reader would show such a file's tiny thumbnail as if it were the photo.
        if format_name and not may_be_tiff:
            raise ImageError("damaged RAW file, or one from a camera that LibRaw does not know")
    if format_name is None:
        if suffix in UNSUPPORTED_EXTENSIONS:
            raise ImageError(f"imgsom does not read {suffix.upper()} files")
        raise ImageError("not a picture in a format that imgsom reads")
    reader = import_module(f"imgsom.images.readers.{format_name.lower()}")
    return format_name, reader.read(data, budget)


def _facts(source: Source, format_name: str) -> Facts:
    metadata = source.metadata
    width, height = source.upright_size
    bare = Facts(
        width, height, format_name, frames=max(1, source.frames), truncated=source.truncated
    )
    if metadata == Metadata():  # as in most data sets, whose photos take so little else
        return bare
    taken, subsecond = metadata.taken()
    return replace(
        bare,
        taken=taken,
        subsecond=subsecond,
        camera=metadata.camera(),
        exposure_time=metadata.exposure_time(),
        f_number=metadata.f_number(),
        iso=metadata.iso(),
        exposure_bias=metadata.exposure_bias(),
        has_position=metadata.has_position(),
        has_caption=metadata.has_caption(),
    )
