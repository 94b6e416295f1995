import pickle
import sys

import numpy as np
import pytest

from imgsom import SOM, InputError, mosaic

X = np.random.default_rng(0).random((60, 3))
NAMES = ["red", "green", "blue"]


@pytest.fixture
def table():
    return pytest.importorskip("pandas").DataFrame(X, np.arange(60) * 3 + 7, NAMES)


@pytest.mark.filterwarnings("ignore:Estimator SOM does not inherit")
@pytest.mark.parametrize("som", [SOM(), SOM(algorithm="online", topology="hex", epochs=3)], ids=str)
def test_scikit_learns_checks_pass(som):
    from sklearn.utils.estimator_checks import check_estimator

    assert len(check_estimator(som, on_skip=None)) > 40


@pytest.mark.filterwarnings("ignore:X.* feature names")
@pytest.mark.parametrize(
    "check",
    """dataframe_column_names_consistency get_feature_names_out_error
    transformer_get_feature_names_out transformer_get_feature_names_out_pandas
    set_output_transform set_output_transform_pandas global_output_transform_pandas
    set_output_transform_polars global_set_output_transform_polars""".split(),
)
def test_so_do_those_that_it_keeps_for_its_own_estimators(check):
    from sklearn.utils import estimator_checks

    getattr(estimator_checks, f"check_{check}")("SOM", SOM())


def test_reordered_columns_are_refused_everywhere_and_after_loading(table, tmp_path):
    SOM((3, 4)).fit(table).save(tmp_path / "map")
    som = SOM.load(tmp_path / "map")
    assert som.feature_names_in_.tolist() == NAMES
    for use in (som.hits, som.regions, som.topographic_error, lambda X: mosaic(X, som)):
        with pytest.raises(InputError, match="same order"):
            use(table[NAMES[::-1]])
    np.testing.assert_array_equal(som.predict(X), som.predict(table))
    assert not hasattr(som.fit(X), "feature_names_in_")


@pytest.mark.parametrize("nullable", [False, True])
def test_a_missing_value_is_named_with_its_row_and_column(table, nullable):
    table = table.convert_dtypes() if nullable else table.copy()
    table.iloc[40, 1] = None
    with pytest.raises(InputError, match=r"row 40 of X holds (NaN|a missing value).*'green'"):
        SOM().fit(table)


def test_a_cloned_pipeline_returns_frames_with_the_index(table):
    from sklearn import clone
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    pipeline = make_pipeline(StandardScaler(), SOM((1, 2))).set_output(transform="pandas")
    distances = clone(pipeline).fit_transform(table)
    assert distances.columns.tolist() == ["som0", "som1"]
    assert distances.index.equals(table.index)


def test_the_error_before_fitting_crosses_processes():
    from sklearn.exceptions import NotFittedError

    with pytest.raises(NotFittedError) as caught:
        SOM().predict(X)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), InputError)


def test_nothing_needs_scikit_learn(table, monkeypatch):
    for module in ("sklearn", "imgsom.som.scikit"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match="not fitted"):
        SOM().transform(X)
    assert isinstance(SOM().fit_transform(table), np.ndarray)
    assert SOM().set_output(transform="pandas").fit_transform(table).index.equals(table.index)
