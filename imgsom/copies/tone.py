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
    clipped = [(np.abs(sample - 126.5) > 123).any(axis=0) for sample in samples]
    greyed = min(colour) < 0.3 and max(colour) > 1
    # Map the picture that has lost less onto the other.
    source = int(colour[0] < colour[1] if greyed else clipped[0].sum() > clipped[1].sum())
    target = 1 - source

    level = levels[source] / 128
    # Programs mix grey from red, green and blue in different shares.
    mixing = chromas[source] / 128 if greyed else []
    design = np.array([np.ones_like(level), level, level**2, *mixing])
    fit = _robust_fit(design, levels[target] - levels[source], np.where(clipped[target], 0.02, 1))
    shift = float(np.abs(fit @ design).max())
    if shift > (12 if strict else 90) or (strict and greyed):
        return None
    # Where the level differs too, it is for the caller to tell a watermark from a change.
    level_agrees = np.abs(levels[target] - levels[source] - fit @ design) < 20
    recoloured = level_agrees & _recoloured(chromas[source], chromas[target])
    if not greyed and np.count_nonzero(recoloured) > (0.005 if strict else 0.04) * len(level):
        return None

    curve = _LEVELS + fit[0] + (fit[1] + fit[2] * _LEVELS / 128) * _LEVELS / 128
    table = np.clip(curve + 0.5, 0, 255).astype(np.uint8)
    if greyed:
        mix = _LUMA * (1 - fit[3:].sum() / 128) + np.array([fit[3], 0, fit[4]]) / 128
        mapped = cv2.LUT(cv2.transform(pictures[source], mix[None]), table)
    else:
        # Channel by channel, because each clips on its own.
        toned = cv2.LUT(pictures[source], table) if shift > 1.5 else pictures[source]
        mapped = cv2.cvtColor(toned, cv2.COLOR_RGB2GRAY)
    other = cv2.cvtColor(pictures[target], cv2.COLOR_RGB2GRAY)
    return Toned((other, mapped) if source else (mapped, other), shift, target if greyed else None)


def _robust_fit(design: NDArray[Any], wanted: NDArray[Any], trust: NDArray[Any]) -> NDArray[Any]:
    damping = np.diag([1e-3, 1e-3, 0.05, 0.01, 0.01][: len(design)])
    weights = trust / (1 + (wanted / 50) ** 4)
    for _ in range(3):
        weighted = design * weights
        fit = np.linalg.solve(weighted @ design.T + damping, weighted @ wanted)
        error = np.abs(wanted - fit @ design)
        if error.max() < 8:
            break
        spread = 1 + 1.5 * (weights @ error) / weights.sum()
        weights = trust / (1 + (error / spread) ** 2) ** 2
    return fit


def _recoloured(source: NDArray[Any], target: NDArray[Any]) -> NDArray[np.bool_]:
    """Saturation may change, and white balance a little; hue may not."""
    gain = min(1.6, max(0.5, np.vdot(source, target) / (np.vdot(source, source) + 1)))
    miss = np.abs(target - gain * source).max(axis=0)
    return np.asarray(miss > 24 + 0.3 * np.abs(source).max(axis=0))
