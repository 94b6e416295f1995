"""Multi-level Haar wavelet statistics."""

import cv2
import numpy as np

from imgsom.features.base import Extractor, Floats, Picture

_SIDE = 128
_LEVELS = 5
# Photos vary far less in a and b than in L.
_CHANNEL_GAINS = np.array([1, 3, 3], dtype=np.float32) / 255
_LAYOUT_WEIGHT = 0.2


class Haar(Extractor):
    """Five levels of Haar details of L, a and b, and the 4 x 4 approximation that remains.

    Each band gives the roots of its mean and root-mean-square size: two moments tell a few
    strong edges from even texture.
    """

    name = "haar"
    summary = "Texture at five scales and coarse layout; blind to which colours make them up"

    def extract(self, picture: Picture) -> Floats:
        import pywt

        square = cv2.resize(picture, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
        lab = (cv2.cvtColor(square, cv2.COLOR_RGB2Lab) - np.float32(128)) * _CHANNEL_GAINS
        approximation, *details = pywt.wavedec2(lab.transpose(2, 0, 1), "haar", level=_LEVELS)
        parts = [approximation.ravel() * (_LAYOUT_WEIGHT / 2**_LEVELS)]
        for level, bands in zip(range(_LEVELS, 0, -1), details, strict=True):
            # The orthonormal transform doubles coefficients with each level.
            sizes = np.abs(bands).reshape(9, -1) / 2**level
            parts += [np.sqrt(sizes.mean(axis=1)), np.square(sizes).mean(axis=1) ** 0.25]
        return np.concatenate(parts, dtype=np.float32)
