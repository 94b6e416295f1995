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
    """Rows of descriptors, each pair once, with the lower in `first`."""
    distances: Ints


def find_neighbours(
    bits: Bits, owners: NDArray[Any], *, within: int, sorts: int, mapper: Mapper = map
) -> Neighbours:
    """For each of `bits` (n, 2), the nearest few that have other `owners`."""
    best = np.full(len(bits) * _KEPT, _NOTHING)
    # By its least reliable bits, and not by its row, so that a new picture changes little else.
    slot = (bits[:, 0] >> np.uint64(56)).astype(np.uint8) % _KEPT
    for start in range(0, sorts, _SORTS_AT_ONCE):
        seeds = range(start, min(sorts, start + _SORTS_AT_ONCE))
        for found in mapper(partial(_sorted_neighbours, bits, owners, within), seeds):
            for ours, theirs, apart in found:
                ours, theirs = ours.astype(np.int64), theirs.astype(np.int64)
                high = apart.astype(np.int64) << _KEY_BITS
                np.minimum.at(best, ours * _KEPT + slot[theirs], high | theirs)
                np.minimum.at(best, theirs * _KEPT + slot[ours], high | ours)
    slots = np.flatnonzero(best < _NOTHING)
    ours, best = slots // _KEPT, best[slots]
    pairs = np.minimum(ours, best & _LOW) << _KEY_BITS | np.maximum(ours, best & _LOW)
    pairs, once = np.unique(pairs, return_index=True)
    return Neighbours(pairs >> _KEY_BITS, pairs & _LOW, best[once] >> _KEY_BITS)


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
    luck = np.random.default_rng(seed).random(len(RELIABILITY))
    worth = np.zeros(len(luck), np.int64)
    worth[np.argsort(luck + RELIABILITY)[1 - _KEY_BITS :]] = 1 << np.arange(_KEY_BITS - 1)
    return np.asarray(
        worth.reshape(16, 8) @ (np.arange(256) >> np.arange(8)[:, None] & 1), np.int32
    )
