"""Where the photo lies in a picture that has margins, or is a screenshot."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Plane = NDArray[Any]
Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""

_ROUNDS = 3
_MIN_SIDE, _MIN_SHARE_OF_SIDE = 16, 0.17
# In grey levels. A row's unevenness is its mean distance from its own mean.
_MAX_UNEVENNESS = 6
_MIN_STEP, _STEP_PER_UNEVENNESS = 4, 3
_FILL_TOLERANCE = 1.5
_MIN_STEPPING_SHARE = 0.45
_MIN_FILLED_SHARE = 0.3


def content_box(grey: Plane) -> Box:
    """The largest rectangle that is set off by straight edges from one even colour around it."""
    left, top, (bottom, right) = 0, 0, grey.shape
    for _ in range(_ROUNDS):
        before = left, top, right, bottom
        top, bottom = (top + row for row in _band(grey[top:bottom, left:right]))
        across = cv2.transpose(grey[top:bottom, left:right])
        left, right = (left + column for column in _band(across))
        if before == (left, top, right, bottom):
            break
    return left, top, right, bottom


def _band(grey: Plane) -> tuple[int, int]:
    """The rows between two cuts that hold most of the picture."""
    height = len(grey)
    if min(grey.shape) < _MIN_SIDE:
        return 0, height
    levels = grey[:, ::2].astype(np.float32)
    means = cv2.reduce(levels, 1, cv2.REDUCE_AVG)
    unevenness = cv2.reduce(np.abs(levels - means), 1, cv2.REDUCE_AVG).ravel()
    is_even = unevenness < _MAX_UNEVENNESS
    if not is_even.any():
        return 0, height
    starts = _cuts(levels, unevenness)
    ends = [height - row for row in _cuts(levels[::-1], unevenness[::-1])]
    cuts = np.array(sorted({0, *starts, *ends, height}))
    best = int(np.add.reduceat(np.minimum(unevenness, 2 * _MAX_UNEVENNESS), cuts[:-1]).argmax())
    start, end = cuts[best : best + 2].tolist()
    is_large = end - start >= max(_MIN_SIDE, _MIN_SHARE_OF_SIDE * height)
    return (start, end) if is_large else (0, height)


def _cuts(levels: Plane, unevenness: Plane) -> list[int]:
    """The rows at which something starts, abruptly and over much of the width, below a fill."""
    # Resampling spreads an edge over two rows, so the row after next is compared.
    rows = np.flatnonzero(unevenness[:-3] < _MAX_UNEVENNESS)
    steps = np.abs(levels[rows + 2] - levels[rows])
    least = _MIN_STEP + _STEP_PER_UNEVENNESS * unevenness[rows, None]
    rows = rows[(steps > least).mean(axis=1) > _MIN_STEPPING_SHARE]
    cuts = []
    for row in rows.tolist():
        # A clear sky is even along a row too, but it is no single colour.
        above = levels[: row + 1, ::4].astype(np.uint8).ravel()
        alike = above[np.abs(above - levels[row].mean()) <= _FILL_TOLERANCE + 2 * unevenness[row]]
        if np.bincount(alike, minlength=1).max() > _MIN_FILLED_SHARE * len(above):
            changes = np.abs(np.diff(levels[row : row + 4], axis=0)).sum(axis=1)
            cuts.append(row + 1 + int(changes.argmax()))
    return cuts
