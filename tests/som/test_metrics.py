import numpy as np
import pytest

from imgsom import SOM

RAMP = np.array([[0, 1, 3], [4, 6, 9]], float)[..., None]


def test_u_matrix_hits_and_planes_by_arithmetic():
    som = SOM.from_weights(RAMP)
    np.testing.assert_allclose(som.u_matrix(), [[5 / 2, 8 / 3, 8 / 2], [6 / 2, 10 / 3, 9 / 2]])
    assert som.hits([[0.2], [0], [8]]).tolist() == [[2, 0, 0], [0, 0, 1]]
    assert som.quantization_error([[0.2], [0], [8]]) == pytest.approx(0.4)
    planes = SOM.from_weights(np.dstack([RAMP, -RAMP])).component_planes()
    np.testing.assert_array_equal(planes, [RAMP[..., 0], -RAMP[..., 0]])


def test_topographic_error_counts_diagonals_and_seams_as_adjacent():
    diagonal, opposite_ends = [[0.4]], [[10.4]]
    weights = np.array([[0, 10, 50], [30, 1, 40], [60, 11, 70]], float)[..., None]
    assert SOM.from_weights(weights).topographic_error(diagonal) == 0
    assert SOM.from_weights(weights, topology="hex").topographic_error(diagonal) == 1
    assert SOM.from_weights(weights).topographic_error(diagonal + opposite_ends) == 0.5
    assert SOM.from_weights(weights, wrap=True).topographic_error(opposite_ends) == 0


def test_regions_find_separate_clusters_fullest_first():
    rng = np.random.default_rng(0)
    kinds = np.repeat(np.arange(5), [500, 400, 300, 200, 100])
    X = 10 * np.eye(5)[kinds] + rng.normal(size=(1500, 5))
    som = SOM((14, 14)).fit(X)
    np.testing.assert_array_equal(som.regions(X, count=5).ravel()[som.predict(X)], kinds)


@pytest.mark.parametrize(
    "options",
    [
        {"shape": (13, 13)},
        {"shape": (30, 30), "topology": "hex", "wrap": True},
        {"shape": (6, 5, 4)},
    ],
)
def test_regions_are_a_dozen_or_two_and_connected(options):
    X = np.random.default_rng(0).random((1000, 6))
    som = SOM(**options).fit(X)
    labels = som.regions(X).ravel()
    assert 12 <= len(set(labels)) == labels.max() + 1 <= 24
    inner = som.grid_.edges[np.equal(*labels[som.grid_.edges].T)]
    lowest = np.arange(len(labels))
    for _ in labels:
        np.minimum.at(lowest, inner, lowest[inner[:, ::-1]])
    assert len(set(lowest)) == len(set(labels))
