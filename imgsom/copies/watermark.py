"""Tell a watermark from a change in the scene."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Plane = NDArray[Any]


def paper(grey: Plane) -> int | None:
    """The even background of a document, slide or screenshot; None for any other picture."""
    counts = np.bincount(grey[::3, ::3].ravel(), minlength=256)
    shares = np.convolve(counts / counts.sum(), np.ones(5), "same")
    background = int(shares.argmax())
    if shares[background] > (0.65 if background > 30 else 0.8):
        return background
    if background < 170 or shares[background] < 0.2:
        return None
    # A scan, or a page so full that its lines merge: paper, with no solid dark area.
    solid = cv2.dilate(grey, np.ones((5, 5), np.uint8)) < background - 70
    return background if solid.mean() < 0.003 else None


def lettered(a: Plane, b: Plane, changed: Plane, contrasts: tuple[Plane, Plane]) -> int | None:
    """Which of two aligned grey pictures, 0 or 1, has text laid over the `changed` pixels.

    None if the change does not look like text. Text adds edges to one picture, mostly in one ink,
    in thin strokes or along one line. A subject that moved leaves edges in both, and both
    brightens and darkens; one that came into view is a solid blob.
    """
    rows, columns = np.divmod(np.flatnonzero(changed), changed.shape[1])
    difference = a[rows, columns].astype(np.float64) - b[rows, columns]
    added_edges = contrasts[0][rows, columns].astype(np.float64) - contrasts[1][rows, columns]
    one_ink, one_sided = _agreement(difference), _agreement(added_edges)
    # The sides of a rectangle with the same spread, the shorter first.
    variances, axes = np.linalg.eigh(np.cov([rows, columns], bias=True))
    breadth, length = np.sqrt(12 * variances + 6)
    if length < 0.06 * min(a.shape):
        return None
    strong = cv2.compare(cv2.absdiff(a, b), 0.55 * np.abs(difference).mean(), cv2.CMP_GT)
    side = max(5, min(a.shape) // 20)
    core = cv2.erode(strong, np.ones((side, side), np.uint8), borderValue=0)
    solid = cv2.countNonZero(core) / len(rows)
    # An upright blob is likelier a passer-by than a word.
    upright = abs(axes[0, 1]) > 0.9
    # A row of letters has no long gap, as the two places of a subject that moved have.
    is_unbroken = abs(axes[0, 1]) < 0.06 and len(np.unique(columns)) > 0.7 * length > 2.5 * breadth
    if length > 7 * breadth:
        is_text = one_ink > 0.75 or one_sided > 0.2 or is_unbroken
    elif length > (4 if upright else 2.6) * breadth:
        is_one_sided = one_ink > 0.75 or one_sided > (0.2 if is_unbroken else 0.4)
        is_text = is_one_sided and solid < (0.05 if upright else 0.35)
    else:
        is_spread = length > 2 * breadth or length > 0.3 * min(a.shape)
        is_text = is_spread and one_ink > 0.85 and one_sided > 0.3 and solid < 0.04
    return int(added_edges.sum() < 0) if is_text else None


def _agreement(values: NDArray[np.float64]) -> float:
    """1 when all values have one sign, 0 when they cancel."""
    return float(abs(values.sum()) / (np.abs(values).sum() + 1))
