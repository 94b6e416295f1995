"""Tell a watermark from a change in the scene."""

import cv2
import numpy as np
from numpy.typing import NDArray

from imgsom.copies.margins import Plane

# A page is known by the share of its pixels that have the commonest grey level.
_MIN_BACKGROUND_SHARE = 0.65
_MIN_BLACK_BACKGROUND_SHARE = 0.8  # night photos are mostly black too
_MAX_BLACK_LEVEL = 30
_MIN_PAPER_LEVEL = 170
_MIN_PAPER_SHARE = 0.2
_MIN_INK_CONTRAST = 70
_MAX_SOLID_INK_SHARE = 0.003
_EVEN, _MIN_SHADING, _MAX_SHADING = 12, 6, 60
_MIN_SHADED_SHARE = 0.01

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

# The share of a change that a blur takes away. Strokes lose most of theirs.
_FINE_SIGMA, _SURROUND = 1.5, 7
_MIN_FINENESS, _MIN_UPRIGHT_FINENESS, _SURE_FINENESS = 0.22, 0.46, 0.52

# Text on both sides. A lead is the share of a patch's detail by which one picture is ahead.
_STROKE_SIGMA = 0.8
_MIN_STROKE_CONTRAST = 12
_MIN_TWO_TEXTS_SCORE = 0.012
_PATCH_GAP = np.ones((9, 21), np.uint8)
_MIN_PATCH_PIXELS = 80
_MIN_PATCH_LEAD = 0.1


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


def is_shaded(grey: Plane, background: int) -> bool:
    """Whether what stands on the background is a photographed thing, rather than text or shapes."""
    standing = (np.abs(grey - np.int16(background)) > _EVEN).astype(np.uint8)
    slopes = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    solid = slopes[cv2.erode(standing, np.ones((7, 7), np.uint8)) > 0]
    shaded = np.count_nonzero((solid >= _MIN_SHADING) & (solid <= _MAX_SHADING))
    return bool(shaded > _MIN_SHADED_SHARE * grey.size)


def watermarked(
    soft: tuple[Plane, Plane],
    sharp: tuple[Plane, Plane],
    contrasts: tuple[Plane, Plane],
    changed: Plane,
) -> int | None:
    """Which of two aligned grey pictures, 0 or 1, has text laid over the `changed` pixels.

    None if the change does not look like text. Text adds edges to one picture, mostly in one ink,
    in thin strokes or along one line. A subject that moved leaves edges in both, and both
    brightens and darkens; one that came into view is a solid blob.
    """
    (a, b), (rows, columns) = soft, np.divmod(np.flatnonzero(changed > 0), changed.shape[1])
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
    is_row = length > _BLOCK_ELONGATION * breadth and abs(axes[0, 1]) < 2 * _MAX_LEVEL_SINE
    if not (is_text or is_row):
        return None
    fineness, side = _strokes(sharp, rows, columns)
    least = _MIN_UPRIGHT_FINENESS if upright else _MIN_FINENESS
    if fineness < (least if is_text else _SURE_FINENESS):
        return None
    return side


def _strokes(sharp: tuple[Plane, Plane], rows: Plane, columns: Plane) -> tuple[float, int]:
    """How much of a change is fine detail, and which picture has more of that, in evener ink."""
    top, left = max(rows.min() - _SURROUND, 0), max(columns.min() - _SURROUND, 0)
    window = np.s_[top : rows.max() + _SURROUND, left : columns.max() + _SURROUND]
    planes = [one[window].astype(np.float32) for one in sharp]
    at = rows - top, columns - left
    details = [(one - cv2.GaussianBlur(one, (0, 0), _FINE_SIGMA))[at] for one in planes]
    change = np.abs(planes[0] - planes[1])[at]
    is_ink = change >= np.percentile(change, 90) / 2
    busy = [np.abs(detail).sum() for detail in details]
    uneven = [plane[at][is_ink].std() for plane in planes]
    lead = 2 * (busy[1] - busy[0]) / (sum(busy) + 1) + (uneven[0] - uneven[1]) / (sum(uneven) + 1)
    return float(np.abs(details[0] - details[1]).sum() / (change.sum() + 1)), int(lead > 0)


def both_lettered(a: Plane, b: Plane, changed: Plane) -> bool:
    """Whether each of two aligned, unblurred grey pictures has text that the other lacks."""
    first, second = a.astype(np.float32), b.astype(np.float32)
    second = (second - second.mean()) * first.std() / (second.std() + 1e-3) + first.mean()
    details = [one - cv2.GaussianBlur(one, (0, 0), _STROKE_SIGMA) for one in (first, second)]
    strengths = np.abs(details)
    inside = cv2.dilate(changed, np.ones((3, 3), np.uint8)) > 0
    around = (cv2.dilate(changed, np.ones((9, 9), np.uint8)) > 0) & ~inside
    # In different places, each picture has much the more detail in a patch of its own.
    count, patches = cv2.connectedComponents(cv2.dilate(changed, _PATCH_GAP))
    sums = [np.bincount(patches[inside], one[inside], count) for one in strengths]
    is_large = np.bincount(patches[inside], minlength=count) > _MIN_PATCH_PIXELS
    leads = ((sums[0] - sums[1]) / (sums[0] + sums[1] + 1))[is_large]
    if min(leads.max(initial=0), -leads.min(initial=0)) > _MIN_PATCH_LEAD:
        return True
    if not around.any():
        return False
    # In one place, each has more detail there than nearby, and strokes in the same ink. The outline
    # of a single watermark is lighter and darker too, but all its strokes are in one picture.
    standing_out = min(
        np.maximum(one[inside] - 2 * one[around].mean() - 2, 0).sum() for one in strengths
    ) / (np.abs(details[0] - details[1])[inside].sum() + 1)
    difference = (first - second)[inside]
    strokes = max(
        min(
            np.maximum(ink * detail[inside], 0)[ink * lead > _MIN_STROKE_CONTRAST].sum()
            for detail, lead in zip(details, (difference, -difference), strict=True)
        )
        for ink in (1, -1)
    ) / (np.abs(difference).sum() + 1)
    return bool(standing_out * strokes > _MIN_TWO_TEXTS_SCORE)


def _agreement(values: NDArray[np.float64]) -> float:
    """1 when all values have one sign, 0 when they cancel."""
    return float(abs(values.sum()) / (np.abs(values).sum() + 1))
