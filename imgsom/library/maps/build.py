"""Making the next state of a map: a longer tail, a merge, or new training."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from imgsom.errors import LibraryError
from imgsom.features import Extractor, Floats, Learned, checked_learn, checked_project
from imgsom.library.maps.mosaic import MOSAIC
from imgsom.library.maps.photo_map import LEARNED_PREFIX, PhotoMap
from imgsom.library.maps.probe import encode, measure_reaches
from imgsom.library.maps.retraining import Occasion, Training
from imgsom.library.storage.arrays import Arrays, release
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids, runs
from imgsom.library.storage.derived import uneven_lengths
from imgsom.library.storage.kinds import vectors_of
from imgsom.library.storage.layout import file_name
from imgsom.library.workers.pool import Executor
from imgsom.som import SOM, MapBlocks, map_in_threads, nearest_units

# The SOM of a larger library learns from this many, so that the rest need not be in memory.
_TRAINED_ON = 250_000
_ROWS_IN_A_LOT = 32_768
_ROWS_AT_ONCE = 4096
_ROWS_FOR_A_THREAD = 500
_RUNS_BETWEEN_REPORTS = 32
_LEARNED_FROM = 40 * _ROWS_FOR_A_THREAD
_LONGEST_TAIL = 0.03
_GRID_OPTIONS = {"shape", "topology", "wrap"}
# Places are worth keeping while this share of the pictures already had one.
_FAMILIAR_SHARE = 0.25


class _Placed(NamedTuple):
    contents: Ids
    cells: Ids
    errors: Floats


class MapMaker:
    """Writes new folders only, and nothing shows until the caller publishes them.

    With `in_memory` it writes no map at all.
    """

    def __init__(
        self,
        context: Context,
        extractor: Extractor,
        executor: Executor | None = None,
        *,
        occasion: Occasion = Occasion.END,
        in_memory: bool = False,
    ) -> None:
        self.context = context
        self.extractor = extractor
        self.executor = executor
        self.occasion = occasion
        self.in_memory = in_memory

    def train(
        self,
        live: Ids,
        chosen: dict[str, Any],
        old: PhotoMap | None = None,
        map_blocks: MapBlocks = map_in_threads,
        *,
        earlier: int = 0,
    ) -> PhotoMap:
        """Learn the transform and the SOM anew, starting from the places of `old` if given.

        `earlier` is for `Training`.
        """
        if not len(live := self._described(live)):
            raise LibraryError(
                "the stored pictures are gone, and no original is in reach to make them again"
            )
        self.context.progress(f"Training the {self.extractor.name} map", 0, None)
        if old is not None:
            release(old.blocks[0].vectors)
        contents = self.context.catalogue.in_hash_order(live)
        learned, vectors = self._learn(contents[:_TRAINED_ON], len(contents))
        options = chosen
        if old is not None and (start := _familiar_start(old, contents, vectors)) is not None:
            # Whatever algorithm first drew the map, a batch pass refines it without moving it.
            options = {name: options[name] for name in options.keys() & _GRID_OPTIONS}
            options["init"] = start
        som = SOM(**options)
        som.set_params(shape=som.shape_for(len(contents))).fit(vectors, map_blocks=map_blocks)
        weights = som.codebook()
        placed = _place_on(weights, contents[: len(vectors)], vectors)
        reaches = measure_reaches(vectors, weights, placed.cells, placed.errors)
        if len(vectors) < len(contents):
            lots = self._lots(contents, vectors, placed, learned, weights)
            del vectors
            placed, vectors = self._spill(lots, (len(contents), weights.shape[1]))
        is_provisional = self.occasion is Occasion.MIDWAY and not earlier
        error = _mean_square(placed.errors)
        training = Training(_lasting(chosen), len(contents), error, 0, is_provisional, earlier)
        units = {"weights": som.weights_, "reaches": reaches}
        return self._write_base(units, learned, training, placed, partial(_read_rows, vectors))

    def extend(self, old: PhotoMap, live: Ids) -> PhotoMap:
        """`old` with exactly the pictures in `live`, however long its tail gets. Never trains."""
        added, removed = self._changes(old, live)
        return self._with_tail(old, *self._place(old, added), removed)

    def follow(self, old: PhotoMap, live: Ids) -> PhotoMap:
        """`old` with exactly the pictures in `live`: with a new tail, merged, or trained again."""
        if old.training.is_outgrown(len(live), self.occasion):
            return self._retrain(old, live)
        base = old.blocks[0]
        added, removed = self._changes(old, live)
        # The vectors of forgotten photos must not stay in the base.
        must_merge = len(self.context.catalogue.known_among(base.contents[removed])) < len(removed)
        old_added = old.blocks[1].ascending if old.tail else added[:0]
        is_same = np.array_equal(added, old_added) and np.array_equal(removed, base.removed)
        if is_same and not must_merge:
            return old
        changes = len(added) + len(removed)
        training = replace(old.training, churn=old.training.churn + changes)
        if training.is_worn_out:
            return self._retrain(old, live)

        tail, vectors = self._place(old, added)
        is_kept = np.ones(len(base.contents), bool)
        is_kept[removed] = False
        errors = np.concatenate([base.errors[is_kept], tail.errors])
        if training.misfits(_mean_square(errors)):
            return self._retrain(old, live)
        is_slight = changes <= max(_LONGEST_TAIL * len(base.contents), must_merge)
        if is_slight and not must_merge:
            return self._with_tail(old, tail, vectors, removed)

        kept = np.flatnonzero(is_kept)

        def merged_vectors(rows: Ids) -> Floats:
            from_base = rows < len(kept)
            merged = np.empty((len(rows), vectors.shape[1]), np.float32)
            merged[from_base] = _read_rows(base.vectors, kept[rows[from_base]])
            merged[~from_base] = vectors[rows[~from_base] - len(kept)]
            return merged

        contents = np.concatenate([base.contents[kept], tail.contents])
        placed = _Placed(contents, np.concatenate([base.cells[kept], tail.cells]), errors)
        weights = old.weights.reshape(*old.grid.shape, -1)
        units = {"weights": weights, "reaches": old.reaches}
        merged = self._write_base(units, old.learned, training, placed, merged_vectors)
        if is_slight and (slots := old.arrays.get(MOSAIC)) is not None:
            merged.arrays.save({MOSAIC: slots})  # deleting a photo must not shuffle the others
        return merged

    def _retrain(self, old: PhotoMap, live: Ids) -> PhotoMap:
        # A first filling ends with the very map that a single run would have made.
        is_replaced = old.training.is_provisional and self.occasion is not Occasion.MIDWAY
        start = None if is_replaced else old
        return self.train(live, old.training.chosen, start, earlier=old.training.spent)

    def _described(self, contents: Ids) -> Ids:
        """Those of `contents` that have a vector by now. An offline photo's may be lost."""
        lost = self.context.derived.ensure(
            vectors_of(self.extractor), contents, self.executor, or_hold=self.in_memory
        )
        return np.setdiff1d(contents, lost, assume_unique=True) if len(lost) else contents

    def _changes(self, old: PhotoMap, live: Ids) -> tuple[Ids, Ids]:
        """The contents that the base lacks, and the rows that it has too many."""
        base = old.blocks[0]
        added = np.setdiff1d(live, base.ascending, assume_unique=True)
        is_new = old.cells_of(added) < 0
        added = np.union1d(added[~is_new], self._described(added[is_new]))
        return added, np.flatnonzero(~np.isin(base.contents, live, assume_unique=True))

    def _place(self, old: PhotoMap, added: Ids) -> tuple[_Placed, Floats]:
        vectors = old.vectors_of(added)
        is_new = np.isnan(vectors[:, 0])
        if is_new.any():
            projected = self._project(added[is_new], old.learned)
            if projected.shape[1] != vectors.shape[1]:
                raise uneven_lengths(self.extractor.name)
            vectors[is_new] = projected
        return _place_on(old.weights, added, vectors), vectors

    def _with_tail(self, old: PhotoMap, placed: _Placed, vectors: Floats, removed: Ids) -> PhotoMap:
        tail = self._new_arrays()
        tail.save({"removed": removed})
        _write_block(tail, old.weights, placed, lambda rows: vectors[rows])
        return PhotoMap(self.extractor.name, old.arrays, tail)

    def _learn(self, contents: Ids, total: int) -> tuple[Learned, Floats]:
        """The transform, and what it makes of `contents`, which are the first of `total`."""
        lots = runs(contents[:_LEARNED_FROM], _ROWS_FOR_A_THREAD)
        sample = [self.context.derived.vectors(self.extractor, lot) for lot in lots]
        if len({part.shape[1] for part in sample}) > 1:
            raise uneven_lengths(self.extractor.name)
        learned = checked_learn(self.extractor, np.concatenate(sample))
        return learned, self._project(contents, learned, sample, (0, total))

    def _project(
        self,
        contents: Ids,
        learned: Learned,
        first_raw: Sequence[Floats] = (),
        stretch: tuple[int, int] | None = None,
    ) -> Floats:
        """`first_raw` are the descriptors of the first runs of `contents`, if those have been read.

        `stretch` is for the progress: how many came before, and how many there are in all.
        """
        before, total = stretch or (0, len(contents))

        pieces = list(runs(contents, _ROWS_FOR_A_THREAD))

        def projected(number: int) -> Floats:
            if number < len(first_raw):
                raw = first_raw[number]
            else:
                raw = self.context.derived.vectors(self.extractor, pieces[number])
            return checked_project(self.extractor, raw, learned)

        vectors, done = None, 0
        for numbers in runs(np.arange(len(pieces)), _RUNS_BETWEEN_REPORTS):
            for part in list(map_in_threads(projected, numbers.tolist())):
                if vectors is None:
                    vectors = np.empty((len(contents), part.shape[1]), np.float32)
                if part.shape[1] != vectors.shape[1]:
                    raise uneven_lengths(self.extractor.name)
                vectors[done : done + len(part)] = part
                done += len(part)
            stage = f"Mapping photos with {self.extractor.name}"
            self.context.progress(stage, before + done, total)
        assert vectors is not None
        return vectors

    def _lots(
        self, contents: Ids, first: Floats, placed: _Placed, learned: Learned, weights: Floats
    ) -> Iterator[tuple[_Placed, Floats]]:
        """The `first` vectors, which are `placed` already, and then those of the other contents."""
        done = len(first)
        yield placed, first
        del first
        for lot in runs(contents[done:], _ROWS_IN_A_LOT):
            vectors = self._project(lot, learned, stretch=(done, len(contents)))
            if vectors.shape[1] != weights.shape[1]:
                raise uneven_lengths(self.extractor.name)
            yield _place_on(weights, lot, vectors), vectors
            done += len(lot)

    def _spill(
        self, lots: Iterable[tuple[_Placed, Floats]], shape: tuple[int, int]
    ) -> tuple[_Placed, Floats]:
        """All in one, with the vectors in a folder that is never published, and so is swept.

        Each lot is sorted by cell, so that writing the map reads only a few runs of rows at a time.
        """
        scratch, parts = self._new_arrays(), []
        with scratch.writer("vectors", shape, np.float32) as write:
            for placed, vectors in lots:
                order = np.argsort(placed.cells)
                parts.append([column[order] for column in placed])
                for run in runs(order, _ROWS_AT_ONCE):
                    write(vectors[run])
        return _Placed(*map(np.concatenate, zip(*parts, strict=True))), scratch["vectors"]

    def _write_base(
        self,
        units: dict[str, Any],
        learned: Learned,
        training: Training,
        placed: _Placed,
        vectors_at: Callable[[Ids], Floats],
    ) -> PhotoMap:
        base = self._new_arrays()
        base.save(units | {LEARNED_PREFIX + name: array for name, array in learned.items()})
        training.save(base)
        weights = units["weights"]
        _write_block(base, weights.reshape(-1, weights.shape[-1]), placed, vectors_at)
        return PhotoMap(self.extractor.name, base)

    def _new_arrays(self) -> Arrays:
        storage = self.context.storage
        if self.in_memory:
            return Arrays(storage, None)
        folder = storage.maps / file_name(self.extractor.name) / secrets.token_hex(6)
        with storage.writing():
            folder.mkdir(parents=True)
        return Arrays(storage, folder)


