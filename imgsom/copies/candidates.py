"""Propose pairs that may be copies, from signatures alone.

An inverted file: descriptors are sorted into about sqrt(n) cells, each turned to face its cell's
centre, and a picture meets only the members of the cells nearest to it.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgsom.copies.frames import SIGNATURE_SLACK, fits, scales
from imgsom.copies.signature import (
    TURNS,
    VIEWS,
    Floats,
    Placement,
    Signatures,
    describe,
    descriptor_turns,
)

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

_BLOCK = 256
# Cells to read, and finds to keep.
_WIDE, _NARROW = (60, 44), (6, 4)
# The least score at which a picture's best, second best, ... find is aligned with it.
_MIN_SCORES = np.array([0.55, 0.65, 0.72, 0.72, 0.72, 0.8, np.inf])
_MAX_MISFIT = 0.38


@dataclass(frozen=True)
class Candidates:
    """Pairs (m, 2) of an outer and an inner picture, and their placements, likeliest first."""

    pairs: NDArray[np.int64]
    placements: Placement


def propose(signatures: Signatures, mapper: Mapper = map) -> Candidates:
    """A few pairs for each picture whose signatures agree once aligned.

    `mapper` is `map`, or a thread pool's.
    """
    if len(signatures) < 2:
        return Candidates(np.empty((0, 2), np.int64), np.empty((0, 3, 3)))
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(signatures), _BLOCK)]
    vectors = np.concatenate(
        list(mapper(lambda b: describe(signatures[b], VIEWS[:1])[:, 0], blocks))
    )
    cells = _Cells(vectors, blocks, mapper)
    parts = list(mapper(lambda block: _propose_block(signatures, block, cells), blocks))
    pairs, placements, misfits = (np.concatenate(column) for column in zip(*parts, strict=True))
    order = np.argsort(misfits, kind="stable")
    keys = np.sort(pairs[order], axis=1) @ [len(signatures), 1]
    order = order[np.sort(np.unique(keys, return_index=True)[1])]
    return Candidates(pairs[order], placements[order])


class _Cells:
    def __init__(self, vectors: Floats, blocks: list[slice], mapper: Mapper) -> None:
        self.vectors = vectors
        rng = np.random.default_rng(0)
        count = int(1.5 * np.sqrt(len(vectors)))
        sample = vectors[rng.permutation(len(vectors))[: 20 * count]]
        centres = sample[:count].copy()
        for _ in range(3):
            self._face(centres)
            cell, turn = self._nearest(sample)
            np.add.at(centres, cell, _turned(sample, turn))
            centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-6
        self._face(centres)
        cell, turn = np.concatenate(
            list(mapper(lambda b: self._nearest(vectors[b]), blocks)), axis=1
        )
        members = _turned(vectors, turn)
        # Within a cell, members are in order along one axis. A crowded cell (pages of text, a
        # time lapse) is then read only around the query's own place, which bounds the work.
        self.axis = rng.standard_normal(vectors.shape[1]).astype(np.float32)
        self.axis /= np.linalg.norm(self.axis) * 2.1
        keys = np.add(cell, members @ self.axis, dtype=np.float64)
        self.order = np.argsort(keys, kind="stable")
        self.keys, self.members, self.turns = (
            keys[self.order],
            members[self.order],
            turn[self.order],
        )
        self.starts = np.searchsorted(self.keys, np.arange(count + 1) - 0.5)
        self.reach = 2 * len(vectors) // count + 32

    def _face(self, centres: Floats) -> None:
        # Column 8 * cell + turn scores a vector, once turned, against that cell's centre.
        self.centres = np.einsum("tde,ce->dct", descriptor_turns(), centres, optimize=True).reshape(
            centres.shape[1], -1
        )

    def _nearest(self, vectors: Floats) -> NDArray[np.int64]:
        parts = np.array_split(vectors, len(vectors) // _BLOCK + 1)
        return np.array(
            np.divmod(np.concatenate([(p @ self.centres).argmax(axis=1) for p in parts]), 8)
        )

    def search(self, queries: Floats, probes: int, count: int) -> NDArray[np.int64]:
        """Each query's best finds as 8 * row of `members` + the query's turn, or -1."""
        from imgsom.copies.kernels import scan_cells

        probes = min(probes, self.centres.shape[1])
        nearest = np.argpartition(queries @ self.centres, -probes, axis=1)[:, -probes:]
        cell, turn = np.divmod(nearest, 8)
        turned = np.ascontiguousarray((queries @ descriptor_turns()).swapaxes(0, 1))
        spans = np.stack([self.starts[cell], self.starts[cell + 1]], axis=2)
        query, probe = np.nonzero(spans[..., 1] - spans[..., 0] > 2 * self.reach)
        middle = np.searchsorted(
            self.keys, cell[query, probe] + turned[query, turn[query, probe]] @ self.axis
        )
        first, end = spans[query, probe].T
        first = np.clip(middle - self.reach, first, end - 2 * self.reach)
        spans[query, probe] = np.stack([first, first + 2 * self.reach], axis=1)
        scores = np.full((len(queries), count), 0.4, np.float32)
        found = np.full(scores.shape, -1)
        scan_cells(
            turned,
            turn,
            spans,
            np.argsort(cell, axis=None, kind="stable"),
            self.members,
            scores,
            found,
        )
        return found


def _turned(vectors: Floats, turns: NDArray[np.int64]) -> Floats:
    result = np.empty_like(vectors)
    for turn, matrix in enumerate(descriptor_turns()):
        result[turns == turn] = vectors[turns == turn] @ matrix
    return result


# _RELATIVE[a, b] is the turn that makes a picture face another, when turns a and b make them agree.
_RELATIVE = np.array(
    [[np.argmax((a @ b.T == TURNS).all(axis=(1, 2))) for b in TURNS] for a in TURNS]
)


def _propose_block(signatures: Signatures, block: slice, cells: _Cells) -> tuple[NDArray[Any], ...]:
    from imgsom.copies.kernels import align_signatures

    views = describe(signatures[block])
    # A wide search for crops, and a narrow one that picks the same frame out of many look-alikes.
    near = cells.search(views[:, 1:].mean(axis=1) + 0.3 * views[:, 0], *_WIDE)
    same = cells.search(views[:, 0], *_NARROW)
    near[(near[:, :, None] == same[:, None]).any(axis=2)] = -1
    rows, query_turns = np.divmod(np.hstack([same, near]), 8)
    outer = np.arange(block.start, block.start + len(views))[:, None]
    inner = cells.order[rows]
    turns = _RELATIVE[query_turns, cells.turns[rows]]
    facing = _turned(cells.vectors[inner.ravel()], _RELATIVE[0, turns].ravel())
    view_scores = facing.reshape(*inner.shape, -1) @ views.swapaxes(1, 2)
    scores = np.where((rows < 0) | (inner == outer), 0, view_scores.max(axis=2))
    ranks = np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1)
    chosen = scores > _MIN_SCORES.take(ranks, mode="clip")
    pairs = np.stack([np.broadcast_to(outer, inner.shape)[chosen], inner[chosen]], axis=1)
    placements = VIEWS[view_scores[chosen].argmax(axis=1)] @ TURNS[turns[chosen]]
    misfits = np.empty(len(pairs))
    align_signatures(signatures, pairs, TURNS[turns[chosen]], placements, misfits)
    alike = misfits < _MAX_MISFIT
    pairs, placements, misfits = pairs[alike], placements[alike], misfits[alike]
    swapped = scales(placements).prod(axis=1) > 1
    pairs[swapped], placements[swapped] = pairs[swapped, ::-1], np.linalg.inv(placements[swapped])
    framed = fits(placements, SIGNATURE_SLACK)
    return pairs[framed], placements[framed], misfits[framed]
