"""Edited copies of a picture, which serve as queries where there are no labels."""

from collections.abc import Callable

import cv2
import numpy as np

from imgsom.images import Picture, shrink, unpack

Edit = Callable[[Picture, np.random.Generator], Picture]


def _crop(picture: Picture, rng: np.random.Generator) -> Picture:
    """Anywhere, keeping 60 to 80% of each side."""
    height, width = np.ceil(picture.shape[:2] * rng.uniform(0.6, 0.8, 2)).astype(int)
    top, left = rng.integers((len(picture) - height + 1, picture.shape[1] - width + 1))
    return picture[top : top + height, left : left + width]


def _resize(picture: Picture, rng: np.random.Generator) -> Picture:
    """To a half or down to a third of the stored size."""
    return shrink(picture, max(1, round(max(picture.shape[:2]) / rng.uniform(2, 3))))


def _recompress(picture: Picture, rng: np.random.Generator) -> Picture:
    """As a JPEG of quality 20 to 40."""
    options = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(20, 41))]
    return unpack(cv2.imencode(".jpg", picture[..., ::-1], options)[1].tobytes())


def _brightness(picture: Picture, rng: np.random.Generator) -> Picture:
    """Up or down by 15 to 30%."""
    gain = 1 + rng.choice((-1, 1)) * rng.uniform(0.15, 0.3)
    return np.asarray((picture * gain).round().clip(0, 255), np.uint8)


EDITS: dict[str, Edit] = {
    "crop": _crop,
    "resize": _resize,
    "recompress": _recompress,
    "brightness": _brightness,
}
