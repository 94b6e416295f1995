"""Compare two pictures, pixel by pixel, once they are aligned and in one tone."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from imgsom.copies.signature import Placement
from imgsom.copies.tone import Toned
from imgsom.copies.watermark import Plane, both_lettered, page_background, watermarked

_LEVELS = np.arange(256)
_BOX = np.ones((3, 3), np.uint8)
_NEAR = np.ones((31, 31), np.uint8)

# Noise is the median error where there is texture. Contrasts and errors are in grey levels.
_MIN_TEXTURE_CONTRAST = 3
_CONTRAST_THAT_DOUBLES_ERROR = 16
_MIN_TEXTURED_SAMPLES = 10
_MAX_PLAIN_NOISE = 0.55
_MAX_NOISE = 1.6
_MAX_NOISE_WITHOUT_TEXTURE = 0.8
_NOISE_PER_TEXTURED_SHARE = 2

# A pixel has changed if it differs by more than a margin. The allowance is for their summed excess.
_PHOTO_MARGIN = 7
_PAGE_MARGIN = 4
_MARGIN_PER_NOISE = 4
_MARGIN_PER_TONE_SHIFT = 0.25
_MARGIN_PER_CONTRAST = 0.12
_NOISE_PER_CONTRAST_MARGIN = 6
_FAINT_SHARE_OF_MARGIN = 0.6
_PHOTO_PIXELS_PER_ALLOWANCE = 250
_PAGE_ALLOWANCE = 10
_PAGE_ALLOWANCE_PER_CUBED_NOISE = 1500
_MAX_PAGE_NOISE = 0.6
_MIDDLE_GREY = 127
_MIN_VISIBLE_SHIFT = 8
_MAX_SHARE_IN_PAGE_INK = 0.02

_SHARPENING_SIGMA = 1.6
_MIN_SHARPENING_AGREEMENT = 0.1
_MAX_SHARPENING = 1.2


@dataclass(frozen=True)
class Verdict:
    """Two pictures are the same."""

    placement: Placement  # of the inner picture in the outer
    greyed: int | None  # the outer (0) or inner (1) picture, if it has lost its colour
    lettered: int | None  # likewise, if it has a watermark that the other lacks
    is_toned: bool  # whether their brightness or contrast differs


def compare(
    toned: Toned, placement: Placement, sharp: Callable[[], tuple[Plane, Plane]], *, plain: bool
) -> Verdict | None:
    """None if they differ by more than compression noise and a watermark.

    `sharp` gives the same two planes without the blur that hides the noise.
    """
    a, b = _equally_sharp(*toned.planes)
    contrasts = _contrast(a), _contrast(b)
    contrast, difference = cv2.min(*contrasts), cv2.absdiff(a, b)
    busy, errors = contrast[::4, ::4].ravel(), difference[::4, ::4].ravel()
    # Compression errs more where the picture is busy. Flat areas agree whatever the pictures.
    expected = 1 + busy / np.float32(_CONTRAST_THAT_DOUBLES_ERROR)
    relative = (errors / expected)[busy > _MIN_TEXTURE_CONTRAST]
    if len(relative) < _MIN_TEXTURED_SAMPLES:
        return None
    noise = float(np.sort(relative)[len(relative) // 2])
    # The less there is to go on, the closer the match must be.
    limit = _MAX_NOISE_WITHOUT_TEXTURE + _NOISE_PER_TEXTURED_SHARE * len(relative) / len(busy)
    if noise > (_MAX_PLAIN_NOISE if plain else min(_MAX_NOISE, limit)):
        return None

    background = next((level for level in map(page_background, (a, b)) if level is not None), None)
    # On a page one word matters, unless resampling has already disturbed every letter.
    if background is None:
        floor, allowance = _PHOTO_MARGIN, a.size / _PHOTO_PIXELS_PER_ALLOWANCE
    else:
        disturbance = _PAGE_ALLOWANCE_PER_CUBED_NOISE * min(noise, _MAX_PAGE_NOISE) ** 3
        floor, allowance = _PAGE_MARGIN, _PAGE_ALLOWANCE + disturbance
    # Clipped highlights and shadows follow no tone curve, so a change of tone widens the margin.
    flat_margin = floor + _MARGIN_PER_NOISE * noise + _MARGIN_PER_TONE_SHIFT * toned.shift
    margins = flat_margin + _LEVELS * (_MARGIN_PER_CONTRAST + noise / _NOISE_PER_CONTRAST_MARGIN)

    def excess(share: float) -> Plane:
        table = np.minimum(share * margins, 255).astype(np.uint8)
        return cv2.subtract(difference, cv2.LUT(contrast, table))

    changed, is_toned = excess(1), toned.shift > _MIN_VISIBLE_SHIFT
    if cv2.sumElems(changed)[0] <= allowance:
        return Verdict(placement, toned.greyed, None, is_toned)
    # The faint parts of a change, near its strong ones, complete its shape.
    shape = cv2.min(excess(_FAINT_SHARE_OF_MARGIN), cv2.dilate(changed, _NEAR))
    marked = watermarked(a, b, shape, contrasts)
    if marked is None or both_lettered(*sharp(), changed=shape):
        return None
    if background is not None:
        # On a page, any lettering in the page's own ink is other content.
        darker = np.mean(((a, b)[marked] < (b, a)[marked])[changed > 0])
        if (darker if background > _MIDDLE_GREY else 1 - darker) > _MAX_SHARE_IN_PAGE_INK:
            return None
    return Verdict(placement, toned.greyed, marked, is_toned)


def _contrast(grey: Plane) -> Plane:
    return cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _BOX)


def _equally_sharp(a: Plane, b: Plane) -> tuple[Plane, Plane]:
    """Undo the sharpening that many programs apply on export."""
    difference = cv2.subtract(b, a, dtype=cv2.CV_16S)
    if cv2.norm(difference, cv2.NORM_L1) < a.size:
        return a, b
    mean = cv2.addWeighted(a, 0.5, b, 0.5, 0)
    detail = cv2.subtract(mean, cv2.GaussianBlur(mean, (9, 9), _SHARPENING_SIGMA), dtype=cv2.CV_16S)
    x, y = (plane[::2, ::2].astype(np.float32).ravel() for plane in (detail, difference))
    # Only if sharpness explains most of the difference; a watermark adds detail in one place.
    if np.mean(np.sign(x * y)) ** 2 < _MIN_SHARPENING_AGREEMENT:
        return a, b
    amount = float(np.clip(x @ y / (x @ x + 1), -_MAX_SHARPENING, _MAX_SHARPENING))
    return cv2.addWeighted(a, 1, detail, amount, 0, dtype=cv2.CV_8U), b
