"""Photographs from scikit-image's wheel, and pictures as a library would store them."""

import io
from functools import cache

from PIL import Image
from skimage import data

from imgsom.images import decode, pack, unpack

NAMES = ("astronaut", "chelsea", "coffee", "rocket", "camera", "immunohistochemistry")


@cache
def photo(name):
    image = Image.fromarray(getattr(data, name)()).convert("RGB")
    image.thumbnail((400, 400))
    return image


def stored(source):
    """`source` is a Pillow image or a file's bytes."""
    if isinstance(source, Image.Image):
        buffer = io.BytesIO()
        source.save(buffer, "PNG", compress_level=0)
        source = buffer.getvalue()
    return unpack(pack(decode(source, "picture").picture))
