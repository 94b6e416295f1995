"""Bring two aligned pictures to one tone, and check that their colours agree."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from imgsom.images import Picture

_LUMA = np.array([0.299, 0.587, 0.114])
_LEVELS = np.arange(256)
_SAMPLES = 700

# All in levels of 0 to 255, unless they are shares or gains.
_UNCLIPPED_MIDDLE, _UNCLIPPED_REACH = 126.5, 123
_MAX_GREY_CHROMA = 0.3
_MIN_COLOUR_CHROMA = 1
_MAX_SHIFT, _MAX_STRICT_SHIFT = 90, 12
_NEGLIGIBLE_SHIFT = 1.5
_MAX_LEVEL_ERROR = 20
_MAX_RECOLOURED_SHARE, _MAX_STRICT_RECOLOURED_SHARE = 0.04, 0.005
_MIN_SATURATION_GAIN, _MAX_SATURATION_GAIN = 0.5, 1.6
_CHROMA_MARGIN, _MARGIN_PER_CHROMA = 24, 0.3

# The tone curve is fitted by iteratively reweighted ridge regression.
_CLIPPED_WEIGHT = 0.02
_RIDGE_PENALTIES = (1e-3, 1e-3, 0.05, 0.01, 0.01)
_SHIFT_AT_HALF_WEIGHT = 50
_REWEIGHTING_ROUNDS = 3
_CONVERGED_ERROR = 8
_SPREAD_PER_MEAN_ERROR = 1.5


@dataclass(frozen=True)
class Toned:
    """Both pictures in grey and in the same tone."""

    planes: tuple[NDArray[Any], NDArray[Any]]
    shift: float  # the largest change of level that this took
    greyed: int | None  # which picture, 0 or 1, has lost its colour


def match_tone(first: Picture, second: Picture, *, strict: bool) -> Toned | None:
    """None if no change of brightness, contrast or saturation turns one picture into the other.

    `strict` allows only what compression does.
    """
    pictures = [first, second]
    step = max(1, round(np.sqrt(first.size / 3 / _SAMPLES)))
    samples = [p[::step, ::step].reshape(-1, 3).T.astype(np.float64, order="C") for p in pictures]
    levels = [_LUMA @ sample for sample in samples]
    chromas = [sample[::2] - level for sample, level in zip(samples, levels, strict=True)]
    colour = [np.abs(chroma).sum() / chroma.size for chroma in chromas]
    clipped = [
        (np.abs(sample - _UNCLIPPED_MIDDLE) > _UNCLIPPED_REACH).any(axis=0) for sample in samples
    ]
    greyed = min(colour) < _MAX_GREY_CHROMA and max(colour) > _MIN_COLOUR_CHROMA
    # Map the picture that has lost less onto the other.
    source = int(colour[0] < colour[1] if greyed else clipped[0].sum() > clipped[1].sum())
    target = 1 - source

    level = levels[source] / 128
    # Programs mix grey from red, green and blue in different shares.
    mixing = chromas[source] / 128 if greyed else []
    design = np.array([np.ones_like(level), level, level**2, *mixing])
    prior_weights = np.where(clipped[target], _CLIPPED_WEIGHT, 1)
    fit = _robust_fit(design, levels[target] - levels[source], prior_weights)
    shift = float(np.abs(fit @ design).max())
    if shift > (_MAX_STRICT_SHIFT if strict else _MAX_SHIFT) or (strict and greyed):
        return None
    # Where the level differs too, it is for the caller to tell a watermark from a change.
    level_agrees = np.abs(levels[target] - levels[source] - fit @ design) < _MAX_LEVEL_ERROR
    recoloured = level_agrees & _recoloured(chromas[source], chromas[target])
    max_share = _MAX_STRICT_RECOLOURED_SHARE if strict else _MAX_RECOLOURED_SHARE
    if not greyed and np.count_nonzero(recoloured) > max_share * len(level):
        return None

    curve = _LEVELS + fit[0] + (fit[1] + fit[2] * _LEVELS / 128) * _LEVELS / 128
    table = np.clip(curve + 0.5, 0, 255).astype(np.uint8)
    if greyed:
        mix = _LUMA * (1 - fit[3:].sum() / 128) + np.array([fit[3], 0, fit[4]]) / 128
        mapped = cv2.LUT(cv2.transform(pictures[source], mix[None]), table)
    else:
        # Channel by channel, because each clips on its own.
        toned = cv2.LUT(pictures[source], table) if shift > _NEGLIGIBLE_SHIFT else pictures[source]
        mapped = cv2.cvtColor(toned, cv2.COLOR_RGB2GRAY)
    other = cv2.cvtColor(pictures[target], cv2.COLOR_RGB2GRAY)
    return Toned((other, mapped) if source else (mapped, other), shift, target if greyed else None)


def _robust_fit(design: NDArray[Any], wanted: NDArray[Any], prior: NDArray[Any]) -> NDArray[Any]:
    ridge = np.diag(_RIDGE_PENALTIES[: len(design)])
    weights = prior / (1 + (wanted / _SHIFT_AT_HALF_WEIGHT) ** 4)
    for _ in range(_REWEIGHTING_ROUNDS):
        weighted = design * weights
        fit = np.linalg.solve(weighted @ design.T + ridge, weighted @ wanted)
        error = np.abs(wanted - fit @ design)
        if error.max() < _CONVERGED_ERROR:
            break
        spread = 1 + _SPREAD_PER_MEAN_ERROR * (weights @ error) / weights.sum()
        weights = prior / (1 + (error / spread) ** 2) ** 2
    return fit


def _recoloured(source: NDArray[Any], target: NDArray[Any]) -> NDArray[np.bool_]:
    """Saturation may change, and white balance a little; hue may not."""
    gain = np.vdot(source, target) / (np.vdot(source, source) + 1)
    gain = min(_MAX_SATURATION_GAIN, max(_MIN_SATURATION_GAIN, gain))
    miss = np.abs(target - gain * source).max(axis=0)
    return np.asarray(miss > _CHROMA_MARGIN + _MARGIN_PER_CHROMA * np.abs(source).max(axis=0))
