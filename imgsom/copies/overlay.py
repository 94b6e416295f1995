"""Lay a part of one picture exactly over another, equally soft, and have the two compared."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from imgsom.copies.aligning import align
from imgsom.copies.compare import VISIBLE_SHIFT, compare
from imgsom.copies.edits import Edit, Verdict
from imgsom.copies.frames import TURNS, WHOLE, Placement, area, overhang, resample, size_of, turn_of
from imgsom.copies.margins import Plane
from imgsom.copies.tone import match_tone
from imgsom.images import Picture

_SMALLEST_SIDE = 16

# Differences between placements, in half widths and half heights.
_MAX_PLAIN_DISPLACEMENT = 0.012
_WHOLE_FRAME_TOLERANCE = 0.01
_NEGLIGIBLE_DISPLACEMENT = 0.002
_RESIZE_ROUNDING = 1.3  # divided by a side in pixels

_MIN_FLAT_SHARE = 0.95
_MAX_SEPARABLE_RESIDUAL = 4
_MIN_TILT, _SURE_TILT = 0.004, 0.03
_MIN_FILL_PIXELS = 25
_MAX_FILL_UNEVENNESS, _MIN_FILL_STEP, _MIN_SET_OFF_SHARE = 8, 20, 0.5

# Gaussian blur, in pixels.
_NOISE_SIGMA = 0.95
_COMMON_VARIANCE, _PIXEL_VARIANCE = 1.15, 0.25
_MIN_SIMILAR_SCALE = 0.7
_ALIASING_BLUR_FACTOR = 1.6
_SECOND_LOOK_BLUR_FACTOR = 2.4
_RAGGED_EDGE = 41  # pixels around what a truncated file lacks
_RIM = 2.6
_MAX_DRIFT = 0.09


class FileFacts(NamedTuple):
    """What is known of two files, and does not show in their pictures."""

    truncated: int | None = None
    """Which of them, 0 or 1, is grey where its file ends early."""
    is_crude: bool = False
    """One has a palette, or came from an embedded thumbnail that may have been shrunk crudely."""
    have_one_grid: bool = False
    """They have one size and format, so nothing but a moving camera can have shifted them."""

    def swapped(self) -> "FileFacts":
        return self if self.truncated is None else self._replace(truncated=1 - self.truncated)


def lay_over(
    outer: Picture,
    inner: Picture,
    guess: Placement,
    part: Placement,
    facts: FileFacts,
    *,
    reframed: bool,
) -> Verdict | None:
    """Whether `outer` shows that `part` of `inner`, within a few pixels of `guess`."""
    if facts.truncated == 0:
        inner = _cut_like(inner, outer)
    elif facts.truncated == 1:
        outer = _cut_like(outer, inner)
    share = float(area(part))
    if share < 1:
        # Less one pixel, in which the margin shows through.
        tight = part @ np.diag([*(1 - 2 / (part.diagonal()[:2] * size_of(inner))), 1])
        inner = resample(inner, tight, (tight.diagonal()[:2] * size_of(inner)).round().astype(int))
        guess, part = guess @ np.linalg.inv(part) @ tight, tight
    verdict = _lay_over(outer, inner, guess, 1, reframed)
    # Thumbnails, and the inputs of neural networks, are often made by dropping pixels.
    may_alias = facts.is_crude or (not reframed and size_of(outer).max() != size_of(inner).max())
    if may_alias and (verdict is None or verdict.is_overlaid):
        softer = _lay_over(outer, inner, guess, _SECOND_LOOK_BLUR_FACTOR, reframed)
        verdict = softer if softer and not softer.is_overlaid else verdict
    if verdict and facts.have_one_grid and _has_drifted(outer, inner, verdict.placement):
        return None
    return verdict and verdict._replace(
        placement=verdict.placement @ np.linalg.inv(part), shares=(1, share * verdict.shares[1])
    )


def _has_drifted(outer: Picture, inner: Picture, placement: Placement) -> bool:
    """By less than a pixel of these pictures, which is many of a camera's."""
    if outer.shape != inner.shape or np.abs(placement - WHOLE).max() > 2 * _WHOLE_FRAME_TOLERANCE:
        return False
    a, b = (cv2.blur(cv2.cvtColor(one, cv2.COLOR_RGB2GRAY), (3, 3)) for one in (outer, inner))
    exact = align(a, b, WHOLE)
    return exact is not None and np.hypot(*exact[:2, 2] * size_of(outer) / 2) > _MAX_DRIFT


def _cut_like(whole: Picture, truncated: Picture) -> Picture:
    if whole.shape != truncated.shape:
        return whole
    is_grey = (np.abs(truncated - np.int16(128)).max(axis=2) < 2).astype(np.uint8)
    missing = cv2.dilate(cv2.erode(is_grey, np.ones((3, 3))), np.ones((_RAGGED_EDGE,) * 2))
    return np.where(missing[..., None], truncated, whole)


