import math

import numpy as np
import pytest

from imgsom import SOM
from imgsom.som import Grid
from imgsom.som.demos import DEMOS, demo_steps
from imgsom.som.online import train_epoch

SQUARE = np.random.default_rng(0).random((300, 2))


@pytest.mark.parametrize(
    "grid",
    [
        Grid(9),
        Grid((5, 7)),
        Grid((5, 4), "hex"),
        Grid((6, 5), "hex", True),
        Grid((3, 4, 2), wrap=True),
    ],
    ids=repr,
)
@pytest.mark.parametrize("radius", [1, 1.5, 2, 3.7])
def test_the_compiled_epoch_matches_a_plain_loop(grid, radius):
    rng = np.random.default_rng(1)
    X, start = rng.random((80, 37)), rng.random((grid.size, 37), np.float32)
    order = rng.permutation(len(X))
    expected = start.astype(float)
    for sample in X[order]:
        best = np.linalg.norm(expected - sample, axis=1).argmin()
        for unit, d in enumerate(grid.distances_from(best)):
            if d <= radius:
                expected[unit] += (
                    0.6 * math.exp(-(d**2) / (2 * radius**2)) * (sample - expected[unit])
                )
    np.testing.assert_allclose(train_epoch(X, order, start, grid, 0.6, radius), expected, atol=1e-5)


def rates_and_radii(**options):
    steps = []
    SOM((10, 16), algorithm="online", samples_per_epoch=1, **options).fit(
        SQUARE, callback=steps.append
    )
    assert [step.epoch for step in steps] == list(range(1, steps[0].epochs + 1))
    return np.array([(step.rate, step.radius) for step in steps]).T


def test_the_exponential_schedule():
    t = np.arange(100)
    rates, radii = rates_and_radii()
    np.testing.assert_allclose(radii, 8 * np.exp(-t * math.log(8) / 100))
    np.testing.assert_allclose(rates, 0.9 * np.exp(-t / 100))
    rates, _ = rates_and_radii(rate_decay="accelerating")
    np.testing.assert_allclose(rates, 0.9 * np.exp(-t / (100 - t)))


def test_the_two_phase_schedule():
    rates, radii = rates_and_radii(schedule="two-phase")
    np.testing.assert_allclose(rates[:200], np.linspace(0.9, 0.1, 200))
    np.testing.assert_allclose(rates[200:], np.linspace(0.1, 0, 100, endpoint=False))
    assert radii.tolist() == np.repeat([8, 7, 6, 5, 4, 3, 2, 1, 1, 1, 1, 1], 25).tolist()


@pytest.mark.parametrize("schedule", ["exponential", "two-phase"])
def test_a_two_by_two_map_converges_on_its_only_point(schedule):
    X = np.full((10, 2), 2.0)
    som = SOM((2, 2), algorithm="online", schedule=schedule)
    np.testing.assert_allclose(som.fit(X).weights_, 2)
    som.set_params(init=SQUARE[:4].reshape(2, 2, 2)).fit(X)
    np.testing.assert_allclose(som.weights_, 2, atol=1e-4)


def test_an_epoch_shows_every_sample_once():
    som = SOM(1, algorithm="online", epochs=1, rate=0.5, init=np.zeros((1, 8))).fit(np.eye(8))
    assert sorted(som.weights_[0]) == [2.0**-power for power in range(8, 0, -1)]


def test_steps_and_partial_fit_retrace_fit():
    options = {"shape": (5, 5), "algorithm": "online", "epochs": 6}
    steps = list(SOM(**options).steps(SQUARE))
    stepped = SOM(**options)
    for step in steps[1:]:
        np.testing.assert_array_equal(stepped.partial_fit(SQUARE).weights_, step.weights)
    np.testing.assert_array_equal(SOM(**options).fit(SQUARE).weights_, steps[-1].weights)
    assert not np.array_equal(steps[0].weights, steps[1].weights)


@pytest.mark.parametrize("schedule", ["exponential", "two-phase"])
@pytest.mark.parametrize("name", DEMOS)
def test_the_demos_go_from_chaos_to_order(name, schedule):
    first, *_, last = (SOM.from_weights(step.weights) for step in demo_steps(name, schedule))
    samples = DEMOS[name].samples(seed=5)
    assert first.topographic_error(samples) > 0.9
    assert last.topographic_error(samples) < 0.2
    assert last.quantization_error(samples) < {"mesh": 0.03, "colours": 0.09}[name]
