"""Scanning only the cells that are likely to hold one of a vector's nearest pictures.

A picture at distance r from the query can lie in another cell than the query only if the query is
near that cell's border. So a cell is scanned while

    squared distance to its unit - squared distance to the best unit <= its reach * r,

r being the distance of the k-th best picture so far. The reaches are measured on each map.
They say nothing of a query that lies outside the pictures of its own cell; for such a stranger,
every cell is scanned that the triangle inequality does not rule out.
"""

import heapq
import math
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgsom.features import Floats
from imgsom.library.storage.database import Ids
from imgsom.som import map_in_threads

Codes = NDArray[np.int8]
Units = tuple[Floats, Floats, Floats]
"""Weights, reaches, and the base's radii."""
Rows = tuple[Codes, Floats, Floats, Ids, NDArray[np.bool_]]
"""A block's codes, steps, radii, starts, and which of its rows are live."""

_QUERIES = 800
_LEAST_MEASURED = 1200  # so small a map is scanned whole
_CAUTIOUS_SCALE = 4
_COMPARED_WITH = 16_000
_NEIGHBOURS = 10
_COVERED = 0.998
_STRANGE = 1.1  # times the radius of the query's cell
_LARGEST_CODE = 127
_ROWS_AT_ONCE = 512
# Cells are scanned in waves, each out to a larger share of r, so that r shrinks early. The first
# is not 0, since r starts at infinity.
_WAVES = (1e-30, 0.15, 0.4, 0.7, 1.0)
_INTERPRETED_SECONDS = 0.25


def measure_reaches(vectors: Floats, weights: Floats, cells: Ids, errors: Floats) -> Floats:
    """(units,): each cell's spread, scaled so that a sample finds nearly all its true neighbours.

    The rows must be in no meaningful order. The sample is the last ones, since a transform is
    learned from the first and so suits them unusually well.
    """
    squares = np.square(errors, dtype=np.float64)
    # One more picture of average error keeps the spread of a nearly empty cell from being 0.
    totals = np.bincount(cells, squares, len(weights)) + squares.mean() + 1e-30
    spreads = np.sqrt(totals / (np.bincount(cells, minlength=len(weights)) + 1))
    if len(vectors) < _LEAST_MEASURED:
        return np.asarray(_CAUTIOUS_SCALE * spreads, np.float32)
    last = slice(-_COMPARED_WITH, None)
    sample, cells, errors = vectors[last], cells[last], errors[last]
    centre = sample.mean(axis=0)
    sample, weights = sample - centre, weights - centre
    lengths = np.square(sample).sum(axis=1)

    def needs(end: int) -> Floats:
        queries, own = sample[end - 100 : end], errors[end - 100 : end]
        near = np.argpartition(lengths - 2 * queries @ sample.T, _NEIGHBOURS, axis=1)
        near = near[:, : _NEIGHBOURS + 1]
        radii = np.linalg.norm(sample[near] - queries[:, None], axis=2).max(axis=1, keepdims=True)
        gaps = np.square(weights[cells[near]] - queries[:, None]).sum(axis=2) - own[:, None] ** 2
        # Flat pictures and copies have their neighbours at no distance, which says nothing.
        return np.ravel((gaps / (radii * spreads[cells[near]] + 1e-30))[radii[:, 0] > 0])

    found = map_in_threads(needs, range(len(sample), len(sample) - _QUERIES, -100))
    scale = np.clip(np.quantile(np.concatenate([np.zeros(1), *found]), _COVERED), 0.5, None)
    return np.asarray(scale * spreads, np.float32)


def encode(offsets: Floats) -> tuple[Codes, Floats]:
    """Vectors' offsets from their units in one byte a dimension, and each row's step."""
    steps = np.abs(offsets).max(axis=1, initial=1e-30) / np.float32(_LARGEST_CODE)
    return np.rint(offsets / steps[:, None]).astype(np.int8), steps


def squared_distances(rows: Floats, vector: Floats) -> Floats:
    difference = rows - vector
    return np.asarray(np.einsum("ij,ij->i", difference, difference))


def _measure(rows: NDArray[Any], scales: Floats, vector: Floats, out: Floats) -> float:
    """Write the squared distance from `vector` of each row times its scale. Returns the least."""
    out[: len(rows)] = squares = squared_distances(rows * scales[:, None], vector)
    return float(squares.min())


