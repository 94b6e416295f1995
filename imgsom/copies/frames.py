"""How the frame of one picture lies in the frame of another."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

# A placement is a 3 x 3 matrix that takes a point (x, y, 1) of one picture to the same point of
# another. Both run from -1 to 1 between their edges.
Placement = NDArray[np.floating[Any]]

WHOLE: Placement = np.eye(3)
# The eight ways to mirror and turn a picture.
TURNS = np.array(
    [
        np.diag([x, y, 1.0])[:, order]
        for order in ([0, 1, 2], [1, 0, 2])
        for y in (1, -1)
        for x in (1, -1)
    ]
)


def of_box(keypoints: NDArray[np.void]) -> Placement:
    """The placement (..., 3, 3) of each picture's box in that picture."""
    corners = keypoints["box"].reshape(*keypoints.shape, 2, 2) / keypoints["size"][..., None, :]
    placement = np.zeros((*keypoints.shape, 3, 3))
    placement[..., [0, 1], [0, 1]] = corners[..., 1, :] - corners[..., 0, :]
    placement[..., :2, 2] = corners.sum(axis=-2) - 1
    placement[..., 2, 2] = 1
    return placement


def turn_of(placement: Placement) -> NDArray[np.intp]:
    """The index of the nearest of `TURNS`."""
    return np.asarray(np.einsum("tij,...ij->...t", TURNS, placement).argmax(axis=-1))


def area(placement: Placement) -> NDArray[np.float64]:
    """The share of the outer picture that the inner one covers."""
    diagonal = placement[..., 0, 0] * placement[..., 1, 1]
    return np.asarray(np.abs(diagonal - placement[..., 0, 1] * placement[..., 1, 0]))


def overhang(placement: Placement) -> NDArray[np.float64]:
    """How far (..., 2) the inner frame sticks out of the outer, in half widths and half heights."""
    return np.asarray(np.abs(placement[..., :2, :]).sum(axis=-1) - 1)


def distortion(
    placement: Placement, outer_size: NDArray[Any], inner_size: NDArray[Any]
) -> tuple[float, float, float]:
    """The tilt and the skew in radians, and how much more one side is stretched than the other."""
    in_pixels = placement[:2, :2] * outer_size[:, None] / inner_size
    (a, b), (c, d) = (in_pixels @ TURNS[turn_of(placement), :2, :2].T).tolist()
    across, down = math.atan2(c, a), math.atan2(-b, d)
    short, long = sorted((math.hypot(a, c), math.hypot(b, d)))
    return min(abs(across), abs(down)), abs(across - down), long / short


def size_of(picture: NDArray[Any]) -> NDArray[np.int64]:
    """Its width and height."""
    return np.array(picture.shape[1::-1])


def resample(picture: NDArray[Any], placement: Placement, size: NDArray[np.int64]) -> NDArray[Any]:
    """The part of `picture` at `placement`, with that width and height."""
    (width, height), (rows, columns) = size.tolist(), picture.shape[:2]
    from_pixels = [[2 / width, 0, 1 / width - 1], [0, 2 / height, 1 / height - 1], [0, 0, 1]]
    to_pixels = [[columns / 2, 0, (columns - 1) / 2], [0, rows / 2, (rows - 1) / 2]]
    matrix = to_pixels @ placement @ from_pixels
    if (width, height) == (columns, rows) and np.abs(matrix - WHOLE[:2]).max() < 1e-6:
        return picture
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, matrix, (width, height), None, flags, cv2.BORDER_REPLICATE)
