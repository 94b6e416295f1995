"""Best-matching units, by float32 matrix products over chunks of rows."""

from collections.abc import Iterator

import numpy as np

from imgsom.som.checks import Floats, Ints, Vectors, chunks

_SCORES_PER_CHUNK = 1 << 17
_LEAST_ROWS = 256


def closeness(
    X: Vectors, weights: Floats, basis: Floats | None = None
) -> Iterator[tuple[slice, Floats]]:
    """Yield runs of rows with (rows, units) scores that are highest for the nearest unit.

    The score is x.w - |w|^2 / 2, from one product with a column of ones. Both sides are centred
    first, or data far from the origin would lose its differences to rounding. The buffer is reused.
    With an orthonormal (d, r) `basis`, distances are taken inside that subspace.
    """
    centre = weights.mean(axis=0)
    centred = weights - centre if basis is None else (weights - centre) @ basis
    units, dimensions = centred.shape
    codebook = np.empty((units, dimensions + 1), np.float32)
    codebook[:, :-1] = centred
    codebook[:, -1] = -0.5 * np.einsum("ij,ij->i", centred, centred)

    height = min(len(X), max(_LEAST_ROWS, _SCORES_PER_CHUNK // max(units, dimensions)))
    padded = np.ones((height, dimensions + 1), np.float32)
    scores = np.empty((height, units), np.float32)
    for rows in chunks(len(X), 1, max(height, 1)):
        count = rows.stop - rows.start
        if basis is None:
            np.subtract(X[rows], centre, out=padded[:count, :-1])
        else:
            padded[:count, :-1] = (X[rows] - centre) @ basis
        yield rows, np.matmul(padded[:count], codebook.T, out=scores[:count])


def best_units(X: Vectors, weights: Floats, basis: Floats | None = None) -> Ints:
    """(n,): the nearest of the (units, d) `weights` to each row; the lowest id among equals."""
    best = np.empty(len(X), np.intp)
    for rows, scores in closeness(X, weights, basis):
        scores.argmax(axis=1, out=best[rows])
    return best


def two_best_units(X: Vectors, weights: Floats) -> tuple[Ints, Ints]:
    """The nearest and the second nearest unit of each row."""
    first, second = np.empty((2, len(X)), np.intp)
    for rows, scores in closeness(X, weights):
        scores.argmax(axis=1, out=first[rows])
        scores[np.arange(len(scores)), first[rows]] = -np.inf
        scores.argmax(axis=1, out=second[rows])
    return first, second


def nearest_units(X: Vectors, weights: Floats) -> tuple[Ints, Floats]:
    """The nearest of the (units, d) `weights` to each row of `X`, and its Euclidean distance."""
    best = best_units(X, weights)
    distances = np.empty(len(X), np.float32)
    for rows in chunks(*X.shape):
        difference = X[rows] - weights[best[rows]]
        distances[rows] = np.sqrt(np.einsum("ij,ij->i", difference, difference))
    return best, distances


def all_distances(X: Vectors, weights: Floats) -> Floats:
    """(n, units): Euclidean distance from each row to each unit."""
    # In float64: the product form cancels, which float32 would show in distances near 0.
    centre = weights.mean(axis=0, dtype=np.float64)
    units = weights - centre
    lengths = np.einsum("ij,ij->i", units, units)
    distances = np.empty((len(X), len(weights)), np.float32)
    for rows in chunks(len(X), max(weights.shape)):
        chunk = X[rows] - centre
        squared = np.einsum("ij,ij->i", chunk, chunk)[:, None] - 2 * chunk @ units.T + lengths
        distances[rows] = np.sqrt(np.maximum(squared, 0))
    return distances
