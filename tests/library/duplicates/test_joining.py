import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

from imgsom.library.duplicates import joining, links
from imgsom.library.duplicates.components import components
from imgsom.library.duplicates.shots import EXPOSURES


def looks_of(vectors, times=np.nan, units=None):
    exposures = np.zeros(len(vectors), EXPOSURES)
    exposures["time"], exposures["bias"] = times, np.nan
    vectors, short = np.float32(vectors), np.float16(vectors)
    cells = np.zeros(len(vectors), np.int64)
    if units is not None:
        cells = np.linalg.norm(vectors[:, None] - units, axis=2).argmin(axis=1)
    return links.Looks(vectors, cells, short, short, exposures)


def labels_at(joins, count, looseness):
    return components(count, joins.pairs[joins.looseness <= looseness])


def joined(looks):
    """With keypoints that agree for every pair, as they do in a timelapse."""
    found = links.find_links(looks, looks.vectors[:1], lambda p: np.full(len(p), 32), lambda: None)
    return joining.join(found, looks, lambda: None)


@pytest.mark.parametrize("seed", range(5))
def test_small_groups_are_those_of_scipys_average_linkage(seed):
    pairs = np.transpose(np.triu_indices(12, 1))
    odds = np.random.default_rng(seed).normal(-3, 4, len(pairs)).clip(-4, 6.5)
    odds += np.arange(len(odds)) / 1000  # no ties
    joins = joining.join(links.Links(pairs, odds), looks_of(np.zeros((12, 2))), lambda: None)
    tree = linkage(1000 - np.exp(odds), "average")
    for least in (5, 2, 0.5, -0.5):
        labels = labels_at(joins, 12, joining.looseness_of(np.array(least)))
        wanted = fcluster(tree, 1000 - np.exp(least), "distance")
        assert np.array_equal(labels[:, None] == labels, wanted[:, None] == wanted)


@pytest.mark.parametrize("drift", [0.0001, 0.05])
@pytest.mark.parametrize("interval", [np.nan, 1, 120])
def test_a_timelapse_does_not_chain(drift, interval):
    rng, steps = np.random.default_rng(0), np.arange(400)
    vectors = np.c_[drift * steps, rng.normal(0, 0.002, (400, 8))]
    joins = joined(looks_of(vectors, interval * steps))
    for looseness in (0.5, 1):
        labels = labels_at(joins, 400, looseness)
        assert 3 < np.bincount(labels).max() <= 40
        extent = max(np.ptp(steps[labels == label]) for label in set(labels))
        assert drift * extent < 0.61
        assert not (looseness == 0.5 and interval * extent > 1200)


def test_a_long_burst_stays_whole():
    vectors = np.random.default_rng(0).normal(0, 0.01, (100, 8))
    assert not labels_at(joined(looks_of(vectors, np.arange(100) / 10)), 100, 0).any()


def test_near_cells_hold_the_true_neighbours(monkeypatch):
    monkeypatch.setattr(links, "_COMPARED_WITH", 400)
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(2000, 4))
    vectors[:700] *= 0.01  # a crowded cell
    units = np.float32(vectors[699:760])
    pairs, _ = links.evidence(looks_of(vectors, units=units), units, lambda: None)
    apart = np.linalg.norm(vectors[700:, None] - vectors, axis=2)
    nearest = {tuple(sorted(pair)) for pair in enumerate(apart.argsort(axis=1)[:, 1].tolist(), 700)}
    assert len(nearest & set(map(tuple, pairs.tolist()))) >= 0.95 * len(nearest)
    assert (pairs[:, 0] < pairs[:, 1]).all() and len(np.unique(pairs)) == 2000
