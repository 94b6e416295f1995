"""A whole map as one picture."""

import numpy as np

from imgsom.images import Picture
from imgsom.library.maps.drawing import BACKGROUND
from imgsom.library.storage.database import Ids
from imgsom.som import SOM
from imgsom.som.painting import paint_cells, pixels_a_cell, span

_LARGEST_TILE = 256  # the stored pictures hold no more
_VALLEY_TO_RIDGE = np.array([(250, 245, 225), (120, 190, 180), (40, 100, 150), (20, 25, 70)])


def tile_side(slots: Ids, size: int) -> int:
    """Of each picture in a mosaic poster whose longer side is at most `size` pixels."""
    return min(pixels_a_cell(size, max(slots.shape)), _LARGEST_TILE)


def u_matrix_poster(som: SOM, size: int) -> Picture:
    """Cells that are light inside clusters and dark between them. Layers lie side by side."""
    heights = som.u_matrix().ravel()
    # Percentiles, so that a few extreme cells do not flatten the rest.
    low, high = np.percentile(heights, [1, 99])
    stops = np.linspace(low, high if high > low else low + 1, len(_VALLEY_TO_RIDGE))
    colours = np.column_stack([np.interp(heights, stops, ramp) for ramp in _VALLEY_TO_RIDGE.T])
    scale = pixels_a_cell(size, span(som.grid_))
    return np.asarray(paint_cells(som.grid_, colours.round().astype(int), scale, BACKGROUND)[0])
