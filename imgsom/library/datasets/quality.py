"""Whether one picture is blurry, dark, bright or blank, whatever its size and its collection.

No single measure tells an overexposed photo from a product on white, or shake from shallow focus.
So those two are logistic regressions on a few measures, which `benchmarks/audit_fit.py` fits.
"""

from functools import reduce
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from imgsom.images import Picture

JUDGED_SIDE = 768
"""Larger pictures are judged at this size: softness that shows only beyond it is no fault."""

BLUR_WEIGHTS = np.array(
    [
        *(-0.98, -4.89, -3.76, -1.38, 1.21, 4.49, -5.00, 0.55, 2.48, 1.06, 2.07),
        *(1.28, -1.94, 2.44, 6.21, -11.34, -2.78),
    ]
)
GLARE_WEIGHTS = np.array(
    [
        *(3.26, -15.65, 8.18, -0.66, 8.10, 7.49, -3.00, 19.86, -4.83, -0.66, 6.77),
        *(3.15, -6.19, -0.01, -7.33, 1.09, 8.89, 0.17, -0.65, 2.24, -8.62),
    ]
)

_STEPS = 8  # to a grey level: the most that leaves room in 16 bits for softening
_TILE = 4
_SHARPEST_SHARE, _FEWEST_TILES = 0.005, 3
_DIRECTIONS = np.array([1, 1, 0.36, 0.36])  # a diagonal step is longer, so it differs more
_LEAST_FOR_BLUR, _MOST_FITTED = 14, 400
_WELL_LIT, _MOST_GAIN = 150, 6
_WHITE, _CLIPPED = 235, 248
_SAMPLED_SIDE = 96
_LEAST_BRIGHT = 100
_LIGHTS = 0.0005
_CELLS = 48
_MOST_GRAIN = 12
_LEVELS = np.arange(256)
_AROUND = np.ones((3, 3), np.uint8)

Plane = NDArray[Any]


class Quality(NamedTuple):
    blur: float
    """The log-odds that it is out of focus or shaken."""
    glare: float
    """The log-odds that it is overexposed."""
    peak: float
    """From 0 to 255, how bright its lights are. A night scene has some, and a dark frame none."""
    contrast: float
    """From 0 to 255, between its most different parts, less what its grain explains."""


def measure(picture: Picture) -> Quality:
    grey = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8)
    mean, spread = (float(one[0, 0]) for one in cv2.meanStdDev(grey))
    has_edges = min(grey.shape) >= _LEAST_FOR_BLUR
    blur = blur_terms(grey) @ BLUR_WEIGHTS if has_edges else -np.inf
    glare = glare_terms(picture) @ GLARE_WEIGHTS if mean >= _LEAST_BRIGHT else -np.inf
    [peak] = _levels(reduce(cv2.max, cv2.split(picture)), 1 - _LIGHTS)
    # A fine pattern has cells that are all alike.
    contrast = spread if spread > _MOST_GRAIN else _contrast(picture, grey)
    return Quality(float(blur), float(glare), peak, contrast)


