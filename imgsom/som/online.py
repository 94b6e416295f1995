"""Classic online training: one sample at a time, in a compiled loop."""

import numpy as np

from imgsom.compiling import compiled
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


@compiled
def _learn(samples: Floats, weights: Floats, pull: Floats, keys: Ints, origin: int) -> None:
    """Each pass over the weights applies one sample and finds the next one's unit."""
    units, dimensions = weights.shape
    best = 0
    for step in range(len(samples) + 1):
        taught, asked = samples[max(step - 1, 0)], samples[min(step, len(samples) - 1)]
        start = origin - keys[best]
        least = np.float32(3e38)
        for unit in range(units):
            share = pull[start + keys[unit]] if step else np.float32(0)
            if share > 0:
                for k in range(dimensions):
                    weights[unit, k] += share * (taught[k] - weights[unit, k])
            squared = np.float32(0)
            for k in range(dimensions):
                gap = asked[k] - weights[unit, k]
                squared += gap * gap
            if squared < least:
                best, least = unit, squared
