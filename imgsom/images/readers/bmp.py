"""BMP, which has no metadata."""

import io

from PIL.BmpImagePlugin import BmpImageFile

from imgsom.images.limits import Budget
from imgsom.images.readers.source import Source, load_whole


def read(data: bytes, budget: Budget) -> Source:
    image = BmpImageFile(io.BytesIO(data))
    budget.admit(image.size, 4)
    load_whole(image)
    return Source(image, image.size)
