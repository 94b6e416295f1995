"""Pairs of shots that may show one scene, and the log-odds that they do.

No fixed distance carries from one collection to another, so a pair's distance on the map counts
against the distance to its other neighbours. Colour counts by itself, since shots of one moment
share their light, and so do keypoints that agree on one geometry. The weights are those of a
logistic regression, which `benchmarks/series_fit.py` fits.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from imgsom.features import Floats
from imgsom.library.duplicates.shots import Exposures
from imgsom.library.storage.database import Ids, runs

_PAIRED = 8
# The neighbours that give the local scale. The nearer ones may well show the same scene.
_FIRST_AROUND, _NEIGHBOURS = 7, 20
_COMPARED_WITH = 4096
_ROWS_AT_ONCE = 512
_PAIRS_AT_ONCE = 4096
_FOLLOWERS = 2
_SOON = 30.0
_LEAST_DISTANCE = 0.02

WEIGHTS = np.array([-4.83, -4.41, 7.24, -1.36, -1.91, 4.82, 0.92])
"""Of the terms that `evidence` lists."""
_DRAB = -0.4  # where all the neighbours have much the same colours, as in grey, those say little
_CHANCE_INLIERS, _SOME_INLIERS = 2, 4
_MOST_FOR_A_SCENE = 6.0  # more is for a burst, which its times or nearly equal pictures show
# In a long burst every neighbour is of the burst, so the scale says nothing. These weigh 1, the
# log of the descriptors' distance, and inliers. They are set so that they alone link few scenes.
_ALONE = -7.9, -4.3, 3.0
_HOPELESS, _CERTAIN = -8.0, 9.0

# Seconds between two shots, and what that adds.
_GAPS, _GAP_ODDS = np.log([2, 20, 300]), [3.0, 2.0, 0.0]
_STEPS = 2, 8
_BRACKET_SECONDS, _BRACKET_STOPS, _BRACKET_ODDS = 3.0, 0.6, 5.0
_OTHER_CAMERA = -2.0

Watch = Callable[[], None]
"""Called now and then during long work. It may raise to stop it."""


class Map(Protocol):
    """What this needs of a `PhotoMap`."""

    version: str

    @property
    def weights(self) -> Floats: ...

    def cells_of(self, contents: Ids) -> Ids: ...

    def vectors_of(self, contents: Ids) -> Floats: ...


class Looks(NamedTuple):
    """Row i of each is about shot i."""

    vectors: Floats
    """As on the map, and in `cells` where."""
    cells: Ids
    colours: NDArray[np.float16]
    descriptors: NDArray[np.float16]
    """In a short form. Unlike `vectors`, their distances do not depend on the collection."""
    exposures: Exposures


class Links(NamedTuple):
    pairs: Ids
    """(m, 2) rows, the lower first."""
    odds: NDArray[np.float64]


def find_links(looks: Looks, units: Floats, inliers: Callable[[Ids], Ids], watch: Watch) -> Links:
    """`units` are the map's weights. `inliers` counts the agreeing keypoints of pairs of rows."""
    pairs, terms = evidence(looks, units, watch)
    first, second = (looks.exposures[side] for side in pairs.T)
    gaps = np.abs(first["time"] - second["time"])
    places = np.argsort(np.argsort(looks.exposures["time"], kind="stable"))
    recorded = _from_exposures(first, second, gaps, np.ptp(places[pairs], axis=1))
    apart = _log(_distances(looks.descriptors, pairs))

    def odds() -> NDArray[np.float64]:
        among_others = terms @ WEIGHTS
        among_others[~(gaps <= _SOON) & (among_others > _MOST_FOR_A_SCENE)] = _MOST_FOR_A_SCENE
        alone = _ALONE[0] + _ALONE[1] * apart + _ALONE[2] * terms[:, -1]
        return np.asarray(np.maximum(among_others, alone) + recorded)

    # Keypoints cost the most, so only pairs that they could change get them.
    due = np.flatnonzero((odds() > _HOPELESS) & (odds() < _CERTAIN))
    terms[due, -2:] = agreement(inliers(pairs[due]))
    return Links(pairs, odds())


def evidence(looks: Looks, units: Floats, watch: Watch) -> tuple[Ids, NDArray[np.float64]]:
    """Candidate pairs (m, 2), and the terms that `WEIGHTS` are for, with no inliers yet."""
    count = len(looks.vectors)
    kept = min(_NEIGHBOURS, count - 1)
    near = slice(min(_FIRST_AROUND, kept - 1), None)
    scales, found = np.empty((2, count), np.float32), [_successive(looks.exposures)]
    for rows, neighbours, apart in _neighbours(looks, units, kept):
        colours = _distances(looks.colours, _paired(rows, neighbours[:, near]))
        around = apart[:, near], colours.reshape(len(rows), -1)
        scales[:, rows] = [one.mean(axis=1) for one in around]
        found.append(_paired(rows, neighbours[:, :_PAIRED]))
        watch()
    keys = np.unique(np.sort(np.concatenate(found), axis=1) @ [count, 1])
    pairs = np.stack(np.divmod(keys, count), axis=1)
    scale, colour_scale = (_log(one[pairs].mean(axis=1)) for one in scales)
    terms = [
        np.ones(len(pairs)),
        _log(_distances(looks.vectors, pairs)),
        scale,
        _log(_distances(looks.colours, pairs)),
        np.maximum(_DRAB - colour_scale, 0),
        *agreement(np.zeros(len(pairs), np.int64)).T,
    ]
    return pairs, np.stack(terms, axis=1)


