"""Bringing a picture to an extractor's working size."""

import cv2
import numpy as np

# Linear sampling is several times faster than area averaging, but skips pixels past this ratio.
_LINEAR_LIMIT = 1.6


def resized(picture: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The picture stretched or shrunk to (rows, columns)."""
    reduction = max(picture.shape[0] / shape[0], picture.shape[1] / shape[1])
    method = cv2.INTER_AREA if reduction > _LINEAR_LIMIT else cv2.INTER_LINEAR
    return cv2.resize(picture, shape[::-1], interpolation=method)
