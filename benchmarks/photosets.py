"""Folders of real files in any number, made from the shared photos and cached."""

import functools

import cv2
import numpy as np
from PIL import Image

from benchmarks.crops import CACHE, shared_data
from fixtures.faults import shrunk
from fixtures.light_edits import EDITS

SETS = ("wang", "flowers17", "holidays")


def half_of(name, half):
    """Thresholds are fitted on half 0 and reported on half 1. No scene of holidays is in both."""
    paths = sorted((shared_data() / name).rglob("*.jpg"))
    if name != "holidays":
        return paths[half::2]
    scenes = set(sorted({path.parent for path in paths})[half::2])
    return [path for path in paths if path.parent in scenes]


def cached(name, count, write, suffix=".jpg", per_folder=500):
    """A folder of `count` files, file i being made by `write(i, path)`."""
    folder = CACHE / f"{name}-{count}"
    if not folder.exists():
        unfinished = folder.with_suffix(".part")
        for number in range(count):
            path = unfinished / f"{number // per_folder:04}" / f"{number:07}{suffix}"
            path.parent.mkdir(parents=True, exist_ok=True)
            write(number, path)
        unfinished.rename(folder)
    return folder


@functools.cache
def small_sources():
    sets = ("wang", "holidays", "flowers17")
    paths = [path for name in sets for path in sorted((shared_data() / name).rglob("*.jpg"))]
    return [
        cv2.imread(str(paths[place])) for place in np.random.default_rng(0).permutation(len(paths))
    ]


def random_part(source, size, rng):
    scale = min(source.shape[1] / size[0], source.shape[0] / size[1]) * rng.uniform(0.4, 0.9)
    width, height = int(size[0] * scale), int(size[1] * scale)
    left, top = rng.integers(source.shape[1] - width), rng.integers(source.shape[0] - height)
    part = source[top : top + height, left : left + width]
    return cv2.resize(part, size, interpolation=cv2.INTER_CUBIC)


def write_crop(number, path):
    """A random part of a shared photo, at wang's size of 384 x 256 or 256 x 384."""
    source = small_sources()[number % len(small_sources())]
    size = (384, 256) if source.shape[1] >= source.shape[0] else (256, 384)
    crop = random_part(source, size, np.random.default_rng(number))
    cv2.imwrite(str(path), crop, [cv2.IMWRITE_JPEG_QUALITY, 90] if path.suffix == ".jpg" else [])


def small_photos(count, suffix=".jpg"):
    return cached(f"small-{suffix[1:]}", count, write_crop, suffix)


def write_diptych(number, path):
    """Parts of two photos side by side. Every tenth file is a cropped copy of the one before."""
    is_copy = number % 10 == 9
    rng = np.random.default_rng(number - is_copy)
    sources = [small_sources()[place] for place in rng.integers(len(small_sources()), size=2)]
    picture = np.hstack([random_part(source, (192, 256), rng) for source in sources])
    cv2.imwrite(str(path), picture[8:-16, 28:-10] if is_copy else picture)


def diptychs(count):
    """Unlike `small_photos`, whose crops overlap ever more, these have a fixed share of copies."""
    return cached("diptychs", count, write_diptych)


def write_photo_or_copy(number, path):
    """Each shared photo in turn. Every tenth file is a lightly edited copy of the one before."""
    picture = Image.fromarray(small_sources()[number - (number + 1) // 10][..., ::-1])
    if number % 10 == 9:
        picture = [*EDITS.values()][number // 10 % len(EDITS)](
            picture, np.random.default_rng(number)
        )
    picture.save(path, quality=70 if number % 10 == 9 else 90)


def photos_with_copies(count):
    """Up to 3,500."""
    return cached("with-copies", count, write_photo_or_copy)


def write_data_set_photo(number, path):
    """Each shared photo once, at 300 pixels; beyond those, four parts of photos in a grid."""
    sources, rng = small_sources(), np.random.default_rng([1, number])
    if number < len(sources):
        picture = shrunk(sources[number], 300)
    else:
        parts = [random_part(sources[at], (150, 110), rng) for at in rng.choice(len(sources), 4)]
        picture = np.vstack([np.hstack(parts[:2]), np.hstack(parts[2:])])
    cv2.imwrite(str(path), picture, [cv2.IMWRITE_JPEG_QUALITY, 80])


def data_set(count):
    """Of the shape of Caltech-101. Its folders serve as classes, but mean nothing."""
    return cached("data-set", count, write_data_set_photo, per_folder=86)


def write_frame(number, path):
    """From a tripod: the light changes slowly, something crosses the scene, and there is noise."""
    frame = cv2.resize(small_sources()[0], (384, 256)) * (0.85 + 0.15 * np.sin(number / 200))
    left, top = number * 3 % 330, 100 + round(80 * np.sin(number / 37))
    frame[top : top + 50, left : left + 50] = small_sources()[1][100:150, 100:150]
    frame += np.random.default_rng(number).normal(0, 2, frame.shape)
    cv2.imwrite(str(path), frame.clip(0, 255).astype(np.uint8))


def time_lapse(count):
    return cached("time-lapse", count, write_frame)


def distinct_copies(name, sources, count, tail=lambda number: b"%d" % number):
    """Copies of `sources` in turn, made distinct by bytes after the picture's end."""

    def write(number, path):
        path.write_bytes(sources[number % len(sources)].read_bytes() + tail(number))

    return cached(name, count, write, sources[0].suffix.lower())


def camera_photos(count):
    return distinct_copies("camera", sorted((shared_data() / "camera").glob("*.jpg")), count)


def heic_photos(count):
    """Phone HEICs of 12 megapixels."""
    folder = shared_data() / "formats/heic"
    names = ("iphone8plus_rotated.heic", "iphone_13_pro_max.HEIC", "IMG_2682.heic")
    sources = [folder / name for name in (*names, "galaxy_s10plus_rotated.heic")]
    return distinct_copies("heic", sources, count, lambda number: b"\0\0\0\x10free%08d" % number)
