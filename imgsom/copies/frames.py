"""How the frame of a copy may lie in the frame of its original."""

import numpy as np
from numpy.typing import NDArray

from imgsom.copies.signature import TURNS as TURNS
from imgsom.copies.signature import Placement as Placement

# A copy keeps at least this share of the width and of the height.
SMALLEST_CROP = 0.79
# How far off a placement can be when it comes from signatures.
SIGNATURE_SLACK = 0.016


def scales(placement: Placement) -> NDArray[np.float64]:
    """The share (..., 2) of the outer picture's width and height that the inner one covers."""
    return np.asarray(np.abs(placement[..., :2, :2]).sum(axis=-1))


def overhang(placement: Placement) -> NDArray[np.float64]:
    """How far (..., 2) the inner frame sticks out of the outer, in half widths and half heights."""
    return scales(placement) + np.abs(placement[..., :2, 2]) - 1


def fits(placement: Placement, slack: float | NDArray[np.float64]) -> NDArray[np.bool_]:
    """Whether the inner frame is the outer one or a modest crop of it.

    No edit brings new scenery into view, so a frame that sticks out is another shot.
    """
    inside = (overhang(placement) <= slack) & (scales(placement) >= SMALLEST_CROP - slack)
    return np.asarray(inside.all(axis=-1))


def of_box(keypoints: NDArray[np.void]) -> Placement:
    """The placement (..., 3, 3) of each picture's box in that picture."""
    corners = keypoints["box"].reshape(*keypoints.shape, 2, 2) / keypoints["size"][..., None, :]
    placement = np.zeros((*keypoints.shape, 3, 3))
    placement[..., [0, 1], [0, 1]] = corners[..., 1, :] - corners[..., 0, :]
    placement[..., :2, 2] = corners.sum(axis=-2) - 1
    placement[..., 2, 2] = 1
    return placement
