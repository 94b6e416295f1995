import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from fixtures.mosaic_quality import dpq
from imgsom import SOM, InputError, mosaic
from imgsom.som import swaps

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


@pytest.mark.parametrize("reach", [1, 3, 20])
def test_box_blur_matches_plain_means(reach):
    source = np.random.default_rng(0).random((2, 9, 5), np.float32)
    out = np.empty_like(source)
    swaps.box_blur(source, out, reach)
    for at in range(9):
        expected = source[:, max(at - reach, 0) : at + reach + 1].mean(axis=1)
        np.testing.assert_allclose(out[:, at], expected, atol=1e-6)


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