def _lay_over(
    outer: Picture, inner: Picture, guess: Placement, blur: float, reframed: bool
) -> Verdict | None:
    outer_size, inner_size = size_of(outer), size_of(inner)
    # Pixels of the outer picture to one of the inner, across and down the inner.
    zoom = np.linalg.norm(guess[:2, :2] * outer_size[:, None], axis=0) / inner_size
    size = np.round(inner_size * np.minimum(1, zoom)).astype(int)
    if size.min() < _SMALLEST_SIDE:
        return None
    plain, start = _is_plain(outer) and _is_plain(inner), TURNS[turn_of(guess)]
    sharp_outer, sharp_inner = outer, inner
    if np.abs(np.log(zoom)).max() > -np.log(_MIN_SIMILAR_SCALE):
        # A small copy is often made by dropping pixels, which aliases.
        blur = max(blur, _ALIASING_BLUR_FACTOR)
    # At the rim, the blur of a crop saw other things than the blur of its original.
    rim = slice(round(_RIM * blur), -round(_RIM * blur))
    outer = _soften(outer, np.abs(start[:2, :2]) @ zoom, blur)
    inner = resample(_soften(inner, 1 / zoom, blur), WHOLE, size)

    def compare_at(placement: Placement, empty: Plane | None = None) -> Verdict | None:
        # Among simple shapes, a turn or a crop makes another shape: a bar, an arrow, a larger dot.
        if plain and np.abs(placement - WHOLE).max() > _MAX_PLAIN_DISPLACEMENT:
            return None

        def laid(below: Picture, above: Picture) -> tuple[Picture, Picture]:
            below, above = resample(below, placement, size), resample(above, WHOLE, size)
            if empty is not None:
                below, above = (np.where(empty[..., None], 0, one) for one in (below, above))
            return below[rim, rim], above[rim, rim]

        toned = match_tone(*laid(outer, inner), strict=plain)
        marks = toned and compare(
            toned, lambda: laid(sharp_outer, sharp_inner), plain=plain, reframed=reframed
        )
        if not toned or not marks:
            return None
        return Verdict(
            placement,
            (marks[0] | toned.marks[0], marks[1] | toned.marks[1]),
            Edit.TONED if toned.shift > VISIBLE_SHIFT else Edit.NONE,
            (1, 1 if empty is None else min(0.98, 1 - cv2.countNonZero(empty) / empty.size)),
        )

    # Most copies keep the whole frame, and need no aligning.
    is_whole = np.abs(guess - start).max() < _WHOLE_FRAME_TOLERANCE
    if is_whole and (verdict := compare_at(start)):
        return verdict
    if np.abs(guess - start).max() < _NEGLIGIBLE_DISPLACEMENT:
        return None
    greys = [cv2.cvtColor(one, cv2.COLOR_RGB2GRAY) for one in (outer, inner)]
    if (placement := align(greys[0], greys[1], guess)) is None:
        return None
    if np.abs(placement - start).max() < _NEGLIGIBLE_DISPLACEMENT:
        return None if is_whole else compare_at(start)
    # Rounding in a resize moves an edge by up to about half a pixel of the coarser picture.
    slack = _NEGLIGIBLE_DISPLACEMENT + _RESIZE_ROUNDING * max(1, zoom.max()) / outer_size
    if (overhang(placement) <= slack).all():
        return compare_at(placement)
    empty = _empty_corners(resample(sharp_inner, WHOLE, size), placement)
    return None if empty is None else compare_at(placement, empty)


def _empty_corners(inner: Picture, placement: Placement) -> Plane | None:
    """The mask of what sticks out, if it is one colour, as after straightening without cropping."""
    size = size_of(inner)
    corners = (np.linalg.inv(placement) @ [[-1, 1, 1, -1], [-1, -1, 1, 1], [1, 1, 1, 1]])[:2].T
    points = ((corners + 1) * size / 2 - 0.5).round().astype(np.int32)
    outside = cv2.fillConvexPoly(np.full(inner.shape[:2], 255, np.uint8), points, 0)
    core = cv2.erode(outside, np.ones((3, 3), np.uint8))
    near, tilt = cv2.dilate(outside, np.ones((7, 7), np.uint8)), np.abs(placement[:2, :2]).min()
    # Straightening turns a photo about its middle. A hand that rolls a little also shifts.
    shift = np.abs(placement[:2, 2]).max()
    if tilt < min(_SURE_TILT, max(_MIN_TILT, shift)):
        return None
    if cv2.countNonZero(core) < _MIN_FILL_PIXELS:
        return near if tilt > _SURE_TILT / 2 else None
    fill = inner[core > 0].astype(np.float32)
    colour = np.median(fill, axis=0)
    if np.percentile(np.abs(fill - colour), 70) > _MAX_FILL_UNEVENNESS:
        return None
    # A white sky or a black night sticks out evenly too, but goes on inside.
    beside = inner[near > cv2.dilate(outside, np.ones((3, 3), np.uint8))]
    is_set_off = np.mean(np.abs(beside - colour).max(axis=1) > _MIN_FILL_STEP) > _MIN_SET_OFF_SHARE
    return near if is_set_off or (tilt > _SURE_TILT and shift < _WHOLE_FRAME_TOLERANCE) else None


def _is_plain(picture: Picture) -> bool:
    """Whether the picture is a few flat areas, as a drawn shape is, or mere stripes or ramps."""
    levels = picture[::4, ::4, 1].astype(np.int16)
    counts = np.bincount(levels.ravel() >> 3, minlength=3)
    if np.sort(counts)[-3:].sum() > _MIN_FLAT_SHARE * levels.size:
        return True
    # Zero wherever the level is a function of the row plus a function of the column.
    residual = levels[1:, 1:] - levels[1:, :-1] - levels[:-1, 1:] + levels[:-1, :-1]
    return bool(np.abs(residual).max() <= _MAX_SEPARABLE_RESIDUAL)


def _soften(picture: Picture, finer: NDArray[Any], factor: float) -> Picture:
    """Blur away noise and, where `finer` (x, y) is over 1, detail that the other lacks."""
    sigmas = np.sqrt(np.maximum(_COMMON_VARIANCE * finer**2 - _PIXEL_VARIANCE, _NOISE_SIGMA**2))
    across, down = (sigmas * factor).tolist()
    sides = 2 * round(2 * across) + 1, 2 * round(2 * down) + 1
    return np.asarray(cv2.GaussianBlur(picture, sides, across, sigmaY=down))
