import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from imgsom import SOM
from imgsom.som import Grid, batch, nearest_units, unit_sums

SQUARE = np.random.default_rng(0).random((3000, 2))


def blobs(count, dimensions=64, kinds=30):
    """Clusters of very unequal sizes, and each row's cluster."""
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(1, kinds + 1)
    labels = rng.choice(kinds, count, p=shares / shares.sum())
    noise = rng.standard_normal((count, dimensions), np.float32)
    return rng.standard_normal((kinds, dimensions), np.float32)[labels] + 0.3 * noise, labels


@given(st.integers(1, 600), st.integers(1, 700), st.integers(1, 9), st.sampled_from([0, 1e4]))
def test_nearest_units_match_brute_force_even_far_from_the_origin(rows, units, width, offset):
    rng = np.random.default_rng(rows)
    X, weights = (rng.random((count, width), np.float32) + offset for count in (rows, units))
    distances = np.linalg.norm(X[:, None].astype(float) - weights, axis=2)
    best, found = nearest_units(X, weights)
    np.testing.assert_allclose(found, distances[np.arange(rows), best], atol=1e-6)
    np.testing.assert_allclose(found**2, distances.min(axis=1) ** 2, atol=1e-6)


def test_unit_sums_match_a_plain_loop():
    weights = SQUARE[:300].astype(np.float32)
    expected = np.zeros((300, 3))
    for row in SQUARE[300:800]:
        expected[np.linalg.norm(weights - row, axis=1).argmin()] += (*row - weights.mean(axis=0), 1)
    np.testing.assert_allclose(unit_sums(SQUARE[300:800], weights), expected, atol=1e-5)


@pytest.mark.parametrize(
    "grid", [Grid((4, 7)), Grid((6, 5), "hex", True), Grid((2, 3, 4))], ids=repr
)
def test_the_last_epoch_is_kohonens_batch_rule(grid):
    start = SQUARE[: grid.size]
    winners = np.linalg.norm(SQUARE[:, None] - start, axis=2).argmin(axis=1)
    pull = np.exp(-(np.array([grid.distances_from(unit) for unit in winners]) ** 2) / 2)
    som = SOM(grid.shape, topology=grid.topology, wrap=grid.wrap, epochs=1, final_radius=1)
    som.set_params(init=start.reshape(*grid.shape, 2)).fit(SQUARE)
    np.testing.assert_allclose(som.codebook(), pull.T @ SQUARE / pull.sum(0)[:, None], atol=1e-4)


@pytest.mark.parametrize("init", ["pca", "random", "sample"])
@pytest.mark.parametrize("schedule", ["exponential", "two-phase"])
@pytest.mark.parametrize("topology", ["rect", "hex"])
def test_a_sheet_unfolds_over_a_square(init, schedule, topology):
    som = SOM((13, 11), init=init, schedule=schedule, topology=topology).fit(SQUARE)
    assert som.topographic_error(SQUARE) < 0.04
    assert som.quantization_error(SQUARE) < 1.1 * 0.3826 / 143**0.5  # that of a perfect lattice


def test_a_wrapped_chain_closes_around_a_circle():
    circle = np.column_stack([np.cos(SQUARE[:, 0] * 2 * np.pi), np.sin(SQUARE[:, 0] * 2 * np.pi)])
    som = SOM(40, wrap=True).fit(circle)
    np.testing.assert_allclose(som.u_matrix(), 2 * np.pi / 40, rtol=0.3)


def test_a_solid_fills_a_cube():
    cube = np.random.default_rng(0).random((4000, 3))
    som = SOM((5, 6, 7)).fit(cube)
    assert som.topographic_error(cube) < 0.02
    assert som.quantization_error(cube) < 1.1 * 0.4803 / 210 ** (1 / 3)


def test_searching_a_subspace_loses_neither_accuracy_nor_small_clusters(monkeypatch):
    X, labels = blobs(20_000)
    som = SOM((20, 20)).fit(X)
    assert batch.search_basis(som.codebook(), len(X)).shape[1] < 32
    members = np.zeros((400, 30))
    np.add.at(members, (som.predict(X), labels), 1)
    assert members.max(axis=1).sum() > 0.999 * len(X)
    monkeypatch.setattr(batch, "search_basis", lambda *_: None)
    assert som.quantization_error(X) < 1.01 * SOM((20, 20)).fit(X).quantization_error(X)


def test_threads_and_executors_do_not_change_the_map():
    X, _ = blobs(12_000)
    sent = []

    def elsewhere(function, blocks):
        sent.extend(blocks)
        function = pickle.loads(pickle.dumps(function))
        return [function(block.copy()) for block in sent[::-1]][::-1]

    maps = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            before = threadpool_info()
            maps.append(SOM((16, 16)).fit(X).weights_)
            assert threadpool_info() == before
    np.testing.assert_array_equal(*maps)
    np.testing.assert_array_equal(SOM((16, 16)).fit(X, map_blocks=elsewhere).weights_, maps[0])
    np.testing.assert_array_equal(np.concatenate(sent), X)


@pytest.mark.parametrize("shape", [(12, 12), (17, 15), (9, 9)])
def test_a_warm_start_keeps_places(shape):
    X, _ = blobs(3000)
    old = SOM.from_weights(np.rot90(SOM((12, 12)).fit(X[:2000]).weights_))
    new = SOM(shape, init=old.weights_).fit(X)
    moved = old.grid_.fractions[old.predict(X)] - new.grid_.fractions[new.predict(X)]
    assert np.linalg.norm(moved, axis=1).mean() < 0.12
    assert new.quantization_error(X) < 1.05 * SOM(shape).fit(X).quantization_error(X)


def test_partial_fit_learns_new_lots_without_forgetting():
    near, far = SQUARE[:1500], np.add(SQUARE[1500:], (0.5, 0))
    som = SOM((10, 10)).partial_fit(near)
    before = som.quantization_error(far)
    for lot in np.split(far, 5):
        som.partial_fit(lot)
    assert som.quantization_error(far) < 0.7 * before
    assert som.quantization_error(near) < 0.06


@pytest.mark.parametrize("order", "CF")
def test_a_mapped_file_is_never_loaded_whole(tmp_path, order):
    np.save(tmp_path / "X.npy", np.asarray(blobs(400_000, 32)[0], order=order))
    X = np.load(tmp_path / "X.npy", mmap_mode="r")
    tracemalloc.start()
    with threadpool_limits(1):
        error = SOM((10, 10)).fit(X).quantization_error(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 3
    assert error < 1.2 * 0.3 * 32**0.5


def test_batch_training_imports_no_slow_package():
    script = (
        "import sys, numpy, imgsom; imgsom.SOM().fit(numpy.eye(50)).regions();"
        "print({'numba', 'scipy', 'sklearn', 'PIL'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
