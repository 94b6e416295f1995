"""Searching a few cells, against sorting every distance."""

import numpy as np
import pytest

from fixtures.generated import generate
from imgsom.features import get_extractor
from imgsom.library.maps import probe
from imgsom.library.maps.nearest import nearest
from imgsom.library.storage.kinds import vectors_of
from imgsom.library.storage.schema import MISSING

COUNT = 6000


def clusters(rng, dimensions):
    centres = rng.normal(size=(30, dimensions))
    return centres[rng.integers(30, size=COUNT)] + 0.5 * rng.normal(size=(COUNT, dimensions))


KINDS = {
    "clusters": lambda rng: clusters(rng, 48),
    "three dimensions": lambda rng: rng.random((COUNT, 3)),
    "noise": lambda rng: rng.normal(size=(COUNT, 64)),
    "far from the origin": lambda rng: 1000 + clusters(rng, 16),
    "bursts": lambda rng: (
        clusters(rng, 32)[np.arange(COUNT) % 200] + 1e-3 * rng.random((COUNT, 32))
    ),
    "half blank": lambda rng: clusters(rng, 16) * (np.arange(COUNT) % 2)[:, None],
    "all alike": lambda rng: np.ones((COUNT, 8)),
}


@pytest.fixture(scope="module")
def compiled():
    compiling = probe._Probe()
    compiling.compile()
    return compiling.run


def map_with_a_tail(folder, vectors):
    """Built without the last 50 vectors, which are then added while the first 50 are removed."""
    blobs = {vectors_of(get_extractor("lab")): lambda rows: map(bytes, vectors[rows])}
    with generate(folder, COUNT - 50, blobs) as library:
        library.map("lab")
    with generate(folder, COUNT, blobs) as library:
        with library._context.catalogue.database.transaction() as connection:
            connection.execute(f"UPDATE files SET state = {MISSING} WHERE id <= 50")
        library.refresh("lab")
        return library.map("lab")


@pytest.mark.parametrize("kind", KINDS)
def test_recall_is_over_99_percent(kind, compiled, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    vectors = KINDS[kind](rng).astype(np.float32)
    photo_map = map_with_a_tail(tmp_path, vectors)
    assert len(photo_map.blocks) == 2
    strangeness = np.linspace(0.5, 3, 100)[:, None] * rng.normal(size=vectors[:100].shape)
    unlike = vectors.mean(axis=0) + vectors.std(axis=0) * strangeness
    for queries in (np.concatenate([vectors[:100], vectors[-100:]]), unlike.astype(np.float32)):
        hits = []
        for place, query in enumerate(queries):
            distances = np.linalg.norm(vectors.astype(float) - query, axis=1)
            best = np.sort(distances[50:])[:10]
            monkeypatch.setattr(probe.probe, "run", compiled)
            found = nearest(photo_map, query, 10)
            assert found.contents.min() > 50
            assert found.distances == pytest.approx(distances[found.contents - 1], rel=1e-5)
            hits.append(distances[found.contents - 1] <= best[-1] * (1 + 1e-6))
            if place % 25 == 0:
                exact = nearest(photo_map, query, 10, exact=True)
                assert exact.distances == pytest.approx(best, rel=1e-5)
                monkeypatch.setattr(probe.probe, "run", probe._probe)
                assert np.array_equal(nearest(photo_map, query, 10).contents, found.contents)
        assert np.mean(hits) >= 0.99
