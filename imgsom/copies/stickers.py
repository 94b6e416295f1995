"""Tell stickers and logos from things that moved or came into view."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from imgsom.copies.margins import Plane
from imgsom.images import Picture

_GAP = np.ones((5, 5), np.uint8)
_BOX = np.ones((3, 3), np.uint8)
_SAMPLES = 96

_MIN_CHANGE = 12  # in levels, above the noise
_MIN_SIDE, _MIN_PIXELS = 0.04, 20
_MAX_SPAN, _MAX_COVERED = 0.9, 0.4
_MOST_STICKERS = 10

# How far two colours may be apart and still be one, in RGB and in YCrCb.
_SAME_COLOUR, _SAME_PAINT = 14, (7, 14, 14)
_MAX_SHARED_COLOURS = 0.23
# Weights from a logistic regression on drawn badges, and on pieces of photos in their place.
_PER_SATURATION, _PER_CRISPNESS, _PER_SIZE = 1 / 180, 0.21, -0.11
_MIN_DRAWN = 0.27
_MAX_HIDDEN_CONTRAST = 125


def find_stickers(
    soft: tuple[Picture, Picture], sharp: tuple[Picture, Picture], changed: Plane
) -> tuple[int, Plane] | None:
    """Which of two aligned pictures, 0 or 1, has stickers over `changed` pixels, and their mask.

    A sticker looks drawn, and brings colours that the other picture lacks there. A subject is
    shaded, and one that moved has its colours in both. `soft` are in one tone.
    """
    change = largest_channel(cv2.absdiff(*soft))
    least = _MIN_CHANGE + 3 * float(np.median(change[::8, ::8]))
    outlines = _outlines(cv2.threshold(change, least, 255, cv2.THRESH_BINARY)[1], changed)
    if not 0 < len(outlines) <= _MOST_STICKERS:
        return None
    shape, covered = np.zeros_like(changed), np.zeros_like(changed)
    for outline in outlines:
        cv2.drawContours(shape, [outline], 0, 255, cv2.FILLED)
        cv2.fillConvexPoly(covered, cv2.convexHull(outline), 255)
    inside, strong = cv2.erode(shape, _GAP, borderValue=0), (change > 1.5 * least) & (shape > 0)
    if (
        not (inside.any() and strong.any())
        or cv2.countNonZero(covered) > _MAX_COVERED * covered.size
    ):
        return None

    left, top, width, height = cv2.boundingRect(shape)
    near = np.s_[max(top - 2, 0) : top + height + 2, max(left - 2, 0) : left + width + 2]
    shape, inside, strong = shape[near], inside[near], strong[near]
    soft, sharp = (soft[0][near], soft[1][near]), (sharp[0][near], sharp[1][near])
    within, rim = _some(inside), _some(cv2.subtract(cv2.erode(shape, _BOX), inside))
    edges = [largest_channel(cv2.morphologyEx(one, cv2.MORPH_GRADIENT, _BOX)) for one in sharp]
    a, b = (cv2.dilate(one, _BOX)[rim].astype(float) for one in edges)
    paints = [cv2.cvtColor(one[within][None], cv2.COLOR_RGB2YCrCb)[0] for one in sharp]
    evens = [_alike(paint, paint, _SAME_PAINT).max() for paint in paints]
    # It is in the picture that has the outline, and the evener colour.
    side = int(np.mean((b - a) / (a + b + 10)) + (evens[1] - evens[0]) / 2 > 0)

    own, other = (soft[one][_some(strong)] for one in (side, 1 - side))
    counts = _alike(own, own, _SAME_COLOUR)
    shared = np.minimum(_alike(own, other, _SAME_COLOUR) / counts, 1)
    if max(shared.mean(), shared[counts.argmax()]) > _MAX_SHARED_COLOURS:
        return None
    if np.percentile(edges[1 - side][within], 80) > _MAX_HIDDEN_CONTRAST:
        return None  # it took the place of other lettering
    calm, busy = np.percentile(edges[side][within], [15, 90]) + 8
    drawn = (
        evens[side]
        + _PER_SATURATION * np.percentile(np.hypot(*(paints[side].T[1:] - 128.0)), 65)
        + _PER_CRISPNESS * np.log(busy / calm)
        + _PER_SIZE * np.log(cv2.countNonZero(inside) / len(outlines))
    )
    return (side, cv2.dilate(covered, _GAP)) if drawn > _MIN_DRAWN else None


def largest_channel(picture: Plane) -> Plane:
    red, green, blue = cv2.split(picture)
    return cv2.max(cv2.max(red, green), blue)


def _outlines(differing: Plane, changed: Plane) -> list[Plane]:
    """Of the patches that are neither specks nor bands from side to side."""
    closed = cv2.morphologyEx(differing, cv2.MORPH_CLOSE, _GAP)
    least = max(_MIN_PIXELS, (_MIN_SIDE * min(changed.shape)) ** 2)
    outlines = []
    for outline in cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(outline)
        if (
            cv2.contourArea(outline) > least
            and max(width / changed.shape[1], height / changed.shape[0]) < _MAX_SPAN
            and changed[top : top + height, left : left + width].any()
        ):
            outlines.append(outline)
    return outlines


def _some(mask: Plane) -> tuple[NDArray[Any], NDArray[Any]]:
    """The rows and columns of a sample of its pixels."""
    places = np.flatnonzero(mask > 0)
    return np.divmod(places[:: 1 + len(places) // _SAMPLES], mask.shape[1])


def _alike(colours: Picture, others: Picture, tolerance: Any) -> NDArray[Any]:
    """For each of `colours` (n, 3), how large a share of `others` is the same."""
    apart = np.abs(colours.T.astype(np.int16, order="C")[..., None] - others.T.copy()[:, None])
    return np.asarray((apart <= np.reshape(tolerance, (-1, 1, 1))).all(axis=0).mean(axis=1))
