"""Intensity histogram."""

import cv2

from imgsom.features.base import Extractor, Floats, Picture
from imgsom.features.histograms import channel_histograms


class Grey(Extractor):
    """Root shares of 8 equal bins of Rec. 601 luma."""

    name = "grey"
    summary = "How light and dark a picture is; blind to colour"

    def extract(self, picture: Picture) -> Floats:
        return channel_histograms(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), 8, [(0, 256)])
