"""Small made-up photos, each different, for tests of the library and the commands."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

COMMAND = [sys.executable, "-m", "imgsom"]


def draw(seed, size=(96, 64)):
    """Soft patches of colour with a little grain."""
    rng = np.random.default_rng(seed)
    patches = np.clip(rng.integers(0, 256, 3) + rng.normal(0, 45, (3, 4, 3)), 0, 255)
    soft = Image.fromarray(patches.astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)
    grain = rng.normal(0, 4, (size[1], size[0], 1))
    return Image.fromarray(np.clip(np.asarray(soft) + grain, 0, 255).astype(np.uint8))


def put(path, seed, **options):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draw(seed).save(path, **options)
    return path


def fill(folder, count, first=0):
    return [put(Path(folder) / f"{seed:04}.jpg", seed) for seed in range(first, first + count)]


def ids_by_path(library):
    """Every searchable file."""
    return {photo.path: photo.id for photo in library.photos()}


def run(*arguments, **options):
    """The real command, in a process of its own."""
    arguments = [*COMMAND, *map(os.fspath, arguments)]
    return subprocess.run(arguments, capture_output=True, encoding="utf-8", timeout=120, **options)
