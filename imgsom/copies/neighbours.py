"""Near neighbours among millions of descriptors, in time that grows with their number.

The descriptors are sorted several times, each time by another random choice of their bits, and
each meets the few that follow it (Charikar, 2002). A crowd of look-alikes costs no more than that.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from imgsom.copies.keypoints import RELIABILITY, Bits
from imgsom.copies.matching import distances

Ints = NDArray[np.int64]
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

_WINDOW = 6
_KEY_BITS = 32
_LOW = (1 << _KEY_BITS) - 1
_NOTHING = 255 << _KEY_BITS
# With one, a picture's nearest copy would hide all its others.
_KEPT = 3
_ROWS_AT_ONCE = 1 << 15
_SORTS_AT_ONCE = 4


class Neighbours(NamedTuple):
    first: Ints
    second: Ints
    distances: Ints


class Nearest:
    """For each of some descriptors, the nearest that it was offered in each of a few slots."""

    def __init__(self, count: int) -> None:
        self._best = np.full(count * _KEPT, _NOTHING)

    def offer(
        self, ours: NDArray[Any], slots: NDArray[Any], theirs: NDArray[Any], apart: NDArray[Any]
    ) -> None:
        places = ours.astype(np.int64) * _KEPT + slots
        np.minimum.at(self._best, places, apart.astype(np.int64) << _KEY_BITS | theirs)

    def kept(self) -> Neighbours:
        places = np.flatnonzero(self._best < _NOTHING)
        best = self._best[places]
        return Neighbours(places // _KEPT, best & _LOW, best >> _KEY_BITS)


def slots_of(bits: Bits) -> NDArray[np.uint8]:
    """By its least reliable bits, and not by its row, so that a new picture changes little else."""
    return np.asarray((bits[:, 0] >> np.uint64(56)).astype(np.uint8) % _KEPT)


def bits_by_worth(seed: int) -> Ints:
    """The places of a descriptor's bits, shuffled so that reliable ones tend to come last."""
    return np.argsort(np.random.default_rng(seed).random(len(RELIABILITY)) + RELIABILITY)


def find_neighbours(
    bits: Bits, owners: NDArray[Any], *, within: int, sorts: int, mapper: Mapper = map
) -> Neighbours:
    """For each of `bits` (n, 2), the nearest few that have other `owners`.

    As rows, each pair once, with the lower in `first`.
    """
    nearest, slots = Nearest(len(bits)), slots_of(bits)
    for start in range(0, sorts, _SORTS_AT_ONCE):
        seeds = range(start, min(sorts, start + _SORTS_AT_ONCE))
        for found in mapper(partial(_sorted_neighbours, bits, owners, within), seeds):
            for ours, theirs, apart in found:
                nearest.offer(ours, slots[theirs], theirs, apart)
                nearest.offer(theirs, slots[ours], ours, apart)
    ours, theirs, apart = nearest.kept()
    pairs = np.minimum(ours, theirs) << _KEY_BITS | np.maximum(ours, theirs)
    pairs, once = np.unique(pairs, return_index=True)
    return Neighbours(pairs >> _KEY_BITS, pairs & _LOW, apart[once])


def _sorted_neighbours(
    bits: Bits, owners: NDArray[Any], within: int, seed: int
) -> list[tuple[NDArray[Any], NDArray[Any], NDArray[Any]]]:
    keys, tables = np.arange(len(bits)), _key_tables(seed)
    for start in range(0, len(bits), _ROWS_AT_ONCE):
        run = slice(start, start + _ROWS_AT_ONCE)
        high = np.zeros(len(keys[run]), np.int32)
        for table, byte in zip(tables, bits[run].view(np.uint8).T, strict=True):
            if table.any():
                high |= table.take(byte)
        keys[run] |= high.astype(np.int64) << _KEY_BITS
    keys.sort()
    found = []
    for start in range(0, len(bits), _ROWS_AT_ONCE):
        rows = (keys[start : start + _ROWS_AT_ONCE + _WINDOW] & _LOW).astype(np.int32)
        run_bits = np.asfortranarray(bits.take(rows, axis=0))
        for step in range(1, _WINDOW + 1):
            apart = distances(run_bits[:-step], run_bits[step:])
            near = np.flatnonzero(apart <= within)
            near = near[owners[rows[near]] != owners[rows[near + step]]]
            found.append((rows[near], rows[near + step], apart[near]))
    return found


def _key_tables(seed: int) -> NDArray[np.int32]:
    """(16, 256): what each byte of a descriptor adds to its key."""
    worth = np.zeros(len(RELIABILITY), np.int64)
    worth[bits_by_worth(seed)[1 - _KEY_BITS :]] = 1 << np.arange(_KEY_BITS - 1)
    return np.asarray(
        worth.reshape(16, 8) @ (np.arange(256) >> np.arange(8)[:, None] & 1), np.int32
    )
