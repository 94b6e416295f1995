"""Bring two aligned pictures to one tone, and check that their colours agree."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from imgsom.copies.edits import Edit
from imgsom.images import Picture

Floats = NDArray[np.float32]

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_SAMPLES = 700

# All in levels of 0 to 255, unless they are shares or gains.
_NEGLIGIBLE_SHIFT, _NEGLIGIBLE_ERROR, _NEGLIGIBLE_COLOUR_ERROR = 0.9, 1.8, 6
_CLIPPED = 4
_MAX_GREY_CHROMA, _MIN_COLOUR_CHROMA = 0.3, 1
_MAX_TINT_SPREAD = 0.07
_MAX_STRICT_SHIFT = 12
_MIN_CONTRAST_KEPT = 0.25
_MIN_LOSS_RATIO, _NOISE = 2, 1
_MAX_RECOLOURED_SHARE, _MAX_STRICT_RECOLOURED_SHARE = 0.04, 0.005
_CHROMA_MARGIN = 24
_MIN_HUE_AGREEMENT = 0.3  # a cosine

# The filter is fitted by iteratively reweighted ridge regression, with a penalty for each term.
_PENALTIES = np.diag([1e-3] * 2 + [0.01] * 2 + [0.02] * 2 + [0.05] * 6 + [0.3] * 4 + [0.05] * 2)
_REWEIGHTING_ROUNDS = 4
_SPREAD_PER_MEAN_ERROR = 2


class Toned(NamedTuple):
    pictures: tuple[Picture, Picture]
    """Both in the tone of one of them."""
    shift: float = 0
    """How far that changed the levels that it changed most."""
    marks: tuple[Edit, Edit] = (Edit.NONE, Edit.NONE)


class _Fit(NamedTuple):
    weights: Floats
    error: float
    """The less, the more of the target follows from the source."""
    shift: float
    trust: Floats
    """From 0 for a sample that the filter does not explain, to 1."""


def match_tone(first: Picture, second: Picture, *, strict: bool) -> Toned | None:
    """None if no filter turns one picture into the other.

    A filter gives each colour another, smoothly, and may darken the corners. `strict` allows only
    what compression does.
    """
    pictures = first, second
    step = max(1, round(np.sqrt(first.size / 3 / _SAMPLES)))
    samples = [_channels(picture[::step, ::step]) for picture in pictures]
    chromas = [sample[::2] - _LUMA @ sample for sample in samples]
    colour = [float(np.abs(chroma).mean()) for chroma in chromas]
    is_greyed = min(colour) < _MAX_GREY_CHROMA and max(colour) > _MIN_COLOUR_CHROMA
    difference = samples[1] - samples[0]
    lighter, apart = _LUMA @ difference, np.abs(difference).max(axis=0)
    if strict and (
        is_greyed
        or _upper(np.abs(lighter)) > _MAX_STRICT_SHIFT
        or np.mean(np.abs(chromas[0] - chromas[1]) > _CHROMA_MARGIN) > _MAX_STRICT_RECOLOURED_SHARE
    ):
        return None
    if (
        not is_greyed
        and _upper(np.abs(lighter)) < _NEGLIGIBLE_ERROR
        and abs(np.clip(lighter, -4, 4).mean()) < _NEGLIGIBLE_SHIFT
        and _upper(apart) < _NEGLIGIBLE_COLOUR_ERROR
    ):
        return Toned(pictures)
    reach = _reach(first.shape)
    # The rarest colours too, or the filter would be guessed for them.
    chosen = _varied(first, step)
    samples = [_channels(picture.reshape(-1, 3)[chosen]) for picture in pictures]
    chromas = [sample[::2] - _LUMA @ sample for sample in samples]
    fits = [
        _fit(_terms(samples[s], reach.ravel()[chosen]), samples[s], samples[1 - s]) for s in (0, 1)
    ]
    # Map the picture that has lost less onto the other.
    source = int(colour[0] < colour[1] if is_greyed else fits[1].error < fits[0].error)
    fit, target = fits[source], 1 - source
    contrasts = [float((_LUMA @ sample).std()) for sample in samples]
    if min(contrasts) < _MIN_CONTRAST_KEPT * max(contrasts):
        return None
    if _is_recoloured(chromas[source], chromas[target], fit.trust):
        return None
    marks = [Edit.NONE, Edit.NONE]
    if is_greyed and _is_tinted(_LUMA @ samples[source], chromas[source]):
        marks[source] = Edit.FILTERED
    elif is_greyed:
        marks[target] = Edit.GREY
    elif fits[target].error > _MIN_LOSS_RATIO * fit.error:
        marks[target] = Edit.FILTERED
    channels = _channels(pictures[source])
    channels += fit.weights @ _terms(channels, reach)
    planes = np.clip(channels + 0.5, 0, 255).astype(np.uint8).reshape(3, *first.shape[:2])
    mapped: Any = cv2.merge(list(planes))
    return Toned((first, mapped) if source else (mapped, second), fit.shift, (marks[0], marks[1]))


def _channels(picture: Picture) -> Floats:
    """(3, pixels)."""
    return picture.reshape(-1, 3).T.astype(np.float32, order="C")


def _varied(first: Picture, step: int) -> NDArray[np.intp]:
    """The places of every `step`-th pixel, and of one for each colour that `first` has."""
    places = np.arange(first.size // 3).reshape(first.shape[:2])
    coarse = first[1::3, 1::3] >> 5
    examples = np.full(512, -1)
    examples[(coarse[..., 0].astype(int) << 6) + (coarse[..., 1] << 3) + coarse[..., 2]] = places[
        1::3, 1::3
    ]
    return np.concatenate([places[::step, ::step].ravel(), examples[examples >= 0]])


def _upper(values: Floats) -> float:
    """A high one, but under what stickers may cover."""
    place = len(values) * 2 // 3
    return float(np.partition(values, place)[place])


def _reach(shape: tuple[int, ...]) -> Floats:
    """The squared distance of each pixel from the middle, where a corner has 1."""
    down, across = (np.linspace(-1, 1, side, dtype=np.float32) ** 2 / 2 for side in shape[:2])
    return np.add.outer(down, across)


def _terms(channels: Floats, reach: Floats) -> Floats:
    """What a filter is made of: a curve of the level, saturation, a curve for each channel, and
    a vignette."""
    terms = np.empty((len(_PENALTIES), channels.shape[1]), np.float32)
    colour = channels * np.float32(1 / 128) - 1
    level, corner = _LUMA @ colour, reach.ravel()
    terms[0], terms[1], terms[2] = 1, level, level * level
    terms[3] = terms[2] * level
    terms[4:6] = colour[::2] - level
    np.multiply(colour, colour, out=terms[6:9])
    np.multiply(terms[6:9], colour, out=terms[9:12])
    terms[6:9] -= terms[2]
    terms[9:12] -= terms[3]
    terms[12], terms[13] = corner, corner * (level + 1)
    terms[14], terms[15] = terms[13] * corner, terms[13] * level
    terms[16:18] = terms[4:6] * corner
    return terms


def _fit(terms: Floats, source: Floats, target: Floats) -> _Fit:
    trust, wanted = np.ones(source.shape[1], np.float32), target
    lowest = np.where(target < _CLIPPED, -999, target)
    highest = np.where(target > 255 - _CLIPPED, 999, target)
    for _ in range(_REWEIGHTING_ROUNDS):
        weighted = terms * trust
        weights = np.linalg.solve(weighted @ terms.T + _PENALTIES, weighted @ (wanted - source).T)
        weights = weights.T.astype(np.float32)
        fitted = source + weights @ terms
        # A clipped level may stand for any that lies beyond it.
        wanted = np.clip(fitted, lowest, highest)
        errors = np.abs(wanted - fitted).sum(axis=0) / 3
        spread = 1 + _SPREAD_PER_MEAN_ERROR * (trust @ errors) / trust.sum()
        trust = 1 / (1 + (errors / spread) ** 2) ** 2
    changes = np.abs(fitted.clip(0, 255) - source).max(axis=0)
    place = len(changes) * 9 // 10
    error = (np.sqrt(errors).mean() ** 2 + _NOISE) / (target.std(axis=1).mean() + _NOISE) ** 0.5
    return _Fit(weights, float(error), float(np.partition(changes, place)[place]), trust)


def _is_tinted(levels: Floats, chroma: Floats) -> bool:
    """Whether each level has one colour, as in sepia."""
    curve = np.vander(levels / 255, 5)
    unexplained = chroma.T - curve @ np.linalg.lstsq(curve, chroma.T)[0]
    return bool(np.abs(unexplained).mean() < _MAX_TINT_SPREAD * np.abs(chroma).mean())


def _is_recoloured(source: Floats, target: Floats, trust: Floats) -> bool:
    """Whether things have other hues, as one shirt in two colours has.

    A filter may change the saturation and add a cast, but it does not make red things blue.
    """
    weights = trust / trust.sum()
    is_opposed = np.ones(len(trust), bool)
    # As they are, and against each picture's mean colour.
    for a, b in (source, target), [one - (one @ weights)[:, None] for one in (source, target)]:
        strengths = np.hypot(*a), np.hypot(*b)
        is_opposed &= np.minimum(*strengths) > _CHROMA_MARGIN
        is_opposed &= (a * b).sum(axis=0) < _MIN_HUE_AGREEMENT * strengths[0] * strengths[1]
    return bool(weights @ is_opposed > _MAX_RECOLOURED_SHARE)