def blur_terms(grey: NDArray[np.uint8]) -> NDArray[np.float64]:
    """How much the strongest edges lose when they are softened: blurred ones lose little.

    Only the strongest count, so shallow focus is sound. The weakest direction has terms of its
    own, since a shaken photo stays sharp across the shake.
    """
    usual, lights = _levels(grey, 0.9, 1 - _LIGHTS)
    # At night the strongest edges are the soft ones of lamps, unless the rest is brought up.
    gain = min(max(1, _WELL_LIT / (usual + 1)), _MOST_GAIN)
    curve = _STEPS * gain * _LEVELS / (1 + _LEVELS * (gain - 1) / 255)
    plane = cv2.LUT(grey, np.rint(curve).astype(np.int16))
    soft = _softened(plane)
    half = cv2.pyrDown(soft)
    planes = (plane, _TILE), (soft, _TILE), (half, _TILE // 2), (_softened(half, 3), _TILE // 2)
    strengths = np.log(np.array([_edge_strengths(*one) for one in planes]) * _DIRECTIONS + 0.05)
    losses = -np.diff(strengths, axis=0)
    size = np.log(min(max(grey.shape), _MOST_FITTED) / 150)
    return np.array(
        [
            *losses.min(axis=1),
            *losses.mean(axis=1),
            *strengths[1:].min(axis=1),
            strengths[-1].max(),
            *(size * losses.min(axis=1)),
            size,
            np.log(gain),
            np.log(gain) * lights / 255,
            1,
        ]
    )


def _softened(plane: Plane, times: int = 1) -> Plane:
    """By (1, 2, 1) both ways. NumPy adds 16-bit rows several times quicker than OpenCV filters."""
    for _ in range(times):
        wide: Plane = cv2.copyMakeBorder(plane, 1, 2, 1, 1, cv2.BORDER_REFLECT_101)
        (height, width), sums = plane.shape, wide.ravel()
        for step in 1, 1, width + 2, width + 2:
            sums = sums[step:] + sums[:-step]
        sums += 8
        plane = sums[: height * (width + 2)].reshape(height, -1)[:, :width] >> 4
    return plane


def _edge_strengths(plane: Plane, tile: int) -> Plane:
    """In four directions, the strongest tiles' mean squared second difference."""
    flat, stride = plane.ravel(), plane.shape[1]
    height, width = ((length - 2) // tile for length in plane.shape)
    # All rows as one. What wraps around their ends falls in no tile.
    first, size = stride + 1, height * tile * stride - 2
    twice, bends = 2 * flat[first : first + size], np.zeros(size + 2, np.int16)
    tiles = np.empty((4, height, width), np.float32)
    for step, means in zip((1, stride, stride + 1, stride - 1), tiles, strict=True):
        np.add(flat[first - step :][:size], flat[first + step :][:size], out=bends[:size])
        bends[:size] -= twice
        squares: Plane = bends.astype(np.float32)
        squares *= squares
        squares = squares.reshape(-1, stride)[:, : width * tile]
        while len(squares) > height:  # OpenCV halves far quicker than it quarters
            squares = cv2.resize(squares, None, None, 0.5, 0.5, cv2.INTER_AREA)
        means[:] = squares
    count, each = max(_FEWEST_TILES, int(_SHARPEST_SHARE * height * width)), tiles.reshape(4, -1)
    each.view(np.int32).partition(-count)  # quicker, and in the same order
    return np.asarray(each[:, -count:].sum(axis=1) / (count * _STEPS**2))


def glare_terms(picture: Picture) -> NDArray[np.float64]:
    """Each from 0 to 1. A white backdrop fills the rim, and leaves the subject unclipped."""
    step = max(1, max(picture.shape) // _SAMPLED_SIDE)
    picture = np.ascontiguousarray(picture[::step, ::step])  # averaging would hide clipping
    grey = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8)
    channels = cv2.split(picture)
    low, high = reduce(cv2.min, channels), reduce(cv2.max, channels)
    white, clipped = low >= _WHITE, high >= _CLIPPED
    rest = white if white.all() else ~white
    subject = cv2.dilate(white.view(np.uint8), _AROUND) == 0
    subject = subject if np.count_nonzero(subject) >= 8 else rest
    steepness = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _AROUND)
    rim = [_share(side) for side in (white[0], white[-1], white[:, 0], white[:, -1])]
    down, across = (length // 4 for length in white.shape)
    shares = [
        sum(rim) / 4,
        min(rim),
        _share(white),
        _share(clipped),
        _share(clipped[down : len(white) - down, across : white.shape[1] - across]),
        _mean(clipped, rest),
        _mean(clipped, subject),
        _mean(clipped & (steepness > 12), subject),
        min(_share(channel >= _CLIPPED) for channel in channels),
        _mean(steepness <= 4, subject),
    ]
    levels = [
        cv2.mean(grey)[0],
        _mean(grey, rest),
        *(_mean(one, subject) for one in (grey, high, high - low, steepness)),
        *_levels(grey, 0.002, 0.05, 0.3),
        *_levels(high, 0.3),
    ]
    return np.array([*shares, *(level / 255 for level in levels), 1])


def _contrast(picture: Picture, grey: NDArray[np.uint8]) -> float:
    cell = max(_TILE, max(grey.shape) // _CELLS)
    size = max(1, grey.shape[1] // cell), max(1, grey.shape[0] // cell)
    means = cv2.resize(picture, size, interpolation=cv2.INTER_AREA).reshape(-1, 3)
    grain = float(np.median(np.abs(np.diff(grey.ravel().astype(np.int16), prepend=0))))
    return float(np.ptp(means, axis=0).max()) - 6 * grain / cell


def _share(mask: Plane) -> float:
    return float(np.count_nonzero(mask) / mask.size)


def _mean(plane: Plane, mask: Plane) -> float:
    return cv2.mean(plane.view(np.uint8), mask.view(np.uint8))[0]


def _levels(plane: Plane, *shares: float) -> list[int]:
    """The values that these shares of the pixels do not exceed."""
    totals = cv2.calcHist([plane], [0], None, [256], [0, 256]).cumsum()
    return list(totals.searchsorted([share * plane.size for share in shares]).tolist())
