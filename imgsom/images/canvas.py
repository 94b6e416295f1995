"""A picture with its transparency kept, as a sketch needs it."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from imgsom.images import metadata
from imgsom.images.decode import decode
from imgsom.images.formats import open_image


def decode_canvas(file: tuple[bytes, str]) -> NDArray[np.uint8]:
    """A file's bytes and name as uint8 (h, w, 4), with no side over 256."""
    decoded = decode(*file)
    paint = np.full_like(decoded.picture, 255)
    if decoded.facts.format not in ("JPEG", "RAW"):
        with open_image(file[0], decoded.facts.format) as image:
            if image.has_transparency_data:
                alpha = image.convert("RGBA").getchannel("A")
                orientation = metadata.orientation(image)
                height, width = paint.shape[:2]
                size = (height, width) if orientation >= 5 else (width, height)
                small = alpha.resize(size, Image.Resampling.BOX).convert("RGB")
                paint = metadata.turn_upright(np.asarray(small), orientation)
    # The decoder laid the paint on white paper; this takes the paper away again.
    colours = 255 - (255 - decoded.picture) * (255 / np.maximum(paint, 1))
    return np.dstack([colours.round().clip(0, 255).astype(np.uint8), paint[..., 0]])
