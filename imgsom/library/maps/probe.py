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

Codes = NDArray[np.int8]
Units = tuple[Floats, Floats, Floats, Ids]
"""Weights, reaches, the base's radii, and neighbours."""
Rows = tuple[Codes, Floats, Floats, Floats, Ids, Ids]
"""A block's codes, steps, errors, radii, starts and removed rows."""

_QUERIES = 800
_LEAST_MEASURED = 1200  # so small a map is scanned whole
_CAUTIOUS_SCALE = 4
_COMPARED_WITH = 16_000
_NEIGHBOURS = 10
_COVERED = 0.998
_STRANGE = 1.1  # times the radius of the query's cell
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
    needs = [np.zeros(1)]
    for end in range(len(sample), len(sample) - _QUERIES, -100):
        queries, own = sample[end - 100 : end], errors[end - 100 : end]
        near = np.argpartition(lengths - 2 * queries @ sample.T, _NEIGHBOURS, axis=1)
        near = near[:, : _NEIGHBOURS + 1]
        radii = np.linalg.norm(sample[near] - queries[:, None], axis=2).max(axis=1, keepdims=True)
        gaps = np.square(weights[cells[near]] - queries[:, None]).sum(axis=2) - own[:, None] ** 2
        # Flat pictures and copies have their neighbours at no distance, which says nothing.
        needs.append((gaps / (radii * spreads[cells[near]] + 1e-30))[radii[:, 0] > 0].ravel())
    scale = np.clip(np.quantile(np.concatenate(needs), _COVERED), 0.5, None)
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


# The same two for Numba, which has no `einsum`. `_Probe.compile` registers them.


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


def _probe(vector: Floats, k: int, bound: float, units: Units, block: Rows) -> Ids:
    """The rows that may be the `k` nearest within the squared distance `bound`.

    Scanning is bound by memory, so it reads the codes, which are a quarter of the bytes. The most
    that their rounding can hide gives each squared distance a floor and a ceiling.
    """
    weights, reaches, usual_radii, neighbours = units
    codes, steps, errors, radii, starts, removed = block
    gaps = squared_distances(weights, vector)
    unit = np.argmin(gaps)
    if gaps[unit] > (_STRANGE * usual_radii[unit]) ** 2:
        needs = np.sqrt(gaps) - radii
    else:
        needs = (gaps - gaps[unit]) / reaches
    offset = np.empty_like(vector)
    ceilings = [-bound] * k  # negated, so that the heap's top is the highest of the k lowest
    found = []
    for is_widening in (False, True):
        queue = (
            np.flatnonzero(needs <= math.sqrt(bound)) if is_widening else neighbours[unit].copy()
        )
        for cell in queue[np.argsort(needs[queue])]:
            if np.isnan(needs[cell]):
                continue
            if is_widening and needs[cell] > math.sqrt(bound):
                break
            needs[cell] = np.nan  # scanned
            first, end, gap = starts[cell], starts[cell + 1], np.float64(gaps[cell])
            if first == end:
                continue
            np.subtract(vector, weights[cell], offset)
            dots = _dots(codes[first:end], offset)
            hidden = math.sqrt(gap * len(vector))
            floors = gap + errors[first:end] ** 2 - steps[first:end] * (2 * dots + hidden)
            for row, floor in enumerate(floors, first):
                if floor > bound:
                    continue
                slot = np.searchsorted(removed, row)
                if slot == len(removed) or removed[slot] != row:
                    found.append((floor, row))
                    heapq.heappushpop(ceilings, -max(0.0, floor + 2 * steps[row] * hidden))
                    bound = -ceilings[0]
    return np.array([row for floor, row in found if floor <= bound], np.int64)


class _Probe:
    """`_probe`, run by Python at first and compiled once that has cost what compiling does.

    A command that searches once must not wait half a second for Numba.
    """

    def __init__(self) -> None:
        self.run: Callable[..., Ids] = self._interpret
        self._seconds = 0.0
        self._once = threading.Lock()

    def _interpret(self, *arguments: Any) -> Ids:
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
        units = of.Tuple((table, row, row, read_only(of.int64, 2)))
        block = of.Tuple((read_only(of.int8, 2), row, row, row, ids, ids))
        vectorised = {"fastmath": {"reassoc", "contract"}}
        overload(squared_distances, vectorised, strict=False)(
            lambda rows, vector: _squared_distances_in_a_loop
        )
        overload(_dots, vectorised, strict=False)(lambda codes, vector: _dots_in_a_loop)
        self.run = compiled(_probe, (row, of.int64, of.float64, units, block), fastmath=False)


probe = _Probe()
