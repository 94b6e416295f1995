"""Frames as a hand-held camera takes them."""

import datetime

import numpy as np
from PIL import Image, ImageFilter
from skimage import data

from tests.images.files import exif_of

START = datetime.datetime(2024, 6, 1, 12)


def frame(scene, step, *, blur=0, stops=0, size=None):
    """Each step shifts the view and moves a ball through it."""
    pixels = np.array(Image.fromarray(getattr(data, scene)()).convert("RGB").resize((440, 330)))
    left = 4 * (step % 10)
    pixels[250:290, 40 + 37 * (step % 9) :][:, :40] = 200, 30, 160
    view = pixels[3 * (step % 7) :, left:][:300, :400] * 2 ** (stops / 2.2)
    image = Image.fromarray(view.clip(0, 255).astype(np.uint8))
    if size:  # with detail that only this size has
        grid = np.indices(size[::-1]) // 3 % 2
        detail = 30 * (grid[0] ^ grid[1])[..., None] * (np.arange(size[0]) < size[0] // 8)[:, None]
        large = np.asarray(image.resize(size)) * 0.85 + detail
        image = Image.fromarray(large.astype(np.uint8))
    return image.filter(ImageFilter.GaussianBlur(blur)) if blur else image


def recorded(seconds, model="One", **tags):
    taken = (START + datetime.timedelta(seconds=seconds)).strftime("%Y:%m:%d %H:%M:%S")
    return exif_of({"Model": model}, {"DateTimeOriginal": taken, **tags})


def shoot(folder, scene, count, *, soft=()):
    """A burst at one frame a second, in which the frames `soft` are out of focus."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{scene}-{step}.jpg" for step in range(count)]
    for step, path in enumerate(paths):
        image = frame(scene, step, blur=1.2 * (step in soft))
        image.save(path, quality=90, exif=recorded(step + 9000 * len(scene)))
    return list(map(str, paths))
