"""What happens to a photo that is reused, and look-alikes that share only a part. All seeded."""

import numpy as np
from PIL import Image, ImageOps

from benchmarks import duplicates_edits as light
from imgsom.evaluate import edits
from imgsom.evaluate.edits import add_margins, crop, screenshot, stick, straighten, thumbnail, tone


def crop_tightly(image, rng):
    return crop(image, rng, 0.4, 0.5)


def stretch(image, rng):
    size = edits.pick(rng, [(224, 224)] * 3 + [(299, 299), (128, 128), (640, 360)])
    return image.resize(size, edits.pick(rng, edits.RESAMPLINGS))


def mix(image, rng):
    steps = [straighten, crop, tone, light.mirror, stick, add_margins, stretch, screenshot]
    return edits.mix(image, rng, steps)


EDITS = {
    "straightened": straighten,
    "cropped to 40-80%": crop,
    "cropped to 40-50%": crop_tightly,
    "margins": add_margins,
    "stretched": stretch,
    "screenshot": screenshot,
    "stickers": stick,
    "filters": tone,
    "64 px": thumbnail,
    "mixed": mix,
}


def edited_file(image, edit, rng):
    """The bytes and the extension of a file that holds `image` after the named edit."""
    return light.encode(EDITS[edit](image, rng), quality=int(rng.integers(70, 95))), "jpg"


def alike_but_for_the_photo(edit, images, seed):
    """The very same interface, border or badge around or on each of `images`."""
    size = images[0].size
    return [edit(ImageOps.fit(image, size), np.random.default_rng(seed)) for image in images]


def in_a_frame(image, rng):
    """A wide, patterned frame, with more corners in it than most photos have."""
    size = np.multiply(image.size, 1.5).astype(int)
    cells = rng.integers(256, size=(size[1] // 14, size[0] // 14, 3), dtype=np.uint8)
    frame = Image.fromarray(cells).resize(size.tolist(), Image.NEAREST)
    frame.paste(image, ((size - image.size) // 2).tolist())
    return frame
