"""Distance preservation quality (Barthel et al. 2023), the score of a sorted grid."""

import numpy as np


def dpq(vectors, slots, p=16, queries=2000):
    """DPQ_p of `slots`, from 0 (random) to 1. Beyond `queries` vectors, a seeded sample of them.

    It compares the mean distance to a vector's k nearest slots with that to its k nearest vectors,
    for every k. Slots equally far away count in their most favourable order.
    """
    rows, cols = np.nonzero(slots >= 0)
    by_id = np.argsort(slots[rows, cols])  # every arrangement is asked about the same vectors
    rows, cols = rows[by_id], cols[by_id]
    placed = np.asarray(vectors, np.float64)
    lengths = (placed**2).sum(axis=1)
    asked = np.random.default_rng(0).permutation(len(placed))[:queries]
    on_grid, at_best = np.zeros((2, len(placed) - 1))
    for query in asked:
        distances = np.sqrt(np.maximum(lengths + lengths[query] - 2 * placed @ placed[query], 0))
        apart = (rows - rows[query]) ** 2 + (cols - cols[query]) ** 2
        on_grid += distances[np.argsort(apart + distances / (2 * distances.max()))][1:]
        at_best += np.sort(distances)[1:]

    def gain(totals):
        means = np.cumsum(totals) / np.arange(1, len(placed))
        return np.linalg.norm(np.maximum(1 - means / totals.mean(), 0), p)

    return gain(on_grid) / gain(at_best)
