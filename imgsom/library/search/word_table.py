"""Every picture's vector for search by words, in one byte a dimension, for one quick scan.

Words lie far from all pictures, so a map's cells cannot narrow the search. A table belongs to a
block of any map, and is saved beside it. What has been described since is held in memory as
patches, until there are enough of them to save the table anew.
"""

import threading
import time
from contextlib import suppress
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from imgsom.features import Extractor, Floats
from imgsom.library.maps.photo_map import Block, PhotoMap
from imgsom.library.maps.scan_tables import lowest
from imgsom.library.results import Described
from imgsom.library.storage.arrays import Arrays, release
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import NO_IDS, Ids, UnwritableError, runs
from imgsom.library.storage.derived import COARSE, FINAL, NONE
from imgsom.library.storage.kinds import vectors_of
from imgsom.som import map_in_threads

Codes = NDArray[np.int8]

_STEPS_PER_UNIT = 160
_ROWS_AT_ONCE = 256  # as floats, they fit the processor's cache
_ROWS_A_TASK = 1 << 15
_READ_AT_ONCE = 4096
_MOST_PATCHED = 1 << 17
_PATIENCE_SECONDS = 5.0


class _Patch(NamedTuple):
    rows: Ids
    grades: Codes
    codes: Codes


class _Table:
    """It is given its block each time, since a reference would keep the block's files open."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.patches: tuple[_Patch, ...] = ()
        """The later ones count. They are read before what is saved, which `save` replaces first."""
        self.guard = threading.Lock()
        self.looked_at, self.look_seconds = 0.0, 0.0
        self.made_at = time.monotonic()

    def grades(self, block: Block) -> Codes:
        """(rows,): from NONE to FINAL."""
        patches, grades = self.patches, self._saved(block)[0].copy()
        for patch in patches:
            grades[patch.rows] = patch.grades
        return grades

    def products(self, block: Block, query: Floats, rows: Ids) -> Floats:
        """With the vectors of these ascending rows; minus infinity where there is none."""
        patches, (grades, codes) = self.patches, self._saved(block)
        products = np.full(len(grades), -np.inf, np.float32)
        tasks = list(runs(rows[grades[rows] > NONE], _ROWS_A_TASK))
        for run, found in zip(
            tasks, map_in_threads(partial(_scan, codes, query), tasks), strict=True
        ):
            products[run] = found
        for patch in patches:
            products[patch.rows] = _scan(patch.codes, query, np.arange(len(patch.rows)))
        return products[rows]

    def save(self, block: Block) -> None:
        """As one array, so that the grades are those of the codes whichever process wrote last."""
        grades, saved = self.grades(block), self._saved(block)[1]
        count, dimensions = len(grades), self.patches[0].codes.shape[1]
        with block.arrays.writer(self.name, (count * (1 + dimensions),), np.int8) as write:
            write(grades)
            for start in range(0, count, _ROWS_A_TASK):
                codes = np.zeros((min(_ROWS_A_TASK, count - start), dimensions), np.int8)
                codes[:, : saved.shape[1]] = saved[start : start + len(codes)]
                for patch in self.patches:
                    is_here = (patch.rows >= start) & (patch.rows < start + len(codes))
                    codes[patch.rows[is_here] - start] = patch.codes[is_here]
                write(codes)
                release(saved)
            del saved  # Windows cannot replace a file that is mapped
        self.patches = ()

    def _saved(self, block: Block) -> tuple[Codes, Codes]:
        """Grades (rows,) and codes (rows, d). Before the first save, d is 0."""
        count = len(block.contents)
        if (joined := block.arrays.get(self.name)) is None:
            joined = np.full(count, NONE, np.int8)
        return joined[:count], joined[count:].reshape(count, len(joined) // count - 1)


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
        """The `count` contents or more whose vectors have the highest product with `query`."""
        found = [NO_IDS]
        for block, table in self.follow(extractor, photo_map):
            rows = block.rows_among(among)
            products = table.products(block, query, rows)
            is_described = np.isfinite(products)
            found.append(block.contents[rows[is_described][lowest(-products[is_described], count)]])
        return np.concatenate(found)

    def described(self, extractor: Extractor, photo_map: PhotoMap) -> Described:
        coarse = final = 0
        for block, table in self.follow(extractor, photo_map):
            grades = table.grades(block)[block.is_live]
            coarse += int(np.count_nonzero(grades >= COARSE))
            final += int(np.count_nonzero(grades == FINAL))
        return Described(len(photo_map), coarse, final)

    def follow(
        self, extractor: Extractor, photo_map: PhotoMap, rest: float = 12
    ) -> list[tuple[Block, _Table]]:
        """Take in what has been described, unless that was done lately.

        Looking takes seconds among a million photos, so after each look comes a `rest` of that
        many times its length. Whoever describes them rests less, and spares searches the wait.
        If their first look takes long, as for a new map, a search makes do with what it has given.
        """
        tables = []
        for block in filter(len, photo_map.blocks):
            fresh = _Table(f"{vectors_of(extractor).name}-table")
            table = self._tables.setdefault(block.arrays, fresh)
            now = time.monotonic()
            is_due = now >= table.looked_at + rest * table.look_seconds
            patience = 0 if table.looked_at else table.made_at + _PATIENCE_SECONDS - now
            if is_due and table.guard.acquire(timeout=max(patience, 0) if rest else -1):
                try:
                    self._look(extractor, block, table)
                finally:
                    table.guard.release()
            tables.append((block, table))
        return tables

    def _look(self, extractor: Extractor, block: Block, table: _Table) -> None:
        started, derived = time.monotonic(), self._context.derived
        better, grades = NO_IDS, table.grades(block)
        for grade, one in ((FINAL, extractor), (COARSE, extractor.coarse)):
            if one and len(waiting := block.contents[block.is_live & (grades < grade)]):
                lacking = derived.store(vectors_of(one)).lacking(np.sort(waiting))
                better = np.union1d(better, np.setdiff1d(waiting, lacking))
        looked = time.monotonic() - started
        for start in range(0, len(better), _READ_AT_ONCE):
            self._context.progress("Preparing the search", start, len(better))
            if patch := self._read(extractor, block, better[start : start + _READ_AT_ONCE]):
                table.patches += (patch,)
                grades[patch.rows] = patch.grades
                is_large = sum(len(one.rows) for one in table.patches) >= _MOST_PATCHED
                if is_large or (grades[block.is_live] == FINAL).all():
                    with suppress(UnwritableError):  # also if the block was replaced meanwhile
                        table.save(block)
        # A small library is looked at every time.
        table.looked_at, table.look_seconds = time.monotonic(), looked * (looked > 0.02)

    def _read(self, extractor: Extractor, block: Block, contents: Ids) -> _Patch | None:
        stored = self._context.derived.vectors_so_far(extractor, contents)
        found = zip(block.find(contents)[1], stored, strict=True)
        if not (kept := [(row, grade, one) for row, (grade, one) in found if one is not None]):
            return None
        rows, grades, vectors = map(np.array, zip(*kept, strict=True))
        codes = np.rint(vectors * _STEPS_PER_UNIT).clip(-127, 127)
        return _Patch(rows, grades.astype(np.int8), codes.astype(np.int8))


def _scan(codes: Codes, query: Floats, rows: Ids) -> Floats:
    scores = []
    for run in runs(rows, _ROWS_AT_ONCE):
        is_dense = run[-1] - run[0] < len(run)
        chosen = codes[run[0] : run[-1] + 1] if is_dense else codes[run]
        scores.append(chosen.astype(np.float32) @ query)
    release(codes)  # or the table of a million photos would add 770 MB to the process
    return np.concatenate(scores)
