"""Scores of one ranking, and how sure their means are."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from imgsom.evaluate.results import Interval, Retrieval
from imgsom.som.cells import commonest

Reals = NDArray[np.float64]

RECALLS = np.linspace(0, 1, 21)
_RESAMPLES = 1000
_PERMUTATIONS = 4000


class Judged(NamedTuple):
    measures: Reals
    """Average precision, P@1 and P@10."""
    curve: Reals
    """The best precision reached at or beyond each of `RECALLS`."""


def judge(distances: np.ndarray, is_right: NDArray[np.bool_], relevant: int) -> Judged:
    """Score results with ascending `distances`, of which `relevant` exist in all.

    Results at one distance are scored by the mean over all their orders (McSherry and Najork,
    2008). Right answers that were not returned count as never found.
    """
    if not is_right.any():
        return Judged(np.zeros(3), np.zeros(len(RECALLS)))
    starts = np.flatnonzero(np.append(True, distances[1:] != distances[:-1]))
    sizes = np.diff(starts, append=len(distances))
    rights = np.add.reduceat(is_right.astype(np.int64), starts)
    size, right, earlier, start = (
        np.repeat(column, sizes) for column in (sizes, rights, rights.cumsum() - rights, starts)
    )
    ranks = np.arange(1, len(distances) + 1)
    ahead = ranks - 1 - start
    chance = right / size
    found_if_right = earlier + 1 + ahead * (right - 1) / np.maximum(size - 1, 1)
    average = (chance * found_if_right / ranks).sum() / relevant
    found = earlier + (ahead + 1) * chance
    best_later = np.append(np.maximum.accumulate((found / ranks)[::-1])[::-1], 0)
    curve = best_later[found.searchsorted(RECALLS * relevant - 1e-9)]
    return Judged(np.array([average, chance[0], chance[:10].sum() / 10]), curve)


def intervals(samples: Reals) -> list[Interval]:
    """The 95% bootstrap interval of each column's mean, for (n, columns)."""
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(samples), size=len(samples)) for _ in range(_RESAMPLES))
    means = [np.bincount(draw, minlength=len(samples)) @ samples / len(samples) for draw in draws]
    return [(low, high) for low, high in np.quantile(means, (0.025, 0.975), axis=0).T.tolist()]


def beats_chance(differences: Reals) -> NDArray[np.bool_]:
    """Whether each column's mean is above 0 in a paired permutation test, two-sided at 5%."""
    rng = np.random.default_rng(0)
    swaps = (rng.integers(2, size=len(differences)) for _ in range(_PERMUTATIONS))
    # Swapping the sides of some pairs gives a mean as high if their differences sum to 0 or less.
    return np.asarray(np.mean([swap @ differences <= 1e-12 for swap in swaps], axis=0) <= 0.025)


def summarise(measures: Reals) -> Retrieval:
    """From the `measures` of independent queries, (n, 3)."""
    average, first, ten = measures.mean(axis=0).tolist()
    return Retrieval(average, first, ten, *intervals(measures))


def purity(cells: NDArray[np.int64], labels: NDArray[np.int64]) -> float:
    """The share of pictures that have the commonest label of their cell."""
    _, votes = commonest(cells, labels, cells.max() + 1)
    return float(votes.sum() / len(cells))
