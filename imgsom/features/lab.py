"""CIELAB histograms."""

import cv2

from imgsom.features.base import Extractor, Floats, Picture
from imgsom.features.histograms import channel_histograms

# OpenCV stores a and b around 128. Photos rarely leave 64 on either side, so the bins are spent
# there. The spans start half a bin early to put neutral grey in the middle of a bin: on an edge,
# the faintest tint would move every pixel of a black-and-white photo.
_SPANS = [(0, 256), (60, 188), (60, 188)]


class Lab(Extractor):
    """Root shares of 16 bins for each of L, a and b."""

    name = "lab"
    summary = "Colours as people see them; cannot tell one big blob from ten small ones"

    def extract(self, picture: Picture) -> Floats:
        return channel_histograms(cv2.cvtColor(picture, cv2.COLOR_RGB2Lab), 16, _SPANS)