def _place_on(weights: Floats, contents: Ids, vectors: Floats) -> _Placed:
    pieces = np.array_split(vectors, 1 + len(vectors) // _ROWS_AT_ONCE)
    found = map_in_threads(partial(nearest_units, weights=weights), pieces)
    return _Placed(contents, *map(np.concatenate, zip(*found, strict=True)))


def _read_rows(vectors: Floats, rows: Ids) -> Floats:
    """Of an array that may be mapped, and is not to stay in memory."""
    copied = vectors[rows]
    release(vectors)
    return copied


def _write_block(
    block: Arrays, weights: Floats, placed: _Placed, vectors_at: Callable[[Ids], Floats]
) -> None:
    order = np.lexsort((placed.errors, placed.cells))
    contents, cells = placed.contents[order], placed.cells[order]
    rows = np.argsort(contents)
    arrays: dict[str, Any] = {
        "contents": contents,
        "cells": cells,
        "errors": placed.errors[order],
        "starts": cells.searchsorted(np.arange(len(weights) + 1)),
        "ascending": contents[rows],
        "rows": rows,
    }
    shape = len(order), weights.shape[1]
    steps = [np.empty(0, np.float32)]
    with (
        block.writer("vectors", shape, np.float32) as write_vectors,
        block.writer("codes", shape, np.int8) as write_codes,
    ):
        for run in runs(order, _ROWS_AT_ONCE):
            vectors = vectors_at(run)
            codes, run_steps = encode(vectors - weights[placed.cells[run]])
            write_vectors(vectors)
            write_codes(codes)
            steps.append(run_steps)
    block.save(arrays | {"steps": np.concatenate(steps)})
    block.finish()


def _lasting(chosen: dict[str, Any]) -> dict[str, Any]:
    """The options as plain values, less weights to start from, which serve once."""
    plain = {name: np.asarray(value).tolist() for name, value in chosen.items()}
    return plain if isinstance(plain.get("init", ""), str) else plain | {"init": "auto"}


def _familiar_start(old: PhotoMap, contents: Ids, vectors: Floats) -> Floats | None:
    """The old weights in the new coordinates: each unit at the mean of the pictures it had."""
    cells = old.cells_of(contents[: len(vectors)])
    known = np.flatnonzero(cells >= 0)
    if len(known) < _FAMILIAR_SHARE * len(vectors):
        return None
    known = known[: 50 * old.grid.size]  # hash order makes this a fair sample
    totals = np.zeros((old.grid.size, vectors.shape[1] + 1), np.float32)
    for rows in runs(known[np.argsort(cells[known], kind="stable")], _ROWS_AT_ONCE):
        units, starts = np.unique(cells[rows], return_index=True)
        counted = np.pad(vectors[rows], ((0, 0), (0, 1)), constant_values=1)
        totals[units] += np.add.reduceat(counted, starts)
    # Units that had no pictures take after their surroundings.
    totals += 0.01 * old.grid.spread(totals, 1.0) + 1e-8 * totals.sum(axis=0) / len(known)
    return np.asarray(totals[:, :-1] / totals[:, -1:], np.float32).reshape(*old.grid.shape, -1)


def _mean_square(errors: Floats) -> float:
    return float(np.square(errors, dtype=np.float64).mean())