def agreement(inliers: Ids) -> NDArray[np.float64]:
    """(m, 2): the first few inliers beyond chance say the most, and have their own term."""
    counts = np.stack([np.minimum(inliers, _SOME_INLIERS), inliers], axis=1)
    return np.asarray(np.log(np.maximum(counts / _CHANCE_INLIERS, 1)))


def _neighbours(looks: Looks, units: Floats, count: int) -> Iterator[tuple[Ids, Ids, Floats]]:
    """Some rows, their nearest others and the distances. Each meets a bounded number of others."""
    order = np.argsort(looks.cells, kind="stable")
    starts = looks.cells[order].searchsorted(np.arange(len(units) + 1))
    sizes = np.diff(starts)
    for cell in np.flatnonzero(sizes):
        cells = np.argsort(np.square(units - units[cell]).sum(axis=1), kind="stable")
        cells = cells[(cells != cell) & (sizes[cells] > 0)]
        cells = cells[: sizes[cells].cumsum().searchsorted(_COMPARED_WITH) + 1]
        others = [order[starts[one] : starts[one + 1]][:_COMPARED_WITH] for one in cells]
        own = order[starts[cell] : starts[cell + 1]]
        for first in range(0, len(own), _ROWS_AT_ONCE):
            rows, skipped = own[first : first + _ROWS_AT_ONCE], max(0, first - _COMPARED_WITH // 2)
            pool = np.concatenate([own[skipped : skipped + _COMPARED_WITH], *others])
            # From the cell's unit, or rounding would hide how the frames of a burst differ.
            offsets = looks.vectors[pool] - units[cell]
            places = first - skipped + np.arange(len(rows))
            squares = np.einsum("ij,ij->i", offsets, offsets)
            apart = squares + squares[places, None] - 2 * offsets[places] @ offsets.T
            apart[np.arange(len(rows)), places] = np.inf
            near = np.argpartition(apart, count - 1, axis=1)[:, :count]
            ranks = np.argsort(np.take_along_axis(apart, near, axis=1), axis=1, kind="stable")
            near = np.take_along_axis(near, ranks, axis=1)
            yield rows, pool[near], np.sqrt(np.take_along_axis(apart, near, axis=1).clip(0))


def _paired(rows: Ids, neighbours: Ids) -> Ids:
    return np.stack([rows.repeat(neighbours.shape[1]), neighbours.ravel()], axis=1)


def _successive(exposures: Exposures) -> Ids:
    """Shots that one camera took in a row. The frames of a bracket lie far apart on the map."""
    order = np.lexsort((exposures["time"], exposures["camera"]))
    steps = range(1, _FOLLOWERS + 1)
    pairs = np.concatenate([np.stack([order[:-step], order[step:]], axis=1) for step in steps])
    return np.asarray(pairs[np.abs(np.diff(exposures["time"][pairs]))[:, 0] <= _SOON])


def _from_exposures(
    first: Exposures, second: Exposures, gaps: NDArray[np.float64], steps: Ids
) -> NDArray[np.float64]:
    """`gaps` are the seconds from one shot to the other, and `steps` the shots."""
    odds = np.nan_to_num(np.interp(np.log(gaps + 1e-3), _GAPS, _GAP_ODDS))
    # Whoever shoots without a pause, or scans, makes unrelated photos close in time too.
    odds *= np.interp(steps, _STEPS, [1, 0])
    # Another exposure on purpose changes the colours, which then count too much against a pair.
    is_bracketed = np.abs(first["bias"] - second["bias"]) > _BRACKET_STOPS
    odds += _BRACKET_ODDS * (is_bracketed & (gaps <= _BRACKET_SECONDS))
    are_known = (first["camera"] > 0) & (second["camera"] > 0)
    return np.where(are_known & (first["camera"] != second["camera"]), _OTHER_CAMERA, odds)


def _distances(table: NDArray[np.floating], pairs: Ids) -> Floats:
    parts = [np.empty(0, np.float32)]
    for run in runs(pairs, _PAIRS_AT_ONCE):
        apart = np.subtract(table[run[:, 0]], table[run[:, 1]], dtype=np.float32)
        parts.append(np.sqrt(np.einsum("ij,ij->i", apart, apart)))
    return np.concatenate(parts)


def _log(distances: Floats) -> NDArray[np.float64]:
    return np.log(distances.astype(np.float64) + _LEAST_DISTANCE)
