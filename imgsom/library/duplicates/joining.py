"""Joining linked shots into series, once for every looseness, without chaining.

Links are taken from the surest on. One that would make a series too large, or put two unlike
pictures into it, is passed over; one that would make it last longer waits for a looser setting.
"""

import heapq
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from imgsom.library.duplicates.links import Links, Looks, Watch
from imgsom.library.storage.database import Ids

# At each of these loosenesses: the least log-odds of a link, and the longest series in seconds.
_STOPS = [0.0, 0.25, 0.5, 0.75, 1.0]
_ODDS = np.array([6.0, 3.0, 1.25, 0.25, -1.0])
_SPANS = np.log([10, 60, 1200, 6 * 3600, 30 * 86400])

_MOST_SHOTS = 40
_MOST_IN_A_BURST, _BURST_SECONDS = 250, 30
_WIDEST, _WIDER_THAN_ITS_LINKS = 0.6, 2.0


class Joins(NamedTuple):
    pairs: Ids
    """(m, 2) rows. They form a forest."""
    looseness: NDArray[np.float64]
    """From which on each holds."""


class _Series(NamedTuple):
    rows: list[int]
    first: float
    """The time of its first shot and, in `last`, of its last; infinite if none has one."""
    last: float
    longest_link: float


def looseness_of(odds: NDArray[np.float64]) -> NDArray[np.float64]:
    """From which on a link counts; infinite if never."""
    return np.asarray(np.interp(-odds, -_ODDS, _STOPS, right=np.inf))


def join(links: Links, looks: Looks, watch: Watch) -> Joins:
    needs = looseness_of(links.odds)
    usable = np.flatnonzero(needs <= 1)
    columns = needs[usable], -links.odds[usable], *links.pairs[usable].T
    waiting = list(zip(*(column.tolist() for column in columns), strict=True))
    heapq.heapify(waiting)
    times, leaders = looks.exposures["time"], list(range(len(looks.vectors)))
    series: dict[int, _Series] = {}
    refused: set[tuple[int, int]] = set()
    pairs, loosenesses = [], []

    def led_by(row: int) -> _Series:
        if row in series:
            return series[row]
        time = float(times[row])
        return _Series([row], *((np.inf, -np.inf) if np.isnan(time) else (time, time)), 0)

    while waiting:
        need, *link = heapq.heappop(waiting)
        leader, other = leaders[link[1]], leaders[link[2]]
        if leader == other or (leader, other) in refused:
            continue
        one, two = led_by(leader), led_by(other)
        first, last = min(one.first, two.first), max(one.last, two.last)
        is_burst = 0 < last - first <= _BURST_SECONDS
        if len(one.rows) + len(two.rows) > (_MOST_IN_A_BURST if is_burst else _MOST_SHOTS):
            continue
        if (
            last > first
            and (later := float(np.interp(np.log(last - first), _SPANS, _STOPS))) > need
        ):
            heapq.heappush(waiting, (later, *link))
            continue
        mine, theirs = (looks.descriptors[part.rows].astype(np.float32) for part in (one, two))
        apart = np.linalg.norm(mine[:, None] - theirs, axis=2)
        own = apart[one.rows.index(link[1]), two.rows.index(link[2])]
        longest = max(one.longest_link, two.longest_link, float(own))
        if apart.max() > max(_WIDEST, _WIDER_THAN_ITS_LINKS * longest):
            refused.add((leader, other))
            continue
        series[leader] = _Series(one.rows + two.rows, first, last, longest)
        series.pop(other, None)
        for row in two.rows:
            leaders[row] = leader
        pairs.append(link[1:])
        loosenesses.append(need)
        watch()
    return Joins(np.array(pairs, np.int64).reshape(-1, 2), np.array(loosenesses))
