"""Joint colour histograms with soft bins, over hue, chroma and lightness."""

import numpy as np

from imgsom.features.base import Floats
from imgsom.features.fusion.planes import Planes, centre_weights
from imgsom.features.histograms import soft_bins, unit_length

_HUES = 12
_CHROMAS = np.array([2, 12, 40])
_REACH = 64
_CENTRE_SPREAD = 0.8
_CALM, _BUSY = 4, 30
# Below a square root: that a colour is present says more than how much of it there is.
_POWER = 0.4
# A colour of fewer cells than this has not shown whether it forms patches.
_FEW_CELLS = 2.5


def _tint_table() -> Floats:
    """For each (a, b) within _REACH of grey, its shares in a grey bin and two rings of hues."""
    a, b = np.indices((2 * _REACH, 2 * _REACH)).reshape(2, -1) - _REACH
    chroma = soft_bins(np.hypot(a, b), _CHROMAS)
    hue = soft_bins(np.arctan2(b, a), np.linspace(-np.pi, np.pi, _HUES + 1))
    hue[:, 0] += hue[:, -1]
    return np.hstack([chroma[:, :1], *(ring[:, None] * hue[:, :-1] for ring in chroma.T[1:])])


def _tint_rows() -> np.ndarray:
    """The table's row for every stored (a, b). Vivid colours are drawn in along their hue."""
    ab = np.indices((256, 256), dtype=np.float32).reshape(2, -1) - 128
    ab *= (_REACH - 1) / np.maximum(np.abs(ab).max(axis=0), _REACH - 1)
    a, b = np.rint(ab).astype(np.intp) + _REACH
    return np.asarray(a * 2 * _REACH + b)


_TINTS, _TINT_ROWS = _tint_table(), _tint_rows()
_TONES = np.ascontiguousarray(soft_bins(np.arange(256), np.array([20, 128, 235])).T)
SIZE = 3 * len(_TONES) * _TINTS.shape[1]


def colours(planes: Planes) -> Floats:
    """The colours of calm areas, of busy areas, and how far each colour forms patches."""
    lab = planes.lab[:, ::2]  # every second row gives the same histograms
    lightness, a, b = lab.astype(np.intp).reshape(3, -1)
    tints = _TINTS.take(_TINT_ROWS.take(a * 256 + b), axis=0)
    change = (planes.slopes[1] + 0.6 * planes.chroma_slopes.sum(axis=0))[::2].ravel()
    busy = ((change - _CALM) / (_BUSY - _CALM)).clip(0, 1)

    weighted = np.empty((3, len(_TONES), len(tints)), np.float32)
    in_calm, in_busy, tones = weighted
    tones[:] = _TONES.take(lightness, axis=1)
    np.multiply(tones, centre_weights(lab.shape[1:], _CENTRE_SPREAD), out=in_calm)
    np.multiply(in_calm, busy, out=in_busy)
    in_calm -= in_busy
    sums = (weighted.reshape(-1, len(tints)) @ tints).reshape(3, -1)

    # An auto-correlogram: the chance that the next cell to the right has the same colour.
    # The end of a row pairs with the start of the next; those few are not worth a mask.
    pairs = (tones[:, 1:] * tones[:, :-1]) @ (tints[1:] * tints[:-1])
    patches = np.sqrt(pairs.ravel() / (sums[2] + _FEW_CELLS))
    return np.concatenate([unit_length(sums[:2].ravel() ** _POWER), unit_length(patches)])
