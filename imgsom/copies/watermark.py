"""Tell a watermark from a change in the scene."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Plane = NDArray[Any]

# A page is known by the share of its pixels that have the commonest grey level.
_MIN_BACKGROUND_SHARE = 0.65
_MIN_BLACK_BACKGROUND_SHARE = 0.8  # night photos are mostly black too
_MAX_BLACK_LEVEL = 30
_MIN_PAPER_LEVEL = 170
_MIN_PAPER_SHARE = 0.2
_MIN_INK_CONTRAST = 70
_MAX_SOLID_INK_SHARE = 0.003

# The shape of a change. Lengths are shares of the shorter side; elongation is length by breadth.
_MIN_TEXT_LENGTH = 0.06
_MIN_BLOCK_LENGTH = 0.3
_LINE_ELONGATION = 7
_UPRIGHT_WORD_ELONGATION = 4
_WORD_ELONGATION = 2.6
_ROW_ELONGATION = 2.5
_BLOCK_ELONGATION = 2
_MIN_UPRIGHT_SINE = 0.9
_MAX_LEVEL_SINE = 0.06
_MIN_ROW_COVERAGE = 0.7

# How far the changed pixels must agree on being lighter or darker, and on which picture has edges.
_MIN_INK_AGREEMENT = 0.75
_MIN_BLOCK_INK_AGREEMENT = 0.85
_MIN_LINE_EDGE_AGREEMENT = 0.2
_MIN_WORD_EDGE_AGREEMENT = 0.4
_MIN_BLOCK_EDGE_AGREEMENT = 0.3

# The share of a change that is solid: strong, and too thick for a stroke.
_STRONG_SHARE_OF_MEAN = 0.55
_MIN_SOLID_SIDE = 5
_SOLID_SIDES_PER_PICTURE = 20
_MAX_SOLID_IN_WORD = 0.35
_MAX_SOLID_IN_UPRIGHT_WORD = 0.05
_MAX_SOLID_IN_BLOCK = 0.04


def page_background(grey: Plane) -> int | None:
    """The even background of a document, slide or screenshot; None for any other picture."""
    counts = np.bincount(grey[::3, ::3].ravel(), minlength=256)
    shares = np.convolve(counts / counts.sum(), np.ones(5), "same")
    background = int(shares.argmax())
    is_black = background <= _MAX_BLACK_LEVEL
    if shares[background] > (_MIN_BLACK_BACKGROUND_SHARE if is_black else _MIN_BACKGROUND_SHARE):
        return background
    if background < _MIN_PAPER_LEVEL or shares[background] < _MIN_PAPER_SHARE:
        return None
    # A scan, or a page so full that its lines merge: paper, with no solid dark area.
    solid = cv2.dilate(grey, np.ones((5, 5), np.uint8)) < background - _MIN_INK_CONTRAST
    return background if solid.mean() < _MAX_SOLID_INK_SHARE else None


def watermarked(a: Plane, b: Plane, changed: Plane, contrasts: tuple[Plane, Plane]) -> int | None:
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
    if length < _MIN_TEXT_LENGTH * min(a.shape):
        return None
    threshold = _STRONG_SHARE_OF_MEAN * np.abs(difference).mean()
    strong = cv2.compare(cv2.absdiff(a, b), threshold, cv2.CMP_GT)
    side = max(_MIN_SOLID_SIDE, min(a.shape) // _SOLID_SIDES_PER_PICTURE)
    core = cv2.erode(strong, np.ones((side, side), np.uint8), borderValue=0)
    solid = cv2.countNonZero(core) / len(rows)
    # An upright blob is likelier a passer-by than a word.
    upright = abs(axes[0, 1]) > _MIN_UPRIGHT_SINE
    # A row of letters has no long gap, as the two places of a subject that moved have.
    is_unbroken = abs(axes[0, 1]) < _MAX_LEVEL_SINE and (
        len(np.unique(columns)) > _MIN_ROW_COVERAGE * length > _ROW_ELONGATION * breadth
    )
    if length > _LINE_ELONGATION * breadth:
        is_text = (
            one_ink > _MIN_INK_AGREEMENT or one_sided > _MIN_LINE_EDGE_AGREEMENT or is_unbroken
        )
    elif length > (_UPRIGHT_WORD_ELONGATION if upright else _WORD_ELONGATION) * breadth:
        min_edges = _MIN_LINE_EDGE_AGREEMENT if is_unbroken else _MIN_WORD_EDGE_AGREEMENT
        max_solid = _MAX_SOLID_IN_UPRIGHT_WORD if upright else _MAX_SOLID_IN_WORD
        is_text = (one_ink > _MIN_INK_AGREEMENT or one_sided > min_edges) and solid < max_solid
    else:
        is_spread = length > _BLOCK_ELONGATION * breadth or length > _MIN_BLOCK_LENGTH * min(
            a.shape
        )
        agrees = one_ink > _MIN_BLOCK_INK_AGREEMENT and one_sided > _MIN_BLOCK_EDGE_AGREEMENT
        is_text = is_spread and agrees and solid < _MAX_SOLID_IN_BLOCK
    return int(added_edges.sum() < 0) if is_text else None


def _agreement(values: NDArray[np.float64]) -> float:
    """1 when all values have one sign, 0 when they cancel."""
    return float(abs(values.sum()) / (np.abs(values).sum() + 1))
