"""Initial weights."""

import numpy as np
from numpy.typing import ArrayLike

from imgsom.errors import InputError
from imgsom.som.checks import Floats, Vectors, as_vectors, check_choice
from imgsom.som.grid import Grid
from imgsom.threads import single_blas_thread

STARTS = ("auto", "pca", "random", "sample")
_SURVEY_ROWS = 1024


def draw_rows(X: Vectors, count: int, rng: np.random.Generator) -> Vectors:
    """`count` different rows in their stored order, which suits a mapped file; at most all."""
    if count >= len(X):
        return X
    return X[np.sort(rng.choice(len(X), count, replace=False, shuffle=False))]


def as_weights(weights: ArrayLike, dimensions: int | None = None) -> Floats:
    """A checked float32 copy of (grid sides..., d) weights."""
    array = np.asarray(weights)
    if not 2 <= array.ndim <= 4 or array.size == 0:
        raise InputError(f"weights must be shaped (1 to 3 sides, features), not {array.shape}")
    flat = as_vectors(array.reshape(-1, array.shape[-1]), dimensions, name="weights")
    return np.array(flat, np.float32, order="C").reshape(array.shape)


@single_blas_thread()
def initial_weights(
    X: Vectors, grid: Grid, init: str | ArrayLike, rng: np.random.Generator
) -> Floats:
    """(units, d) weights: given ones, fitted to `grid`, or those of a named start."""
    if not isinstance(init, str):
        given = as_weights(init, X.shape[1])
        if given.ndim - 1 != len(grid.shape):
            raise InputError(f"init has {given.ndim - 1} sides, but the map has {len(grid.shape)}")
        source = Grid(given.shape[:-1], grid.topology)
        return source.resample(given.reshape(source.size, -1), grid)
    check_choice("init", init, STARTS)
    if init == "sample":
        return X[rng.choice(len(X), grid.size, replace=len(X) < grid.size)].astype(np.float32)
    survey = draw_rows(X, _SURVEY_ROWS, rng).astype(np.float32)
    if init == "random":
        low, high = survey.min(axis=0), survey.max(axis=0)
        return np.asarray(low + (high - low) * rng.random((grid.size, X.shape[1]), np.float32))

    # The longest side follows the direction in which the data varies most.
    places = grid.fractions[:, np.argsort(np.negative(grid.shape), kind="stable")]
    if grid.wrap:  # a sheet would tear at the seam; a ring for each side closes
        places = np.stack([np.cos(2 * np.pi * places), np.sin(2 * np.pi * places)], axis=2)
        places = places.reshape(grid.size, -1)
    else:
        places = 2 * places - 1
    mean = survey.mean(axis=0, dtype=np.float64)
    axes, deviations = principal_axes((survey - mean).astype(np.float32), places.shape[1])
    return np.asarray(mean + (places[:, : len(axes)] * deviations) @ axes, np.float32)


def principal_axes(centred: Floats, count: int) -> tuple[Floats, Floats]:
    """Up to `count` leading principal directions as unit rows, and the deviation along each.

    Subspace iteration, whose cost is linear in the number of features. Signs are fixed, so the
    result does not depend on the linear algebra library's choice.
    """
    scale = float(np.abs(centred).max()) or 1.0
    data = centred / scale
    if data.shape[1] <= 4 * count:  # so much of the space is wanted that all of it costs less
        basis = np.eye(data.shape[1], dtype=np.float32)
    else:
        basis = np.random.default_rng(0).standard_normal((data.shape[1], count + 6), np.float32)
        for _ in range(4):
            basis = np.linalg.qr(data.T @ (data @ basis))[0]
    projected = data @ basis
    variances, rotation = np.linalg.eigh(projected.T @ projected / len(data))
    axes = (basis @ rotation).T[::-1][:count]
    largest = np.take_along_axis(axes, np.abs(axes).argmax(axis=1)[:, None], axis=1)
    return axes * np.sign(largest), scale * np.sqrt(np.maximum(variances[::-1][:count], 0))
