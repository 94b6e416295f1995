"""Whether two files of one picture differ in a detail that their stored pictures are too small for.

A retouched spot, or another figure on a form, is a small place where the two differ far more than
anywhere else. Resampling and compression differ a little everywhere, and most at edges.
"""

import cv2
import numpy as np

from imgsom.images import Picture

DETAIL_SIDE = 1536
"""The longest side at which to compare."""

_NEIGHBOURS = np.ones((3, 3), np.uint8)
# For luma and the two chroma planes, which JPEG stores more coarsely.
_BLURS = 1.0, 3.0, 3.0
_LEAST_DIFFERENCE = 16  # levels
_NOISE_QUANTILE, _TIMES_NOISE = 0.998, 5


def differ_in_detail(first: Picture, second: Picture) -> bool:
    """Of two pictures with the same frame and tone, of any sizes."""
    small, large = sorted((first, second), key=np.size)
    large = np.asarray(cv2.resize(large, small.shape[1::-1], interpolation=cv2.INTER_AREA))
    planes = (cv2.split(cv2.cvtColor(one, cv2.COLOR_RGB2YCrCb)) for one in (small, large))
    for blur, *pair in zip(_BLURS, *planes, strict=True):
        a, b = (cv2.GaussianBlur(plane, (0, 0), blur) for plane in pair)
        # Only what no neighbour explains counts, so that an edge may move by a pixel.
        excess = np.maximum.reduce(
            [cv2.subtract(one, cv2.dilate(other, _NEIGHBOURS)) for one, other in ((a, b), (b, a))]
            + [cv2.subtract(cv2.erode(other, _NEIGHBOURS), one) for one, other in ((a, b), (b, a))]
        )
        noise = np.quantile(excess[::2, ::2], _NOISE_QUANTILE)
        if excess.max() > _LEAST_DIFFERENCE + _TIMES_NOISE * noise:
            return True
    return False
