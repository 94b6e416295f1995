"""Reading what a user asks with: colours as typed, a sketch's canvas, a region of a picture."""

import math
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from numbers import Real
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor

from imgsom.errors import ImageError, InputError
from imgsom.features.palette import Wanted, to_lab
from imgsom.images import (
    LONGEST_SIDE,
    Picture,
    decode,
    decode_canvas,
    pack,
    read_file,
    read_stream,
    shrink,
)
from imgsom.library.search.query import Query, Source, file_of, naming, plain_source, read_query
from imgsom.library.search.query import Region as Region
from imgsom.library.storage.context import Context
from imgsom.library.storage.originals import digest_of, is_on_disk, typed_path

Colour = str | tuple[str, float | None]
"""Such as "#d22" or "teal"; with a share in per cent, "#d22:60" or ("#d22", 60)."""
Canvas = str | os.PathLike[str] | BinaryIO | NDArray[np.uint8]
"""A file's path, an open file, or a uint8 (h, w, 3) or (h, w, 4) picture."""
MOST_COLOURS = 5
MOST_MARKED = 200
_LEAST_SHARE = 1e-3
_LARGEST_DECODED = 4096


def read_marks(
    context: Context, more: Source | Iterable[Source], less: Source | Iterable[Source]
) -> tuple[list[Query], list[Query]]:
    """The liked and the disliked pictures, each given as one or as several."""
    liked, disliked = _sources(more), _sources(less)
    if (count := len(liked) + len(disliked)) > MOST_MARKED:
        raise InputError(f"mark at most {MOST_MARKED} pictures, not {count:,}")
    read = partial(read_query, context)
    return list(map(read, liked)), list(map(read, disliked))


def _sources(marks: Any) -> list[Source]:
    is_picture = isinstance(marks, np.ndarray) and marks.ndim == 3
    is_one = is_picture or isinstance(marks, str | bytes) or hasattr(marks, "read")
    return [marks] if is_one or not isinstance(marks, Iterable) else list(marks)


def read_colours(colours: str | Iterable[Colour]) -> Wanted:
    listed = [colours] if isinstance(colours, str) else list(colours)
    if not 1 <= len(listed) <= MOST_COLOURS:
        raise InputError(f"give 1 to {MOST_COLOURS} colours, not {len(listed)}")
    names, texts = zip(*map(_name_and_share, listed), strict=True)
    lab = to_lab(np.array([_rgb(name) for name in names]))
    shares = np.array([_number(text) if text else np.nan for text in texts])
    is_open = np.isnan(shares)
    # Nobody asks for under 1% of every colour, so such shares are fractions.
    if (shares[~is_open] > 1).any() or any("%" in text for text in texts):
        shares /= 100
    if is_open.any():
        left = 1 - shares[~is_open].sum()
        if left < _LEAST_SHARE:
            raise InputError(f"the shares leave nothing for {names[is_open.argmax()]}; give it one")
        shares[is_open] = left / is_open.sum()
    shares = np.maximum(shares / max(1, shares.sum()), _LEAST_SHARE)
    return Wanted(lab, (shares / max(1, shares.sum())).astype(np.float32))


def _name_and_share(colour: Colour) -> tuple[str, str]:
    match colour:
        case str():
            name, _, share = colour.replace("=", ":").partition(":")
            return name.strip(), share.strip()
        case (str() as name, Real() | None as number):
            return name.strip(), "" if number is None else str(number)
    raise InputError(f"a colour is a text such as '#d22', or a pair with its share; not {colour!r}")


def _rgb(name: str) -> tuple[int, ...]:
    is_bare = re.fullmatch("[0-9a-fA-F]{3}|[0-9a-fA-F]{6}", name)
    with suppress(ValueError):
        rgb = ImageColor.getrgb("#" + name if is_bare else name.replace(" ", ""))[:3]
        if max(rgb) <= 255:
            return rgb
    raise InputError(f"{name!r} is not a colour; write one such as '#d22', '#dd2222:60' or 'teal'")


def _number(text: str) -> float:
    with suppress(ValueError):
        if 0 < (number := float(text.removesuffix("%"))) <= 1e9:
            return number
    raise InputError(f"a colour's share is a percentage above 0, as in '#d22:60'; not {text!r}")


def read_canvas(context: Context, sketch: Canvas) -> NDArray[np.uint8]:
    """The sketch as uint8 (h, w, 4)."""
    if isinstance(sketch, np.ndarray):
        if sketch.dtype != np.uint8 or sketch.shape[2:] not in ((3,), (4,)) or not sketch.size:
            raise InputError("a sketch must be a uint8 array of shape (height, width, 3 or 4)")
        return np.pad(sketch, ((0, 0), (0, 0), (0, 4 - sketch.shape[2])), constant_values=255)
    with naming(sketch):
        if isinstance(sketch, str | os.PathLike):
            file = read_file(name := typed_path(sketch)), name
        elif hasattr(sketch, "read"):
            file = read_stream(sketch), ""
        else:
            raise InputError(f"a sketch is a path, an open file or an array; not {sketch!r}")
        return context.pools.decode_query(decode_canvas, file)


def read_region(context: Context, source: Source, region: Region) -> Query:
    """A query for part of a picture.

    It is cut from the original while that is in reach and unchanged: a part of the stored picture
    has few pixels, and would find blurred photos.
    """
    left, top, right, bottom = region = _checked(region)
    source = plain_source(source)
    if isinstance(source, np.ndarray | Query):
        whole = read_query(context, source)
        picture = source if isinstance(source, np.ndarray) else whole.picture(context)
        return whole.part(region, _cut(picture, region))
    longest = min(math.ceil(LONGEST_SIDE / min(right - left, bottom - top)), _LARGEST_DECODED)
    cut = partial(_decode_and_cut, region=region, longest=longest)
    with naming(source):
        name, own, content, data = file_of(context, source)
        if content is None:
            assert data is not None
            packed, part = context.pools.decode_query(cut, (data, name))
            return Query(packed=packed, own=own).part(region, part)
    whole = Query(content, own=own)
    with suppress(ImageError):
        data = read_file(name) if data is None and is_on_disk(name) else data
        if data and content == context.catalogue.content_with(digest_of(data)):
            return whole.part(region, context.pools.decode_query(cut, (data, name))[1])
    return whole.part(region, _cut(whole.picture(context), region))


def _checked(region: Sequence[float]) -> Region:
    with suppress(TypeError, ValueError):
        left, top, right, bottom = map(float, region)
        if 0 <= left < right - 1e-6 and 0 <= top < bottom - 1e-6 and max(right, bottom) <= 1:
            return left, top, right, bottom
    raise InputError(
        "a region is left, top, right, bottom as fractions from 0 to 1, such as 0.5,0,1,0.5 for"
        f" the top right quarter; not {region!r}"
    )


def _decode_and_cut(
    file: tuple[bytes, str], *, region: Region, longest: int
) -> tuple[bytes, bytes]:
    """The whole picture and the part, each packed."""
    picture = decode(*file, longest=longest).picture
    return pack(shrink(picture)), _cut(picture, region)


def _cut(picture: Picture, region: Region) -> bytes:
    height, width = picture.shape[:2]
    left, top, right, bottom = (np.array(region) * (width, height, width, height)).round(8)
    part = picture[int(top) : math.ceil(bottom), int(left) : math.ceil(right)]
    return pack(shrink(np.ascontiguousarray(part)))
