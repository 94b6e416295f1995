"""What is kept of each picture to propose copies, and the descriptors that are searched."""

from functools import cache
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from imgsom.images import Picture

SIDE = 32
# In pixels of a picture of twice that side, and of the signature.
_ANTIALIAS_SIGMA, _SHADING_SIGMA = 1.1, 6
_MIN_LEVEL_RANGE = 3

Signatures = NDArray[np.uint8]
Floats = NDArray[np.float32]

# A placement is a 3 x 3 matrix that takes a point (x, y, 1) of one picture to the same point of
# another. Both run from -1 to 1 between their edges.
Placement = NDArray[np.float64]

# The eight ways to mirror and turn a picture.
TURNS = np.array(
    [
        np.diag([x, y, 1.0])[:, order]
        for order in ([0, 1, 2], [1, 0, 2])
        for y in (1, -1)
        for x in (1, -1)
    ]
)
# The whole frame, and nine crops of which one is near any crop of up to a fifth.
_CROP, _SHIFTS = 0.88, (-0.09, 0, 0.09)
VIEWS = np.array(
    [np.eye(3)] + [[[_CROP, 0, x], [0, _CROP, y], [0, 0, 1]] for y in _SHIFTS for x in _SHIFTS]
)

# DCT coefficients up to these frequencies describe brightness, edge strength and edge direction.
_MAX_FREQUENCIES = (5.1, 4.3, 4.2)
_PLANE_WEIGHTS = (1, 1.3, 1.3)
_FREQUENCY_EMPHASIS = 0.4
_DCT_SIDE = 6
_FREQUENCY = np.hypot(*np.indices((_DCT_SIDE, _DCT_SIDE)))
_KEPT = np.stack([(_FREQUENCY > 0) & (limit >= _FREQUENCY) for limit in _MAX_FREQUENCIES])
_WEIGHTS = ((_FREQUENCY + 1) ** _FREQUENCY_EMPHASIS * np.reshape(_PLANE_WEIGHTS, (3, 1, 1)))[_KEPT]


def signature(picture: Picture) -> Signatures:
    """The picture in grey, squeezed into uint8 (32, 32)."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    # OpenCV averages areas several times faster when it shrinks by a whole number.
    grey = cv2.resize(grey, (SIDE * 8, SIDE * 8), interpolation=cv2.INTER_LINEAR)
    # The blur leaves no detail that would alias when a signature is sampled between its pixels.
    grey = cv2.GaussianBlur(
        cv2.resize(grey, (SIDE * 2, SIDE * 2), interpolation=cv2.INTER_AREA),
        (5, 5),
        _ANTIALIAS_SIGMA,
    )
    return cast(Signatures, cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA))


def describe(signatures: Signatures, views: Placement = VIEWS) -> Floats:
    """Unit vectors (n, views, d) that change little with tone, compression or a watermark."""
    grey = signatures.astype(np.float32)
    blur = _blur()
    shading = grey - blur @ grey @ blur.T
    down, across = np.sqrt(np.abs(np.gradient(grey, axis=(1, 2))))
    planes = np.stack(
        [np.copysign(np.sqrt(np.abs(shading)), shading), across + down, across - down]
    )
    planes -= planes.mean(axis=(2, 3), keepdims=True)
    planes /= np.sqrt(np.square(planes).mean(axis=(2, 3), keepdims=True)) + 1e-2
    # A flat picture resembles nothing.
    planes[:, np.ptp(signatures, axis=(1, 2)) < _MIN_LEVEL_RANGE] = 0
    bases = _bases(views.tobytes())
    flat = planes.reshape(3, len(grey), -1)
    vectors = np.concatenate(
        [
            (plane @ basis).reshape(len(grey), len(views), -1)
            for plane, basis in zip(flat, bases, strict=True)
        ],
        axis=2,
    ) * _WEIGHTS.astype(np.float32)
    return cast(Floats, vectors / (np.linalg.norm(vectors, axis=2, keepdims=True) + 1e-6))


@cache
def descriptor_turns() -> Floats:
    """Matrices (8, d, d): `vector @ matrix[t]` describes the picture seen through `TURNS[t]`."""
    size = int(_KEPT.sum())
    waves = np.zeros((size, *_KEPT.shape), np.float32)
    waves[:, _KEPT] = np.eye(size)
    matrices = []
    for turn in TURNS:
        x_sign, y_sign = turn[:2, :2].sum(axis=1)
        turned = waves * np.outer(y_sign ** np.arange(_DCT_SIDE), x_sign ** np.arange(_DCT_SIDE))
        if turn[0, 0] == 0:
            turned = turned.swapaxes(2, 3) * np.reshape([1, 1, -1], (3, 1, 1))
        matrices.append(turned[:, _KEPT])
    return np.array(matrices, np.float32)


@cache
def _blur() -> Floats:
    kernel = np.exp(
        -0.5 * (np.subtract.outer(np.arange(SIDE), np.arange(SIDE)) / _SHADING_SIGMA) ** 2
    )
    return cast(Floats, (kernel / kernel.sum(axis=1, keepdims=True)).astype(np.float32))


@cache
def _bases(packed_views: bytes) -> list[Floats]:
    """For each plane, a matrix from its pixels to its kept coefficients in each view."""

    def waves(scale: float, shift: float) -> NDArray[np.float64]:
        edges = np.clip(((np.linspace(-1, 1, SIDE + 1) - shift) / scale + 1) / 2, 0, 1)
        return np.diff(edges * np.sinc(np.arange(_DCT_SIDE)[:, None] * edges))

    grids = np.array(
        [
            np.einsum("ay,bx->abyx", waves(view[1, 1], view[1, 2]), waves(view[0, 0], view[0, 2]))
            for view in np.frombuffer(packed_views).reshape(-1, 3, 3)
        ],
        np.float32,
    )
    return [np.ascontiguousarray(grids[:, kept].reshape(-1, SIDE * SIDE).T) for kept in _KEPT]
