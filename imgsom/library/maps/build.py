"""Making the next state of a map: a longer tail, a merge, or new training."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from imgsom.features import Extractor, Floats, Learned, checked_learn, checked_project
from imgsom.library.maps.photo_map import LEARNED_PREFIX, PhotoMap, Training
from imgsom.library.maps.probe import encode, measure_reaches
from imgsom.library.storage.arrays import array_writer, release, save_arrays
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids
from imgsom.library.storage.derived import ensure_vectors, raw_vectors, runs, uneven_lengths
from imgsom.library.storage.layout import file_name, sync_folder
from imgsom.library.workers.pool import Executor
from imgsom.som import SOM, Grid, MapBlocks, map_in_threads, nearest_units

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

Folders = tuple[Path, Path | None]
"""Of a map's base and of its tail."""


@dataclass(frozen=True)
class _Placed:
    contents: Ids
    cells: Ids
    errors: Floats


class MapMaker:
    """Writes new folders only. Nothing shows until the caller publishes them."""

    def __init__(
        self, context: Context, extractor: Extractor, executor: Executor | None = None
    ) -> None:
        self.context = context
        self.extractor = extractor
        self.executor = executor
        self.home = context.storage.maps / file_name(extractor.name)

    def train(
        self,
        live: Ids,
        chosen: dict[str, Any],
        old: PhotoMap | None = None,
        map_blocks: MapBlocks = map_in_threads,
    ) -> Folders:
        """Learn the transform and the SOM anew, starting from the places of `old` if given."""
        ensure_vectors(self.context, self.extractor, live, self.executor)
        self.context.progress(f"Training the {self.extractor.name} map", 0, None)
        if old is not None:
            release(old.blocks[0].vectors)
        contents = self.context.catalogue.in_hash_order(live)
        sample = raw_vectors(self.context, self.extractor, contents[:_LEARNED_FROM])
        learned = checked_learn(self.extractor, sample)
        del sample
        vectors = self._project(contents, learned)
        options = chosen
        if old is not None and (start := _familiar_start(old, contents, vectors)) is not None:
            # Whatever algorithm first drew the map, a batch pass refines it without moving it.
            options = {name: options[name] for name in options.keys() & _GRID_OPTIONS}
            options["init"] = start
        som = SOM(**options).fit(vectors, map_blocks=map_blocks)
        placed = _Placed(contents, *nearest_units(vectors, som.codebook()))
        training = Training(chosen, len(contents), _mean_square(placed.errors))
        units = {
            "weights": som.weights_,
            "reaches": measure_reaches(vectors, som.codebook(), placed.cells, placed.errors),
            "neighbours": _neighbour_table(som.grid_),
        }
        return self._write_base(units, learned, training, placed, lambda rows: vectors[rows]), None

    def follow(self, old: PhotoMap, live: Ids) -> Folders | None:
        """`old` with exactly the pictures in `live`; None if it has them already."""
        base = old.blocks[0]
        is_kept = np.isin(base.contents, live, assume_unique=True)
        added = np.setdiff1d(live, base.ascending, assume_unique=True)
        removed = np.flatnonzero(~is_kept)
        old_added = old.blocks[1].ascending if len(old.blocks) > 1 else added[:0]
        if np.array_equal(added, old_added) and np.array_equal(removed, base.removed):
            return None
        changes = len(added) + len(removed)
        training = replace(old.training, churn=old.training.churn + changes)
        if training.churn > _MOST_CHURN * training.pictures:
            return self.train(live, training.chosen, old)

        vectors = old.vectors_of(added)
        is_new = np.isnan(vectors[:, 0])
        if is_new.any():
            ensure_vectors(self.context, self.extractor, added[is_new], self.executor)
            projected = self._project(added[is_new], old.learned)
            if projected.shape[1] != vectors.shape[1]:
                raise uneven_lengths(self.extractor)
            vectors[is_new] = projected
        tail = _Placed(added, *nearest_units(vectors, old.weights))
        errors = np.concatenate([base.errors[is_kept], tail.errors])
        misfits = _mean_square(errors) > _MOST_ERROR_GROWTH * training.squared_error
        if misfits and training.churn >= _LEAST_CHURN:
            return self.train(live, training.chosen, old)
        if changes <= _LONGEST_TAIL * len(base.contents):
            folder = self._new_folder()
            save_arrays(folder, {"removed": removed})
            _write_block(folder, old.weights, tail, lambda rows: vectors[rows])
            return old.folder, folder

        kept = np.flatnonzero(is_kept)

        def merged_vectors(rows: Ids) -> Floats:
            from_base = rows < len(kept)
            merged = np.empty((len(rows), vectors.shape[1]), np.float32)
            merged[from_base] = base.vectors[kept[rows[from_base]]]
            merged[~from_base] = vectors[rows[~from_base] - len(kept)]
            release(base.vectors)
            return merged

        contents = np.concatenate([base.contents[kept], added])
        placed = _Placed(contents, np.concatenate([base.cells[kept], tail.cells]), errors)
        weights = old.weights.reshape(*old.grid.shape, -1)
        units = {"weights": weights, "reaches": old.reaches, "neighbours": old.neighbours}
        return self._write_base(units, old.learned, training, placed, merged_vectors), None

    def _project(self, contents: Ids, learned: Learned) -> Floats:
        vectors, done = None, 0
        for run in runs(contents, _ROWS_AT_ONCE):
            raw = raw_vectors(self.context, self.extractor, run)
            projected = checked_project(self.extractor, raw, learned)
            if vectors is None:
                vectors = np.empty((len(contents), projected.shape[1]), np.float32)
            if projected.shape[1] != vectors.shape[1]:
                raise uneven_lengths(self.extractor)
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
    ) -> Path:
        folder = self._new_folder()
        named = {LEARNED_PREFIX + name: array for name, array in learned.items()}
        save_arrays(folder, units | named)
        training.save(folder)
        weights = units["weights"]
        _write_block(folder, weights.reshape(-1, weights.shape[-1]), placed, vectors_at)
        return folder

    def _new_folder(self) -> Path:
        folder = self.home / secrets.token_hex(6)
        folder.mkdir(parents=True)
        sync_folder(self.home)
        return folder


def _write_block(
    folder: Path, weights: Floats, placed: _Placed, vectors_at: Callable[[Ids], Floats]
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
        array_writer(folder, "vectors", shape, np.float32) as write_vectors,
        array_writer(folder, "codes", shape, np.int8) as write_codes,
    ):
        for run in runs(order, _ROWS_AT_ONCE):
            vectors = vectors_at(run)
            codes, run_steps = encode(vectors - weights[placed.cells[run]])
            write_vectors(vectors)
            write_codes(codes)
            steps.append(run_steps)
    save_arrays(folder, arrays | {"steps": np.concatenate(steps)})
    sync_folder(folder)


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


def _neighbour_table(grid: Grid) -> Ids:
    rings = [grid.within(unit, 1) for unit in range(grid.size)]
    width = max(map(len, rings))
    return np.array([np.resize(ring, width) for ring in rings], np.int64)


def _mean_square(errors: Floats) -> float:
    return float(np.square(errors, dtype=np.float64).mean())
