"""What fusion learns from a collection, without labels, and how it applies that to a descriptor.

1. Centre on the collection's mean, limit each entry so that no single oddity decides a distance,
   and keep the principal subspace.
2. Nearest neighbours mostly show the same thing, so the directions in which they differ (light,
   viewpoint, background) matter least: shrink those.
3. Scale to length 1, and pull each vector towards similar *anchors*, a frozen sample of the
   collection, which draws groups together.

A few photos say little, so each step fades in with the collection's size, starting from plain
Euclidean distance. Descriptors must be scaled so that ordinary photos have total variance 1.
"""

from collections.abc import Callable, Iterator
from functools import reduce

import numpy as np

from imgsom.features.base import Floats, Learned
from imgsom.features.histograms import unit_length
from imgsom.threads import map_in_threads, single_blas_thread

DIMENSIONS = 192
_MOST_ROWS = 6000
# Every round of shrinking but the last only helps the next to find neighbours.
_MOST_EARLY_ROWS = 2000
_MOST_ANCHORS = 1536
_BLOCK_ROWS = 384

# An entry's limit, in its standard deviations.
_LIMIT = 3
# This share of the usual variance is added, since an entry may hardly vary until the next photo.
_USUAL_SHARE = 0.1

_NEIGHBOURS = 4
_ONE_SIDED_WEIGHT = 0.4
_SHRINK_ROUNDS = 3
# A direction is halved when neighbours differ along it by this many times the average.
_HALVED_AT = 1.6
# In a collection that varies in few ways, such as frames of one film, neighbours differ along the
# very directions that matter: those must survive.
_MOST_SHRUNK = 0.1
_PULL = 1.8
_REACH_RANK = 16
# Added to the anchors' total weight, so that a photo with no close anchor stays where it is.
_INERTIA = 0.1

# The numbers of photos at which each step has half its effect.
_SHRINK_FROM = 250
_PULL_FROM = 200
_SCALE_FROM = 1.5
# Differences from the mean shorter than the root of this are noise, and are not scaled up.
_NOISE = 0.003


@single_blas_thread()
def learn(raw: Floats) -> dict[str, np.ndarray]:
    raw = raw[:_MOST_ROWS]
    count = len(raw)
    mean = raw.mean(axis=0, dtype=np.float64).astype(np.float32)
    slack = np.array(_NOISE + _SCALE_FROM / count, dtype=np.float32)

    centred = raw - mean
    variances = np.einsum("ij,ij->j", centred, centred) / count
    limits = _LIMIT * np.sqrt(variances + (slack + _USUAL_SHARE) / raw.shape[1])
    centred = _limited(centred, limits)

    axes = _principal_axes(centred)
    reduced = np.concatenate([*_by_blocks(lambda rows: centred[rows] @ axes, count)])
    directions = unit_length(reduced)
    shrink = np.eye(DIMENSIONS, dtype=np.float32)
    for rows in [directions[:_MOST_EARLY_ROWS]] * (_SHRINK_ROUNDS - 1) + [directions]:
        shrink = _shrinking(rows, _nearest(unit_length(rows @ shrink)))
    anchors = _soft_unit_length(reduced[:_MOST_ANCHORS] @ shrink, slack)
    learned = {
        "mean": mean,
        "limits": limits,
        "axes": axes @ shrink,
        "slack": slack,
        "anchors": unit_length(anchors),
        "reaches": _reaches(anchors),
        "targets": anchors,
        "pull": np.array(_PULL * count / (count + _PULL_FROM), dtype=np.float32),
    }
    # An anchor pulls towards where it ends up itself. Otherwise an edited copy would be drawn to
    # the place that its original has left.
    targets = _by_blocks(lambda rows: _pulled(anchors[rows], learned), len(anchors))
    return {**learned, "targets": np.concatenate([*targets])}


