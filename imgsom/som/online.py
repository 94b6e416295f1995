"""Classic online training: one sample at a time, in a compiled loop."""

import numba
import numpy as np

from imgsom.som.checks import Floats, Ints, Vectors, chunks
from imgsom.som.grid import Grid, gaussian


def train_epoch(
    X: Vectors, order: Ints, weights: Floats, grid: Grid, rate: float, radius: float
) -> Floats:
    """Show the rows `order` of `X` to the (units, d) `weights`, and return the new weights."""
    reached = grid.squared_table <= np.float32(radius**2)
    pull = np.where(reached, rate * gaussian(grid.squared_table, radius), 0).astype(np.float32)
    weights = weights.copy()
    for rows in chunks(len(order), X.shape[1]):
        samples = np.ascontiguousarray(X[order[rows]], np.float32)
        _learn(samples, weights, pull, grid.keys, grid.origin)
    return weights


@numba.njit(cache=True, fastmath=True, nogil=True)  # type: ignore[untyped-decorator]
def _learn(samples: Floats, weights: Floats, pull: Floats, keys: Ints, origin: int) -> None:
    units, dimensions = weights.shape
    for sample in samples:
        best, least = 0, np.float32(3e38)
        for unit in range(units):
            squared = np.float32(0)
            for k in range(dimensions):
                squared += (sample[k] - weights[unit, k]) ** 2
            if squared < least:
                best, least = unit, squared
        for unit in range(units):
            share = pull[origin + keys[unit] - keys[best]]
            if share > 0:
                for k in range(dimensions):
                    weights[unit, k] += share * (sample[k] - weights[unit, k])