def _measure_in_a_loop(rows: NDArray[Any], scales: Floats, vector: Floats, out: Floats) -> float:
    """What Numba calls for `_measure`, since it has no `einsum`."""
    least = np.inf
    for row in range(len(rows)):
        total = np.float32(0)
        for column in range(len(vector)):
            gap = np.float32(rows[row, column]) * scales[row] - vector[column]
            total += gap * gap
        out[row] = total
        least = float(total) if total < least else least
    return least


def _probe(vector: Floats, k: int, bound: float, units: Units, block: Rows) -> list[int]:
    """The rows that may be the `k` nearest within the distance `bound`.

    Scanning is bound by memory, so it reads the codes, which are a quarter of the bytes. The most
    that their rounding can hide gives each distance a floor and a ceiling.

    It keeps to plain loops: with array expressions and sorts, compiling takes four times as long.
    """
    weights, reaches, usual_radii = units
    codes, steps, radii, starts, is_live = block
    needs, offset = np.empty(len(weights), np.float32), np.empty(len(vector), np.float32)
    squares = np.empty(_ROWS_AT_ONCE, np.float32)
    for cell in range(len(needs)):
        needs[cell] = 1
    least, unit = _measure(weights, needs, vector, needs), 0
    while needs[unit] > least:
        unit += 1
    is_stranger = math.sqrt(least) > _STRANGE * usual_radii[unit]
    for cell, gap in enumerate(needs):
        needs[cell] = math.sqrt(gap) - radii[cell] if is_stranger else (gap - least) / reaches[cell]
    needs[unit] = -np.inf

    rounding = math.sqrt(len(vector)) / 2  # in steps
    ceilings = [-bound] * k  # negated, so that the heap's top is the highest of the k lowest
    found = []
    for share in _WAVES:
        for cell, need in enumerate(needs):
            if not need <= share * bound:
                continue
            needs[cell] = np.nan  # scanned
            np.subtract(vector, weights[cell], offset)
            for first in range(starts[cell], starts[cell + 1], _ROWS_AT_ONCE):
                end = min(first + _ROWS_AT_ONCE, starts[cell + 1])
                closest = math.sqrt(_measure(codes[first:end], steps[first:end], offset, squares))
                if closest > bound + radii[cell] / _LARGEST_CODE * rounding:
                    continue
                for row in range(first, end):
                    hidden = steps[row] * rounding
                    if squares[row - first] <= (bound + hidden) * (bound + hidden) and is_live[row]:
                        distance = math.sqrt(squares[row - first])
                        found.append((distance - hidden, row))
                        heapq.heappushpop(ceilings, -(distance + hidden))
                        bound = -ceilings[0]
    return [row for floor, row in found if floor <= bound]


class _Probe:
    """`_probe`, run by Python at first and compiled once that has cost what compiling does.

    A command that searches once must not wait half a second for Numba.
    """

    def __init__(self) -> None:
        self.run: Callable[..., list[int]] = self._interpret
        self._seconds = 0.0
        self._once = threading.Lock()

    def _interpret(self, *arguments: Any) -> list[int]:
        started = time.perf_counter()
        result = _probe(*arguments)
        self._seconds += time.perf_counter() - started
        if self._seconds > _INTERPRETED_SECONDS and self._once.acquire(blocking=False):
            threading.Thread(target=self.compile, name="imgsom-compile", daemon=False).start()
        return result

    def compile(self) -> None:
        from numba import types as of
        from numba.extending import overload

        from imgsom.compiling import compiled

        def read_only(dtype: Any, sides: int) -> Any:
            return of.Array(dtype, sides, "C", readonly=True)

        row, table = read_only(of.float32, 1), read_only(of.float32, 2)
        ids = read_only(of.int64, 1)
        units = of.Tuple((table, row, row))
        block = of.Tuple((read_only(of.int8, 2), row, row, ids, read_only(of.boolean, 1)))
        overload(_measure, {"fastmath": {"reassoc", "contract"}}, strict=False)(
            lambda rows, scales, vector, out: _measure_in_a_loop
        )
        self.run = compiled(_probe, (row, of.int64, of.float64, units, block), fastmath=False)


probe = _Probe()
