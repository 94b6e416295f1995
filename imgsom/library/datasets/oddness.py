"""How little each picture has in common with its set.

The nearest neighbours would hide a clump of ten screenshots, so distances run to about the
twentieth. Those of raw descriptors count against the neighbours' own, as in the local outlier
factor (Breunig and others, 2000), so that a subject that varies much is not odd as a whole.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from imgsom.features import Floats
from imgsom.library.datasets.views import Landmarks, View
from imgsom.library.storage.database import Ids, runs
from imgsom.threads import map_in_threads

ODD = 2.5
"""From this oddness on, a picture is an outlier."""

_LANDMARKS = 1536
_FIRST_AROUND, _AROUND = 14, 10
_COMPANIONS, _OWN_SHARE, _MOST_LENT = 3, 0.6, 2
_CLUMPED = 0.7
_PLACE_BITS = 11  # enough to number the landmarks
_ROWS_AT_ONCE, _BLOCKS_AT_ONCE = 512, 32
_LEAST = 1e-3


class Oddness(NamedTuple):
    scores: NDArray[np.float64]
    """How many spreads each row is odder than the median."""
    is_clumped: NDArray[np.bool_]

    def reason(self, row: int) -> str:
        if self.scores[row] < ODD:
            return "only a little unlike the rest"
        if self.is_clumped[row]:
            return "one of a few alike, which are unlike the rest"
        return "unlike any other photo"


def oddness(views: list[View], order: Ids, tell: Callable[[int], None]) -> Oddness:
    """`order` is the rows, shuffled. `tell` gets the number of rows that are done."""
    count, chosen = len(order), np.sort(order[:_LANDMARKS])
    if count < 3:
        return Oddness(np.zeros(count), np.zeros(count, bool))
    first = min(_FIRST_AROUND, len(chosen) // 6)
    last = min(first + _AROUND, 2 * first + 1)
    landmarks = [Landmarks(view, chosen) for view in views]
    reaches, gaps = np.empty((len(views), count)), np.empty(count)
    neighbours = np.empty((count, last), np.int16)

    def measure(rows: Ids) -> None:
        own = np.flatnonzero(np.isin(rows, chosen))
        for place, one in enumerate(landmarks):
            squares = one.squared_distances(rows)
            squares[own, chosen.searchsorted(rows[own])] = np.inf
            near, distances = _nearest(squares, last)
            reaches[place, rows] = distances[:, first:].mean(axis=1) + _LEAST
        neighbours[rows], gaps[rows] = near, distances[:, 0]

    # A few blocks at a time, since `tell` may raise to stop the work.
    for some in runs(np.arange(count), _ROWS_AT_ONCE * _BLOCKS_AT_ONCE):
        tell(int(some[0]))
        list(map_in_threads(measure, runs(some, _ROWS_AT_ONCE)))

    around = reaches[-1, chosen].astype(np.float32)[neighbours[:, first:]].mean(axis=1)
    alone = _in_spreads(np.log(reaches[-1] / around)) + _in_spreads(reaches[0])
    # The members of a clump vouch for each other's oddness.
    lent = np.minimum(alone[chosen][neighbours[:, :_COMPANIONS]].mean(axis=1), alone + _MOST_LENT)
    scores = _in_spreads(_OWN_SHARE * alone + (1 - _OWN_SHARE) * lent)
    return Oddness(scores, gaps < _CLUMPED * reaches[-1])


def _nearest(squares: Floats, count: int) -> tuple[NDArray[np.int32], Floats]:
    """The columns and the roots of each row's least values, in order. It spoils `squares`."""
    # With its column in its last bits, since choosing values is far quicker than choosing places.
    keys, low = squares.view(np.int32), (1 << _PLACE_BITS) - 1
    keys &= ~low
    keys |= np.arange(keys.shape[1], dtype=np.int32)
    keys.partition(count - 1)
    least = np.sort(keys[:, :count])
    return least & low, np.sqrt((least & ~low).view(np.float32))


def _in_spreads(values: NDArray[np.float64]) -> NDArray[np.float64]:
    median, high = np.quantile(values, [0.5, 0.84])
    return np.asarray((values - median) / max(high - median, _LEAST))
