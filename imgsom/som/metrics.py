"""What a trained map shows: its U-matrix and its regions."""

import heapq
import math

import numpy as np
from numpy.typing import ArrayLike

from imgsom.errors import InputError
from imgsom.som.checks import Floats, Ints, check_count, chunks
from imgsom.som.grid import Grid


def u_matrix(weights: Floats, grid: Grid) -> Floats:
    """Each unit's mean distance to the units that share a side with it, shaped like the grid."""
    gaps = np.sqrt(_squared_gaps(weights, grid.edges))
    ends = grid.edges.ravel()
    totals = np.bincount(ends, np.repeat(gaps, 2), grid.size)
    neighbours = np.maximum(np.bincount(ends, minlength=grid.size), 1)
    return (totals / neighbours).astype(np.float32).reshape(grid.shape)


def regions(
    weights: Floats, grid: Grid, hits: ArrayLike | None = None, count: int | None = None
) -> Ints:
    """(units,): labels from 0 for connected groups of similar units, the fullest group first.

    Adjacent groups merge by Ward's criterion, units weighing as much as their `hits`, until
    `count` remain: by default one or two dozen, fewer on a small map. Equal groups always merge.
    """
    if count is None:
        count = max(1, min(max(12, round(math.sqrt(grid.size))), 24, (grid.size + 2) // 3))
    check_count("count", count)
    hit_counts = np.ones(grid.size) if hits is None else np.asarray(hits, np.float64).ravel()
    if len(hit_counts) != grid.size:
        raise InputError(f"hits has {len(hit_counts)} counts, but the map has {grid.size} units")
    mass = hit_counts + 0.01  # an empty unit joins whichever neighbour it resembles
    means = weights.astype(np.float64)
    rounding = 1e-12 * (means**2).sum(axis=1).max()  # of float32 weights, as a squared distance
    neighbours: list[set[int]] = [set() for _ in range(grid.size)]
    for first, second in grid.edges.tolist():
        neighbours[first].add(second)
        neighbours[second].add(first)

    def offers(pairs: Ints, now: int) -> list[tuple[float, int, int, int]]:
        costs = _squared_gaps(means, pairs) / (1 / mass[pairs]).sum(axis=1)
        return [(c, a, b, now) for c, (a, b) in zip(costs.tolist(), pairs.tolist(), strict=True)]

    queue = sorted(offers(grid.edges, 0))
    changed_at = [0] * grid.size
    parent = np.arange(grid.size)
    merges = 0
    while queue:
        cost, kept, gone, offered_at = heapq.heappop(queue)
        if offered_at < max(changed_at[kept], changed_at[gone]):
            continue
        if grid.size - merges <= count and cost > rounding * min(mass[kept], mass[gone]):
            break
        merges += 1
        changed_at[kept] = changed_at[gone] = merges
        parent[gone] = kept
        mass[kept] += mass[gone]
        means[kept] += (means[gone] - means[kept]) * (mass[gone] / mass[kept])
        for other in neighbours[gone]:
            neighbours[other].remove(gone)
            neighbours[other].add(kept)
        neighbours[kept] = (neighbours[kept] | neighbours[gone]) - {kept, gone}
        if neighbours[kept]:
            for offer in offers(np.array([(kept, other) for other in neighbours[kept]]), merges):
                heapq.heappush(queue, offer)

    while (parent != parent[parent]).any():
        parent = parent[parent]
    labels = np.unique(parent, return_inverse=True)[1]
    return np.argsort(np.argsort(-np.bincount(labels, hit_counts), kind="stable"))[labels]


def _squared_gaps(weights: Floats | np.ndarray, pairs: Ints) -> np.ndarray:
    squared = np.empty(len(pairs))
    for rows in chunks(len(pairs), weights.shape[1]):
        difference = weights[pairs[rows, 0]] - weights[pairs[rows, 1]]
        squared[rows] = np.einsum("ij,ij->i", difference, difference)
    return squared
