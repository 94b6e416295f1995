"""The mosaic: a slot of its own for every vector, with similar vectors side by side.

Vectors start where the SOM has them. The arrangement is then blurred less and less, and vectors are
reassigned to the slots that they fit best. Last, annealing shortens the distances between direct
neighbours.
"""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from imgsom.errors import InputError
from imgsom.som.annealing import anneal
from imgsom.som.checks import Floats, Ints, Vectors, as_vectors, check_positive, chunks, generator
from imgsom.som.estimator import SOM
from imgsom.som.grid import Grid
from imgsom.som.sorting import sort_once
from imgsom.som.starts import draw_rows, principal_axes
from imgsom.som.tables import check_column_names
from imgsom.threads import single_blas_thread

_FIRST_BLUR = 0.15  # of the longer side; more would let clusters drift from the SOM's places
_DECAYS = (0.88, 0.985)  # of the blur at each step, in the largest mosaics and in the smallest
_TEMPERATURES = (0.06, 0.008)  # relative to the mean distance between neighbours
_SMALL = 1000  # vectors; up to it, a slot gets all the effort that helps
_SURVEY_ROWS = 4096
_ROWS_AT_ONCE = 32_768
_LARGE = 250_000  # vectors; beyond it, time and memory count for more than the last of quality


def mosaic(X: ArrayLike, som: SOM | None = None, aspect: float = 1.0, seed: int | None = 0) -> Ints:
    """(rows, cols) holding each row number of `X` once, and -1 at the end of the last row.

    `aspect` is the wanted width over height. Clusters stay where the fitted `som` has them; without
    one, a map is trained first. `X` may be memory-mapped.
    """
    vectors = as_vectors(X)
    check_positive("aspect", aspect)
    if som is not None and not isinstance(som, SOM):
        raise InputError(f"som must be a fitted SOM, not {type(som).__name__}")
    check_column_names(X, getattr(som, "feature_names_in_", None))
    rng = generator(seed)
    if som is None:
        shrink = min(1, 2.5 * len(vectors) ** -0.25)  # about as many units as `choose_shape` gives
        shape = [math.ceil(side * shrink) for side in _shape(len(vectors), aspect)]
        som = SOM(shape, seed=seed).fit(vectors)
    slots = rough_mosaic(som.predict(vectors), som.grid_, aspect, rng)
    deque(refine_mosaic(slots, vectors, som.grid_, rng), maxlen=0)
    return slots


def rough_mosaic(units: Ints, grid: Grid, aspect: float, rng: np.random.Generator) -> Ints:
    """The start of `mosaic`, in the map's own order, from the unit of each vector alone."""
    count = len(units)
    rows, cols = _shape(count, aspect)
    # A random spot in each one's unit, as shares of the map's height and width.
    places = rng.random((2, count)) - 0.5
    # A chain runs from left to right, and a solid is seen along its shortest side.
    sides = np.sort(np.argsort(grid.shape, kind="stable")[-2:])
    for axis, side in zip((1, 0), sides[::-1], strict=False):
        places[axis] = grid.fractions[units, side] + places[axis] / grid.shape[side]
    slots = np.full((rows, cols), -1)
    slots.ravel()[:count] = np.argsort(places[0])
    across = np.append(places[1], np.inf)  # -1 stays last
    return np.take_along_axis(slots, np.argsort(across[slots], axis=1), axis=1)


def refine_mosaic(
    slots: Ints, X: Vectors, grid: Grid, rng: np.random.Generator
) -> Iterator[tuple[int, int]]:
    """Improve a `rough_mosaic` in place, one step for each item taken: (steps done, of how many).

    Small mosaics get more effort a slot.
    """
    count, cols = len(X), slots.shape[1]
    if count <= 2:
        return
    ids, small = slots.ravel()[:count], min(1.0, _SMALL / count)
    # What a chain or a coarse map leaves unsorted needs a wider blur.
    resolution = sorted((1, *grid.shape))[-2]
    widest = max(max(_FIRST_BLUR, 0.5 / resolution) * max(slots.shape), 1.5)
    decay = np.interp(small**0.5, (0, 1), _DECAYS)
    radii = widest * decay ** np.arange(math.ceil(-math.log(widest, decay)))
    sweeps = max(80 if count <= _LARGE else 30, round(800 * small))
    passes = round(math.sqrt(sweeps / 10))  # each cuts the grid into other patches
    coolings = np.array_split(np.geomspace(*_TEMPERATURES, sweeps, dtype=np.float32), passes)
    runs = list(chunks(count, 1, _ROWS_AT_ONCE))
    steps = len(runs) + len(radii) + len(coolings)

    mean, axes = _components(X, rng)
    points = np.empty((count, axes.shape[1]), np.float32)
    for done, rows in enumerate(runs, 1):
        with single_blas_thread():
            points[rows] = (X[rows] - mean) @ axes
        yield done, steps
    # A blur leaves little of the later components.
    leading = np.ascontiguousarray(points[:, : None if count <= 4000 else 48])
    for done, radius in enumerate(radii, len(runs) + 1):
        sort_once(leading, ids, cols, radius, rng)
        yield done, steps
    pairs = rng.integers(count - 1, size=1024)
    gap = np.linalg.norm(points[ids[pairs]] - points[ids[pairs + 1]], axis=1).mean()
    for done, cooling in enumerate(coolings, len(runs) + len(radii) + 1):
        anneal(points, ids, cols, gap * cooling, rng)
        yield done, steps


def _shape(count: int, aspect: float) -> tuple[int, int]:
    rows = -(-count // max(1, math.ceil(min(math.sqrt(count * aspect) - 1e-9, count))))
    return rows, -(-count // rows)


@single_blas_thread()
def _components(X: Vectors, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The mean, and (d, r) leading principal axes, scaled to give the first one variance 1."""
    kept = 128 if len(X) <= _LARGE else 32
    survey = draw_rows(X, _SURVEY_ROWS, rng)
    mean = survey.mean(axis=0, dtype=np.float64).astype(np.float32)
    axes, deviations = principal_axes((survey - mean).astype(np.float32), kept)
    return mean, axes.T / max(deviations[0], np.float32(1e-30))
