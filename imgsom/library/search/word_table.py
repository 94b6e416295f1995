"""Every picture's vector for search by words, in one byte a dimension, for one quick scan.

Words lie far from all pictures, so a map's cells cannot narrow the search. A table belongs to a
block of any map. It grows in memory while photos are described, and is saved once all are.
"""

import threading
import time
from contextlib import suppress
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from imgsom.features import Extractor, Floats
from imgsom.library.maps.photo_map import Block, PhotoMap
from imgsom.library.results import Described
from imgsom.library.storage.arrays import Arrays
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import NO_IDS, Ids, UnwritableError, runs
from imgsom.library.storage.derived import COARSE, FINAL, NONE
from imgsom.library.storage.kinds import vectors_of
from imgsom.som import map_in_threads

_STEPS_PER_UNIT = 160
_ROWS_AT_ONCE = 256  # as floats, they fit the processor's cache
_ROWS_A_TASK = 1 << 15
_READ_AT_ONCE = 4096


class _Table:
    def __init__(self, arrays: Arrays, name: str, rows: int) -> None:
        self.names = f"{name}-codes", f"{name}-grades"
        self.codes: NDArray[np.int8] | None = None
        """None while the saved ones are all that there is, or nothing is described."""
        self.grades = np.full(rows, NONE, np.uint8)
        self.guard = threading.Lock()
        self.looked_at, self.look_seconds = 0.0, 0.0
        codes, grades = map(arrays.get, self.names)
        if codes is not None and grades is not None:
            self.grades = grades.copy()


class WordTables:
    """Those of one open library."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._tables: WeakKeyDictionary[Arrays, _Table] = WeakKeyDictionary()

    def best(
        self,
        extractor: Extractor,
        photo_map: PhotoMap,
        query: Floats,
        count: int,
        among: Ids | None,
    ) -> Ids:
        """Up to `count` contents whose vectors have the highest product with `query`."""
        contents, scores = [NO_IDS], [np.empty(0, np.float32)]
        for block, table in self.follow(extractor, photo_map):
            rows = np.flatnonzero(block.is_live) if among is None else np.sort(block.find(among)[1])
            if len(rows := rows[table.grades[rows] > NONE]):
                codes = block.arrays[table.names[0]] if (held := table.codes) is None else held
                contents.append(block.contents[rows])
                scores += map_in_threads(partial(_scan, codes, query), runs(rows, _ROWS_A_TASK))
        found, lowest = np.concatenate(contents), -np.concatenate(scores)
        return found[np.argpartition(lowest, count)[:count]] if count < len(found) else found

    def described(self, extractor: Extractor, photo_map: PhotoMap) -> Described:
        counts = np.zeros(FINAL + 1, np.int64)
        for block, table in self.follow(extractor, photo_map):
            counts += np.bincount(table.grades[block.is_live], minlength=FINAL + 1)
        return Described(int(counts.sum()), int(counts[COARSE:].sum()), int(counts[FINAL]))

    def follow(
        self, extractor: Extractor, photo_map: PhotoMap, rest: float = 12
    ) -> list[tuple[Block, _Table]]:
        """Take in what has been described, unless that was done lately.

        Looking takes seconds among a million photos, so after each look comes a `rest` of that
        many times its length. Whoever describes them rests less, and spares searches the wait.
        """
        tables = []
        for block in filter(len, photo_map.blocks):
            if (table := self._tables.get(block.arrays)) is None:
                fresh = _Table(block.arrays, vectors_of(extractor).name, len(block.contents))
                table = self._tables.setdefault(block.arrays, fresh)
            is_due = time.monotonic() >= table.looked_at + rest * table.look_seconds
            if is_due and table.guard.acquire(blocking=not (rest and table.looked_at)):
                try:
                    self._look(extractor, block, table)
                finally:
                    table.guard.release()
            tables.append((block, table))
        return tables

    def _look(self, extractor: Extractor, block: Block, table: _Table) -> None:
        started, derived = time.monotonic(), self._context.derived
        better = NO_IDS
        for grade, one in ((FINAL, extractor), (COARSE, extractor.coarse)):
            if one and len(waiting := block.contents[block.is_live & (table.grades < grade)]):
                lacking = derived.store(vectors_of(one)).lacking(np.sort(waiting))
                better = np.union1d(better, np.setdiff1d(waiting, lacking))
        looked = time.monotonic() - started
        for done, run in enumerate(runs(better, _READ_AT_ONCE)):
            self._context.progress("Preparing the search", done * _READ_AT_ONCE, len(better))
            found = zip(block.find(run)[1], derived.vectors_so_far(extractor, run), strict=True)
            for row, (grade, vector) in found:
                if vector is not None:
                    codes = _writable(block, table, len(vector))
                    codes[row] = np.rint(vector * _STEPS_PER_UNIT).clip(-127, 127)
                    table.grades[row] = grade
        if table.codes is not None and len(better) and (table.grades[block.is_live] == FINAL).all():
            with suppress(UnwritableError):  # also if the block was replaced meanwhile
                block.arrays.save(dict(zip(table.names, (table.codes, table.grades), strict=True)))
                table.codes = None
        # A small library is looked at every time.
        table.looked_at, table.look_seconds = time.monotonic(), looked * (looked > 0.02)


def _writable(block: Block, table: _Table, dimensions: int) -> NDArray[np.int8]:
    if table.codes is None:
        saved = block.arrays.get(table.names[0]) if table.grades.any() else None
        shape = len(block.contents), dimensions
        table.codes = np.zeros(shape, np.int8) if saved is None else saved.copy()
    return table.codes


def _scan(codes: NDArray[np.int8], query: Floats, rows: Ids) -> Floats:
    scores = []
    for run in runs(rows, _ROWS_AT_ONCE):
        is_dense = run[-1] - run[0] < len(run)
        chosen = codes[run[0] : run[-1] + 1] if is_dense else codes[run]
        scores.append(chosen.astype(np.float32) @ query)
    return np.concatenate(scores)
