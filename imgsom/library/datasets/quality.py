"""Whether one picture is blurry, dark, bright or blank, whatever its size and its collection.

No single measure tells an overexposed photo from a product on white, or shake from shallow focus.
So those two are logistic regressions on a few measures, which `benchmarks/audit_fit.py` fits.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from imgsom.features import Floats
from imgsom.images import Picture

JUDGED_SIDE = 768
"""Larger pictures are judged at this size: softness that shows only beyond it is no fault."""

BLUR_WEIGHTS = np.array(
    [
        *(-1.48, -5.38, -4.81, -0.88, 2.67, 4.29, -4.23, 0.72, 1.54, 1.47, 0.97),
        *(1.36, -2.74, 1.45, 4.24, -8.67, 15.61),
    ]
)
GLARE_WEIGHTS = np.array(
    [
        *(3.26, -15.65, 8.18, -0.66, 8.10, 7.49, -3.00, 19.86, -4.83, -0.66, 6.77),
        *(3.15, -6.19, -0.01, -7.33, 1.09, 8.89, 0.17, -0.65, 2.24, -8.62),
    ]
)

_SOFTENINGS = 0.7, 1.4, 2.8
_TILE = 4
_SHARPEST_SHARE, _FEWEST_TILES = 0.005, 3
_DIAGONAL = 0.6  # its step is longer, so its differences are larger
_LEAST_FOR_BLUR, _MOST_FITTED = 14, 400
_WELL_LIT, _MOST_GAIN = 150, 6
_WHITE, _CLIPPED = 235, 248
_SAMPLED_SIDE = 96
_LEAST_BRIGHT = 100
_LIGHTS = 0.0005
_CELLS = 48
_MOST_GRAIN = 12
_AROUND = np.ones((3, 3), np.uint8)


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
    has_edges = min(grey.shape) >= _LEAST_FOR_BLUR
    blur = blur_terms(grey) @ BLUR_WEIGHTS if has_edges else -np.inf
    glare = glare_terms(picture) @ GLARE_WEIGHTS if grey.mean() >= _LEAST_BRIGHT else -np.inf
    peak = _level(_extremes(picture)[1], 1 - _LIGHTS)
    return Quality(float(blur), float(glare), peak, _contrast(picture, grey))


def blur_terms(grey: NDArray[np.uint8]) -> NDArray[np.float64]:
    """How much the strongest edges lose when they are softened: blurred ones lose little.

    Only the strongest count, so shallow focus is sound. The weakest direction has terms of its
    own, since a shaken photo stays sharp across the shake.
    """
    plane = grey.astype(np.float32)
    # At night the strongest edges are the soft ones of lamps, unless the rest is brought up.
    gain = min(max(1, _WELL_LIT / (_level(grey, 0.9) + 1)), _MOST_GAIN)
    plane *= gain / (1 + plane * (gain - 1) / 255)
    softened = (cv2.GaussianBlur(plane, (0, 0), sigma) for sigma in _SOFTENINGS)
    strengths = np.array([_edge_strengths(np.asarray(one)) for one in (plane, *softened)])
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
            np.log(gain) * _level(grey, 1 - _LIGHTS) / 255,
            1,
        ]
    )


def _edge_strengths(plane: Floats) -> list[float]:
    """In four directions, the log of the strongest tiles' mean squared second difference."""
    twice = 2 * plane[1:-1, 1:-1]
    height, width = (length // _TILE for length in twice.shape)
    count = max(_FEWEST_TILES, int(_SHARPEST_SHARE * height * width))
    strengths = []
    for before, after, scale in (
        (plane[1:-1, 2:], plane[1:-1, :-2], 1),
        (plane[2:, 1:-1], plane[:-2, 1:-1], 1),
        (plane[2:, 2:], plane[:-2, :-2], _DIAGONAL),
        (plane[2:, :-2], plane[:-2, 2:], _DIAGONAL),
    ):
        bends = np.square(before + after - twice)[: height * _TILE, : width * _TILE]
        tiles = cv2.resize(bends, (width, height), interpolation=cv2.INTER_AREA).ravel()
        strengths.append(np.log(scale**2 * np.partition(tiles, -count)[-count:].mean() + 0.05))
    return strengths


def glare_terms(picture: Picture) -> NDArray[np.float64]:
    """Each from 0 to 1. A white backdrop fills the rim, and leaves the subject unclipped."""
    step = max(1, max(picture.shape) // _SAMPLED_SIDE)
    picture = np.ascontiguousarray(picture[::step, ::step])  # averaging would hide clipping
    grey = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8)
    low, high = _extremes(picture)
    white, clipped = low >= _WHITE, high >= _CLIPPED
    rest = white if white.all() else ~white
    subject = cv2.dilate(white.astype(np.uint8), _AROUND) == 0
    subject = subject if subject.sum() >= 8 else rest
    steepness = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _AROUND)[subject]
    rim = [side.mean() for side in (white[0], white[-1], white[:, 0], white[:, -1])]
    down, across = (length // 4 for length in white.shape)
    shares = [
        np.mean(rim),
        min(rim),
        white.mean(),
        clipped.mean(),
        clipped[down : len(white) - down, across : white.shape[1] - across].mean(),
        clipped[rest].mean(),
        clipped[subject].mean(),
        (clipped[subject] & (steepness > 12)).mean(),
        min((picture[..., channel] >= _CLIPPED).mean() for channel in range(3)),
        (steepness <= 4).mean(),
    ]
    levels = [
        grey.mean(),
        grey[rest].mean(),
        grey[subject].mean(),
        high[subject].mean(),
        (high - low)[subject].mean(),
        steepness.mean(),
        _level(grey, 0.002),
        _level(grey, 0.05),
        _level(grey, 0.3),
        _level(high, 0.3),
    ]
    return np.array([*shares, *np.divide(levels, 255), 1])


def _contrast(picture: Picture, grey: NDArray[np.uint8]) -> float:
    cell = max(_TILE, max(grey.shape) // _CELLS)
    size = max(1, grey.shape[1] // cell), max(1, grey.shape[0] // cell)
    means = cv2.resize(picture, size, interpolation=cv2.INTER_AREA).reshape(-1, 3)
    spread = float(grey.std())
    if spread > _MOST_GRAIN:  # a fine pattern, whose cells are all alike
        return spread
    grain = float(np.median(np.abs(np.diff(grey.ravel().astype(np.int16), prepend=0))))
    return float(np.ptp(means, axis=0).max()) - 6 * grain / cell


def _extremes(picture: Picture) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Each pixel's lowest and highest channel."""
    red, green, blue = picture.transpose(2, 0, 1)
    return np.minimum(np.minimum(red, green), blue), np.maximum(np.maximum(red, green), blue)


def _level(plane: NDArray[np.uint8], share: float) -> float:
    """The value that this share of the pixels do not exceed."""
    return float(np.bincount(plane.ravel()).cumsum().searchsorted(share * plane.size))
