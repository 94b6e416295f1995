"""Near neighbours of a few new descriptors among very many, which are seen once and not sorted.

The new ones are hashed several times, each time by another random choice of their bits, and every
other descriptor meets the one that has its hash (Gionis, Indyk and Motwani, 1999).
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgsom.copies.keypoints import Bits
from imgsom.copies.matching import distances
from imgsom.copies.neighbours import Ints, Mapper, Nearest, Neighbours, bits_by_worth, slots_of

# So many more bits than it takes to number the descriptors, since common ones crowd together.
_SPARE_BITS = 3
_MOST_TABLE_BITS = 22
_MULTIPLIERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)
_ROWS_AT_ONCE = 1 << 15


class Newcomers:
    def __init__(self, bits: Bits, *, within: int, tables: int) -> None:
        self._bits, self._within, self._nearest = bits, within, Nearest(len(bits))
        self._tables = [_Table(bits, seed) for seed in range(tables if len(bits) else 0)]

    def meet(self, bits: Bits, names: NDArray[Any], mapper: Mapper = map) -> None:
        """`names` are numbers of 32 bits, by which `neighbours` will tell these."""
        slots, words = slots_of(bits), np.asfortranarray(bits)
        for ours, theirs, apart in mapper(partial(self._near, words), self._tables):
            self._nearest.offer(ours, slots[theirs], names[theirs], apart)

    def neighbours(self) -> Neighbours:
        """Rows of the new descriptors, each with the names of the nearest few that it has met."""
        return self._nearest.kept()

    def _near(self, bits: Bits, table: "_Table") -> Neighbours:
        found: list[tuple[NDArray[Any], ...]] = [(np.empty(0, np.int64),) * 3]
        for start in range(0, len(bits), _ROWS_AT_ONCE):
            run = bits[start : start + _ROWS_AT_ONCE]
            met = table.rows.take(table.hashes(run))
            theirs = np.flatnonzero(met >= 0)
            ours = met.take(theirs)
            apart = distances(self._bits.take(ours, axis=0), run.T.take(theirs, axis=1).T)
            near = np.flatnonzero(apart <= self._within)
            found.append((ours[near], theirs[near] + start, apart[near]))
        return Neighbours(*map(np.concatenate, zip(*found, strict=True)))


class _Table:
    """`rows` has a descriptor, or -1, for each hash."""

    def __init__(self, bits: Bits, seed: int) -> None:
        length = len(bits).bit_length() + _SPARE_BITS
        is_used = np.isin(np.arange(128), bits_by_worth(seed)[-length:])
        self._masks = np.packbits(is_used, bitorder="little").view("<u8")
        self._length = min(length + 1, _MOST_TABLE_BITS)
        self.rows = np.full(1 << self._length, -1, np.int32)
        # Of those that share a hash, another gets its turn in each table.
        order = np.random.default_rng(seed).permutation(len(bits))
        self.rows[self.hashes(bits)[order]] = order

    def hashes(self, bits: Bits) -> Ints:
        first, second = (bits[:, word] & self._masks[word] for word in (0, 1))
        first *= _MULTIPLIERS[0]
        second *= _MULTIPLIERS[1]
        first += second
        first >>= np.uint64(64 - self._length)
        return np.asarray(first.view(np.int64))
