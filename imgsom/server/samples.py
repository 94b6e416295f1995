"""Sample photos: crops and colour gradings of the photographs inside scikit-image's wheel.

Each source is CC0 or in the public domain; `skimage.data` gives its origin and its author.
"""

import colorsys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from imgsom.images import Picture, decode, pack
from imgsom.library import Library, Progress

# File, the name of its crops, how many, and the hues (in turns) that it is graded to.
_SOURCES: list[tuple[str, str, int, tuple[float, float] | None]] = [
    ("astronaut.png", "astronaut", 84, None),
    ("chelsea.png", "cat", 84, None),
    ("coffee.png", "coffee", 90, None),
    ("rocket.jpg", "rocket", 78, None),
    ("hubble_deep_field.jpg", "galaxies", 24, None),
    ("retina.jpg", "retina", 18, None),
    ("ihc.png", "tissue", 24, None),
    ("camera.png", "photographer", 60, (0.50, 0.62)),
    ("grass.png", "grass", 42, (0.18, 0.33)),
    ("gravel.png", "gravel", 30, (0.42, 0.55)),
    ("brick.png", "bricks", 24, (0.0, 0.06)),
    ("coins.png", "coins", 42, (0.09, 0.14)),
]
SAMPLES = sum(count for _, _, count, _ in _SOURCES)
_SIZE = 480, 360


def samples_folder(library: Library) -> Path:
    return library.folder / "imgsom-samples"


def write_samples(folder: Path, progress: Progress) -> None:
    """The same files every time, in a subfolder for each source."""
    spec = find_spec("skimage")  # its data is found without the cost of importing it
    assert spec is not None and spec.origin is not None
    random = np.random.default_rng(0)
    done = 0
    for file, name, count, hues in _SOURCES:
        data = (Path(spec.origin).parent / "data" / file).read_bytes()
        source = decode(data, longest=1024).picture
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number in range(1, count + 1):
            picture = _crop(source, random)
            if hues:
                picture = _tinted(picture, random.uniform(*hues), random.uniform(0.2, 0.45))
            curve = (np.linspace(0, 1, 256) ** random.uniform(0.65, 1.2) * 255).astype(np.uint8)
            path = _path(folder, name, number)
            if not path.exists():
                scratch = folder / ".next"
                scratch.write_bytes(pack(cast(Picture, cv2.LUT(picture, curve))))
                scratch.replace(path)
            done += 1
            progress("Making sample photos", done, SAMPLES)


def _crop(source: Picture, random: np.random.Generator) -> Picture:
    height, width = source.shape[:2]
    scale = min(width / _SIZE[0], height / _SIZE[1]) * random.uniform(0.35, 0.95)
    kept_width, kept_height = (round(side * scale) for side in _SIZE)
    top = round(random.beta(1, 1.4) * (height - kept_height))
    left = round(random.uniform() * (width - kept_width))
    crop = source[top : top + kept_height, left : left + kept_width]
    crop = crop[:, :: random.choice((-1, 1))]
    return cast(Picture, cv2.resize(crop, _SIZE, interpolation=cv2.INTER_CUBIC))


def _tinted(picture: Picture, hue: float, saturation: float) -> Picture:
    """A grey picture in one hue, with black and white kept."""
    shades = [colorsys.hls_to_rgb(hue % 1, level / 255, saturation) for level in range(256)]
    return cast(Picture, cv2.LUT(picture, (np.array([shades]) * 255).astype(np.uint8)))


def remove_sample_files(folder: Path) -> None:
    """Only those that `write_samples` makes: anything else that was put there stays."""
    for _, name, count, _ in _SOURCES:
        for number in range(1, count + 1):
            _path(folder, name, number).unlink(missing_ok=True)
        with suppress(OSError):
            (folder / name).rmdir()
    with suppress(OSError):
        folder.rmdir()


def _path(folder: Path, name: str, number: int) -> Path:
    return folder / name / f"{name}-{number:02}.jpg"
