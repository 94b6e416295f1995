import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from threadpoolctl import threadpool_limits

from fixtures.mosaic_quality import dpq
from imgsom import SOM, InputError, mosaic
from imgsom.som import Grid, rough_mosaic
from imgsom.som.annealing import anneal

COLOURS = np.random.default_rng(0).integers(256, size=(1024, 3), dtype=np.uint8)


@given(st.integers(1, 150), st.sampled_from([1, 3, 200]), st.floats(0.001, 1000), st.booleans())
def test_every_vector_gets_one_slot_and_only_the_last_row_has_gaps(count, width, aspect, alike):
    X = np.ones((count, width)) if alike else np.random.default_rng(count).random((count, width))
    slots = mosaic(X, aspect=aspect)
    assert sorted(slots.ravel()[:count]) == list(range(count))
    assert (slots.ravel()[count:] == -1).all()
    assert slots.size - count < min(slots.shape)


@pytest.mark.parametrize(
    ("count", "aspect", "shape"),
    [
        (1, 1, (1, 1)),
        (12, 1, (3, 4)),
        (1000, 1, (32, 32)),
        (1024, 4, (16, 64)),
        (576, 16 / 9, (18, 32)),
    ],
)
def test_the_shape_follows_the_aspect(count, aspect, shape):
    assert mosaic(COLOURS[:count], aspect=aspect).shape == shape


def test_quality_is_one_for_a_lattice_and_low_for_a_shuffle():
    lattice = np.indices((12, 12)).reshape(2, -1).T
    assert dpq(lattice, np.arange(144).reshape(12, 12)) == pytest.approx(1)
    assert dpq(COLOURS, np.arange(1024).reshape(32, 32)) < 0.4


def test_random_colours_are_sorted_well_and_repeatably():
    slots = mosaic(COLOURS)
    assert dpq(COLOURS, slots) >= 0.945
    np.testing.assert_array_equal(slots, mosaic(COLOURS))
    assert not np.array_equal(slots, mosaic(COLOURS, seed=1))


def test_the_published_colours_reach_the_published_quality(shared_data):
    colours = np.asarray(Image.open(shared_data / "colours_1024.png").convert("RGB")).reshape(-1, 3)
    assert dpq(colours, mosaic(colours)) >= 0.945


def test_many_dimensions_far_from_the_origin_sort_as_well_as_few():
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(300, 3)))[0]
    assert dpq(COLOURS, mosaic(COLOURS @ rotation.T + 1e4)) >= 0.945


@pytest.mark.parametrize("topology", ["rect", "hex"])
def test_clusters_stay_where_the_map_has_them(topology):
    trained = SOM((10, 14), topology=topology).fit(COLOURS)
    som = SOM.from_weights(trained.weights_[::-1, ::-1], topology=topology)
    slots = mosaic(COLOURS, som)
    on_map = som.grid_.fractions[som.predict(COLOURS)][slots]
    in_mosaic = (np.indices((32, 32)).transpose(1, 2, 0) + 0.5) / 32
    assert np.linalg.norm(on_map - in_mosaic, axis=2).mean() < 0.12


@pytest.mark.parametrize(
    "options", [{"shape": 30}, {"shape": (5, 3, 6)}, {"shape": (1, 1)}, {"wrap": True}]
)
def test_any_map_will_do(options):
    assert dpq(COLOURS, mosaic(COLOURS, SOM(**options).fit(COLOURS))) > 0.92


def test_the_rough_mosaic_keeps_the_order_of_the_map():
    units = np.random.default_rng(0).permutation(np.repeat(np.arange(12), 25))
    slots = rough_mosaic(units, Grid((3, 4)), 4 / 3, np.random.default_rng(0))
    assert slots.shape == (15, 20)
    np.testing.assert_array_equal(units[slots] // 4, np.indices(slots.shape)[0] // 5)
    assert (np.diff(units[slots], axis=1) >= 0).all()


def test_gentle_annealing_undoes_a_swap_wherever_it_is():
    lattice = np.indices((20, 30), np.float32).reshape(2, -1).T[:-7].copy()
    ids, rng = np.arange(len(lattice)), np.random.default_rng(0)
    for pair in [0, 1], [29, 88], [100, 162], [400, 430], [561, 592]:
        ids[pair] = ids[pair[::-1]]
    for _ in range(8):
        anneal(lattice, ids, 30, np.geomspace(0.3, 0.01, 150, dtype=np.float32), rng)
    np.testing.assert_array_equal(ids, np.arange(len(lattice)))


def test_the_mosaic_is_the_same_on_any_number_of_cores():
    X = np.random.default_rng(0).random((9000, 4))
    with threadpool_limits(1):
        alone = mosaic(X)
    with threadpool_limits(2):
        np.testing.assert_array_equal(mosaic(X), alone)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"aspect": 0}, "aspect"),
        ({"som": SOM()}, "not fitted"),
        ({"som": np.eye(3)}, "fitted SOM"),
        ({"som": SOM.from_weights(np.eye(2))}, "features"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(InputError, match=message):
        mosaic(COLOURS, **options)
