"""Choosing areas of a lattice, at several sizes, and the name that sets each apart."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from imgsom.library.maps.name_votes import Votes
from imgsom.library.maps.vocabulary import ANIMALS, NAMES, with_narrower
from imgsom.library.storage.database import Ids

_SIDES = (127, 87, 59, 41, 29, 19, 13, 9, 7, 5, 3, 1)
_FEWEST_FITTING = 5
_FEWEST_AT_ONE_POINT = 8  # with no neighbours to bear them out
_LEAST_SHARE = 0.65
_LEAST_LIFT = 1.25  # of a name's share in an area over its share in the whole
_MOST_PEOPLE_AMONG_ANIMALS = 0.1


class Area(NamedTuple):
    text: str
    row: int
    column: int
    side: int
    share: float


def named_areas(places: Ids, votes: Votes, shape: Ids, clearance: int) -> list[Area]:
    """Squares in which most photos fit one name: the largest first, then the most distinct.

    `places` (n, 2) are the photos' points on a lattice of `shape`. No people may be in a square
    of side `clearance` around an animal's name.
    """
    fits = votes.fits
    overall = fits.mean(axis=0, dtype=np.float32)
    names = np.flatnonzero((fits.sum(axis=0) >= _FEWEST_FITTING) & (overall * _LEAST_LIFT <= 1))
    photos = _Counts(places, shape)
    sides = [side for side in _SIDES if side <= max(shape) / 2]
    totals = {side: np.maximum(photos.within(side), 1) for side in {*sides, 1, 3}}
    # An area that is mostly empty or undescribed is not of its size.
    fewest = {
        side: max(_FEWEST_AT_ONE_POINT if side == 1 else _FEWEST_FITTING, np.median(total) / 2)
        for side, total in totals.items()
    }
    scores, shares = np.zeros((2, len(sides), *shape))
    best = np.zeros(scores.shape, np.int64)
    people = _Counts(places[votes.may_show_people], shape)
    # Of two names that fit the same photos, the narrower comes first and so wins.
    for name in sorted(names, key=lambda name: len(with_narrower(NAMES[name]))):
        fitting = _Counts(places[fits[:, name]], shape)
        # A name is judged by the photos right under it, whatever is true of the area.
        is_fair = fitting.within(1) >= _LEAST_SHARE * totals[1]
        is_fair_around = is_fair & (fitting.within(3) >= _LEAST_SHARE * totals[3])
        least = max(_LEAST_SHARE, _LEAST_LIFT * overall[name])
        for level, side in enumerate(sides):
            at = np.nonzero(is_fair if side == 1 else is_fair_around)
            count = fitting.within(side, at)
            share = count / totals[side][at]
            # The name's term of the area's Kullback-Leibler divergence from the whole. Counting
            # one more photo against it makes the better attested of two pure areas win.
            score = count / (totals[side][at] + 1) * np.log(share / overall[name])
            wins = (count >= fewest[side]) & (share >= least) & (score > scores[level][at])
            if NAMES[name] in ANIMALS:
                wins &= people.within(min(side, clearance), at) == 0
                wins &= people.within(side, at) <= _MOST_PEOPLE_AMONG_ANIMALS * totals[side][at]
            won = level, at[0][wins], at[1][wins]
            scores[won], shares[won], best[won] = score[wins], share[wins], name
    return [
        Area(NAMES[best.item(level, *peak)], *peak, side, shares.item(level, *peak))
        for level, side in enumerate(sides)
        for peak in _peaks(scores[level], side)
    ]


class _Counts:
    """How many points lie in a square, from a summed-area table."""

    def __init__(self, points: Ids, shape: Ids) -> None:
        self._shape = shape
        table = np.zeros(shape + 1, np.int32)
        np.add.at(table, tuple(points.T + 1), 1)
        self._table = table.cumsum(axis=0).cumsum(axis=1)

    def within(self, side: int, middles: tuple[Ids, ...] | None = None) -> Ids:
        """Around each of `middles`, given as rows and columns, or else around every point."""
        middles = middles or np.ix_(*map(range, self._shape))
        (top, bottom), (left, right) = (
            (np.maximum(at - side // 2, 0), np.minimum(at + side // 2 + 1, size))
            for at, size in zip(middles, self._shape, strict=True)
        )
        sums = self._table
        return np.asarray(
            sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        )


def _peaks(scores: NDArray[np.float64], side: int) -> Iterator[tuple[int, int]]:
    """The places with a score, the highest first, leaving out those whose squares overlap much."""
    is_free = np.zeros(scores.shape, bool)
    # The purest areas are often those that the edge cuts short, where a name has no room.
    inset = side // 3
    is_free[inset : len(scores) - inset, inset : scores.shape[1] - inset] = True
    reach = side * 2 // 3
    for place in np.argsort(-scores, axis=None, kind="stable")[: np.count_nonzero(scores)].tolist():
        row, column = divmod(place, scores.shape[1])
        if is_free[row, column]:
            top, left = max(row - reach, 0), max(column - reach, 0)
            is_free[top : row + reach + 1, left : column + reach + 1] = False
            yield row, column
