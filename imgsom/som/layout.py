"""The mosaic: a slot of its own for every vector, with similar vectors side by side.

Vectors start where the SOM has them. As in Barthel et al.'s linear assignment sorting, the
arrangement is then blurred less and less, and vectors are reassigned to the slots that they fit
best; here pair by pair. Last, annealing shortens the distances between direct neighbours.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from imgsom.errors import InputError
from imgsom.som.checks import Floats, Ints, Vectors, as_vectors, check_positive, chunks, generator
from imgsom.som.estimator import SOM
from imgsom.som.starts import draw_rows, principal_axes
from imgsom.som.tables import check_column_names
from imgsom.som.threads import single_blas_thread

_FIRST_BLUR = 0.15  # of the longer side; more would let clusters drift from the SOM's places
_TEMPERATURES = (0.06, 0.008)  # relative to the mean distance between neighbours
_SURVEY_ROWS = 4096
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
    count = len(vectors)
    rows = -(-count // max(1, math.ceil(min(math.sqrt(count * aspect) - 1e-9, count))))
    cols = -(-count // rows)
    if som is None:
        shrink = min(1, 2.5 * count**-0.25)  # about as many units as `choose_shape` gives
        som = SOM((math.ceil(rows * shrink), math.ceil(cols * shrink)), seed=seed).fit(vectors)

    places = _places(vectors, som, rng)
    by_height = np.argsort(places[:, 0], kind="stable")
    ids = by_height[np.lexsort((places[by_height, 1], np.arange(count) // cols))]
    if count > 2:
        # What a chain or a coarse map leaves unsorted needs a wider blur.
        resolution = sorted((1, *som.grid_.shape))[-2]
        radius = max(_FIRST_BLUR, 0.5 / resolution) * max(rows, cols)
        _refine(_points(vectors, ids, rows * cols, rng), ids, cols, max(radius, 1.5), rng)
    return np.concatenate([ids, np.full(rows * cols - count, -1)]).reshape(rows, cols)


def _places(X: Vectors, som: SOM, rng: np.random.Generator) -> np.ndarray:
    """(n, 2): a random spot in each row's unit, as shares of the map's height and width."""
    units = som.predict(X)
    grid = som.grid_
    places = rng.random((len(X), 2)) - 0.5
    # A chain runs from left to right, and a solid is seen along its shortest side.
    sides = np.sort(np.argsort(grid.shape, kind="stable")[-2:])
    for axis, side in zip((1, 0), sides[::-1], strict=False):
        places[:, axis] = grid.fractions[units, side] + places[:, axis] / grid.shape[side]
    return places


@single_blas_thread()
def _points(X: Vectors, ids: Ints, slots: int, rng: np.random.Generator) -> Floats:
    """(slots, r): the vectors in the order of `ids`, centred, along their leading components."""
    kept = 128 if len(X) <= 4000 else 64 if len(X) <= _LARGE else 32
    survey = draw_rows(X, _SURVEY_ROWS, rng)
    mean = survey.mean(axis=0, dtype=np.float64).astype(np.float32)
    axes = None
    if X.shape[1] > kept:
        axes = principal_axes((survey - mean).astype(np.float32), kept)[0].T
    points = np.zeros((slots, min(kept, X.shape[1])), np.float32)
    slot_of = np.argsort(ids)
    for rows in chunks(*X.shape):
        centred = X[rows] - mean
        points[slot_of[rows]] = centred if axes is None else centred @ axes
    return points


def _refine(points: Floats, ids: Ints, cols: int, radius: float, rng: np.random.Generator) -> None:
    """Permute `points` and `ids` in place. Small mosaics get more effort a slot."""
    from imgsom.som import swaps

    count, rows = len(ids), len(points) // cols
    small = min(1.0, 1000 / count)
    across, targets = np.empty((2, *points.shape), np.float32)
    while radius > 1:
        empty = len(points) - count
        points[count:] = points[count - cols :][:empty]  # empty slots blur like those above them
        for source, out, lines in (points, across, (rows, cols)), (across, targets, (1, rows)):
            reach = int(radius + rng.random())
            swaps.box_blur(source.reshape(*lines, -1), out.reshape(*lines, -1), reach)
        sweeps = round(8 + 24 * small)
        swaps.follow_targets(
            points, ids, targets, cols, math.ceil(1.5 * radius), sweeps, _seed(rng)
        )
        radius *= 0.9 + 0.08 * small**0.5

    pairs = rng.integers(count - 1, size=1024)
    gap = np.linalg.norm(points[pairs] - points[pairs + 1], axis=1).mean()
    temperatures = gap * np.geomspace(
        *_TEMPERATURES, max(30 if count <= _LARGE else 10, round(400 * small))
    )
    swaps.anneal(points, ids, cols, 2, temperatures.astype(np.float32), _seed(rng))


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(1 << 62))
