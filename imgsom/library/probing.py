"""Scanning only the cells that are likely to hold one of a vector's nearest pictures.

A picture at distance r from the query can lie in another cell than the query only if the query is
near that cell's border. So a cell is scanned while

    squared distance to its unit - squared distance to the best unit <= its reach * r,

r being the distance of the k-th best picture so far. The reaches are measured on each map.
"""

import heapq
import threading
import time
import types
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgsom.features import Floats
from imgsom.library.database import Ids
from imgsom.som import nearest_units

Codes = NDArray[np.int8]
Units = tuple[Floats, Floats, Ids]
"""Weights, reaches and neighbours."""
Rows = tuple[Floats, Codes, Floats, Floats, Ids, Ids]
"""A block's vectors, codes, steps, errors, starts and removed rows."""

_QUERIES = 500
_COMPARED_WITH = 16_000
_NEIGHBOURS = 10
_COVERED = 0.995
_MARGIN = 1.1  # for the sample's noise, and for queries unlike the library
_INTERPRETED_SECONDS = 0.25


def measure_reaches(vectors: Floats, weights: Floats, cells: Ids, errors: Floats) -> Floats:
    """(units,): each cell's spread, scaled so that a sample finds nearly all its true neighbours.

    The rows must be in no meaningful order, as the first ones are the sample.
    """
    squares = np.square(errors, dtype=np.float64)
    # One more picture of average error keeps the spread of a nearly empty cell from being 0.
    totals = np.bincount(cells, squares, len(weights)) + squares.mean() + 1e-30
    spreads = np.sqrt(totals / (np.bincount(cells, minlength=len(weights)) + 1))
    sample = vectors[:_COMPARED_WITH]
    needs = [np.zeros(1)]
    for queries in np.array_split(sample[:_QUERIES], 5) if len(sample) > _QUERIES else ():
        centred = queries - sample.mean(axis=0)
        scores = np.square(sample - sample.mean(axis=0)).sum(axis=1) - 2 * centred @ sample.T
        near = np.argpartition(scores, _NEIGHBOURS, axis=1)[:, : _NEIGHBOURS + 1]
        radii = np.linalg.norm(sample[near] - queries[:, None], axis=2).max(axis=1, keepdims=True)
        gaps = np.square(weights[cells[near]] - queries[:, None]).sum(axis=2)
        gaps -= np.square(nearest_units(queries, weights)[1])[:, None]
        # Flat pictures and copies have their neighbours at no distance, which says nothing.
        needs.append((gaps / (radii * spreads[cells[near]] + 1e-30))[radii[:, 0] > 0].ravel())
    scale = max(0.5, _MARGIN * float(np.quantile(np.concatenate(needs), _COVERED)))
    return np.asarray(scale * spreads, np.float32)


def encode(offsets: Floats) -> tuple[Codes, Floats]:
    """Vectors' offsets from their units in one byte a dimension, and each row's step."""
    steps = np.abs(offsets).max(axis=1, initial=1e-30) / np.float32(127)
    return np.rint(offsets / steps[:, None]).astype(np.int8), steps


def squared_distances(rows: Floats, vector: Floats) -> Floats:
    difference = rows - vector
    return np.asarray(np.einsum("ij,ij->i", difference, difference))


def _dots(codes: Codes, vector: Floats) -> Floats:
    return np.asarray(np.einsum("ij,j->i", codes, vector), np.float32)


# The same two for Numba, which has no `einsum`.


def _squared_distances_in_a_loop(rows: Floats, vector: Floats) -> Floats:
    squares = np.zeros(len(rows), np.float32)
    for row in range(len(rows)):
        total = np.float32(0)
        for column in range(len(vector)):
            total += (rows[row, column] - vector[column]) ** 2
        squares[row] = total
    return squares


def _dots_in_a_loop(codes: Codes, vector: Floats) -> Floats:
    dots = np.empty(len(codes), np.float32)
    for row in range(len(codes)):
        total = np.float32(0)
        for column in range(len(vector)):
            total += np.float32(codes[row, column]) * vector[column]
        dots[row] = total
    return dots


def _probe(vector: Floats, k: int, bound: float, units: Units, block: Rows) -> tuple[int, Ids]:
    """The best unit, and up to `k` rows within the squared distance `bound`, in no order."""
    weights, reaches, neighbours = units
    vectors, codes, steps, errors, starts, removed = block
    gaps = squared_distances(weights, vector)
    unit = np.argmin(gaps)
    needs = (gaps - gaps[unit]) / reaches
    queue = neighbours[unit][np.argsort(needs[neighbours[unit]])]
    best = [
        (-np.float64(bound), -len(vectors))
    ] * k  # placeholders, in a heap with the worst on top
    for is_widening in (False, True):
        if is_widening:
            queue = np.flatnonzero(needs <= np.sqrt(-best[0][0]))
            queue = queue[np.argsort(needs[queue])]
        for cell in queue:
            if np.isnan(needs[cell]):
                continue
            if is_widening and needs[cell] > np.sqrt(-best[0][0]):
                break
            needs[cell] = np.nan  # scanned
            # Scanning is bound by memory, so read the codes, a quarter of the bytes. With the
            # most that their rounding can hide, they give a floor under each squared distance.
            first, end = starts[cell], starts[cell + 1]
            dots = _dots(codes[first:end], vector - weights[cell])
            hidden = np.float32(np.sqrt(gaps[cell] * len(vector)))
            floors = gaps[cell] + errors[first:end] ** 2 - steps[first:end] * (dots + dots + hidden)
            if not len(floors) or floors.min() > -best[0][0]:
                continue
            for row in range(first, end):
                if floors[row - first] > -best[0][0]:
                    continue
                square = squared_distances(vectors[row : row + 1], vector)[0]
                entry = (-np.float64(square), -row)
                slot = np.searchsorted(removed, row)
                if entry > best[0] and not (slot < len(removed) and removed[slot] == row):
                    heapq.heapreplace(best, entry)
    return int(unit), np.array([-row for _, row in best if -row < len(vectors)], np.int64)


class _Probe:
    """`_probe`, run by Python at first and compiled once that has cost what compiling does.

    A command that searches once must not wait half a second for Numba.
    """

    def __init__(self) -> None:
        self.run: Callable[..., tuple[int, Ids]] = self._interpret
        self._seconds = 0.0
        self._once = threading.Lock()

    def _interpret(self, *arguments: Any) -> tuple[int, Ids]:
        started = time.perf_counter()
        result = _probe(*arguments)
        self._seconds += time.perf_counter() - started
        if self._seconds > _INTERPRETED_SECONDS and self._once.acquire(blocking=False):
            threading.Thread(target=self.compile, name="imgsom-compile", daemon=False).start()
        return result

    def compile(self) -> None:
        import numba
        from numba import types as of

        def read_only(dtype: Any, sides: int) -> Any:
            return of.Array(dtype, sides, "C", readonly=True)

        row, table = read_only(of.float32, 1), read_only(of.float32, 2)
        ids = read_only(of.int64, 1)
        units = of.Tuple((table, row, read_only(of.int64, 2)))
        block = of.Tuple((table, read_only(of.int8, 2), row, row, ids, ids))
        vectorise = numba.njit(fastmath={"reassoc", "contract"})
        loops = {
            "squared_distances": vectorise(_squared_distances_in_a_loop),
            "_dots": vectorise(_dots_in_a_loop),
        }
        self.run = numba.njit(
            (row, of.int64, of.float64, units, block), cache=True, nogil=True, error_model="numpy"
        )(types.FunctionType(_probe.__code__, globals() | loops))


probe = _Probe()
