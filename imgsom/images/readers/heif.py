"""HEIC and HEIF, from the embedded thumbnail when that is a true, large enough copy."""

import io

from PIL import Image
from pillow_heif import HeifImageFile

from imgsom.images.colour_spaces import from_code_points
from imgsom.images.limits import Budget
from imgsom.images.picture import fitted_size
from imgsom.images.readers.items import Items
from imgsom.images.readers.source import Source


def read(data: bytes, budget: Budget) -> Source:
    items = Items(data)
    file = io.BytesIO(items.without_metadata())
    image: Image.Image = HeifImageFile(file)  # type: ignore[no-untyped-call]
    size, truncated = image.size, items.is_truncated()  # libheif has cropped and turned it
    budget.admit(size, 0)
    if image.draft(None, fitted_size(*size, budget.longest)) is None and truncated:
        raise OSError("the file is truncated")
    budget.admit(image.size, 12, len(data))
    image.load()
    colours = image.info.get("icc_profile")
    if named := image.info.get("nclx_profile"):
        colours = from_code_points(named["color_primaries"], named["transfer_characteristics"])
    return Source(image, size, items.metadata(), 1, colours, items.count_frames(), truncated)
