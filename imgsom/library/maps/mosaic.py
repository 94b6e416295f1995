"""The mosaic of a map: built when first asked for, then only patched until the next merge."""

from contextlib import suppress

import numpy as np

from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.storage.arrays import release
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids, UnwritableError

EMPTY = -1
MOSAIC = "mosaic"
_ASPECT = 1.5  # screens are wider than tall


def mosaic_of(context: Context, photo_map: PhotoMap) -> Ids:
    """(rows, columns) of content ids, with EMPTY in the spare slots."""
    # Kept beside the base, so it goes when a merge or new training replaces that.
    with context.turn(f"mosaic-{photo_map.extractor}"):
        old = photo_map.arrays.get(MOSAIC)
        slots = _patched(_built(context, photo_map) if old is None else old, photo_map)
        if old is None or not np.array_equal(slots, old):
            del old
            with suppress(UnwritableError):  # also if the base was replaced meanwhile
                photo_map.arrays.save({MOSAIC: slots})
            photo_map.arrays.hold(MOSAIC, slots.copy())
    return slots


def _built(context: Context, photo_map: PhotoMap) -> Ids:
    from imgsom.som import mosaic

    context.progress("Arranging the mosaic", 0, None)
    base = photo_map.blocks[0]
    rows = mosaic(base.vectors, photo_map.som(), aspect=_ASPECT)
    release(base.vectors)
    return np.where(rows >= 0, base.contents[rows], EMPTY)


def _patched(slots: Ids, photo_map: PhotoMap) -> Ids:
    """Free the slots of removed pictures, and give new ones the free slot nearest their cell."""
    contents = photo_map.column("contents")
    slots = np.where(np.isin(slots, contents), slots, EMPTY)
    new = np.setdiff1d(contents, slots[slots != EMPTY], assume_unique=True)
    if not len(new):
        return slots
    height, width = slots.shape
    lacking = len(new) - int((slots == EMPTY).sum())
    slots = np.vstack([slots, np.full((max(0, -(-lacking // width)), width), EMPTY)])
    # A cell's home is where its settled pictures lie on average.
    taken = np.flatnonzero(slots != EMPTY)
    cells = photo_map.cells_of(slots.ravel()[taken])
    units = photo_map.grid.size
    counts = np.bincount(cells, minlength=units) + 1e-3
    home_rows = (np.bincount(cells, taken // width, units) + 1e-3 * height / 2) / counts
    home_columns = (np.bincount(cells, taken % width, units) + 1e-3 * width / 2) / counts
    free_rows, free_columns = np.nonzero(slots == EMPTY)
    is_free = np.ones(len(free_rows), bool)
    new_cells = photo_map.cells_of(new)
    for cell in np.unique(new_cells):
        members = new[new_cells == cell]
        gaps = np.hypot(free_rows - home_rows[cell], free_columns - home_columns[cell])
        chosen = np.argsort(np.where(is_free, gaps, np.inf), kind="stable")[: len(members)]
        slots[free_rows[chosen], free_columns[chosen]] = members
        is_free[chosen] = False
    return slots
