"""Batch training, at about the cost of one search for every sample's best-matching unit.

A wide neighbourhood blurs away all detail, so early epochs run on a coarser grid and on a few
samples a unit. The grid grows as the radius shrinks, and only the last epoch reads every row.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from imgsom.som.checks import Floats, Vectors, chunks
from imgsom.som.grid import Grid
from imgsom.som.nearest import best_units
from imgsom.som.schedules import Schedule
from imgsom.som.starts import draw_rows
from imgsom.threads import map_in_threads, single_blas_thread

_LEAST_BLOCK_ROWS = 1024
_MOST_BLOCK_VALUES = 1 << 22
_KEPT_VARIANCE = 0.98
_SAMPLES_PER_UNIT = (4, 12)  # in an early epoch: a sixth of the data, within these bounds
_LEAST_SAMPLES = 512
_COARSE_RADIUS = 0.8  # a coarse grid is just fine enough for the radius to span this many units
_LEAST_SIDE = 4

# Like the built-in `map`: applies a function to blocks of rows and yields the results in order.
MapBlocks = Callable[[Callable[[Vectors], Floats], Iterable[Vectors]], Iterable[Floats]]


@single_blas_thread()
def unit_sums(block: Vectors, weights: Floats, basis: Floats | None = None) -> Floats:
    """(units, d + 1): for each unit, the sum of the rows that it wins and, last, their count.

    Rows are taken relative to the mean weight, which keeps float32 sums exact enough. Units
    are compared within `basis`, if given; see `search_basis`.
    """
    best = best_units(block, weights, basis)
    counts = np.bincount(best, minlength=len(weights))
    won = np.flatnonzero(counts)
    narrow = best.astype(np.min_scalar_type(len(weights)))  # NumPy radix-sorts 16-bit keys
    rows = block.take(np.argsort(narrow, kind="stable"), axis=0).astype(np.float32, copy=False)
    rows -= weights.mean(axis=0)
    totals = np.zeros((len(weights), block.shape[1] + 1), np.float32)
    totals[won, :-1] = np.add.reduceat(rows, (np.cumsum(counts) - counts)[won])
    totals[:, -1] = counts
    return totals


def search_basis(weights: Floats, samples: int) -> Floats | None:
    """The (d, r) subspace that holds nearly all of the weights' spread, if using it saves time.

    Smoothed weights vary in far fewer directions than the data, and only those directions
    decide which unit wins.
    """
    units, dimensions = weights.shape
    if dimensions < 32 or samples * units < 200 * dimensions**2:  # finding it costs about d^3
        return None
    centred = weights - weights.mean(axis=0)
    centred /= np.abs(centred).max() or 1
    variances, axes = np.linalg.eigh(centred.T @ centred)
    dropped = np.searchsorted(np.cumsum(variances), (1 - _KEPT_VARIANCE) * variances.sum())
    return np.ascontiguousarray(axes[:, dropped:]) if dropped > dimensions / 4 else None


@single_blas_thread()
def total_sums(X: Vectors, weights: Floats, map_blocks: MapBlocks = map_in_threads) -> Floats:
    """`unit_sums` of all rows. Blocks and their order are fixed, so any executor agrees."""
    # Up to eight blocks for the threads to share, and more once they would grow too large.
    most_rows = max(_LEAST_BLOCK_ROWS, _MOST_BLOCK_VALUES // max(X.shape[1], 128))
    count = max(min(len(X) // _LEAST_BLOCK_ROWS // 2 * 2, 8), -(-len(X) // most_rows))
    blocks = (X[rows] for rows in chunks(len(X), 1, -(-len(X) // count)))
    basis = search_basis(weights, len(X))
    totals = np.zeros((len(weights), X.shape[1] + 1), np.float32)
    for sums in map_blocks(partial(unit_sums, weights=weights, basis=basis), blocks):
        totals += sums
    return totals


def weighted_means(
    totals: Floats, centre: Floats, previous: Floats, inertia: Floats | float
) -> Floats:
    """New weights from spread `unit_sums`, with `previous` counting as `inertia` samples."""
    sums, mass = totals[:, :-1], totals[:, -1:]
    return np.asarray(centre + (sums + inertia * (previous - centre)) / (mass + inertia))


def coarse_grid(grid: Grid, radius: float) -> Grid:
    """The smallest grid that can show what a neighbourhood of `radius` leaves of `grid`."""
    shrink = min(1, _COARSE_RADIUS / radius)
    shape = tuple(max(round(side * shrink), min(side, _LEAST_SIDE)) for side in grid.shape)
    return grid if shape == grid.shape else Grid(shape, wrap=grid.wrap)


def train_batch(
    X: Vectors,
    weights: Floats,
    grid: Grid,
    schedule: Schedule,
    samples: int | None,
    rng: np.random.Generator,
    map_blocks: MapBlocks,
    grow: bool,
) -> Iterator[tuple[float, Grid, Floats]]:
    """Yield each epoch's radius, grid and (units, d) weights. The last grid is `grid`.

    Without `grow` all are, so that the detail of given weights survives.
    """
    radii = [schedule.at(epoch)[1] for epoch in range(len(schedule) - 1)] + [schedule.final_radius]
    levels = [coarse_grid(grid, radius) if grow else grid for radius in radii[:-1]] + [grid, grid]
    weights = grid.resample(weights, levels[0])
    per_unit = int(np.clip(len(X) / 6 / grid.size, *_SAMPLES_PER_UNIT))
    for epoch, radius in enumerate(radii):
        level, following = levels[epoch], levels[epoch + 1]
        if epoch == len(radii) - 1:
            totals = total_sums(X, weights, map_blocks)
        else:
            count = samples or max(per_unit * level.size, _LEAST_SAMPLES)
            totals = total_sums(draw_rows(X, count, rng), weights)
        totals = level.spread(totals, radius * max(following.shape) / max(grid.shape), following)
        previous = level.resample(weights, following)
        # A unit that no sample reaches stays where it was.
        weights = weighted_means(totals, weights.mean(axis=0), previous, 1e-6)
        yield radius, following, weights
