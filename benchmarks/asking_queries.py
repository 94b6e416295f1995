"""Colour and sketch queries made from a photo, in ways that differ as people and tools do.

Each maker takes a picture and a NumPy random generator. None shares code with the search.
"""

import cv2
import numpy as np
from PIL import Image


def clustered(pixels, count, rng):
    """Centres and labels of k-means on (n, 3) pixels."""
    cv2.setRNGSeed(int(rng.integers(1 << 30)))
    stop = (cv2.TERM_CRITERIA_MAX_ITER, 10, 0)
    _, labels, centres = cv2.kmeans(np.float32(pixels), count, None, stop, 1, cv2.KMEANS_PP_CENTERS)
    return centres, labels.ravel()


def palette(colours, shares):
    codes = ["#" + bytes(colour).hex() for colour in np.uint8(np.clip(np.round(colours), 0, 255))]
    return [(code, float(share)) for code, share in zip(codes, shares, strict=True) if share > 0]


def k_means(picture, rng, count=5):
    centres, labels = clustered(picture[::4, ::4].reshape(-1, 3), count, rng)
    return centres, 100 * np.bincount(labels, minlength=count) / len(labels)


def k_means_in_lab(picture, rng):
    centres, shares = k_means(cv2.cvtColor(picture, cv2.COLOR_RGB2Lab), rng)
    return palette(cv2.cvtColor(np.uint8(centres.round())[None], cv2.COLOR_Lab2RGB)[0], shares)


def by_pillow(picture, method):
    reduced = Image.fromarray(picture[::2, ::2]).quantize(5, method)
    counts, indices = np.array(reduced.getcolors()).T
    return palette(np.reshape(reduced.getpalette(), (-1, 3))[indices], 100 * counts / counts.sum())


def largest_of_eight(picture, rng):
    centres, shares = k_means(picture, rng, 8)
    largest = np.argsort(-shares)[:5]
    return palette(centres[largest], shares[largest])


def by_eye(picture, rng):
    """Colours a little off and cut to three hex digits; shares to the nearest tenth."""
    centres, shares = k_means(picture, rng)
    colours = np.round((centres + rng.normal(0, 6, centres.shape)) / 17) * 17
    return palette(colours, np.round(shares, -1))


PALETTES = {
    "5 colours, k-means in RGB": lambda picture, rng: palette(*k_means(picture, rng)),
    "5 colours, k-means in LAB": k_means_in_lab,
    "5 colours, median cut": lambda picture, _: by_pillow(picture, Image.Quantize.MEDIANCUT),
    "5 colours, octree": lambda picture, _: by_pillow(picture, Image.Quantize.FASTOCTREE),
    "the largest 5 of 8 colours": largest_of_eight,
    "5 colours, as if by eye": by_eye,
    "5 colours, no shares": lambda picture, rng: [c for c, _ in palette(*k_means(picture, rng))],
    "3 colours": lambda picture, rng: palette(*k_means(picture, rng, 3)),
}


def blurred(picture, rng):
    return cv2.GaussianBlur(picture, (0, 0), max(picture.shape) / 30)


def posterised(picture, rng):
    """Four levels a channel."""
    return picture // 64 * 85


def flat_colours(picture, rng):
    """Blurred, then painted in six colours."""
    small = blurred(cv2.resize(picture, (64, 64), interpolation=cv2.INTER_AREA), rng)
    centres, labels = clustered(small.reshape(-1, 3), 6, rng)
    return np.uint8(centres)[labels].reshape(small.shape)


def shifted(picture, rng, share=0.08):
    """Moved by `share` of its sides in any direction, and scaled by up to as much."""
    size, angle = np.array(picture.shape[1::-1]), rng.uniform(0, 2 * np.pi)
    matrix = cv2.getRotationMatrix2D(tuple(size / 2), 0, 1 + rng.uniform(-share, share))
    matrix[:, 2] += share * size * (np.cos(angle), np.sin(angle))
    return cv2.warpAffine(picture, matrix, tuple(size), borderMode=cv2.BORDER_REPLICATE)


def from_memory(picture, rng):
    """Flat colours, shifted, with the wrong brightness, saturation and tint."""
    painted = np.float32(shifted(flat_colours(picture, rng), rng))
    grey = painted.mean(axis=2, keepdims=True)
    painted = grey + rng.normal(0, 15) + (painted - grey) * rng.uniform(1, 1.6)
    return np.uint8(np.clip(painted + rng.normal(0, 8, 3), 0, 255))


def strokes(picture, rng):
    """Twenty short strokes of a broad brush, each in the mean colour under it, on a bare canvas."""
    picture = shifted(cv2.resize(picture, (96, 96), interpolation=cv2.INTER_AREA), rng, 0.04)
    canvas = np.zeros((96, 96, 4), np.uint8)
    for start in rng.integers(0, 96, (20, 2)):
        end = start + rng.integers(-16, 17, 2)
        under = cv2.line(np.zeros((96, 96), np.uint8), start.tolist(), end.tolist(), 1, 10) > 0
        canvas[under] = (*picture[under].mean(axis=0), 255)
    return canvas


SKETCHES = {
    "blurred": blurred,
    "posterised": posterised,
    "shifted by 8%": shifted,
    "all three": lambda picture, rng: shifted(posterised(blurred(picture, rng), rng), rng),
    "all three, shifted by 15%": lambda picture, rng: shifted(
        posterised(blurred(picture, rng), rng), rng, 0.15
    ),
    "six flat colours, off in tone": from_memory,
    "20 strokes on a bare canvas": strokes,
}
