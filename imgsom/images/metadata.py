"""Orientation and date from EXIF. A broken block never costs the picture."""

import re
from contextlib import suppress
from datetime import datetime

import numpy as np
from PIL import ExifTags, Image

from imgsom.images.picture import Picture


def orientation(image: Image.Image) -> int:
    """The EXIF orientation, 1 to 8, that a loaded image still needs.

    Pillow's TIFF reader and libheif turn the pixels themselves and then report 1.
    """
    with suppress(Exception):
        value = image.getexif().get(ExifTags.Base.Orientation)
        if isinstance(value, int) and 1 <= value <= 8:
            return value
    return 1


def turn_upright(picture: Picture, orientation: int) -> Picture:
    if orientation >= 5:
        picture = picture.transpose(1, 0, 2)
    if orientation in (2, 3, 6, 7):
        picture = picture[:, ::-1]
    if orientation in (3, 4, 7, 8):
        picture = picture[::-1]
    return np.require(picture, requirements=["C", "W"])


def date_taken(image: Image.Image) -> str | None:
    """The camera's local time as `YYYY-MM-DDTHH:MM:SS`."""
    with suppress(Exception):
        tags = image.getexif().get_ifd(ExifTags.IFD.Exif)
        text = tags.get(ExifTags.Base.DateTimeOriginal) or tags[ExifTags.Base.DateTimeDigitized]
        year, month, day, hour, minute, second = map(int, re.findall(r"\d+", text)[:6])
        return datetime(year, month, day, hour, minute, second).isoformat()
    return None
