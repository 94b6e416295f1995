"""What goes behind a transparent picture: white, unless the picture would vanish on it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from imgsom.images.picture import Picture

# Dark enough for white to stand out, and light enough for black.
_DARK_LEVEL = 96
_VISIBLE_STEP = 32
# White is given up when it hides this much outline for each unit of detail that it shows.
_MOST_HIDDEN = 0.5


def with_backdrop(on_white: Picture, alpha: NDArray[np.uint8]) -> Picture:
    """`on_white` as it is, or on dark grey if it is white or pale artwork."""
    if alpha.min() == 255:
        return on_white
    darkening = (255 - alpha[..., None]) * np.float32((255 - _DARK_LEVEL) / 255)
    on_dark: Picture = (on_white - darkening).round().clip(0).astype(np.uint8)
    if _contrast(on_white) < _VISIBLE_STEP <= _contrast(on_dark):
        return on_dark
    shown = _edges(on_white)
    # The pale fringe of a cut-out lies beside an edge that shows, so it hides nothing.
    near_shown = cv2.dilate(shown, np.ones((5, 5), np.uint8))
    hidden = np.count_nonzero(_edges(on_dark) > near_shown)
    return on_dark if hidden > _MOST_HIDDEN * np.count_nonzero(shown) else on_white


def _contrast(picture: Picture) -> int:
    return max(int(np.ptp(channel)) for channel in cv2.split(picture))


def _edges(picture: Picture) -> NDArray[np.uint8]:
    steps = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return np.asarray(np.maximum.reduce(cv2.split(steps)) >= _VISIBLE_STEP, np.uint8)
