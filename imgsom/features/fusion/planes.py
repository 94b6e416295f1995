"""The working images that every block of the descriptor reads, computed once for a picture."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from imgsom.features.base import Floats, Picture
from imgsom.features.resizing import resized

#: Blocks pool over a grid of about CELLS x CELLS cells; the finest level has 4 x 4 pixels a cell.
CELLS = 48
_MOST_ELONGATED = 2.0
_TINY = 1e-3

Shape = tuple[int, int]


@dataclass(frozen=True)
class Curvature:
    """Second derivatives of a grey image, in a form that separates what turns with it."""

    #: Negative on light spots and lines, positive on dark ones.
    laplacian: np.ndarray
    #: The rest of the Hessian, (xx - yy, 2xy): it turns twice as fast as the image.
    bend_x: np.ndarray
    bend_y: np.ndarray


@dataclass(frozen=True)
class Level:
    """The grey image at one scale, lightly smoothed, and its gradient before smoothing."""

    smooth: np.ndarray
    dx: np.ndarray
    dy: np.ndarray
    slope: np.ndarray


@dataclass(frozen=True)
class Planes:
    #: Rows and columns of cells.
    shape: Shape
    #: uint8, at the finest level.
    grey: np.ndarray
    #: Finest first, with 4, 2 and 1 pixels along each side of a cell.
    levels: tuple[Level, ...]
    #: Each level's slope, pooled: (3, rows, columns).
    slopes: np.ndarray
    #: Each level's upright, level, rising and falling edges, pooled: (3, 4, rows, columns).
    edges: np.ndarray
    #: L, a and b of each cell, uint8 (3, rows, columns), with a and b around 128.
    lab: np.ndarray
    #: How fast a and b change in each cell: (2, rows, columns).
    chroma_slopes: np.ndarray


def planes_of(picture: Picture) -> Planes:
    rows, columns = shape = _grid_shape(picture)
    fine = resized(picture, (4 * rows, 4 * columns))
    grey = cv2.cvtColor(fine, cv2.COLOR_RGB2GRAY)
    first = grey.astype(np.float32)
    second = _halve(first)
    levels = tuple(_level(image) for image in (first, second, _halve(second)))
    lab = cv2.split(cv2.cvtColor(_halve(fine), cv2.COLOR_RGB2Lab))
    return Planes(
        shape=shape,
        grey=grey,
        levels=levels,
        slopes=np.array([pool(level.slope, shape) for level in levels]),
        edges=np.array([_edges(level, shape) for level in levels]),
        lab=np.array([_halve(plane) for plane in lab]),
        chroma_slopes=np.array([pool(length(*gradient(plane)), shape) for plane in lab[1:]]),
    )


def pool(plane: np.ndarray, shape: Shape) -> np.ndarray:
    """The smoothed mean around each cell of a plane at any level."""
    if plane.shape[0] == shape[0]:
        return blur(plane)
    return cv2.pyrDown(plane if plane.shape[0] == 2 * shape[0] else _halve(plane))


def blur(plane: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(plane, (3, 3), 0)


def length(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    # cv2.magnitude rounds differently with the arrays' alignment, so equal pictures would differ.
    return np.asarray(np.sqrt(x * x + y * y))


def gradient(plane: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Differences between each pixel's two neighbours, along x and y."""
    return cv2.Sobel(plane, cv2.CV_32F, 1, 0, ksize=1), cv2.Sobel(plane, cv2.CV_32F, 0, 1, ksize=1)


def curvature(plane: np.ndarray) -> Curvature:
    xx = cv2.Sobel(plane, cv2.CV_32F, 2, 0, ksize=1)
    yy = cv2.Sobel(plane, cv2.CV_32F, 0, 2, ksize=1)
    return Curvature(xx + yy, xx - yy, cv2.Sobel(plane, cv2.CV_32F, 1, 1, ksize=1, scale=0.5))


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


def _halve(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _level(grey: np.ndarray) -> Level:
    dx, dy = gradient(grey)
    return Level(blur(grey), dx, dy, length(dx, dy))


def _edges(level: Level, shape: Shape) -> list[np.ndarray]:
    """The positive and negative parts of slope x cos(2 angle) and slope x sin(2 angle)."""
    twice_cosine = cv2.divide(level.dx, level.slope + _TINY, scale=2)
    parts = []
    for signed in (twice_cosine * level.dx - level.slope, twice_cosine * level.dy):
        size, mean = pool(np.abs(signed), shape), pool(signed, shape)
        parts += [np.maximum(size + mean, 0) / 2, np.maximum(size - mean, 0) / 2]
    return parts
