"""Which local properties occur together, and where: the covariance of per-cell measurements.

The matrix logarithm makes Euclidean distance between covariances meaningful. Measurements are
scaled to vary about equally in photos.
"""

from functools import cache

import numpy as np

from imgsom.features.base import Floats
from imgsom.features.fusion.derivatives import length
from imgsom.features.fusion.planes import Planes, Shape, centre_weights, positions

# Variation below this is noise; it also keeps the logarithm finite for flat or grey pictures.
_NOISE = 0.02
_CENTRE_SPREAD = 0.5

_KINDS = np.repeat(["position", "colour", "structure"], [4, 5, 19])
_ROWS, _COLUMNS = np.tril_indices(len(_KINDS))
SIZE = len(_ROWS)
#: Entries that pair structure with structure or position.
STRUCTURE = (_KINDS[_ROWS] == "structure") & (_KINDS[_COLUMNS] != "colour")


# Applied to the covariance, which is cheaper than scaling every cell.
_SCALES = np.concatenate(
    [
        [1.5, 1.5, 3, 3],  # y, x and their sizes
        [1 / 40, 0.5, 0.5, 1.15, 1.15],  # L, a, b, and the slopes of a and b
        np.ones(10),  # edges
        np.sqrt([4.5, 20, 2.25, 2, 9, 1]),  # lines, saddles and light spots, at two levels
        [4, 4, 2],  # agreement at two levels, and lighter below
    ]
)
_PAIR_SCALES = np.outer(_SCALES, _SCALES)


def covariance(planes: Planes) -> Floats:
    """The lower triangle of the logarithm of the centre-weighted covariance."""
    cells = _measurements(planes)
    weights = centre_weights(planes.shape, _CENTRE_SPREAD)
    cells -= (cells @ weights)[:, None]
    cells *= np.sqrt(weights)
    variances, axes = np.linalg.eigh(cells @ cells.T * _PAIR_SCALES)
    logarithm = (axes * np.log1p(np.maximum(variances, 0) / _NOISE)) @ axes.T
    return np.asarray(logarithm[_ROWS, _COLUMNS], dtype=np.float32)


def _measurements(planes: Planes) -> Floats:
    """(measurements, cells), in the order of `_SCALES`."""
    edges, slopes, directions = planes.edges, planes.slopes, planes.directions[::2]
    lab = planes.lab - np.float32(128)
    # The root of chroma, so that one vivid patch does not drown the tints.
    lab[1:] /= np.sqrt(length(lab[1], lab[2]) + 2)
    energies = np.concatenate(
        [planes.chroma_slopes, edges[0], edges[1, :2], edges[2], planes.curves]
    )
    # Near 1 where the edges around a cell all run one way.
    agreement = length(directions[:, 0], directions[:, 1]) / (slopes[::2] + 2)
    lighter_below = planes.downward / (slopes[2:] + 4)
    measured = _places(planes.shape), lab, np.sqrt(energies, out=energies), agreement, lighter_below
    return np.concatenate(measured).reshape(len(_KINDS), -1)


@cache
def _places(shape: Shape) -> Floats:
    at = positions(shape)
    return np.concatenate([at, np.abs(at)]).reshape(4, *shape)
