"""A map's cells painted in pixels with Pillow, for posters."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from imgsom.errors import InputError
from imgsom.som.cells import outlines
from imgsom.som.grid import Grid

LARGEST_SIZE = 16_000  # WebP ends at 16,383 pixels


def pixels_a_cell(size: int, cells: float, share: float = 1) -> int:
    """For a row of `cells` that may take this `share` of a poster of `size` pixels."""
    least = math.ceil(cells / share)
    if not least <= size <= LARGEST_SIZE:
        raise InputError(f"this poster's size must be {least} to {LARGEST_SIZE} pixels, not {size}")
    return int(size * share / cells)


def span(grid: Grid) -> float:
    """The longer side of the painted map, in cells."""
    return round(float(np.ptp(outlines(grid), axis=(0, 1)).max()), 6)


def paint_cells(
    grid: Grid, colours: NDArray[np.integer], scale: int, background: tuple[int, int, int]
) -> tuple[Image.Image, NDArray[np.float64]]:
    """Cells `scale` pixels wide in (units, 3) `colours`, and each one's centre as (x, y)."""
    cells = outlines(grid)
    cells = np.round((cells - cells.min(axis=(0, 1))) * scale)
    width, height = cells.max(axis=(0, 1)).astype(int).tolist()
    picture = Image.new("RGB", (width, height), background)
    pen = ImageDraw.Draw(picture)
    for cell, colour in zip(cells, colours.tolist(), strict=True):
        pen.polygon(cell.ravel().tolist(), tuple(colour))
    return picture, cells.mean(axis=1)
