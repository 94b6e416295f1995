"""Where the photo lies in a picture that has margins, or is a screenshot."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from imgsom.copies.frames import Placement, size_of
from imgsom.images import Picture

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
_MIN_CORNER, _MIN_CORNERS = 25, 12
_EDGE_SAMPLES, _EDGE_STEPS = 48, np.array([-4.5, -1.5, 1.5, 4.5])
_MIN_WRAPPED_SHARE = 0.35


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


def is_written_around(picture: Picture, box: Box) -> bool:
    """Whether there is more than even colour outside the box."""
    left, top, right, bottom = box
    if (right - left, bottom - top) == picture.shape[1::-1]:
        return False
    # Straight edges, such as a second border's, have no corners.
    corners = cv2.Sobel(picture[..., 1], cv2.CV_16S, 1, 1)
    corners[max(top - 3, 0) : bottom + 3, max(left - 3, 0) : right + 3] = 0
    return bool(np.count_nonzero(np.abs(corners) > _MIN_CORNER) > _MIN_CORNERS)


def is_wrapped(outer: Picture, placement: Placement) -> bool:
    """Whether the rest of `outer` was put around its part at `placement`, as an ornate frame is.

    A crop's edges run anywhere through a scene. Those of a frame show in the outer picture.
    """
    size = size_of(outer)
    along = np.linspace(-0.95, 0.95, _EDGE_SAMPLES)
    reach = np.linalg.norm(placement[:2, :2] * size[:, None] / 2, axis=0)
    # (axis, step across the edge, sample), for the right edge and the lower one.
    across = 1 + _EDGE_STEPS[:, None] / reach[:, None, None] + 0 * along
    points = np.array([[across[0], along + 0 * across[0]], [along + 0 * across[1], across[1]]])
    points = np.einsum("ij,ejsn->isen", placement[:2, :2], np.concatenate([points, -points]))
    x, y = ((points.T + placement[:2, 2] + 1) * size / 2).T.reshape(2, len(_EDGE_STEPS), -1)
    is_inside = (np.minimum(x[2], y[2]) >= 0) & (x[2] < size[0]) & (y[2] < size[1])
    rows, columns = y.clip(0, size[1] - 1).astype(int), x.clip(0, size[0] - 1).astype(int)
    inside, edge, outside = np.abs(np.diff(outer[rows, columns].astype(int), axis=0)).max(axis=2)
    is_step = (edge > 2 * outside + _MIN_STEP) & (edge > inside)
    return bool(np.sum(is_step & is_inside) > _MIN_WRAPPED_SHARE * is_inside.sum())
