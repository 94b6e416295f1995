"""Pictures for the extractors' tests: the drawn fixtures, and scikit-image's photographs."""

from functools import cache

import cv2
import numpy as np
from skimage import data

import imgsom
from fixtures.draw import FOLDER

CLASSICAL = ["grey", "rgb", "lab", "segments", "haar", "fusion"]
PHOTOS = ["astronaut", "chelsea", "coffee", "rocket", "brick", "grass", "gravel", "coins"]


def drawn(name):
    return imgsom.load_image(FOLDER / f"{name}.png")


@cache
def photo(name):
    pixels = getattr(data, name)()
    return pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)


def views(name, count, seed=0):
    """Overlapping crops of a photograph, in varied light."""
    rng = np.random.default_rng(seed)
    source = photo(name)
    for _ in range(count):
        rows, columns = (np.array(source.shape[:2]) * rng.uniform(0.55, 0.9, 2)).astype(int)
        top, left = rng.integers(source.shape[0] - rows), rng.integers(source.shape[1] - columns)
        crop = source[top : top + rows, left : left + columns]
        small = cv2.resize(crop, (200, 160), interpolation=cv2.INTER_AREA)
        yield cv2.convertScaleAbs(small, alpha=rng.uniform(0.7, 1.2))


def distances(a, b):
    return np.linalg.norm(a[:, None].astype(float) - b, axis=2)
