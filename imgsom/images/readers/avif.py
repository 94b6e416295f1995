"""AVIF. Pillow decodes it, and leaves the colour space and the crop to us."""

import io
import struct

from PIL import Image
from PIL.AvifImagePlugin import AvifImageFile

from imgsom.images.colour import crop
from imgsom.images.colour_spaces import from_code_points
from imgsom.images.limits import Budget
from imgsom.images.metadata import Metadata
from imgsom.images.readers.items import Items
from imgsom.images.readers.source import Source
from imgsom.images.readers.unlimited import unlimited

_File = unlimited(AvifImageFile)


def read(data: bytes, budget: Budget) -> Source:
    items = Items(data)
    file = _File(io.BytesIO(items.without_metadata()))
    budget.admit(file.size, 12, len(data))
    file.load()
    image: Image.Image = file
    colours = file.info.get("icc_profile")
    for box in items.properties():
        if box.kind == b"clap":
            image = _clean_aperture(image, box.body)
        elif box.kind == b"colr" and box.body.startswith(b"nclx"):
            colours = colours or from_code_points(*struct.unpack_from(">2H", box.body, 4))
    # Pillow reports the container's rotation and mirroring as Exif. The file's own is only a note.
    turns = Metadata()
    turns.add_exif(file.info.get("exif", b""))
    orientation, truncated = turns.orientation(), items.is_truncated()
    return Source(
        image, image.size, items.metadata(), orientation, colours, file.n_frames, truncated
    )


def _clean_aperture(image: Image.Image, box: bytes) -> Image.Image:
    """The box holds four fractions: a width, a height, and how far off centre they lie."""
    fractions = list(struct.iter_unpack(">iI", box[:32]))
    if not all(denominator for _, denominator in fractions):
        return image
    width, height, across, down = (numerator / denominator for numerator, denominator in fractions)
    left, top = int((image.width - width) / 2 + across), int((image.height - height) / 2 + down)
    right, bottom = left + round(width), top + round(height)
    is_inside = 0 <= left < right <= image.width and 0 <= top < bottom <= image.height
    return crop(image, (left, top, right, bottom)) if is_inside else image
