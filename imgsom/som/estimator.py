"""`SOM`: the estimator that joins grid, start, schedule and training."""

import json
import math
import os
import zipfile
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from imgsom.errors import InputError
from imgsom.som import batch, metrics, nearest
from imgsom.som.checks import (
    Floats,
    Ints,
    Vectors,
    as_vectors,
    check_choice,
    check_count,
    check_positive,
    check_resolvable,
    generator,
)
from imgsom.som.grid import Grid, choose_shape
from imgsom.som.protocol import Estimator
from imgsom.som.schedules import Schedule, Step
from imgsom.som.starts import as_weights, initial_weights
from imgsom.som.tables import check_column_names, column_names
from imgsom.threads import map_in_threads

ALGORITHMS = ("batch", "online")
_WARM_RADIUS = 1.2
_LEAST_STREAMING_RATE = 0.01
_FILE_VERSION = 1


class SOM(Estimator):
    """A self-organizing map with scikit-learn's estimator interface.

    shape: 1 to 3 sides; by default `choose_shape` of the number of samples.
    algorithm: "batch", or Kohonen's sample-by-sample "online".
    schedule: "exponential", or "two-phase" (ordering, then tuning).
    topology, wrap: see `Grid`.
    init: "pca", "random", "sample", or weights (sides..., d) of any grid size, which are then
        only refined. "auto" is "pca" for batch and "random" for online training.
    seed: the same seed and data give the same map; None gives a new one each time.
    epochs, tuning_epochs: the length of the schedule, or of its two phases.
    samples_per_epoch: by default one shuffled pass (online) or a few samples a unit (batch,
        whose last epoch always reads every row).
    radius, final_radius: the neighbourhood at the start and at the end, in units.
    rate, tuning_rate: the online learning rate at the start, and between the two phases.
    rate_decay: "steady" for exp(-t / T), or "accelerating" for exp(-t / (T - t)).

    A fitted map has `weights_` (sides..., d) in float32, `grid_` and `n_features_in_`. Fitted on
    a data frame it also has `feature_names_in_`, and refuses frames with other columns or order.
    """

    def __init__(
        self,
        shape: int | Sequence[int] | None = None,
        *,
        algorithm: str = "batch",
        schedule: str = "exponential",
        topology: str = "rect",
        wrap: bool = False,
        init: str | ArrayLike = "auto",
        seed: int | None = 0,
        epochs: int | None = None,
        tuning_epochs: int | None = None,
        samples_per_epoch: int | None = None,
        radius: float | None = None,
        final_radius: float | None = None,
        rate: float = 0.9,
        tuning_rate: float = 0.1,
        rate_decay: str = "steady",
    ) -> None:
        self.shape = shape
        self.algorithm = algorithm
        self.schedule = schedule
        self.topology = topology
        self.wrap = wrap
        self.init = init
        self.seed = seed
        self.epochs = epochs
        self.tuning_epochs = tuning_epochs
        self.samples_per_epoch = samples_per_epoch
        self.radius = radius
        self.final_radius = final_radius
        self.rate = rate
        self.tuning_rate = tuning_rate
        self.rate_decay = rate_decay

    @classmethod
    def from_weights(
        cls, weights: ArrayLike, *, topology: str = "rect", wrap: bool = False
    ) -> Self:
        """A fitted map with these (sides..., d) weights."""
        checked = as_weights(weights)
        som = cls(checked.shape[:-1], topology=topology, wrap=wrap)
        som._adopt(checked, Grid(checked.shape[:-1], topology, wrap), epoch=0, samples=0)
        return som

    # Training

    def fit(
        self,
        X: ArrayLike,
        y: object = None,
        *,
        callback: Callable[[Step], object] | None = None,
        map_blocks: batch.MapBlocks = map_in_threads,
    ) -> Self:
        """Train on (n, d) vectors, which may be memory-mapped. `y` is ignored.

        `callback` gets a `Step` after each epoch. `map_blocks` runs the blocks of batch
        training's full pass, for example on a cluster; the map does not depend on it.
        """
        for step in self._train(X, map_blocks, watched=callback is not None):
            if callback is not None and step.epoch > 0:
                callback(step)
        return self

    def steps(self, X: ArrayLike) -> Iterator[Step]:
        """Train as `fit` does, one epoch for each item taken. The first item is the start."""
        steps = self._train(X, map_in_threads, watched=True)
        return chain([next(steps)], steps)  # bad options fail here, not at the first item

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn from one more lot of vectors.

        An online map runs the next epoch of its schedule. A batch map trains on its first lot;
        after that each unit is the running mean of all that its neighbourhood has won.
        """
        if not self.__sklearn_is_fitted__():
            if self.algorithm != "online":
                return self.fit(X)
            self.steps(X)
        vectors, weights, grid = self._checked(X)
        schedule = self._schedule(grid)
        if self.algorithm == "online":
            rate, radius = schedule.at(min(self.n_iter_, len(schedule) - 1))
            if self.n_iter_ >= len(schedule):
                rate = _LEAST_STREAMING_RATE
            weights = self._online_epoch(vectors, weights, grid, self.n_iter_, rate, radius)
        else:
            totals = grid.spread(batch.total_sums(vectors, weights), schedule.final_radius)
            reach = grid.spread(np.ones((grid.size, 1), np.float32), schedule.final_radius)
            inertia = reach * np.float32(max(self.n_samples_seen_ / grid.size, 1))
            weights = batch.weighted_means(totals, weights.mean(axis=0), weights, inertia)
        self._adopt(weights, grid, self.n_iter_ + 1, self.n_samples_seen_ + len(vectors))
        return self

    def _train(self, data: ArrayLike, map_blocks: batch.MapBlocks, watched: bool) -> Iterator[Step]:
        X = as_vectors(data)
        check_resolvable(X)
        grid = Grid(self.shape_for(len(X)), self.topology, self.wrap)
        schedule = self._schedule(grid)
        online = self.algorithm == "online"
        init = self.init
        if isinstance(init, str) and init == "auto":
            init = "random" if online else "pca"
        rng = generator(self.seed)
        weights = initial_weights(X, grid, init, rng)

        def step(epoch: int, rate: float, radius: float, weights: Floats) -> Step:
            self._adopt(weights, grid, epoch, len(X) if epoch else 0)
            return Step(epoch, len(schedule), rate if online else 1.0, radius, self.weights_)

        self._keep_names(column_names(data))
        yield step(0, *schedule.at(0), weights)
        if online:
            for epoch in range(len(schedule)):
                rate, radius = schedule.at(epoch)
                weights = self._online_epoch(X, weights, grid, epoch, rate, radius)
                yield step(epoch + 1, rate, radius, weights)
            return
        epochs = batch.train_batch(
            X,
            weights,
            grid,
            schedule,
            self.samples_per_epoch,
            rng,
            map_blocks,
            isinstance(init, str),
        )
        for epoch, (radius, level, weights) in enumerate(epochs, 1):
            if watched or epoch == len(schedule):
                yield step(epoch, 1.0, radius, level.resample(weights, grid))

    def _online_epoch(
        self, X: Vectors, weights: Floats, grid: Grid, epoch: int, rate: float, radius: float
    ) -> Floats:
        from imgsom.som.online import train_epoch

        rng = generator(self.seed, epoch)
        count = self.samples_per_epoch or len(X)
        order = rng.choice(len(X), count, replace=count > len(X))
        return train_epoch(X, order, weights, grid, rate, radius)

    def shape_for(self, n_samples: int) -> int | Sequence[int]:
        """The shape that `fit` gives the map for so many rows."""
        if self.shape is not None:
            return self.shape
        rows, cols = choose_shape(n_samples)
        return rows + (rows % 2 if self.wrap and self.topology == "hex" else 0), cols

    def _schedule(self, grid: Grid) -> Schedule:
        """The options, with the algorithm's defaults for those left out."""
        check_choice("algorithm", self.algorithm, ALGORITHMS)
        if self.samples_per_epoch is not None:
            check_count("samples_per_epoch", self.samples_per_epoch)
        warm = not isinstance(self.init, str)
        defaults: dict[str, Any] = {"radius": _WARM_RADIUS if warm else max(grid.shape) / 2}
        if self.algorithm == "online":
            epochs = 200 if self.schedule == "two-phase" else 100
            defaults |= {"epochs": epochs, "tuning_epochs": 100, "final_radius": 1.0}
        else:
            # A small map needs every unit to fit the data; a large one can afford to be smoother.
            final_radius = min(max(max(grid.shape) / 36, 0.55), 1.1)
            if self.radius is not None:
                check_positive("radius", self.radius)
                final_radius = min(final_radius, self.radius)
            epochs = max(16, round(3.7 * math.log2(max(grid.shape))))
            defaults |= {"epochs": epochs, "tuning_epochs": 4, "final_radius": final_radius}
        given = {name: getattr(self, name) for name in defaults if getattr(self, name) is not None}
        schedule = Schedule(
            self.schedule,
            rate=self.rate,
            rate_decay=self.rate_decay,
            tuning_rate=self.tuning_rate,
            **defaults | given,
        )
        if self.algorithm == "online" and schedule.final_radius < 1:
            raise InputError("online training needs a final_radius of at least 1")
        return schedule

    def _adopt(self, weights: Floats, grid: Grid, epoch: int, samples: int) -> None:
        self.weights_: Floats = weights.reshape(*grid.shape, -1)
        self.grid_ = grid
        self.n_features_in_ = weights.shape[-1]
        self.n_iter_ = epoch
        self.n_samples_seen_ = samples

    # Using a fitted map

    def predict(self, X: ArrayLike) -> Ints:
        """(n,): the flat id of each row's best-matching unit."""
        vectors, weights, _ = self._checked(X)
        return nearest.best_units(vectors, weights)

    def transform(self, X: ArrayLike) -> Any:
        """(n, units) in float32: the distance from each row to each unit. See `set_output`."""
        vectors, weights, _ = self._checked(X)
        return self._as_output(nearest.all_distances(vectors, weights), X)

    def fit_predict(self, X: ArrayLike, y: object = None) -> Ints:
        return self.fit(X).predict(X)

    def fit_transform(self, X: ArrayLike, y: object = None) -> Any:
        return self.fit(X).transform(X)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The quantization error negated, so that higher is better."""
        return -self.quantization_error(X)

    def quantization_error(self, X: ArrayLike) -> float:
        """The mean Euclidean distance from a row to its best-matching unit."""
        vectors, weights, _ = self._checked(X)
        return float(nearest.nearest_units(vectors, weights)[1].mean(dtype=np.float64))

    def topographic_error(self, X: ArrayLike) -> float:
        """The share of rows whose two nearest units are not adjacent. Diagonals are adjacent."""
        vectors, weights, grid = self._checked(X)
        return float(np.mean(grid.rings_between(*nearest.two_best_units(vectors, weights)) > 1))

    def hits(self, X: ArrayLike) -> Ints:
        """How many rows each unit wins, shaped like the grid."""
        return np.bincount(self.predict(X), minlength=self.grid_.size).reshape(self.grid_.shape)

    def u_matrix(self) -> Floats:
        """Each unit's mean distance to its direct neighbours, shaped like the grid."""
        return metrics.u_matrix(self.codebook(), self.grid_)

    def component_planes(self) -> Floats:
        """(d, sides...): each feature's value across the map."""
        return self.codebook().T.reshape(-1, *self.grid_.shape).copy()

    def regions(self, X: ArrayLike | None = None, *, count: int | None = None) -> Ints:
        """Labels of connected groups of similar units, shaped like the grid.

        With `X`, units weigh as much as the rows that they win. See `imgsom.som.regions`.
        """
        hits = None if X is None else self.hits(X)
        return metrics.regions(self.codebook(), self.grid_, hits, count).reshape(self.grid_.shape)

    def codebook(self) -> Floats:
        """The weights as (units, d), in the order of flat unit ids."""
        self._check_fitted()
        return self.weights_.reshape(self.grid_.size, -1)

    def _checked(self, X: ArrayLike) -> tuple[Vectors, Floats, Grid]:
        weights = self.codebook()
        check_column_names(X, self._names)
        return as_vectors(X, weights.shape[1]), weights, self.grid_

    @property
    def _n_features_out(self) -> int:
        return self.grid_.size

    # Files

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted map and its options to exactly `path`, as NumPy's .npz."""
        weights = self.codebook()
        header = {
            "version": _FILE_VERSION,
            "params": self.get_params(),
            "grid": [self.grid_.shape, self.grid_.topology, self.grid_.wrap],
            "progress": [self.n_iter_, self.n_samples_seen_],
            "features": self._names,
        }
        text = json.dumps(header, default=lambda value: np.asarray(value).tolist())
        unfinished = Path(f"{os.fspath(path)}.{os.getpid()}.part")
        try:
            with unfinished.open("wb") as file:
                np.savez(file, weights=weights, header=np.bytes_(text))
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a map that `save` wrote. Nothing in the file is executed."""
        try:
            with open(path, "rb") as file, np.load(file, allow_pickle=False) as arrays:
                header, weights = json.loads(arrays["header"].item()), arrays["weights"]
            if header["version"] != _FILE_VERSION:
                raise InputError(f"it has format {header['version']}; upgrade imgsom")
            params = header["params"]
            if isinstance(params["shape"], list):
                params["shape"] = tuple(params["shape"])
            som, grid = cls(**params), Grid(*header["grid"])
            som._adopt(as_weights(weights.reshape(*grid.shape, -1)), grid, *header["progress"])
            if (names := header.get("features")) is not None:
                som._keep_names(np.array(names, object).reshape(som.n_features_in_))
        except (OSError, InputError) as error:
            raise InputError(f"cannot load a SOM from {os.fspath(path)}: {error}") from error
        except (EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
            raise InputError(f"{os.fspath(path)} is not a saved SOM, or is damaged") from error
        return som
