"""The mosaic of a map: built when first asked for, then only patched until the next merge."""

from contextlib import suppress

import numpy as np

from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.storage.arrays import release
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids, UnwritableError
from imgsom.som import refine_mosaic, rough_mosaic

EMPTY = -1
MOSAIC = "mosaic"
_STAGE = "Arranging the mosaic"
_ASPECT = 1.5  # screens are wider than tall
_ARRANGED_AT_ONCE = 15_000  # so few take a third of a second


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


def stand_in_for_mosaic(photo_map: PhotoMap) -> Ids | None:
    """Likewise, but in the plain order of the cells. None if `mosaic_of` would be as quick."""
    base = photo_map.blocks[0]
    if len(base.contents) <= _ARRANGED_AT_ONCE or photo_map.arrays.get(MOSAIC) is not None:
        return None
    return _patched(_contents_at(_rough(photo_map)[0], photo_map), photo_map)


def _rough(photo_map: PhotoMap) -> tuple[Ids, np.random.Generator]:
    """Slots that hold rows of the base, and the generator to go on with."""
    rng = np.random.default_rng(0)
    return rough_mosaic(photo_map.blocks[0].cells, photo_map.grid, _ASPECT, rng), rng


def _built(context: Context, photo_map: PhotoMap) -> Ids:
    context.progress(_STAGE, 0, None)
    (rows, rng), vectors = _rough(photo_map), photo_map.blocks[0].vectors
    for done, steps in refine_mosaic(rows, vectors, photo_map.grid, rng):
        release(vectors)
        context.progress(_STAGE, done, steps)
    return _contents_at(rows, photo_map)


def _contents_at(rows: Ids, photo_map: PhotoMap) -> Ids:
    return np.where(rows >= 0, photo_map.blocks[0].contents[rows], EMPTY)


def _patched(slots: Ids, photo_map: PhotoMap) -> Ids:
    """Free the slots of removed pictures, and give new ones the free slot nearest their cell."""
    contents = photo_map.column("contents")
    slots = np.where(np.isin(slots, contents), slots, EMPTY)
    new = contents[~np.isin(contents, slots)]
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
