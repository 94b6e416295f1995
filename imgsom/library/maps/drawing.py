"""Painting slots of the mosaic, for the map's tiles and for posters."""

import numpy as np
from numpy.typing import NDArray

from imgsom.images import Picture, square, unpack
from imgsom.images.picture import resize
from imgsom.library.storage.database import Ids
from imgsom.library.storage.derived import Derived
from imgsom.library.storage.kinds import PICTURES, PREVIEW_SIDE, PREVIEWS

BACKGROUND = (24, 24, 27)
_CONTENTS_AT_ONCE = 8192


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
    is_tiny = side <= PREVIEW_SIDE
    stored = derived.get(PREVIEWS if is_tiny else PICTURES, contents)
    found = np.flatnonzero([data is not None for data in stored])
    blobs = [data for data in stored if data is not None]
    if not blobs:
        return found, np.empty((0, side, side, 3), np.uint8)
    if not is_tiny:
        return found, np.stack([_square(packed, side) for packed in blobs])
    # Stacked into one tall picture, all previews shrink in one call and none bleeds into the next.
    strip = np.frombuffer(b"".join(blobs), np.uint8).reshape(-1, PREVIEW_SIDE, 3)
    return found, resize(strip, (side, side * len(blobs))).reshape(-1, side, side, 3)


def _square(packed: bytes, side: int) -> Picture:
    # Most stored pictures have a short side of 144 or more; the others are decoded again.
    reduce = next((factor for factor in (8, 4, 2) if side * factor <= 144), 1)
    picture = unpack(packed, reduce=reduce)
    if reduce > 1 and min(picture.shape[:2]) < side:
        picture = unpack(packed)
    return square(picture, side)
