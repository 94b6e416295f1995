"""A few bytes for every picture on a map, laid out for one quick scan of them all.

A table is (pages, bytes, pictures) uint8, in the order of a block's rows, so that a page fits the
processor's cache and arithmetic runs along the pictures. It lies beside its block and goes with it.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from imgsom.features import Floats
from imgsom.library.maps.photo_map import Block, PhotoMap
from imgsom.library.storage.arrays import Array, release
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import NO_IDS, Ids, UnwritableError, distinct, runs
from imgsom.library.storage.kinds import Kind
from imgsom.som import map_in_threads

Bytes = NDArray[np.uint8]

Score = Callable[[Bytes], Floats]
"""From a table's bytes in n columns to (n,), or to (queries, n). Lower is better."""
Guess = Callable[[Ids], Ids]
"""From ascending contents that have no table yet to the likeliest of them, by a quicker sign."""

_PAGE = 1024
_PAGES_A_TASK = 32


class Shortlist(NamedTuple):
    contents: Ids
    """Ascending."""
    passed_over: int = 0
    """Pictures that were left out on a guess."""


@dataclass(frozen=True)
class Table:
    context: Context
    photo_map: PhotoMap
    name: str
    """Changes whenever `rows_of` would give other bytes for the same map."""
    source: Kind
    """The derived data that `rows_of` reads."""
    rows_of: Callable[[Block, slice], Bytes]
    """(n, bytes) for some rows. Removed ones count too, since their files may come back."""
    few: int
    """So many pictures take no time worth a wait, to make a table of or to rank in full."""
    widening: int = 1
    """Short rows take this many times as many pictures to fill the cache."""

    def best(
        self, score: Score, counts: Sequence[int], among: Ids | None, guess: Guess | None = None
    ) -> Shortlist:
        """For each query of `score`, at least its count of the best contents, if there are so many.

        With a `guess`, or `among` a few, no table is made that would take long.
        """
        found, passed_over = [NO_IDS], 0
        for block in filter(len, self.photo_map.blocks):
            rows = block.rows_among(among)
            if self._is_ready(block) or (guess is None and len(rows) > self.few):
                found.append(self._scanned(block, rows, score, counts))
                continue
            contents = np.sort(block.contents[rows])
            if guess is not None and len(rows) > max(self.few, sum(counts)):
                contents = np.sort(guess(contents))
                passed_over += len(rows) - len(contents)
            found.append(np.setdiff1d(contents, self.context.derived.ensure(self.source, contents)))
        return Shortlist(distinct(np.concatenate(found)), passed_over)

    def is_made(self) -> bool:
        """For the map's base, and for a tail unless that is short."""
        base, *tail = self.photo_map.blocks
        has_base = not len(base) or base.arrays.get(self.name) is not None
        return has_base and all(map(self._is_ready, tail))

    def make(self) -> None:
        for block in filter(len, self.photo_map.blocks):
            self._pages(block)

    def _is_ready(self, block: Block) -> bool:
        return len(block.contents) <= self.few or block.arrays.get(self.name) is not None

    def _scanned(self, block: Block, rows: Ids, score: Score, counts: Sequence[int]) -> Ids:
        pages, lost = self._pages(block)
        rows = rows[~np.isin(block.contents[rows], lost)] if len(lost) else rows
        if len(rows) <= max(counts):
            return np.asarray(block.contents[rows])
        width = pages.shape[2]
        starts = rows.searchsorted(np.arange(len(pages) + 1) * width)
        scores = np.empty((len(counts), len(rows)), np.float32)

        def scan(numbers: Ids) -> None:
            for number in numbers.tolist():
                page, places = pages[number], slice(starts[number], starts[number + 1])
                if len(columns := rows[places] - number * width) == width:
                    scores[:, places] = score(page)
                elif 4 * len(columns) > width:
                    scores[:, places] = score(page)[..., columns]
                else:
                    scores[:, places] = score(page.take(columns, axis=1))
            release(pages)  # or the tables of a million photos would add 560 MB to the process

        list(map_in_threads(scan, runs(np.flatnonzero(np.diff(starts)), _PAGES_A_TASK)))
        return np.asarray(block.contents[rows[np.concatenate(list(map(lowest, scores, counts)))]])

    def _pages(self, block: Block) -> tuple[Bytes, Ids]:
        """With the contents whose source is lost."""
        if (pages := block.arrays.get(self.name)) is not None:
            return pages, NO_IDS
        with self.context.turn(f"table-{self.source.name}"):
            lost = self.context.derived.ensure(self.source, block.ascending)
        width = _PAGE * self.widening
        count, made = -(-len(block.contents) // width), partial(self._made, block, width)
        # A table with stand-ins must not outlast the return of what they stand for.
        name = f"{self.name}-without-{hash(lost.tobytes())}" if len(lost) else self.name
        return kept(self.context, block, name, count, made, save=not len(lost)), lost

    def _made(self, block: Block, width: int) -> Iterator[Bytes]:
        for start in range(0, len(block.contents), width):
            self.context.progress("Preparing the search", start, len(block.contents))
            columns = columns_of(self.rows_of(block, slice(start, start + width)))
            yield np.pad(columns, ((0, 0), (0, width - columns.shape[1])), mode="edge")
            release(block.vectors)


def columns_of(rows: Bytes) -> Bytes:
    """The transpose, copied several times as quickly as NumPy does it."""
    return np.asarray(cv2.transpose(np.ascontiguousarray(rows)), np.uint8)


def lowest(scores: Floats, count: int) -> Ids:
    """The places of the `count` lowest, in no order."""
    return np.argpartition(scores, count)[:count] if count < len(scores) else np.arange(len(scores))


def kept(
    context: Context,
    block: Block,
    name: str,
    count: int,
    make: Callable[[], Iterator[Array]],
    *,
    save: bool = True,
) -> Array:
    """The `count` arrays that `make` yields, stacked. They are made once for a block."""
    if (found := block.arrays.get(name)) is not None:
        return found
    with context.turn(f"table-{name}" if save else "table"):
        if save and block.arrays.get(name) is None:
            pieces = make()
            first = next(pieces)
            with (
                suppress(UnwritableError),  # also if the block was replaced meanwhile
                block.arrays.writer(name, (count, *first.shape), first.dtype) as write,
            ):
                for piece in chain([first], pieces):
                    write(piece)
        if block.arrays.get(name) is None:
            block.arrays.hold(name, np.stack(list(make())))
    return block.arrays[name]
