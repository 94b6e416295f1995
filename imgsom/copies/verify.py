"""Decide, on the pictures themselves, whether one is an edited copy of the other."""

from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from imgsom.copies.compare import Verdict, compare
from imgsom.copies.frames import fits
from imgsom.copies.signature import Placement
from imgsom.copies.tone import match_tone
from imgsom.images import Picture

_SMALLEST_SIDE = 16
_WHOLE = np.eye(3)
_MIN_STRETCH, _MAX_STRETCH = 0.8, 1.25

# Differences between placements, in half widths and half heights.
_MAX_PLAIN_DISPLACEMENT = 0.012
_WHOLE_FRAME_TOLERANCE = 0.004
_NEGLIGIBLE_DISPLACEMENT = 0.002
_RESIZE_ROUNDING = 1.3  # divided by a side in pixels

_ALIGNMENT_SAMPLES_PER_SIDE = 50
_ALIGNMENT_ROUNDS = 5
_MIN_FLAT_SHARE = 0.95
_MAX_SEPARABLE_RESIDUAL = 4

# Gaussian blur, in pixels.
_NOISE_SIGMA = 0.95
_COMMON_VARIANCE, _PIXEL_VARIANCE = 1.15, 0.25
_MIN_SIMILAR_SCALE = 0.7
_ALIASING_BLUR_FACTOR = 1.6
_THUMBNAIL_BLUR_FACTOR = 2
_RAGGED_EDGE = 41  # pixels around what a truncated file lacks


class Flaws(NamedTuple):
    """Of two pictures that are known to show their files imperfectly."""

    truncated: int | None = None
    """Which of them, 0 or 1, is grey where its file ends early."""
    has_thumbnail: bool = False
    """One came from a file's embedded thumbnail, which may have been shrunk crudely."""


_FLAWLESS = Flaws()


def verify(
    outer: Picture, inner: Picture, guess: Placement, flaws: Flaws = _FLAWLESS
) -> Verdict | None:
    """Align two pictures from a `guess` that is good to a pixel or two, and compare them."""
    if flaws.truncated == 0:
        inner = _cut_like(inner, outer)
    elif flaws.truncated == 1:
        outer = _cut_like(outer, inner)
    verdict = _verify(outer, inner, guess, 1)
    if flaws.has_thumbnail and (verdict is None or verdict.lettered is not None):
        return _verify(outer, inner, guess, _THUMBNAIL_BLUR_FACTOR) or verdict
    return verdict


def _cut_like(whole: Picture, truncated: Picture) -> Picture:
    if whole.shape != truncated.shape:
        return whole
    is_grey = (np.abs(truncated - np.int16(128)).max(axis=2) < 2).astype(np.uint8)
    missing = cv2.dilate(cv2.erode(is_grey, np.ones((3, 3))), np.ones((_RAGGED_EDGE,) * 2))
    return np.where(missing[..., None], truncated, whole)


