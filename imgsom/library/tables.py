"""A few bytes for every picture on a map, laid out for one quick scan of them all.

A table is (pages, bytes, pictures) uint8, in the order of a block's rows, so that a page fits the
processor's cache and arithmetic runs along the pictures. The base's table lies beside the base and
goes with it; the short tail's is kept in memory.
"""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from imgsom.features import Floats
from imgsom.library.arrays import array_writer
from imgsom.library.context import Context
from imgsom.library.database import Ids
from imgsom.library.maps import Block, PhotoMap
from imgsom.library.stores import PICTURES
from imgsom.library.vectors import runs

Bytes = NDArray[np.uint8]

_PAGE = 1024
_opened: WeakKeyDictionary[Block, dict[str, Bytes]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Table:
    context: Context
    photo_map: PhotoMap
    name: str
    """Changes whenever `rows_of` would give other bytes for the same map."""
    rows_of: Callable[[Ids], Bytes]
    """(n, bytes) for one or more contents."""
    prepare: Callable[[Ids], None] = lambda contents: None
    """Called once with all the contents that `rows_of` is about to be asked for."""

    def best(self, score: Callable[[Bytes], Floats], count: int, among: Ids | None) -> Ids:
        """Up to `count` contents with the lowest `score` of their columns, in no order."""
        contents, scores = [], []
        for block, pages in self.open():
            is_wanted = block.is_live
            if among is not None:
                is_wanted = np.zeros_like(is_wanted)
                is_wanted[block.find(among)[1]] = True
            for start, page in zip(range(0, len(is_wanted), _PAGE), pages, strict=True):
                if len(rows := np.flatnonzero(is_wanted[start : start + _PAGE])):
                    contents.append(block.contents[start + rows])
                    scores.append(
                        score(page)[rows] if 4 * len(rows) > _PAGE else score(page[:, rows])
                    )
        if not contents:
            return np.empty(0, np.int64)
        found = np.concatenate(contents)
        return found[np.argpartition(np.concatenate(scores), min(count, len(found)) - 1)[:count]]

    def open(self) -> list[tuple[Block, Bytes]]:
        """Each block that has pictures, with its pages. They are made on first use."""
        blocks = [block for block in self.photo_map.blocks if len(block)]
        for block in blocks:
            if self.name not in _opened.setdefault(block, {}):
                is_base = block is self.photo_map.blocks[0]
                _opened[block][self.name] = self._saved(block) if is_base else self._held(block)
        return [(block, _opened[block][self.name]) for block in blocks]

    def _held(self, block: Block) -> Bytes:
        return np.stack(list(self._pages(block)))

    def _saved(self, block: Block) -> Bytes:
        folder = self.photo_map.folder / "tables"
        path = folder / f"{self.name}.npy"
        with self.context.lock(f"table-{self.photo_map.extractor}-{self.name}"):
            try:
                if not path.exists():
                    pages = self._pages(block)
                    first = next(pages)
                    shape = (-(-len(block.contents) // _PAGE), *first.shape)
                    folder.mkdir(exist_ok=True)
                    with array_writer(folder, f"next-{self.name}", shape, np.uint8) as write:
                        for page in chain([first], pages):
                            write(page)
                    os.replace(folder / f"next-{self.name}.npy", path)
                return np.asarray(np.load(path, mmap_mode="r"))
            except FileNotFoundError:  # the base was replaced meanwhile
                return self._held(block)

    def _pages(self, block: Block) -> Iterator[Bytes]:
        # Removed rows count too, since their files may come back; pruned ones never do.
        removed = block.contents[block.removed]
        pruned = self.context.storage.store(PICTURES).lacking(removed)
        # Any kept picture stands in for them: they are never scored.
        filler = block.contents[block.is_live.argmax()]
        contents = np.where(np.isin(block.contents, pruned), filler, block.contents)
        self.prepare(np.unique(contents))
        for number, run in enumerate(runs(contents, _PAGE)):
            self.context.progress("Preparing the search", number * _PAGE, len(contents))
            yield np.pad(self.rows_of(run).T, ((0, 0), (0, _PAGE - len(run))), mode="edge")
