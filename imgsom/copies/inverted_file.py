"""An inverted file of descriptors that finds pictures in any of the eight orientations.

Descriptors are sorted into about sqrt(n) cells, each turned to face its cell's centre, and a query
meets only the members of the cells nearest to it.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgsom.copies.signature import Floats, descriptor_turns

Ints = NDArray[np.int64]
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

_BLOCK = 256
_LEAST_SCORE = 0.4
_CELLS_PER_SQRT_COUNT = 1.5
_TRAINING_VECTORS_PER_CELL = 20
_KMEANS_ROUNDS = 3
# Under a half, so that the sort keys of neighbouring cells stay apart.
_AXIS_LENGTH = 0.45
# A probe reads at most this many times a cell's mean size, and a few more.
_MAX_CELL_SIZES_READ, _EXTRA_ROWS_READ = 4, 64


def blocks_of(count: int) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, count, _BLOCK)]


def turned(vectors: Floats, turns: Ints) -> Floats:
    """Each descriptor as if its picture were seen through its turn."""
    result = np.empty_like(vectors)
    for turn, matrix in enumerate(descriptor_turns()):
        result[turns == turn] = vectors[turns == turn] @ matrix
    return result


class InvertedFile:
    """Row r holds the descriptor `vectors[order[r]]`, turned by `turns[r]`."""

    def __init__(self, vectors: Floats, mapper: Mapper) -> None:
        rng = np.random.default_rng(0)
        count = int(_CELLS_PER_SQRT_COUNT * np.sqrt(len(vectors)))
        sample = vectors[rng.permutation(len(vectors))[: _TRAINING_VECTORS_PER_CELL * count]]
        centres = sample[:count].copy()
        for _ in range(_KMEANS_ROUNDS):
            cell, turn = _nearest(sample, _scoring_matrix(centres), mapper)
            np.add.at(centres, cell, turned(sample, turn))
            centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-6
        self._centres = _scoring_matrix(centres)
        cell, turn = _nearest(vectors, self._centres, mapper)
        members = turned(vectors, turn)
        # Within a cell, members are in order along one axis. A crowded cell (pages of text, a
        # time lapse) is then read only around the query's own place, which bounds the work.
        axis = rng.standard_normal(vectors.shape[1])
        self._axis = (_AXIS_LENGTH * axis / np.linalg.norm(axis)).astype(np.float32)
        keys = cell + members @ self._axis
        self.vectors, self.order = vectors, np.argsort(keys, kind="stable")
        self.turns = turn[self.order]
        self._keys, self._members = keys[self.order], members[self.order]
        self._starts = np.searchsorted(self._keys, np.arange(count + 1) - 0.5)
        self._most_read = _MAX_CELL_SIZES_READ * len(vectors) // count + _EXTRA_ROWS_READ

    def search(self, queries: Floats, probes: int, count: int) -> Ints:
        """Each query's `count` neighbours in `probes` cells: 8 * row + the query's turn, or -1."""
        from imgsom.copies.kernels import scan_cells

        probes = min(probes, self._centres.shape[1])
        nearest = np.argpartition(queries @ self._centres, -probes, axis=1)[:, -probes:]
        cell, turn = np.divmod(nearest, 8)
        turned_queries = np.ascontiguousarray((queries @ descriptor_turns()).swapaxes(0, 1))
        spans = np.stack([self._starts[cell], self._starts[cell + 1]], axis=2)

        crowded = np.nonzero(spans[..., 1] - spans[..., 0] > self._most_read)
        keys = cell[crowded] + turned_queries[crowded[0], turn[crowded]] @ self._axis
        first, end = spans[crowded].T
        centred = np.searchsorted(self._keys, keys) - self._most_read // 2
        first = np.clip(centred, first, end - self._most_read)
        spans[crowded] = np.stack([first, first + self._most_read], axis=1)

        scores = np.full((len(queries), count), _LEAST_SCORE, np.float32)
        found = np.full(scores.shape, -1)
        by_cell = np.argsort(cell, axis=None, kind="stable")
        scan_cells(turned_queries, turn, spans, by_cell, self._members, scores, found)
        return found


def _scoring_matrix(centres: Floats) -> Floats:
    """A matrix whose column 8 * cell + turn scores a vector, once turned, against that centre."""
    columns: Floats = np.einsum("tde,ce->dct", descriptor_turns(), centres, optimize=True)
    return columns.reshape(centres.shape[1], -1)


def _nearest(vectors: Floats, scoring: Floats, mapper: Mapper) -> tuple[Ints, Ints]:
    """Each vector's cell, and the turn that brings it nearest to that cell's centre."""
    parts = mapper(lambda block: (vectors[block] @ scoring).argmax(axis=1), blocks_of(len(vectors)))
    cell, turn = np.divmod(np.concatenate(list(parts)), 8)
    return cell, turn
