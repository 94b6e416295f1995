"""The working images that every block of the descriptor reads, computed once for a picture."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from imgsom.features.base import Floats, Picture
from imgsom.features.fusion.derivatives import Curvature, Stencil, blur, halve, length
from imgsom.features.resizing import resized

#: Blocks pool over a grid of about CELLS x CELLS cells; the finest level has 4 x 4 pixels a cell.
CELLS = 48
_MOST_ELONGATED = 2.0
_TINY = 1e-6

Shape = tuple[int, int]


class Surface(NamedTuple):
    """A smoothed grey image, and how it curves."""

    stencil: Stencil
    curvature: Curvature


class Planes(NamedTuple):
    """The grey image has three levels, finest first, of 4, 2 and 1 pixels along a cell's side."""

    #: Rows and columns of cells.
    shape: Shape
    #: uint8, at the finest level.
    grey: np.ndarray
    #: Of each level. The finest is smooth enough to be sampled at every second pixel.
    surfaces: tuple[Surface, ...]
    #: Each level's slope, pooled: (3, rows, columns).
    slopes: Floats
    #: Each level's slope times the cosine and the sine of twice its angle: (3, 2, rows, columns).
    directions: Floats
    #: Each level's upright, level, rising and falling edges, pooled: (3, 4, rows, columns).
    edges: Floats
    #: How much lighter it is below each cell than above.
    downward: Floats
    #: L, a and b of each cell, uint8 (3, rows, columns), with a and b around 128.
    lab: np.ndarray
    #: How fast a and b change at each cell: (2, rows, columns).
    chroma_slopes: Floats


def planes_of(picture: Picture) -> Planes:
    rows, columns = shape = _grid_shape(picture)
    grey = resized(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), (4 * rows, 4 * columns))
    fine = grey.astype(np.float32)
    middle = halve(fine)
    coarse = halve(middle)

    pooled = np.empty((3, 5, *shape), np.float32)
    for image, out in zip((fine, middle, coarse), pooled, strict=True):
        stencil = Stencil(image)
        _pool_edges(stencil, out)
    downward = stencil.pool(stencil.gradient()[1], np.empty(shape, np.float32))
    signed, sizes = pooled[:, 1:3], pooled[:, 3:]
    # The positive and the negative parts. Rounding can leave either just below zero.
    edges = np.empty((3, 4, *shape), np.float32)
    np.add(sizes, signed, out=edges[:, ::2])
    np.subtract(sizes, signed, out=edges[:, 1::2])
    np.abs(edges, out=edges)
    edges *= 0.5

    smoothed = (
        Stencil(blur(fine, times=2), steps=(2, 2)),
        Stencil(blur(middle)),
        Stencil(blur(coarse, times=2)),
    )
    surfaces = tuple(Surface(stencil, stencil.curvature()) for stencil in smoothed)
    lab, chroma_slopes = _colour_of_cells(picture, shape)
    return Planes(shape, grey, surfaces, pooled[:, 0], signed, edges, downward, lab, chroma_slopes)


@cache
def positions(shape: Shape) -> Floats:
    """y and x of each point of a grid in reading order, from -1 to 1: (2, points)."""
    axes = (np.linspace(-1, 1, n, dtype=np.float32) for n in shape)
    return np.array(np.meshgrid(*axes, indexing="ij")).reshape(2, -1)


@cache
def centre_weights(shape: Shape, spread: float) -> Floats:
    """Gaussian weights that sum to 1: photographers put the subject near the middle."""
    weights = np.exp(-np.square(positions(shape)).sum(axis=0) / spread)
    return np.asarray(weights / weights.sum(), dtype=np.float32)


def _grid_shape(picture: Picture) -> Shape:
    """Every picture gets the same area, so that a resized copy shows the same texture."""
    aspect = picture.shape[1] / picture.shape[0]
    stretch = min(max(aspect, 1 / _MOST_ELONGATED), _MOST_ELONGATED) ** 0.5
    return round(CELLS / stretch), round(CELLS * stretch)


def _colour_of_cells(picture: Picture, shape: Shape) -> tuple[np.ndarray, Floats]:
    # Four samples of four pixels each cover a cell well enough.
    cells = halve(cv2.resize(picture, (2 * shape[1], 2 * shape[0])))
    lab = cv2.cvtColor(cells, cv2.COLOR_RGB2Lab).transpose(2, 0, 1).copy()
    slopes = np.empty((2, *shape), np.float32)
    for plane, out in zip(lab[1:].astype(np.float32), slopes, strict=True):
        stencil = Stencil(plane)
        stencil.pool(length(*stencil.gradient()), out)
    return lab, slopes


def _pool_edges(stencil: Stencil, out: Floats) -> None:
    """The slope; that times the cosine and the sine of twice its angle; and the sizes of those.

    A few arrays are written over and over, so that they stay in the processor's cache.
    """
    dx, dy = stencil.gradient()
    sine = dx * dy
    dx *= dx
    dy *= dy
    cosine = dx - dy
    dx += dy
    dx += _TINY
    slope = np.sqrt(dx, out=dx)
    stencil.pool(slope, out[0])
    cosine /= slope
    sine /= slope
    for place, signed in ((1, cosine), (2, sine)):
        stencil.pool(signed, out[place])
        stencil.pool(np.abs(signed, out=signed), out[place + 2])
    out[2::2] *= 2
