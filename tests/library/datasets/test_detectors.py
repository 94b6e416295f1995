"""The measures behind an audit and a split, against plain versions and planted answers."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
import skimage.data
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.kernel_ridge import KernelRidge

from fixtures.faults import FAULTS, SOUND, shrunk
from imgsom.library.datasets import audit, faults, label_noise, oddness
from imgsom.library.datasets.quality import measure
from imgsom.library.datasets.splitting import deal
from imgsom.library.datasets.views import Landmarks


def kinds_of(picture):
    return [kind for kind, _, _ in faults._judged(measure(np.ascontiguousarray(picture)), 0)]


@pytest.mark.parametrize("side", [48, 300])
@pytest.mark.parametrize("name", ["astronaut", "coffee", "rocket"])
def test_faults_are_told_from_sound_pictures_that_look_like_them(name, side):
    """These photos took no part in the fit."""
    photo, rng = shrunk(getattr(skimage.data, name)(), side), np.random.default_rng(0)
    assert kinds_of(photo) == []
    for fault, (kind, plant) in FAULTS.items():
        assert kind == "tiny" or kind in kinds_of(plant(photo, rng)), fault
    # Of 48 pixels, too few may be in focus to tell.
    for look in ["on white", "night"] + ["shallow focus"] * (side > 48):
        assert kinds_of(SOUND[look](photo, rng)) == [], look


@pytest.mark.parametrize("shape", [(1, 1), (1, 700), (3, 2), (13, 13), (14, 14), (768, 14)])
def test_any_shape_is_measured(shape):
    assert "blank" in kinds_of(np.full((*shape, 3), 255, np.uint8))
    assert not np.isnan(
        measure(np.random.default_rng(0).integers(256, size=(*shape, 3), dtype="u1"))
    ).any()


@pytest.mark.parametrize(
    ("sides", "tiny"),
    [([32] * 50, 0), ([32] * 50 + [12], 1), (range(32, 300), 0), ([3000] * 50 + [800, 140], 1)],
)
def test_tiny_depends_on_the_set(sides, tiny):
    sides = np.array(sides, float)
    assert (sides < faults._usual_and_least(sides)[1]).sum() == tiny


def clusters(count, classes, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % classes
    return (3 * np.eye(16)[labels] + rng.normal(0, 0.5, (count, 16))).astype(np.float32), labels


def test_leaving_one_out_agrees_with_fitting_without_it():
    vectors, labels = clusters(40, 3)
    rows, targets = np.arange(40), np.eye(3, dtype=np.float32)[labels]
    model = label_noise._Ridge(Landmarks(vectors.__getitem__, rows), rows, 0.5, lambda: [rows])
    model.fit(csr_array(targets))
    plain = KernelRidge(alpha=0.5, kernel="rbf", gamma=0.5 / vectors.var(axis=0).sum())
    expected = [
        plain.fit(vectors[rows != row], targets[rows != row]).predict(vectors[[row]])[0]
        for row in rows
    ]
    assert np.allclose(model.left_out(rows), expected, atol=0.01)


@pytest.mark.parametrize("fitted", [600, 200])
def test_swaps_and_clumps_come_first_in_a_set_larger_than_the_landmarks(monkeypatch, fitted):
    monkeypatch.setattr(label_noise, "_MOST_FITTED", fitted)
    monkeypatch.setattr(label_noise, "_LANDMARKS", 60)
    monkeypatch.setattr(oddness, "_LANDMARKS", 300)
    (vectors, labels), rng = clusters(600, 6), np.random.default_rng(1)
    order, given = rng.permutation(600), labels.copy()
    given[:30] = (given[:30] + rng.integers(1, 6, 30)) % 6
    found = label_noise.doubts([vectors.__getitem__], given, order, lambda: None)
    assert set(np.argsort(-found.wrong)[:30]) == set(range(30))
    assert (found.rivals[:30] == labels[:30]).all()
    vectors[:10] = 5 * np.eye(16)[15] + rng.normal(0, 0.05, (10, 16))
    odd = oddness.oddness([vectors.__getitem__], order, lambda done: None)
    assert set(np.argsort(-odd.scores)[:10]) == set(range(10))
    assert odd.reason(0).startswith("one of a few")


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.integers(1, 60), st.lists(st.integers(2, 4), max_size=3)),
        min_size=1,
        max_size=9,
    ),
    st.sampled_from([[0.8, 0.1, 0.1], [0.5, 0, 0.5], [0.6, 0.25, 0.15]]),
)
def test_every_label_is_divided_by_the_ratios(classes, shares):
    groups = [
        [str(label)] * size
        for label, (singles, series) in enumerate(classes)
        for size in [1] * singles + series
    ]
    sides = deal(groups, shares)
    counts = Counter(
        (label, side) for group, side in zip(groups, sides, strict=True) for label in group
    )
    for label, (singles, series) in enumerate(classes):
        assert counts[str(label), 0] > 0 or series
        for side, share in enumerate(shares):
            error = abs(counts[str(label), side] - share * (singles + sum(series)))
            assert error < max(series, default=1) if share else error == 0


def test_stopping_an_audit_stops_the_check_that_runs_beside_it():
    def endless(watch):
        while True:
            watch()

    def stop(*_):
        raise KeyboardInterrupt

    for repeats in stop, list:
        with pytest.raises(KeyboardInterrupt):
            audit._side_by_side(SimpleNamespace(progress=stop), endless, repeats)
