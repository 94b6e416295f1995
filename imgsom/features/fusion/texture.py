"""Texture and layout of the grey image: local shapes, local binary patterns, edges by place."""

from functools import cache, reduce

import cv2
import numpy as np

from imgsom.features.base import Floats
from imgsom.features.fusion.planes import Level, Planes, blur, centre_weights, length
from imgsom.features.histograms import root_shares, soft_bins, unit_length

_CENTRE_SPREAD = 0.8
# Shapes are counted in narrow bins and then shared among broad ones: soft bins at the cost of
# hard ones. The axes: light spot to dark spot, slope to curve, and bend across to along the slope.
_NARROW_BINS = (16, 8, 8)
_BROAD_BINS = (7, 3, 4)
# Clockwise from the top left.
_NEIGHBOURS = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)]
_CONTRAST_BINS = 64
_LAYOUT_SIDE = 5


@cache
def _sharing(narrow: int, broad: int) -> Floats:
    """How each of `narrow` equal bins shares out among `broad` ones: (narrow, broad)."""
    return soft_bins((np.arange(narrow) + 0.5) / narrow, (np.arange(broad) + 0.5) / broad)


def _pattern_classes() -> np.ndarray:
    """A class for each 8-bit pattern. One with a single arc of ones shares its class with its
    mirror image only; the others, which are mostly noise, are told apart by their count of ones.
    """
    codes = np.arange(256)
    bits = (codes[:, None] >> np.arange(8)) & 1
    mirrored = bits[:, (2 - np.arange(8)) % 8] @ (1 << np.arange(8))
    one_arc = (bits != np.roll(bits, 1, axis=1)).sum(axis=1) <= 2
    keys = np.where(one_arc, np.minimum(codes, mirrored), 256 + bits.sum(axis=1))
    return np.unique(keys, return_inverse=True)[1]


_SHAPE_SHARING = reduce(np.kron, map(_sharing, _NARROW_BINS, _BROAD_BINS))
_PATTERN_CLASSES = _pattern_classes()
SHAPES_SIZE = _SHAPE_SHARING.shape[1]
PATTERNS_SIZE = int(_PATTERN_CLASSES.max()) + 1
LAYOUT_SIZE = 4 * _LAYOUT_SIDE**2


def fine_shapes(planes: Planes) -> Floats:
    return _shapes(planes.levels[0], step=2)


def coarse_shapes(planes: Planes) -> Floats:
    return _shapes(planes.levels[2], step=1)


def _shapes(level: Level, step: int) -> Floats:
    """A histogram of second-order local shape at every `step`-th pixel, whichever way it faces."""
    image = blur(level.smooth)
    rows, columns = image.shape
    (up_left, up, up_right), (left, centre, right), (down_left, down, down_right) = (
        [image[y : rows - 2 + y : step, x : columns - 2 + x : step].copy() for x in range(3)]
        for y in range(3)
    )
    across, along = left + right, up + down
    laplacian = across + along - 4 * centre
    slope, slope_angle = cv2.cartToPolar(right - left, down - up)
    twist = (up_left + down_right - up_right - down_left) / 2
    bend, bend_angle = cv2.cartToPolar(across - along, twist)
    curve = 2 * length(laplacian, bend)
    turns = (bend_angle - 2 * slope_angle) / (2 * np.pi)
    # Each runs from 0 to 1.
    axes = (
        cv2.phase(-laplacian, bend) / np.pi,
        cv2.phase(slope, curve) / (np.pi / 2),
        2 * np.abs(turns - np.rint(turns)),
    )
    index = np.zeros_like(centre)
    for values, bins in zip(axes, _NARROW_BINS, strict=True):
        index = index * bins + np.floor(values * (bins - 0.01))
    weights = np.sqrt(length(slope, curve)).ravel() * centre_weights(centre.shape, _CENTRE_SPREAD)
    counts = np.bincount(index.ravel().astype(np.intp), weights, len(_SHAPE_SHARING))
    return root_shares(counts.astype(np.float32) @ _SHAPE_SHARING)


def patterns(planes: Planes) -> Floats:
    """Local binary patterns, weighted by the root of local contrast so that noise counts little."""
    grey = planes.grey
    rows, columns = grey.shape
    centre = grey[1:-1, 1:-1]
    codes = np.zeros_like(centre)
    for y, x in reversed(_NEIGHBOURS):
        codes += codes
        codes += (grey[y : rows - 2 + y, x : columns - 2 + x] > centre).view(np.uint8)
    contrast = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))[1:-1, 1:-1]
    counts = cv2.calcHist([codes, contrast], [0, 1], None, [256, _CONTRAST_BINS], [0, 256, 0, 256])
    weighted = counts @ np.sqrt(np.arange(_CONTRAST_BINS, dtype=np.float32))
    return root_shares(np.bincount(_PATTERN_CLASSES, weighted))


def layout(planes: Planes) -> Floats:
    """Which way edges run in each part of a 5 x 5 grid, evened out for local contrast."""
    down, across = (_sharing(n, _LAYOUT_SIDE) for n in planes.shape)
    grid = down.T @ np.sqrt(planes.edges[::2]).sum(axis=0) @ across
    return unit_length((grid / (grid.sum(axis=0) + grid.mean() + 1e-3)).ravel())
