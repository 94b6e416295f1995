"""Histogram arithmetic that several extractors share."""

from collections.abc import Sequence

import cv2
import numpy as np

from imgsom.features.base import Floats


def root_shares(counts: np.ndarray) -> Floats:
    """Square roots of each row's shares: Euclidean distance between these is Hellinger's."""
    totals = np.maximum(counts.sum(axis=-1, keepdims=True), 1e-12)
    return np.asarray(np.sqrt(counts / totals), dtype=np.float32)


def channel_histograms(image: np.ndarray, bins: int, spans: Sequence[tuple[int, int]]) -> Floats:
    """One histogram for each channel of a uint8 image, joined into a vector of length 1.

    Each has `bins` equal bins over its span; values outside a span count in the nearest bin.
    """
    levels = np.arange(256)
    histograms = []
    for channel, (low, high) in enumerate(spans):
        counts = cv2.calcHist([image], [channel], None, [256], [0, 256]).ravel()
        bin_of_level = np.clip((levels - low) * bins // (high - low), 0, bins - 1)
        histograms.append(np.bincount(bin_of_level, counts, bins))
    return root_shares(np.concatenate(histograms))


def soft_bins(values: np.ndarray, centres: np.ndarray) -> Floats:
    """Share each value linearly between the two nearest of the rising `centres`: (..., bins)."""
    steps = np.arange(len(centres))
    position = np.interp(values, centres, steps)
    return np.asarray(np.maximum(1 - np.abs(position[..., None] - steps), 0), dtype=np.float32)


def unit_length(vectors: np.ndarray) -> Floats:
    """Each row scaled to length 1; a row of zeros stays as it is."""
    lengths = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    return np.asarray(vectors / np.maximum(lengths, 1e-12), dtype=np.float32)
