"""A few bytes for every picture on a map, laid out for one quick scan of them all.

A table is (pages, bytes, pictures) uint8, in the order of a block's rows, so that a page fits the
processor's cache and arithmetic runs along the pictures. It lies beside its block and goes with it.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from imgsom.features import Floats
from imgsom.library.maps.photo_map import Block, PhotoMap
from imgsom.library.storage.arrays import Array, release
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import NO_IDS, Ids, UnwritableError
from imgsom.library.storage.kinds import Kind

Bytes = NDArray[np.uint8]

_PAGE = 1024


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

    def best(self, score: Callable[[Bytes], Floats], count: int, among: Ids | None) -> Ids:
        """Up to `count` contents with the lowest `score` of their columns, in no order."""
        contents, scores = [], []
        for block, pages, lost in self.open():
            is_wanted = block.is_live
            if among is not None:
                is_wanted = np.zeros_like(is_wanted)
                is_wanted[block.find(among)[1]] = True
            if len(lost):
                is_wanted = is_wanted & ~np.isin(block.contents, lost)
            for start, page in zip(range(0, len(is_wanted), _PAGE), pages, strict=True):
                if len(rows := np.flatnonzero(is_wanted[start : start + _PAGE])):
                    contents.append(block.contents[start + rows])
                    scores.append(
                        score(page)[rows] if 4 * len(rows) > _PAGE else score(page[:, rows])
                    )
        if not contents:
            return NO_IDS
        found = np.concatenate(contents)
        return found[np.argpartition(np.concatenate(scores), min(count, len(found)) - 1)[:count]]

    def open(self) -> list[tuple[Block, Bytes, Ids]]:
        """Each block that has pictures, its pages, and the contents whose source is lost."""
        return [(block, *self._pages(block)) for block in filter(len, self.photo_map.blocks)]

    def _pages(self, block: Block) -> tuple[Bytes, Ids]:
        if (pages := block.arrays.get(self.name)) is not None:
            return pages, NO_IDS
        with self.context.turn(f"table-{self.source.name}"):
            lost = self.context.derived.ensure(self.source, block.ascending)
        count, made = -(-len(block.contents) // _PAGE), partial(self._made, block)
        # A table with stand-ins must not outlast the return of what they stand for.
        name = f"{self.name}-without-{hash(lost.tobytes())}" if len(lost) else self.name
        return kept(self.context, block, name, count, made, save=not len(lost)), lost

    def _made(self, block: Block) -> Iterator[Bytes]:
        for start in range(0, len(block.contents), _PAGE):
            self.context.progress("Preparing the search", start, len(block.contents))
            rows = self.rows_of(block, slice(start, start + _PAGE))
            yield np.pad(rows.T, ((0, 0), (0, _PAGE - len(rows))), mode="edge")
            release(block.vectors)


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
