"""Joining linked shots into series, once for every looseness, without chaining.

Two groups join by the mean odds of all their pairs (average linkage), so one chance link does not
tie two scenes together. They never join if the series would be too large, or hold two unlike
pictures; if it would last long, they wait for a looser setting.
"""

import heapq
import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from imgsom.library.duplicates.links import Links, Looks, Watch
from imgsom.library.results import SAME_SCENE
from imgsom.library.storage.database import Ids

# At each of these loosenesses: the least log-odds, and the longest series in seconds.
_STOPS = [0.0, 0.25, 0.5, 0.75, 1.0]
_ODDS = np.array([7.0, 4.0, 0.7, -0.25, -1.25])
_USUAL_ODDS = np.interp(SAME_SCENE, _STOPS, _ODDS)
_SPANS = np.log([10, 60, 1200, 6 * 3600, 30 * 86400])

_NEGLIGIBLE = -5.0
# Only near neighbours are linked, so in large groups a pair without a link is no evidence.
_MOST_PAIRS_COUNTED = 40
_MOST_SHOTS = 40
_MOST_IN_A_BURST, _BURST_SECONDS = 250, 30
_WIDEST, _WIDER_THAN_ITS_STEPS = 0.6, 2.0


class Joins(NamedTuple):
    pairs: Ids
    """(m, 2) rows. They form a forest."""
    looseness: NDArray[np.float64]
    """From which on each holds."""


class _Group(NamedTuple):
    rows: list[int]
    first: float
    """The time of its first shot and, in `last`, of its last; infinite if none has one."""
    last: float
    step: float = 0
    """The longest distance that it has bridged."""


def looseness_of(odds: NDArray[np.float64]) -> NDArray[np.float64]:
    """From which on these log-odds are enough; infinite if never."""
    return np.asarray(np.interp(-odds, -_ODDS, _STOPS, right=np.inf))


def join(links: Links, looks: Looks, watch: Watch) -> Joins:
    groups, sums = _singles(links, looks)
    waiting: list[tuple[float, float, int, int]] = []

    def offer(a: int, b: int) -> None:
        if (found := _strength(groups[a], groups[b], sums[a][b])) is not None:
            heapq.heappush(waiting, (-found[0], -found[1], a, b))

    for a, linked in sums.items():
        for b in (b for b in linked if a < b):
            offer(a, b)
    pairs: list[tuple[int, int]] = []
    strengths = []
    while waiting:
        weakness, _, a, b = heapq.heappop(waiting)
        if a not in groups or b not in groups or not (both := _united(groups[a], groups[b], looks)):
            continue
        new = len(looks.vectors) + len(pairs)
        pairs.append((groups.pop(a).rows[0], groups.pop(b).rows[0]))
        strengths.append(-weakness)
        groups[new] = both
        for old in (a, b):
            for other, odds in sums.pop(old).items():
                if other not in (a, b):
                    del sums[other][old]
                    sums[new][other] = sums[other][new] = sums[new].get(other, 0) + odds
        for other in sums[new]:
            offer(other, new)
        watch()
    weakest_yet = np.minimum.accumulate(np.array(strengths, np.float64))
    return Joins(np.array(pairs, np.int64).reshape(-1, 2), looseness_of(weakest_yet))


def _singles(links: Links, looks: Looks) -> tuple[dict[int, _Group], dict[int, dict[int, float]]]:
    """A group for each linked shot, and for any two groups the sum of their links' odds."""
    sums: dict[int, dict[int, float]] = defaultdict(dict)
    counts = links.odds > _NEGLIGIBLE
    for (a, b), odds in zip(links.pairs[counts].tolist(), links.odds[counts].tolist(), strict=True):
        sums[a][b] = sums[b][a] = math.exp(odds)
    times = looks.exposures["time"].tolist()
    groups = {
        row: _Group([row], *((math.inf, -math.inf) if math.isnan(times[row]) else [times[row]] * 2))
        for row in sums
    }
    return groups, sums


def _strength(one: _Group, other: _Group, total: float) -> tuple[float, float] | None:
    """The log-odds that their time span allows, and their links' own. None if they never join."""
    odds = math.log(total / min(len(one.rows) * len(other.rows), _MOST_PAIRS_COUNTED))
    span = max(one.last, other.last) - min(one.first, other.first)
    most = _MOST_IN_A_BURST if 0 < span <= _BURST_SECONDS else _MOST_SHOTS
    if odds < _ODDS[-1] or len(one.rows) + len(other.rows) > most:
        return None
    allowed = float(np.interp(math.log(span), _SPANS, _ODDS)) if span > 0 else float(_ODDS[0])
    # Among shots that are of one scene, their times alone tell a burst.
    are_timed = math.isfinite(one.first + other.first)
    return allowed if are_timed and odds >= _USUAL_ODDS else min(odds, allowed), odds


def _united(one: _Group, other: _Group, looks: Looks) -> _Group | None:
    """None if its ends would be far apart, though each step between them is short."""
    mine, theirs = (looks.descriptors[part.rows].astype(np.float32) for part in (one, other))
    apart = np.linalg.norm(mine[:, None] - theirs, axis=2)
    step = max(one.step, other.step, float(apart.min()))
    if apart.max() > max(_WIDEST, _WIDER_THAN_ITS_STEPS * step):
        return None
    times = min(one.first, other.first), max(one.last, other.last)
    return _Group(one.rows + other.rows, *times, step)
