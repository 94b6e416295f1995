"""Painting slots of the mosaic, for the map's tiles and for posters."""

import numpy as np
from numpy.typing import NDArray

from imgsom.images import Picture, square, unpack
from imgsom.images.picture import resize
from imgsom.library.storage.database import Ids
from imgsom.library.storage.derived import Derived
from imgsom.library.storage.kinds import PICTURES, PREVIEW_SIDE, PREVIEWS, Kind

BACKGROUND = (24, 24, 27)
_CONTENTS_AT_ONCE = 8192
_WORTH_ONE_PIECE = 4096


def draw_slots(
    derived: Derived, slots: Ids, side: int, background: tuple[int, int, int]
) -> Picture:
    """(rows * side, columns * side, 3): the central square of each slot's picture.

    `slots` holds content ids, and -1 where there is none.
    """
    rows, columns = slots.shape
    canvas = np.empty((rows, side, columns, side, 3), np.uint8)
    canvas[:] = background
    taken = np.flatnonzero(slots >= 0)
    # In the order of ids, which is the order on disk.
    taken = taken[np.argsort(slots.ravel()[taken])]
    at_once = max(1, _CONTENTS_AT_ONCE * PREVIEW_SIDE // max(side, PREVIEW_SIDE))
    for start in range(0, len(taken), at_once):
        places = taken[start : start + at_once]
        found, squares = _squares(derived, slots.ravel()[places], side)
        row, column = np.divmod(places[found], columns)
        canvas[row, :, column] = squares
    return canvas.reshape(rows * side, columns * side, 3)


def _squares(derived: Derived, contents: Ids, side: int) -> tuple[Ids, NDArray[np.uint8]]:
    """Which of `contents` are still stored, as places in it, and their (n, side, side, 3)."""
    if side > PREVIEW_SIDE:
        found, blobs = _stored(derived, PICTURES, contents)
        squares = [_square(packed, side) for packed in blobs]
        return found, np.array(squares, np.uint8).reshape(-1, side, side, 3)
    found, previews = _previews(derived, contents)
    if not len(found):
        return found, np.empty((0, side, side, 3), np.uint8)
    # Stacked into one tall picture, all previews shrink in one call and none bleeds into the next.
    strip = previews.reshape(-1, PREVIEW_SIDE, 3)
    return found, resize(strip, (side, side * len(found))).reshape(-1, side, side, 3)


def _previews(derived: Derived, contents: Ids) -> tuple[Ids, NDArray[np.uint8]]:
    """Likewise for ascending `contents`, with a row of bytes for each."""
    first, last, size = int(contents[0]), int(contents[-1]), 3 * PREVIEW_SIDE**2
    # Many that lie close together, as in a whole mosaic, are far quicker read in one piece.
    if len(contents) >= _WORTH_ONE_PIECE and last - first < 4 * len(contents):
        keys, joined = derived.store(PREVIEWS).glance(first, last, size)
        places = keys.searchsorted(contents)
        if places[-1] < len(keys) and np.array_equal(keys[places], contents):
            return np.arange(len(places)), np.frombuffer(joined, np.uint8).reshape(-1, size)[places]
    found, blobs = _stored(derived, PREVIEWS, contents)
    return found, np.frombuffer(b"".join(blobs), np.uint8).reshape(-1, size)


def _stored(derived: Derived, kind: Kind, contents: Ids) -> tuple[Ids, list[bytes]]:
    stored = derived.get(kind, contents)
    found = np.flatnonzero([data is not None for data in stored])
    return found, [data for data in stored if data is not None]


def _square(packed: bytes, side: int) -> Picture:
    # Most stored pictures have a short side of 144 or more; the others are decoded again.
    reduce = next((factor for factor in (8, 4, 2) if side * factor <= 144), 1)
    picture = unpack(packed, reduce=reduce)
    if reduce > 1 and min(picture.shape[:2]) < side:
        picture = unpack(packed)
    return square(picture, side)
