"""Compare two pictures, pixel by pixel, once they are aligned and in one tone."""

from collections.abc import Callable

import cv2
import numpy as np

from imgsom.copies.aligning import bend
from imgsom.copies.edits import Edit
from imgsom.copies.margins import Plane
from imgsom.copies.stickers import find_stickers, largest_channel
from imgsom.copies.tone import Toned
from imgsom.copies.watermark import both_lettered, is_shaded, page_background, watermarked
from imgsom.images import Picture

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
_COLOUR_MARGIN, _COLOUR_WEIGHT = 20, 1 / 8
_COLOUR_BLEED = np.ones((5, 5), np.uint8)
_MAX_SHARE_IN_PAGE_INK = 0.02

VISIBLE_SHIFT = 8
# A camera that is zoomed or moved also exposes anew, so another tone makes a bend more telling.
_MAX_BEND, _MAX_TONED_BEND = 0.038, 0.019
_MAX_LETTERED_BEND_SHARE = 0.7

_SHARPENING_SIGMA = 1.6
_MIN_SHARPENING_AGREEMENT = 0.1
_MAX_SHARPENING = 1.2


def compare(
    toned: Toned, sharp: Callable[[], tuple[Picture, Picture]], *, plain: bool, reframed: bool
) -> tuple[Edit, Edit] | None:
    """What was laid over each. None if they differ by more than that and compression noise.

    `sharp` gives the same two pictures without the blur that hides the noise.
    """
    a, b = _equally_sharp(*map(_grey, toned.pictures))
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
    most_bent = _MAX_TONED_BEND if toned.shift > VISIBLE_SHIFT else _MAX_BEND
    if (bent := bend(a, b) / most_bent if reframed else 0) > 1:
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

    changed, recoloured = excess(1), _recoloured(*toned.pictures, flat_margin)
    if _weight(changed, recoloured) <= allowance:
        return Edit.NONE, Edit.NONE
    # The faint parts of a change, near its strong ones, complete its shape.
    shape = cv2.min(excess(_FAINT_SHARE_OF_MARGIN), cv2.dilate(changed, _NEAR))
    originals = sharp()
    greys = _grey(originals[0]), _grey(originals[1])

    def lettered(changed: Plane, shape: Plane) -> int | None:
        if cv2.sumElems(changed)[0] <= allowance or bent > _MAX_LETTERED_BEND_SHARE:
            return None
        side = watermarked((a, b), greys, contrasts, shape)
        if side is None or both_lettered(*greys, changed=shape):
            return None
        marked, other = (b, a) if side else (a, b)
        return None if _is_in_page_ink(marked, other, changed, background) else side

    marks = [Edit.NONE, Edit.NONE]
    if (side := lettered(changed, shape)) is None:
        # On a page or a drawing, a new shape is other content too.
        if plain or not (background is None or any(is_shaded(one, background) for one in greys)):
            return None
        if (stickers := find_stickers(toned.pictures, originals, changed | recoloured)) is None:
            return None
        marks[stickers[0]], bare = Edit.STICKERED, ~stickers[1]
        if _weight(changed & bare, recoloured & bare) <= 2 * allowance:
            return marks[0], marks[1]
        if (side := lettered(changed & bare, shape & bare)) is None:
            return None
    marks[side] |= Edit.LETTERED
    return marks[0], marks[1]


def _weight(changed: Plane, recoloured: Plane) -> float:
    return cv2.sumElems(changed)[0] + _COLOUR_WEIGHT * cv2.sumElems(recoloured)[0]


def _is_in_page_ink(marked: Plane, other: Plane, changed: Plane, background: int | None) -> bool:
    """On a page, any lettering in the page's own ink is other content."""
    if background is None:
        return False
    darker = np.mean((marked < other)[changed > 0])
    return bool((darker if background > _MIDDLE_GREY else 1 - darker) > _MAX_SHARE_IN_PAGE_INK)


def _grey(picture: Picture) -> Plane:
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def _recoloured(first: Picture, second: Picture, margin: float) -> Plane:
    """How far the colours differ beyond what halving their resolution explains."""
    most = cv2.subtract(
        largest_channel(cv2.absdiff(first, second)), np.array(margin + _COLOUR_MARGIN)
    )
    return cv2.morphologyEx(most, cv2.MORPH_OPEN, _COLOUR_BLEED)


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
