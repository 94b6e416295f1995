"""Making the next state of a map: a longer tail, a merge, or new training."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from imgsom.errors import LibraryError
from imgsom.features import Extractor, Floats, Learned, checked_learn, checked_project
from imgsom.library.maps.mosaic import MOSAIC
from imgsom.library.maps.photo_map import LEARNED_PREFIX, PhotoMap, Training
from imgsom.library.maps.probe import encode, measure_reaches
from imgsom.library.storage.arrays import Arrays, release
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids, runs
from imgsom.library.storage.derived import uneven_lengths
from imgsom.library.storage.kinds import vectors_of
from imgsom.library.storage.layout import file_name
from imgsom.library.workers.pool import Executor
from imgsom.som import SOM, MapBlocks, map_in_threads, nearest_units

_LEARNED_FROM = 20_000
_ROWS_AT_ONCE = 4096
_LONGEST_TAIL = 0.03
_GRID_OPTIONS = {"shape", "topology", "wrap"}
# A map no longer fits once this share of its pictures has come or gone,
_MOST_CHURN = 1 / 3
# or once some have, and the mean squared distance to the units has grown by this factor.
_LEAST_CHURN = 10
_MOST_ERROR_GROWTH = 1.3
# Places are worth keeping while this share of the pictures already had one.
_FAMILIAR_SHARE = 0.25


@dataclass(frozen=True)
class _Placed:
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
        in_memory: bool = False,
    ) -> None:
        self.context = context
        self.extractor = extractor
        self.executor = executor
        self.in_memory = in_memory

    def train(
        self,
        live: Ids,
        chosen: dict[str, Any],
        old: PhotoMap | None = None,
        map_blocks: MapBlocks = map_in_threads,
    ) -> PhotoMap:
        """Learn the transform and the SOM anew, starting from the places of `old` if given."""
        if not len(live := self._described(live)):
            raise LibraryError(
                "the stored pictures are gone, and no original is in reach to make them again"
            )
        self.context.progress(f"Training the {self.extractor.name} map", 0, None)
        if old is not None:
            release(old.blocks[0].vectors)
        contents = self.context.catalogue.in_hash_order(live)
        sample = self.context.derived.vectors(self.extractor, contents[:_LEARNED_FROM])
        learned = checked_learn(self.extractor, sample)
        del sample
        vectors = self._project(contents, learned)
        options = chosen
        if old is not None and (start := _familiar_start(old, contents, vectors)) is not None:
            # Whatever algorithm first drew the map, a batch pass refines it without moving it.
            options = {name: options[name] for name in options.keys() & _GRID_OPTIONS}
            options["init"] = start
        som = SOM(**options).fit(vectors, map_blocks=map_blocks)
        chosen = _lasting(chosen)
        placed = _Placed(contents, *nearest_units(vectors, som.codebook()))
        training = Training(chosen, len(contents), _mean_square(placed.errors))
        units = {
            "weights": som.weights_,
            "reaches": measure_reaches(vectors, som.codebook(), placed.cells, placed.errors),
        }
        return self._write_base(units, learned, training, placed, lambda rows: vectors[rows])

    def extend(self, old: PhotoMap, live: Ids) -> PhotoMap:
        """`old` with exactly the pictures in `live`, however long its tail gets. Never trains."""
        added, removed = self._changes(old, live)
        return self._with_tail(old, *self._place(old, added), removed)

    def follow(self, old: PhotoMap, live: Ids) -> PhotoMap:
        """`old` with exactly the pictures in `live`: with a new tail, merged, or trained again."""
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
        if training.churn > _MOST_CHURN * training.pictures:
            return self.train(live, training.chosen, old)

        tail, vectors = self._place(old, added)
        is_kept = np.ones(len(base.contents), bool)
        is_kept[removed] = False
        errors = np.concatenate([base.errors[is_kept], tail.errors])
        misfits = _mean_square(errors) > _MOST_ERROR_GROWTH * training.squared_error
        if misfits and training.churn >= _LEAST_CHURN:
            return self.train(live, training.chosen, old)
        is_slight = changes <= max(_LONGEST_TAIL * len(base.contents), must_merge)
        if is_slight and not must_merge:
            return self._with_tail(old, tail, vectors, removed)

        kept = np.flatnonzero(is_kept)

        def merged_vectors(rows: Ids) -> Floats:
            from_base = rows < len(kept)
            merged = np.empty((len(rows), vectors.shape[1]), np.float32)
            merged[from_base] = base.vectors[kept[rows[from_base]]]
            merged[~from_base] = vectors[rows[~from_base] - len(kept)]
            release(base.vectors)
            return merged

        contents = np.concatenate([base.contents[kept], tail.contents])
        placed = _Placed(contents, np.concatenate([base.cells[kept], tail.cells]), errors)
        weights = old.weights.reshape(*old.grid.shape, -1)
        units = {"weights": weights, "reaches": old.reaches}
        merged = self._write_base(units, old.learned, training, placed, merged_vectors)
        if is_slight and (slots := old.arrays.get(MOSAIC)) is not None:
            merged.arrays.save({MOSAIC: slots})  # deleting a photo must not shuffle the others
        return merged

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
        return _Placed(added, *nearest_units(vectors, old.weights)), vectors

    def _with_tail(self, old: PhotoMap, placed: _Placed, vectors: Floats, removed: Ids) -> PhotoMap:
        tail = self._new_arrays()
        tail.save({"removed": removed})
        _write_block(tail, old.weights, placed, lambda rows: vectors[rows])
        return PhotoMap(self.extractor.name, old.arrays, tail)

    def _project(self, contents: Ids, learned: Learned) -> Floats:
        vectors, done = None, 0
        for run in runs(contents, _ROWS_AT_ONCE):
            raw = self.context.derived.vectors(self.extractor, run)
            projected = checked_project(self.extractor, raw, learned)
            if vectors is None:
                vectors = np.empty((len(contents), projected.shape[1]), np.float32)
            if projected.shape[1] != vectors.shape[1]:
                raise uneven_lengths(self.extractor.name)
            vectors[done : done + len(run)] = projected
            done += len(run)
            self.context.progress(f"Mapping photos with {self.extractor.name}", done, len(contents))
        assert vectors is not None
        return vectors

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
    cells = old.cells_of(contents)
    known = np.flatnonzero(cells >= 0)
    if len(known) < _FAMILIAR_SHARE * len(contents):
        return None
    known = known[: 50 * old.grid.size]  # hash order makes this a fair sample
    totals = np.zeros((old.grid.size, vectors.shape[1] + 1), np.float32)
    for rows in runs(known, _ROWS_AT_ONCE):
        np.add.at(totals, cells[rows], np.pad(vectors[rows], ((0, 0), (0, 1)), constant_values=1))
    # Units that had no pictures take after their surroundings.
    totals += 0.01 * old.grid.spread(totals, 1.0) + 1e-8 * totals.sum(axis=0) / len(known)
    return np.asarray(totals[:, :-1] / totals[:, -1:], np.float32).reshape(*old.grid.shape, -1)


def _mean_square(errors: Floats) -> float:
    return float(np.square(errors, dtype=np.float64).mean())
