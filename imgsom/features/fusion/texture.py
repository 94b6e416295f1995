"""Texture and layout of the grey image: local shapes, local binary patterns, edges by place."""

from functools import cache

import cv2
import numpy as np

from imgsom.features.base import Floats
from imgsom.features.fusion.derivatives import Stencil, length
from imgsom.features.fusion.planes import Planes, Shape, Surface, centre_weights
from imgsom.features.histograms import root_shares, soft_bins, unit_length

_CENTRE_SPREAD = 0.8
# Shapes are counted in narrow bins and then shared among broad ones: soft bins at the cost of
# hard ones. The axes: light spot to dark spot, slope to curve, and bend across to along the slope.
_NARROW_BINS = (16, 8, 8)
_BROAD_BINS = (7, 3, 4)
# Of the nine pixels in reading order, the bit that each gives: clockwise from the top left.
_BITS = np.array([1, 2, 4, 128, 0, 8, 64, 32, 16], np.uint8)[:, None]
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


# Two small matrices, where one for all three axes would crowd the processor's cache.
_FIRST_SHARING = _sharing(_NARROW_BINS[0], _BROAD_BINS[0])
_OTHER_SHARING = np.kron(*map(_sharing, _NARROW_BINS[1:], _BROAD_BINS[1:]))
# From the angle of each axis to its narrow bin, and from those to a place in the histogram.
_TO_BINS = ((np.array(_NARROW_BINS) - 0.01) / [np.pi, np.pi / 2, 0.5]).astype(np.float32)[:, None]
_TO_INDEX = np.array([len(_OTHER_SHARING), _NARROW_BINS[2], 1], np.float32)
_CONTRAST_WEIGHTS = np.sqrt(np.arange(_CONTRAST_BINS, dtype=np.float32))
_PATTERN_CLASSES = _pattern_classes()
SHAPES_SIZE = int(np.prod(_BROAD_BINS))
PATTERNS_SIZE = int(_PATTERN_CLASSES.max()) + 1
LAYOUT_SIZE = 4 * _LAYOUT_SIDE**2


def fine_shapes(planes: Planes) -> Floats:
    return _shapes(planes.surfaces[0])


def coarse_shapes(planes: Planes) -> Floats:
    return _shapes(planes.surfaces[2])


def _shapes(surface: Surface) -> Floats:
    """A histogram of second-order local shape, whichever way it faces."""
    stencil, (laplacian, bend_x, bend_y) = surface
    slope, slope_angle = cv2.cartToPolar(*stencil.gradient())
    bend, bend_angle = cv2.cartToPolar(bend_x, bend_y)
    curve = length(laplacian, bend)
    curve += curve
    axes = np.empty((3, len(slope)), np.float32)
    cv2.phase(-laplacian, bend, axes[0])
    cv2.phase(slope, curve, axes[1])
    turns = (bend_angle - slope_angle - slope_angle) * (0.5 / np.pi)
    np.abs(turns - np.rint(turns), out=axes[2])
    axes *= _TO_BINS
    index = (_TO_INDEX @ np.floor(axes, out=axes)).astype(np.intp)
    weights = np.sqrt(length(slope, curve)) * _inner_weights(stencil.shape, stencil.stride)
    counts = np.bincount(index, weights, len(_FIRST_SHARING) * len(_OTHER_SHARING))
    narrow = counts.astype(np.float32).reshape(len(_FIRST_SHARING), -1)
    return root_shares((_FIRST_SHARING.T @ narrow @ _OTHER_SHARING).ravel())


@cache
def _inner_weights(shape: Shape, stride: int) -> Floats:
    """For a stencil's flat results. The mirrored border has shapes of its own, and gets none."""
    weights = np.zeros((shape[0], stride), np.float32)
    central = centre_weights(shape, _CENTRE_SPREAD).reshape(shape)
    weights[1:-1, 1 : shape[1] - 1] = central[1:-1, 1:-1]
    return weights.ravel()


def patterns(planes: Planes) -> Floats:
    """Local binary patterns, weighted by the root of local contrast so that noise counts little."""
    stencil = Stencil(planes.grey, steps=(2, 1))
    around = np.array(stencil.around())
    contrast = around.max(axis=0) - around.min(axis=0)
    codes = np.bitwise_or.reduce((around > around[4]).view(np.uint8) * _BITS)
    inner = [stencil.image(flat)[1:, 1:-1] for flat in (codes, contrast)]
    counts = cv2.calcHist(inner, [0, 1], None, [256, _CONTRAST_BINS], [0, 256, 0, 256])
    return root_shares(np.bincount(_PATTERN_CLASSES, counts @ _CONTRAST_WEIGHTS))


def layout(planes: Planes) -> Floats:
    """Which way edges run in each part of a 5 x 5 grid, evened out for local contrast."""
    down, across = (_sharing(n, _LAYOUT_SIDE) for n in planes.shape)
    grid = down.T @ (np.sqrt(planes.edges[0]) + np.sqrt(planes.edges[2])) @ across
    return unit_length((grid / (grid.sum(axis=0) + grid.sum() / grid.size + 1e-3)).ravel())
