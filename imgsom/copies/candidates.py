"""Propose pairs that may be copies, from signatures alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgsom.copies.frames import SIGNATURE_SLACK, fits, scales
from imgsom.copies.inverted_file import InvertedFile, Mapper, blocks_of, turned
from imgsom.copies.signature import (
    TURNS,
    VIEWS,
    Placement,
    Signatures,
    describe,
)

# Cells to probe, and neighbours to keep.
_WIDE, _NARROW = (60, 44), (6, 4)
# The least score at which a picture's best, second best, ... neighbour is aligned with it.
_MIN_SCORES = np.array([0.55, 0.65, 0.72, 0.72, 0.72, 0.8, np.inf])
_MAX_MISFIT = 0.38
_PROBES = 32
# The whole frame's part in the query for crops.
_WHOLE_VIEW_WEIGHT = 0.3


@dataclass(frozen=True)
class Candidates:
    """Pairs (m, 2) of an outer and an inner picture, and their placements, likeliest first."""

    pairs: NDArray[np.int64]
    placements: Placement


def propose(
    signatures: Signatures, mapper: Mapper = map, truncated: Sequence[int] = ()
) -> Candidates:
    """A few pairs for each picture whose signatures agree once aligned.

    `mapper` is `map`, or a thread pool's. `truncated` are the pictures of files that end early.
    """
    if len(signatures) < 2:
        return Candidates(np.empty((0, 2), np.int64), np.empty((0, 3, 3)))
    blocks = blocks_of(len(signatures))
    vectors = np.concatenate(
        list(mapper(lambda b: describe(signatures[b], VIEWS[:1])[:, 0], blocks))
    )
    cells = InvertedFile(vectors, mapper)
    parts = list(mapper(lambda block: _propose_block(signatures, block, cells), blocks))
    parts += mapper(lambda cut: _propose_whole(signatures, cut), truncated)
    pairs, placements, misfits = (np.concatenate(column) for column in zip(*parts, strict=True))
    order = np.argsort(misfits, kind="stable")
    keys = np.sort(pairs[order], axis=1) @ [len(signatures), 1]
    order = order[np.sort(np.unique(keys, return_index=True)[1])]
    return Candidates(pairs[order], placements[order])


# _RELATIVE[a, b] is the turn that makes a picture face another, when turns a and b make them agree.
_RELATIVE = np.array(
    [[np.argmax((a @ b.T == TURNS).all(axis=(1, 2))) for b in TURNS] for a in TURNS]
)


def _propose_whole(signatures: Signatures, cut: int) -> tuple[NDArray[Any], ...]:
    """The picture that agrees best with the part of a truncated one that is not grey."""
    levels = signatures.reshape(len(signatures), -1)
    known = np.flatnonzero(np.abs(levels[cut] - np.int16(128)) > 1)
    probes = known[:: 1 + len(known) // _PROBES]
    agreeing = (np.abs(levels[:, probes] - levels[cut, probes].astype(np.int16)) <= 1).sum(axis=1)
    agreeing[cut] = 0
    best = np.flatnonzero(agreeing >= max(agreeing.max(), _PROBES / 2))[:1]
    pairs = np.column_stack([best, np.full(len(best), cut)])
    return pairs, np.tile(np.eye(3), (len(best), 1, 1)), np.zeros(len(best))


def _propose_block(
    signatures: Signatures, block: slice, cells: InvertedFile
) -> tuple[NDArray[Any], ...]:
    from imgsom.copies.kernels import align_signatures

    views = describe(signatures[block])
    # A wide search for crops, and a narrow one that picks the same frame out of many look-alikes.
    near = cells.search(views[:, 1:].mean(axis=1) + _WHOLE_VIEW_WEIGHT * views[:, 0], *_WIDE)
    same = cells.search(views[:, 0], *_NARROW)
    near[(near[:, :, None] == same[:, None]).any(axis=2)] = -1
    rows, query_turns = np.divmod(np.hstack([same, near]), 8)
    outer = np.arange(block.start, block.start + len(views))[:, None]
    inner = cells.order[rows]
    turns = _RELATIVE[query_turns, cells.turns[rows]]
    facing = turned(cells.vectors[inner.ravel()], _RELATIVE[0, turns].ravel())
    view_scores = facing.reshape(*inner.shape, -1) @ views.swapaxes(1, 2)
    scores = np.where((rows < 0) | (inner == outer), 0, view_scores.max(axis=2))
    # Align the few best, starting from the view that fits each.
    ranks = np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1)
    chosen = scores > _MIN_SCORES.take(ranks, mode="clip")
    pairs = np.stack([np.broadcast_to(outer, inner.shape)[chosen], inner[chosen]], axis=1)
    placements = VIEWS[view_scores[chosen].argmax(axis=1)] @ TURNS[turns[chosen]]
    misfits = np.empty(len(pairs))
    align_signatures(signatures, pairs, TURNS[turns[chosen]], placements, misfits)
    alike = misfits < _MAX_MISFIT
    pairs, placements, misfits = pairs[alike], placements[alike], misfits[alike]
    # The picture with the wider frame is the outer one.
    swapped = scales(placements).prod(axis=1) > 1
    pairs[swapped], placements[swapped] = pairs[swapped, ::-1], np.linalg.inv(placements[swapped])
    framed = fits(placements, SIGNATURE_SLACK)
    return pairs[framed], placements[framed], misfits[framed]
