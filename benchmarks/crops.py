"""Descriptors of random crops of real photos, in any number: the data for map and search timings.

The descriptor is independent of imgsom's extractors, so timings stay comparable when those change.
Run `python -m benchmarks.crops COUNT [DIMENSIONS]` to fill the cache ahead of a timing.
"""

import os
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

CACHE = Path(tempfile.gettempdir()) / "imgsom-benchmarks"
SIDE = 24
BLOCKS = (196, 48, 48, 128)  # joint colours, colour channels, colour layout, gradient layout


def shared_data() -> Path:
    if not os.environ.get("IMGSOM_TEST_DATA"):
        sys.exit("Set IMGSOM_TEST_DATA to the folder that holds the wang photos.")
    return Path(os.environ["IMGSOM_TEST_DATA"])


def crop_descriptors(count: int, dimensions: int = 128, seed: int = 0) -> np.ndarray:
    """(count, dimensions) float32, memory-mapped and read-only, with up to 420 dimensions.

    Row i describes a crop of wang photo i % 1000. Every seed gives other crops in the same space,
    which makes queries: `crop_descriptors(1000, seed=1)`.
    """
    path = CACHE / f"crops-{count}x{dimensions}-{seed}.npy"
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        unfinished = path.with_suffix(f".{os.getpid()}.part")
        out = np.lib.format.open_memmap(unfinished, "w+", np.float32, (count, dimensions))
        photos = [read_lab(file) for file in sorted((shared_data() / "wang").rglob("*.jpg"))]
        project = fit_projection(photos, dimensions)
        rng = np.random.default_rng([1, seed])
        for start in range(0, count, len(photos)):
            out[start : start + len(photos)] = project(describe(photos[: count - start], rng))
        out.flush()
        unfinished.replace(path)
    return np.load(path, mmap_mode="r")


def read_lab(file):
    return cv2.cvtColor(cv2.imread(str(file), cv2.IMREAD_REDUCED_COLOR_4), cv2.COLOR_BGR2LAB)


def fit_projection(photos, dimensions):
    """Centre, give each block equal variance, normalise, and keep the leading components."""
    rng = np.random.default_rng(0)
    raw = np.concatenate([describe(photos, rng) for _ in range(4)])
    mean = raw.mean(axis=0)
    spreads = np.sqrt(np.add.reduceat(raw.var(axis=0), np.cumsum((0, *BLOCKS[:-1]))))

    def balance(rows):
        rows = (rows - mean) / np.repeat(spreads, BLOCKS)
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    axes = np.linalg.svd(balance(raw), full_matrices=False)[2][:dimensions]
    return lambda rows: balance(rows) @ axes.T


def describe(photos, rng):
    """One random crop of each photo, 30 to 90% of each side, as 420 raw numbers."""
    crops = np.empty((len(photos), SIDE, SIDE, 3), np.uint8)
    for crop, photo, draw in zip(crops, photos, rng.random((len(photos), 4)), strict=True):
        height, width = (photo.shape[:2] * (0.3 + 0.6 * draw[:2])).astype(int)
        top, left = int(draw[2] * (len(photo) - height)), int(draw[3] * (photo.shape[1] - width))
        cv2.resize(photo[top : top + height, left : left + width], (SIDE, SIDE), crop)

    def histograms(bins, size, weights=None):
        flat = bins.reshape(len(crops), -1) + size * np.arange(len(crops))[:, None]
        counts = np.bincount(flat.ravel(), weights, size * len(crops)).reshape(-1, size)
        return np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))

    light = crops[..., 0]
    a, b = (np.clip(crops[..., channel], 88, 183) - 88 for channel in (1, 2))
    down, across = np.gradient(light.astype(np.float32), axis=(1, 2))
    angles = (np.arctan2(down, across) * (8 / np.pi) + 8.5).astype(int) % 8
    quarter = np.arange(SIDE) * 4 // SIDE
    cells = quarter[:, None] * 4 + quarter
    layout = cv2.resize(crops.reshape(-1, SIDE, 3), (4, 4 * len(crops)), None, 0, 0, cv2.INTER_AREA)
    blocks = [
        histograms(light // 64 * 49 + a // 14 * 7 + b // 14, 196),
        histograms(np.stack([light // 16, 16 + a // 6, 32 + b // 6], axis=1), 48),
        layout.reshape(len(crops), -1),
        histograms(cells * 8 + angles, 128, np.sqrt(down**2 + across**2).ravel()),
    ]
    return np.hstack(blocks, dtype=np.float32)


if __name__ == "__main__":
    print(crop_descriptors(*map(int, sys.argv[1:])).filename)
