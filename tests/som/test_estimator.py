import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from imgsom import SOM, InputError

X = np.random.default_rng(0).random((200, 5))
BOTH = pytest.mark.parametrize("algorithm", ["batch", "online"])


@BOTH
def test_the_seed_decides_the_map(algorithm):
    first, again, other = (
        SOM((4, 6), algorithm=algorithm, init="random", seed=seed).fit(X).weights_
        for seed in (1, 1, 2)
    )
    assert (first.shape, first.dtype) == ((4, 6, 5), np.float32)
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_watching_batch_training_does_not_change_it():
    steps = []
    SOM((9, 12)).fit(X, callback=steps.append)
    assert {step.weights.shape for step in steps} == {(9, 12, 5)}
    assert len(steps) == steps[0].epochs
    np.testing.assert_array_equal(steps[-1].weights, SOM((9, 12)).fit(X).weights_)


@given(
    arrays(
        np.float32,
        st.tuples(st.integers(1, 30), st.integers(1, 4)),
        elements=st.floats(-(2.0**40), 2.0**40, width=32),
    ),
    st.sampled_from([None, 1, 7, (1, 9), (12, 8), (2, 3, 2)]),
    st.sampled_from(["batch", "online"]),
    st.sampled_from(["pca", "random", "sample"]),
    st.booleans(),
)
def test_any_finite_data_gives_a_finite_map_within_its_range(data, shape, algorithm, init, wrap):
    som = SOM(shape, algorithm=algorithm, init=init, wrap=wrap, epochs=8).fit(data)
    assert np.isfinite(som.weights_).all()
    assert som.hits(data).sum() == len(data)
    diameter = np.linalg.norm(np.ptp(data.astype(float), axis=0))
    assert som.quantization_error(data) <= diameter + 1e-5 * np.abs(data).max() + 1e-20


@BOTH
@pytest.mark.parametrize("count", [1, 2, 500])
def test_samples_that_are_all_alike(algorithm, count):
    same = np.tile([0.1, 7.3, -2], (count, 1))
    som = SOM(algorithm=algorithm).fit(same)
    assert som.quantization_error(same) < 1e-5
    assert not som.regions(same).any()


def test_fewer_samples_than_units_each_get_their_own():
    assert len(set(SOM((10, 10)).fit_predict(X[:12]))) == 12


@pytest.mark.parametrize(
    "convert",
    [np.ndarray.tolist, np.asfortranarray, lambda a: a.astype(">f8"), lambda a: a.astype(object)],
)
def test_other_containers_give_the_same_map(convert):
    data = (X * 255).astype(np.uint8)
    expected = SOM((3, 3)).fit(data.astype(np.float32)).weights_
    np.testing.assert_allclose(SOM((3, 3)).fit(convert(data)).weights_, expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "empty"),
        (np.empty((3, 0)), "empty"),
        ([1, 2, 3], "2 dimensions"),
        (np.ones((2, 2, 2)), "2 dimensions"),
        ([[1, 2], [3]], "one length"),
        ([["a", "b"]], "real numbers"),
        ([[1j, 2]], "real numbers"),
        ([[1, 2], [np.nan, 4]], "row 1 of X holds NaN"),
        ([[1, None]], "NaN"),
        ([[1, 2], [3, {}]], "row 1 of X holds no real number, in column 1"),
        ([[1, 10**400]], "row 0 of X holds no real number"),
        ([[-np.inf, 2]], "infinity"),
        ([[1e30, 2]], "beyond"),
    ],
)
def test_bad_data_is_named(data, message):
    for method in (SOM().fit, SOM.from_weights(np.eye(2)).predict):
        with pytest.raises(InputError, match=message):
            method(data)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "fast"}, "batch, online"),
        ({"schedule": "linear"}, "exponential, two-phase"),
        ({"init": "zeros"}, "pca, random, sample"),
        ({"init": np.ones((3, 3, 4))}, "4 features"),
        ({"init": np.ones((9, 5))}, "1 sides"),
        ({"epochs": 0}, "epochs"),
        ({"samples_per_epoch": 0}, "samples_per_epoch"),
        ({"rate": 1.5}, "at most 1"),
        ({"radius": float("nan")}, "radius"),
        ({"seed": -1}, "seed"),
        ({"algorithm": "online", "final_radius": 0.5}, "at least 1"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        SOM(**options).steps(X)


def test_use_before_fitting_or_with_other_features_is_refused():
    for use in (SOM().u_matrix, SOM().component_planes, lambda: SOM().hits(X)):
        with pytest.raises(InputError, match="not fitted"):
            use()
    with pytest.raises(InputError, match="3 features, but SOM is expecting 5"):
        SOM().fit(X).partial_fit(X[:, :3])


def test_transform_gives_distances_and_predict_their_least():
    som = SOM((3, 4)).fit(X)
    expected = np.linalg.norm(X[:, None] - som.weights_.reshape(12, 5), axis=2)
    np.testing.assert_allclose(som.transform(X), expected, atol=1e-6)
    np.testing.assert_array_equal(som.predict(X), expected.argmin(axis=1))


def test_it_works_in_a_pipeline_and_a_grid_search():
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    pipeline = make_pipeline(StandardScaler(), SOM())
    search = GridSearchCV(pipeline, {"som__shape": [(2, 2), (5, 5)]}, cv=2).fit(X)
    alone = SOM((5, 5)).fit_predict(StandardScaler().fit_transform(X))
    np.testing.assert_array_equal(search.predict(X), alone)
    assert search.transform(X).shape == (200, 25)
    assert repr(search.best_estimator_[-1]) == "SOM(shape=(5, 5))"


@BOTH
def test_a_loaded_map_carries_on_where_it_was_saved(tmp_path, algorithm):
    som = SOM((4, 3), algorithm=algorithm, topology="hex", wrap=True, seed=np.int64(3))
    som.partial_fit(X).save(tmp_path / "map")
    loaded = SOM.load(tmp_path / "map")
    assert [path.name for path in tmp_path.iterdir()] == ["map"]
    assert loaded.get_params() == som.get_params()
    np.testing.assert_array_equal(loaded.partial_fit(X).weights_, som.partial_fit(X).weights_)


def test_damaged_and_pickled_files_are_refused(tmp_path):
    path = tmp_path / "map.npz"
    SOM().fit(X).save(path)
    whole = path.read_bytes()
    np.savez(path, header=np.array({"version": 1}), weights=X)
    for content in (path.read_bytes(), b"", b"text", whole[:-30], whole.replace(b"rect", b"tcer")):
        path.write_bytes(content)
        with pytest.raises(InputError, match="not a saved SOM"):
            SOM.load(path)


def test_differences_that_float32_would_lose_are_refused():
    X = np.random.default_rng(0).random((200, 2))
    with pytest.raises(InputError, match="subtract their mean"):
        SOM((4, 4)).fit(X + 1e9)
    assert len(set(SOM((4, 4)).fit_predict(X + 1e6))) == 16
