"""A few bytes for every picture on a map, laid out for one quick scan of them all.

A table is (pages, bytes, pictures) uint8, in the order of a block's rows, so that a page fits the
processor's cache and arithmetic runs along the pictures. The base's table lies beside the base and
goes with it; the short tail's is kept in memory.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from imgsom.features import Floats
from imgsom.library.maps.photo_map import Block, PhotoMap
from imgsom.library.storage.arrays import array_writer, release
from imgsom.library.storage.blobs import PICTURES
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids
from imgsom.library.storage.derived import runs

Bytes = NDArray[np.uint8]
Pieces = Callable[[], Iterator[NDArray[Any]]]

_PAGE = 1024
_opened: WeakKeyDictionary[Block, dict[str, NDArray[Any]]] = WeakKeyDictionary()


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
        tables = []
        for block in filter(len, self.photo_map.blocks):
            count, pages = -(-len(block.contents) // _PAGE), partial(self._pages, block)
            tables.append(
                (block, kept(self.context, self.photo_map, block, self.name, count, pages))
            )
        return tables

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
            release(block.vectors)


def kept(
    context: Context, photo_map: PhotoMap, block: Block, name: str, count: int, make: Pieces
) -> NDArray[Any]:
    """The `count` arrays that `make` yields, stacked. They are made once for a block."""
    arrays = _opened.setdefault(block, {})
    if name not in arrays:
        with context.lock(f"table-{photo_map.extractor}-{name}"):
            if name not in arrays and block is photo_map.blocks[0]:
                with suppress(FileNotFoundError):  # the base was replaced meanwhile
                    arrays[name] = _saved(photo_map.folder / "tables", name, count, make)
            if name not in arrays:
                arrays[name] = np.stack(list(make()))
    return arrays[name]


def _saved(folder: Path, name: str, count: int, make: Pieces) -> NDArray[Any]:
    path = folder / f"{name}.npy"
    if not path.exists():
        pieces = make()
        first = next(pieces)
        folder.mkdir(exist_ok=True)
        with array_writer(folder, f"next-{name}", (count, *first.shape), first.dtype) as write:
            for piece in chain([first], pieces):
                write(piece)
        os.replace(folder / f"next-{name}.npy", path)
    return np.asarray(np.load(path, mmap_mode="r"))
