"""Compare two pictures, pixel by pixel, once they are aligned and in one tone."""

from dataclasses import dataclass

import cv2
import numpy as np

from imgsom.copies.signature import Placement
from imgsom.copies.tone import Toned
from imgsom.copies.watermark import Plane, lettered, paper

_LEVELS = np.arange(256)
_BOX = np.ones((3, 3), np.uint8)
_NEAR = np.ones((31, 31), np.uint8)


@dataclass(frozen=True)
class Verdict:
    """Two pictures are the same."""

    placement: Placement  # of the inner picture in the outer
    marred: int | None  # the outer (0) or inner (1) picture, if it is greyed or watermarked


def compare(toned: Toned, placement: Placement, *, plain: bool) -> Verdict | None:
    """None if they differ by more than compression noise and a watermark."""
    a, b = _equally_sharp(*toned.planes)
    contrasts = _contrast(a), _contrast(b)
    contrast, difference = cv2.min(*contrasts), cv2.absdiff(a, b)
    busy, errors = contrast[::4, ::4].ravel(), difference[::4, ::4].ravel()
    # Compression errs more where the picture is busy. Flat areas agree whatever the pictures.
    relative = (errors / (1 + busy / np.float32(16)))[busy > 3]
    if len(relative) < 10:
        return None
    noise = float(np.sort(relative)[len(relative) // 2])
    # The less there is to go on, the closer the match must be.
    if noise > (0.55 if plain else min(1.6, 0.8 + 2 * len(relative) / len(busy))):
        return None

    background = next((level for level in map(paper, (a, b)) if level is not None), None)
    # On a page one word matters, unless resampling has already disturbed every letter.
    floor, allowance = (
        (7, a.size / 250) if background is None else (4, 10 + 1500 * min(noise, 0.6) ** 3)
    )
    # Clipped highlights and shadows follow no tone curve, so a change of tone widens the margin.
    margins = floor + 4 * noise + 0.25 * toned.shift + _LEVELS * (0.12 + noise / 6)

    def excess(share: float) -> Plane:
        table = np.minimum(share * margins, 255).astype(np.uint8)
        return cv2.subtract(difference, cv2.LUT(contrast, table))

    changed = excess(1)
    if cv2.sumElems(changed)[0] <= allowance:
        return Verdict(placement, toned.greyed)
    # The faint parts of a change, near its plain ones, complete its shape.
    marked = lettered(a, b, cv2.min(excess(0.6), cv2.dilate(changed, _NEAR)), contrasts)
    if marked is None:
        return None
    if background is not None:
        # On a page, any lettering in the page's own ink is other content.
        darker = np.mean(((a, b)[marked] < (b, a)[marked])[changed > 0])
        if (darker if background > 127 else 1 - darker) > 0.02:
            return None
    return Verdict(placement, marked)


def _contrast(grey: Plane) -> Plane:
    return cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _BOX)


def _equally_sharp(a: Plane, b: Plane) -> tuple[Plane, Plane]:
    """Undo the sharpening that many programs apply on export."""
    difference = cv2.subtract(b, a, dtype=cv2.CV_16S)
    if cv2.norm(difference, cv2.NORM_L1) < a.size:
        return a, b
    mean = cv2.addWeighted(a, 0.5, b, 0.5, 0)
    detail = cv2.subtract(mean, cv2.GaussianBlur(mean, (9, 9), 1.6), dtype=cv2.CV_16S)
    x, y = (plane[::2, ::2].astype(np.float32).ravel() for plane in (detail, difference))
    # Only if sharpness explains most of the difference; a watermark adds detail in one place.
    if np.mean(np.sign(x * y)) ** 2 < 0.1:
        return a, b
    amount = float(np.clip(x @ y / (x @ x + 1), -1.2, 1.2))
    return cv2.addWeighted(a, 1, detail, amount, 0, dtype=cv2.CV_8U), b