def _verify(outer: Picture, inner: Picture, guess: Placement, blur: float) -> Verdict | None:
    from imgsom.copies.kernels import align

    outer_size, inner_size = np.array(outer.shape[1::-1]), np.array(inner.shape[1::-1])
    if min(*outer_size, *inner_size) < _SMALLEST_SIDE:
        return None
    # Pixels of the outer picture to one of the inner, across and down the inner.
    across, down = np.abs(guess[:2, :2]).T @ outer_size / inner_size
    if not _MIN_STRETCH < across / down < _MAX_STRETCH:
        return None
    zoom = float(np.sqrt(across * down))
    plain = _is_plain(outer) and _is_plain(inner)
    unblurred = outer, inner
    outer, inner = _soften(outer, zoom, blur), _soften(inner, 1 / zoom, blur)
    size = np.round(inner_size * min(1, zoom)).astype(int).tolist()
    second = _resample(inner, _WHOLE, size)

    def compare_at(placement: Placement) -> Verdict | None:
        # Among simple shapes, a turn or a crop makes another shape: a bar, an arrow, a larger dot.
        if plain and np.abs(placement - _WHOLE).max() > _MAX_PLAIN_DISPLACEMENT:
            return None
        toned = match_tone(_resample(outer, placement, size), second, strict=plain)
        if toned is None:
            return None
        return compare(toned, placement, partial(_sharp, *unblurred, placement, size), plain=plain)

    # Most copies keep the whole frame, and need no aligning.
    start = guess.round()
    is_whole = np.abs(guess - start).max() < _WHOLE_FRAME_TOLERANCE
    if is_whole and (verdict := compare_at(start)):
        return verdict
    greys = [cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in (outer, inner)]
    placement = guess.copy()
    step = max(2, round(np.sqrt(inner_size.prod()) / _ALIGNMENT_SAMPLES_PER_SIDE))
    align(greys[0], greys[1], placement, step, _ALIGNMENT_ROUNDS)
    if is_whole and np.abs(placement - start).max() < _NEGLIGIBLE_DISPLACEMENT:
        return None
    # Rounding in a resize moves an edge by up to about half a pixel of the coarser picture.
    slack = _NEGLIGIBLE_DISPLACEMENT + _RESIZE_ROUNDING * max(1, zoom) / outer_size
    return compare_at(placement) if fits(placement, slack) else None


def _is_plain(picture: Picture) -> bool:
    """Whether the picture is a few flat areas, as a drawn shape is, or mere stripes or ramps."""
    levels = picture[::4, ::4, 1].astype(np.int16)
    counts = np.bincount(levels.ravel() >> 3, minlength=3)
    if np.sort(counts)[-3:].sum() > _MIN_FLAT_SHARE * levels.size:
        return True
    # Zero wherever the level is a function of the row plus a function of the column.
    residual = levels[1:, 1:] - levels[1:, :-1] - levels[:-1, 1:] + levels[:-1, :-1]
    return bool(np.abs(residual).max() <= _MAX_SEPARABLE_RESIDUAL)


def _soften(picture: Picture, finer: float, factor: float) -> NDArray[Any]:
    """Blur away compression noise and, if `finer` is over 1, detail that the other lacks."""
    sigma = _NOISE_SIGMA if finer < 1 else np.sqrt(_COMMON_VARIANCE * finer**2 - _PIXEL_VARIANCE)
    if not _MIN_SIMILAR_SCALE < finer < 1 / _MIN_SIMILAR_SCALE:
        # A small copy is often made by dropping pixels, which aliases.
        factor = max(factor, _ALIASING_BLUR_FACTOR)
    sigma *= factor
    side = 2 * round(2 * sigma) + 1
    return cv2.GaussianBlur(picture, (side, side), sigma)


def _sharp(
    outer: Picture, inner: Picture, placement: Placement, size: list[int]
) -> tuple[NDArray[Any], NDArray[Any]]:
    first, second = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in (outer, inner))
    return _resample(first, placement, size), _resample(second, _WHOLE, size)


def _resample(picture: NDArray[Any], placement: Placement, size: list[int]) -> NDArray[Any]:
    (width, height), (rows, columns) = size, picture.shape[:2]
    from_pixels = [[2 / width, 0, 1 / width - 1], [0, 2 / height, 1 / height - 1], [0, 0, 1]]
    to_pixels = [[columns / 2, 0, (columns - 1) / 2], [0, rows / 2, (rows - 1) / 2]]
    matrix = to_pixels @ placement @ from_pixels
    warped: NDArray[Any] = picture
    if np.abs(matrix - _WHOLE[:2]).max() > 1e-6:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        warped = cv2.warpAffine(picture, matrix, size, None, flags, cv2.BORDER_REPLICATE)
    # At the rim, the blur of a crop saw other things than the blur of its original.
    return warped[2:-2, 2:-2]
