"""Which local properties occur together, and where: the covariance of per-cell measurements.

The matrix logarithm makes Euclidean distance between covariances meaningful. Measurements are
scaled to vary about equally in photos.
"""

import numpy as np

from imgsom.features.base import Floats
from imgsom.features.fusion.planes import (
    Planes,
    centre_weights,
    curvature,
    length,
    pool,
    positions,
)

# Variation below this is noise; it also keeps the logarithm finite for flat or grey pictures.
_NOISE = 0.02
_CENTRE_SPREAD = 0.5

_KINDS = np.repeat(["position", "colour", "structure"], [4, 5, 19])
_ROWS, _COLUMNS = np.tril_indices(len(_KINDS))
SIZE = len(_ROWS)
#: Entries that pair structure with structure or position.
STRUCTURE = (_KINDS[_ROWS] == "structure") & (_KINDS[_COLUMNS] != "colour")


def covariance(planes: Planes) -> Floats:
    """The lower triangle of the logarithm of the centre-weighted covariance."""
    weights = centre_weights(planes.shape, _CENTRE_SPREAD)
    at = positions(planes.shape)
    measured = np.array([*_colour(planes), *_structure(planes)]).reshape(-1, len(weights))
    cells = np.concatenate([1.5 * at, 3 * np.abs(at), measured])
    cells -= (cells @ weights)[:, None]
    cells *= np.sqrt(weights)
    variances, axes = np.linalg.eigh(cells @ cells.T)
    logarithm = (axes * np.log1p(np.maximum(variances, 0) / _NOISE)) @ axes.T
    return np.asarray(logarithm[_ROWS, _COLUMNS], dtype=np.float32)


def _colour(planes: Planes) -> list[np.ndarray]:
    lightness, a, b = planes.lab - np.float32(128)
    # The root of chroma, so that one vivid patch does not drown the tints.
    gain = 0.5 / np.sqrt(length(a, b) + 2)
    return [lightness / 40, a * gain, b * gain, *(1.5 * np.sqrt(planes.chroma_slopes))]


def _structure(planes: Planes) -> list[np.ndarray]:
    edges, slopes = planes.edges, planes.slopes
    energies = [*edges[0], *edges[1, :2], *edges[2]]
    for level in planes.levels[:2]:
        curves = curvature(level.smooth)
        bend, size = length(curves.bend_x, curves.bend_y), np.abs(curves.laplacian)
        lines, saddles, light_spots = bend, np.maximum(bend - size, 0), size - curves.laplacian
        energies += [
            2 * pool(lines, planes.shape),
            9 * pool(saddles, planes.shape),
            pool(light_spots, planes.shape),
        ]
    # Near 1 where the edges around a cell all run one way.
    agreement = [
        length(edges[i, 0] - edges[i, 1], edges[i, 2] - edges[i, 3]) / (slopes[i] + 2)
        for i in (0, 2)
    ]
    lighter_below = pool(planes.levels[2].dy, planes.shape) / (slopes[2] + 4)
    return [*np.sqrt(energies), 4 * agreement[0], 4 * agreement[1], 2 * lighter_below]
