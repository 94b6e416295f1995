"""A whole map as one picture."""

import math

import numpy as np
from PIL import Image, ImageDraw

from imgsom.errors import InputError
from imgsom.images import Picture
from imgsom.library.maps.drawing import BACKGROUND
from imgsom.library.storage.database import Ids
from imgsom.som import SOM

LARGEST_SIZE = 16_000  # WebP ends at 16,383 pixels
_LARGEST_TILE = 256  # the stored pictures hold no more
_VALLEY_TO_RIDGE = np.array([(250, 245, 225), (120, 190, 180), (40, 100, 150), (20, 25, 70)])


def tile_side(slots: Ids, size: int) -> int:
    """Of each picture in a mosaic poster whose longer side is at most `size` pixels."""
    return min(_scale(size, max(slots.shape)), _LARGEST_TILE)


def u_matrix_poster(som: SOM, size: int) -> Picture:
    """Cells that are light inside clusters and dark between them. Layers lie side by side."""
    grid = som.grid_
    centres = grid.positions[:, ::-1]  # (x, y)
    if len(grid.shape) == 1:
        centres = np.pad(centres, ((0, 0), (0, 1)))
    elif len(grid.shape) == 3:
        centres = centres[:, :2] + centres[:, 2:] * (grid.shape[2] + 1, 0)
    sides = 6 if grid.topology == "hex" else 4
    angles = (np.arange(sides) + 0.5) * 2 * math.pi / sides
    outline = np.column_stack([np.cos(angles), np.sin(angles)]) * 0.5 / math.cos(math.pi / sides)
    cells = centres[:, None] + outline
    cells -= cells.min(axis=(0, 1))
    cells = np.round(cells * _scale(size, round(cells.max(), 6)))

    heights = som.u_matrix().ravel()
    # Percentiles, so that a few extreme cells do not flatten the rest.
    low, high = np.percentile(heights, [1, 99])
    stops = np.linspace(low, high if high > low else low + 1, len(_VALLEY_TO_RIDGE))
    colours = np.column_stack([np.interp(heights, stops, ramp) for ramp in _VALLEY_TO_RIDGE.T])

    width, height = cells.max(axis=(0, 1)).astype(int).tolist()
    poster = Image.new("RGB", (width, height), BACKGROUND)
    pen = ImageDraw.Draw(poster)
    for cell, colour in zip(cells, colours.round().astype(int).tolist(), strict=True):
        pen.polygon(cell.ravel().tolist(), tuple(colour))
    return np.asarray(poster)


def _scale(size: int, cells: float) -> int:
    """Whole pixels a cell."""
    if not cells <= size <= LARGEST_SIZE:
        raise InputError(
            f"this poster's size must be {math.ceil(cells)} to {LARGEST_SIZE} pixels, not {size}"
        )
    return int(size / cells)
