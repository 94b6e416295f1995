"""How well a shot came out: its sharpness where it is sharpest, and its exposure."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from imgsom.features import Floats
from imgsom.images import Picture

Measures = NDArray[np.void]
"""Of the type `MEASURES`: one record for each picture."""

_OCTAVES = 5
MEASURES = np.dtype(
    [
        ("size", "<f4"),  # log2 of the root of the pixels that were measured
        ("sharpness", "<f4", _OCTAVES),  # at that size, at half of it, and so on
        ("brightness", "<f4"),  # in stops from white
        ("glare", "<f4"),  # what blown highlights cost, in the units of sharpness
        ("gloom", "<f4"),  # likewise for darkness
    ]
)

_LONGEST_JUDGED = 3072
_TILE = 16
_SHARPEST_SHARE, _FEWEST_TILES = 0.01, 3
_SOFTENING = 1.5
# At 1, contrast would count for nothing, and a faint speck would decide.
_RELATIVE = 0.6
_NOISE_QUANTILE, _NOISE_MARGIN = 0.1, 2
# A diagonal step is longer, so its differences are larger.
_DIRECTIONS = {(0, 1): 0.0, (1, 0): 0.0, (1, 1): 0.3, (1, -1): 0.3}
_BLOWN, _BLACK = 250, 8
_GLARE, _GLOOM, _MURK = 4.0, 1.5, 1.5
_WELL_LIT = 100, 150
_GAMMA = 2.2
_PER_OCTAVE = 0.2


def judged_side(longest: int) -> int:
    """The longest side to decode at. JPEG decoders halve a picture almost for free."""
    while longest > _LONGEST_JUDGED:
        longest = -(-longest // 2)
    return longest


def measure(picture: Picture) -> Measures:
    """One record."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    shares = cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel() / grey.size
    mean = max(float(shares @ np.arange(256)), 1)
    record = np.zeros((), MEASURES)
    record["size"] = np.log2(grey.size) / 2
    record["brightness"] = _GAMMA * np.log2(mean / 255)
    too_dark, too_bright = np.log2([_WELL_LIT[0] / mean, mean / _WELL_LIT[1]]).clip(0)
    record["glare"] = _GLARE * shares[_BLOWN:].sum() + _MURK * too_bright
    record["gloom"] = _GLOOM * shares[:_BLACK].sum() + _MURK * too_dark
    plane = grey.astype(np.float32)
    for octave in range(_OCTAVES):
        if min(plane.shape) >= _TILE + 2:
            record["sharpness"][octave:] = _sharpness(plane)
            plane = _averaged(plane, 2)
    return record


def sharper(shots: Measures) -> Floats:
    """(n, n): by how much each shot is sharper than each other, at the size of the smaller."""
    octaves = np.rint(shots["size"][:, None] - shots["size"]).clip(0, _OCTAVES - 1)
    own = np.take_along_axis(shots["sharpness"], octaves.astype(np.intp), axis=1)
    return np.asarray(own - own.T)


def best_first(shots: Measures) -> list[int]:
    """By each one's worst defeat, so that a small picture does not blunt the others' contest."""
    merits = _PER_OCTAVE * shots["size"] - shots["glare"] - shots["gloom"]
    better = sharper(shots) + merits[:, None] - merits
    return list(np.lexsort((-better.sum(axis=1), -better.min(axis=1))).tolist())


def from_bytes(records: Sequence[bytes]) -> Measures:
    return np.frombuffer(b"".join(records), MEASURES)


def _sharpness(plane: Floats) -> float:
    """The log of the strongest tiles' second differences against those of a softened copy.

    Of four directions the weakest counts, since a shaken photo stays sharp across the shake.
    """
    soft = np.asarray(cv2.GaussianBlur(plane, (0, 0), _SOFTENING), np.float32)
    scores = []
    for step, excess in _DIRECTIONS.items():
        fine, coarse = _energies(plane, step), _energies(soft, step)
        # Grain is as fine in a blurred photo as in a sharp one. The calmest tiles show how much.
        fine = np.maximum(fine - _NOISE_MARGIN * np.quantile(fine, _NOISE_QUANTILE), 0)
        count = min(len(fine), max(_FEWEST_TILES, int(_SHARPEST_SHARE * len(fine))))
        best = np.argpartition(fine, -count)[-count:]
        strength, base = np.log([fine[best].mean() + 0.1, coarse[best].mean() + 0.05])
        scores.append(strength - _RELATIVE * base - excess)
    return float(min(scores))


def _energies(plane: Floats, step: tuple[int, int]) -> Floats:
    """Each tile's mean squared second difference along a step down and across."""
    (down, across), (height, width) = step, plane.shape
    bends = plane[1 + down : height - 1 + down, 1 + across : width - 1 + across].copy()
    bends += plane[1 - down : height - 1 - down, 1 - across : width - 1 - across]
    bends -= 2 * plane[1:-1, 1:-1]
    return _averaged(np.square(bends, out=bends), _TILE).ravel()


def _averaged(plane: Floats, side: int) -> Floats:
    height, width = (length // side for length in plane.shape)
    whole = plane[: height * side, : width * side]
    return np.asarray(cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA), np.float32)
