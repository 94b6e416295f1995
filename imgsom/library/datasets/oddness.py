"""How little each picture has in common with its set.

The nearest neighbours would hide a clump of ten screenshots, so distances run to about the
twentieth. Those of raw descriptors count against the neighbours' own, as in the local outlier
factor (Breunig and others, 2000), so that a subject that varies much is not odd as a whole.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from imgsom.library.datasets.views import Landmarks, View
from imgsom.library.storage.database import Ids, runs

ODD = 2.5
"""From this oddness on, a picture is an outlier."""

_LANDMARKS = 1536
_FIRST_AROUND, _AROUND = 14, 10
_COMPANIONS, _OWN_SHARE, _MOST_LENT = 3, 0.6, 2
_CLUMPED = 0.7
_ROWS_AT_ONCE = 2048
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
    for rows in runs(np.arange(count), _ROWS_AT_ONCE):
        tell(int(rows[0]))
        own = np.flatnonzero(np.isin(rows, chosen))
        for place, one in enumerate(landmarks):
            squares = one.squared_distances(rows)
            squares[own, chosen.searchsorted(rows[own])] = np.inf
            near = np.argpartition(squares, last - 1, axis=1)[:, :last]
            near = np.take_along_axis(near, np.take_along_axis(squares, near, 1).argsort(1), 1)
            distances = np.sqrt(np.take_along_axis(squares, near, 1))
            reaches[place, rows] = distances[:, first:].mean(axis=1) + _LEAST
        neighbours[rows], gaps[rows] = near, distances[:, 0]

    around = reaches[-1, chosen].astype(np.float32)[neighbours[:, first:]].mean(axis=1)
    alone = _in_spreads(np.log(reaches[-1] / around)) + _in_spreads(reaches[0])
    # The members of a clump vouch for each other's oddness.
    lent = np.minimum(alone[chosen][neighbours[:, :_COMPANIONS]].mean(axis=1), alone + _MOST_LENT)
    scores = _in_spreads(_OWN_SHARE * alone + (1 - _OWN_SHARE) * lent)
    return Oddness(scores, gaps < _CLUMPED * reaches[-1])


def _in_spreads(values: NDArray[np.float64]) -> NDArray[np.float64]:
    median, high = np.quantile(values, [0.5, 0.84])
    return np.asarray((values - median) / max(high - median, _LEAST))
