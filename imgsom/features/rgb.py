"""Red, green and blue histograms."""

from imgsom.features.base import Extractor, Floats, Picture
from imgsom.features.histograms import channel_histograms


class Rgb(Extractor):
    """Root shares of 16 equal bins for each of red, green and blue."""

    name = "rgb"
    summary = "Amounts of red, green and blue; sees colour, but not as people do"

    def extract(self, picture: Picture) -> Floats:
        return channel_histograms(picture, 16, [(0, 256)] * 3)
