"""The working images that every block of the descriptor reads, computed once for a picture."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from imgsom.features.base import Floats, Picture
from imgsom.features.fusion.derivatives import Curvature, Stencil, blur, halve, length
from imgsom.features.resizing import resized
from imgsom.images.picture import resize

#: Blocks pool over a grid of about CELLS x CELLS cells; the finest level has 4 x 4 pixels a cell.
CELLS = 44
_MOST_ELONGATED = 2.0
_TINY = 1e-6

Shape = tuple[int, int]


class Surface(NamedTuple):
    """A smoothed grey image, and how it curves."""

    stencil: Stencil
    curvature: Curvature


class Planes(NamedTuple):
    """The grey image has three levels, finest first, of 4, 2 and 1 pixels along a cell's side."""

    #: Rows and columns of cells, which end the shape of every pooled array.
    shape: Shape
    #: uint8, at the finest level.
    grey: np.ndarray
    #: Of each level. The finest is smooth enough to be sampled at every second pixel.
    surfaces: tuple[Surface, ...]
    #: Each level's slope: (3, ...).
    slopes: Floats
    #: That times the cosine and the sine of twice its angle: (3, 2, ...).
    directions: Floats
    #: Each level's upright, level, rising and falling edges: (3, 4, ...).
    edges: Floats
    #: Lines, saddles and light spots at the two finer levels: (6, ...).
    curves: Floats
    #: How much lighter it is below each cell than above.
    downward: Floats
    #: L, a and b, uint8 (3, ...), with a and b around 128.
    lab: np.ndarray
    #: How fast a and b change: (2, ...).
    chroma_slopes: Floats


def planes_of(picture: Picture) -> Planes:
    rows, columns = shape = _grid_shape(picture)
    grey = _grey(picture, (4 * rows, 4 * columns))
    fine = grey.astype(np.float32)
    middle = halve(fine)
    coarse = halve(middle)
    pooled = np.empty((24, *shape), np.float32)

    for image, first in ((fine, 0), (middle, 5), (coarse, 10)):
        stencil = Stencil(image)
        _pool_edges(stencil, pooled[first : first + 5])
    stencil.pool(stencil.gradient()[1], pooled[15])

    smoothed = (
        Stencil(blur(fine, times=2), steps=(2, 2)),
        Stencil(blur(middle)),
        Stencil(blur(coarse, times=2)),
    )
    surfaces = tuple(Surface(stencil, stencil.curvature()) for stencil in smoothed)
    _pool_curves(surfaces[0], pooled[16:19])
    _pool_curves(surfaces[1], pooled[19:22])

    # Four samples of four pixels each cover a cell well enough for its colour.
    cells = halve(cv2.resize(picture, (2 * columns, 2 * rows)))
    lab = cv2.cvtColor(cells, cv2.COLOR_RGB2Lab).transpose(2, 0, 1).copy()
    for plane, out in zip(lab[1:].astype(np.float32), pooled[22:], strict=True):
        stencil = Stencil(plane)
        stencil.pool(length(*stencil.gradient()), out)

    levels = pooled[:15].reshape(3, 5, *shape)
    return Planes(
        shape=shape,
        grey=grey,
        surfaces=surfaces,
        slopes=levels[:, 0],
        directions=levels[:, 1:3],
        edges=_positive_and_negative(levels[:, 1:3], levels[:, 3:]),
        downward=pooled[15],
        curves=pooled[16:22],
        lab=lab,
        chroma_slopes=pooled[22:],
    )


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


def _grey(picture: Picture, shape: Shape) -> np.ndarray:
    """Averaged where it shrinks: plain sampling would make fine texture depend on where it lies."""
    grey: np.ndarray = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    shrinks = grey.shape[0] > shape[0] and grey.shape[1] > shape[1]
    return resize(grey, shape[::-1], blurred_from=1) if shrinks else resized(grey, shape)


def _pool_edges(stencil: Stencil, out: Floats) -> None:
    """The slope; that times the cosine and the sine of twice its angle; and the sizes of those.

    A few arrays are written over and over, so that they stay in the processor's cache.
    """
    dx, dy = stencil.gradient()
    sine = dx * dy
    sine += sine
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


def _positive_and_negative(means: Floats, mean_sizes: Floats) -> Floats:
    """The means of both parts of each signed plane along axis 1, side by side."""
    parts = np.empty((len(means), 2 * means.shape[1], *means.shape[2:]), np.float32)
    np.add(mean_sizes, means, out=parts[:, ::2])
    np.subtract(mean_sizes, means, out=parts[:, 1::2])
    parts *= 0.5
    return np.abs(parts, out=parts)  # rounding can leave one just below zero


def _pool_curves(surface: Surface, out: Floats) -> None:
    stencil, (laplacian, bend_x, bend_y) = surface
    lines, size = length(bend_x, bend_y), np.abs(laplacian)
    stencil.pool(lines, out[0])
    saddles = np.maximum(lines, size, out=lines)
    saddles -= size
    stencil.pool(saddles, out[1])
    stencil.pool(np.subtract(size, laplacian, out=size), out[2])