def project(raw: Floats, learned: Learned) -> Floats:
    result = np.empty((len(raw), DIMENSIONS), dtype=np.float32)
    for start in range(0, len(raw), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        reduced = _limited(raw[block] - learned["mean"], learned["limits"]) @ learned["axes"]
        result[block] = _pulled(_soft_unit_length(reduced, learned["slack"]), learned)
    return result


def _limited(centred: Floats, limits: Floats) -> Floats:
    """Each entry bent so that it stays within its limit, in place. Small ones hardly change."""
    centred /= limits
    np.tanh(centred, out=centred)
    centred *= limits
    return centred


def _principal_axes(centred: Floats) -> Floats:
    """(d, DIMENSIONS): a basis of nearly the leading principal subspace, by subspace iteration.

    Columns that a small collection leaves over are random, so that later photos and outside
    queries still differ from each other in ways that the collection has never shown.
    """
    size = centred.shape[1]
    axes = np.random.default_rng(0).standard_normal((size, DIMENSIONS), dtype=np.float32)
    if len(centred) < DIMENSIONS:
        axes[:, : len(centred)] = centred.T
    else:
        scatter = _scatter(centred.__getitem__, len(centred))
        # The ridge keeps the random columns where the rows span less, as repeated pictures do.
        scatter[np.diag_indices(size)] += 1e-5 * np.trace(scatter) + 1e-6
        axes = scatter @ np.linalg.qr(scatter @ axes)[0]
    axes = np.linalg.qr(axes)[0]
    # A random subspace holds only its share of a vector's length.
    axes[:, len(centred) :] *= np.sqrt(size / DIMENSIONS)
    return np.asarray(axes, dtype=np.float32)


def _by_blocks(function: Callable[[slice], np.ndarray], count: int) -> Iterator[np.ndarray]:
    """`function` of each block of rows, on all cores, with the same result for any number."""
    starts = range(0, count, _BLOCK_ROWS)
    return map_in_threads(function, (slice(start, start + _BLOCK_ROWS) for start in starts))


def _scatter(rows_of: Callable[[slice], np.ndarray], count: int) -> np.ndarray:
    """The sum of the outer products of all rows."""

    def of_block(block: slice) -> np.ndarray:
        rows = rows_of(block)
        return np.asarray(rows.T @ rows)

    return reduce(np.add, _by_blocks(of_block, count))


def _nearest(vectors: Floats) -> np.ndarray:
    """For unit vectors, the indices (n, k) of each one's nearest others."""

    def of_block(block: slice) -> np.ndarray:
        similarity = vectors[block] @ vectors.T
        rows = np.arange(len(similarity))
        similarity[rows, block.start + rows] = -np.inf
        nearest = np.empty((len(rows), min(_NEIGHBOURS, len(vectors) - 1)), dtype=np.intp)
        # For so few neighbours, repeated argmax is several times faster than a partition.
        for column in nearest.T:
            column[:] = similarity.argmax(axis=1)
            similarity[rows, column] = -np.inf
        return nearest

    return np.concatenate([*_by_blocks(of_block, len(vectors))])


def _shrinking(vectors: Floats, nearest: np.ndarray) -> Floats:
    """A matrix that shrinks the directions in which neighbours differ, and keeps the others."""
    count = len(vectors)
    mutual = (nearest[nearest] == np.arange(count)[:, None, None]).any(axis=2)
    weights = np.where(mutual, 1, _ONE_SIDED_WEIGHT).astype(np.float32)

    def differences(rows: slice) -> np.ndarray:
        weighted = (vectors[rows, None] - vectors[nearest[rows]]) * weights[rows, :, None]
        return np.reshape(weighted, (-1, DIMENSIONS))

    spreads, axes = np.linalg.eigh(_scatter(differences, count))
    halved_at = _HALVED_AT * (1 + (_SHRINK_FROM / count) ** 2) * spreads.mean() + _NOISE
    factors = np.maximum(1 / (1 + spreads / halved_at), _MOST_SHRUNK)
    return np.asarray((axes * factors) @ axes.T, dtype=np.float32)


def _soft_unit_length(vectors: Floats, slack: np.ndarray) -> Floats:
    """Long vectors get length 1; those shorter than the root of `slack` keep their proportions."""
    return np.asarray(vectors / np.sqrt(np.square(vectors).sum(axis=1, keepdims=True) + slack))


def _reaches(anchors: Floats) -> Floats:
    """Each anchor's cosine distance to its `_REACH_RANK`-th nearest: short in a dense group."""
    directions = unit_length(anchors)
    rank = min(_REACH_RANK, len(anchors) - 1)

    def of_block(rows: slice) -> np.ndarray:
        return np.partition(1 - directions[rows] @ directions.T, rank, axis=1)[:, rank]

    apart = np.concatenate([*_by_blocks(of_block, len(anchors))])
    return np.asarray(np.maximum(apart, 0) + np.float32(_NOISE))


def _pulled(vectors: Floats, learned: Learned) -> Floats:
    """Each vector moved towards the anchors that resemble it, keeping its length."""
    cosines = unit_length(vectors) @ learned["anchors"].T
    np.clip(cosines, 0, 1, out=cosines)
    # Measured in each anchor's reach, so that two dense groups stay apart however alike they are.
    apart = 1 - cosines
    apart /= learned["reaches"]
    # The cap keeps the exponential clear of subnormal numbers, which are slow.
    np.clip(apart, 0, 15, out=apart)
    weights = np.square(np.square(cosines, out=cosines), out=cosines)
    weights *= np.exp(2 - 2 * apart)
    # A photo's own anchor gets no weight, so anchors and other photos are treated alike.
    weights *= np.clip(4 * apart, 0, 1, out=apart)
    total = weights.sum(axis=1, keepdims=True) + np.float32(_INERTIA)
    moved = vectors + learned["pull"] * (weights @ learned["targets"]) / total
    return np.asarray(unit_length(moved) * np.linalg.norm(vectors, axis=1, keepdims=True))
