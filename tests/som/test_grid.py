import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgsom import InputError
from imgsom.som import Grid, choose_shape


@st.composite
def grids(draw):
    wrap = draw(st.booleans())
    if draw(st.booleans()):
        return Grid(draw(st.lists(st.integers(1, 5), min_size=1, max_size=3)), "rect", wrap)
    rows, cols = draw(st.integers(1, 8)), draw(st.integers(1, 7))
    return Grid((rows + (rows % 2 if wrap else 0), cols), "hex", wrap)


def plain_offsets(grid):
    """(units, units, copies, sides): from each unit to each copy of another on the tiled plane."""
    places = np.array(list(np.ndindex(grid.shape)), float)
    period = np.array(grid.shape, float)
    if grid.topology == "hex":
        places[:, 1] += places[:, 0] % 2 / 2
        places[:, 0] *= math.sqrt(3) / 2
        period[0] *= math.sqrt(3) / 2
    copies = list(itertools.product((-1, 0, 1) if grid.wrap else (0,), repeat=len(period)))
    return (places[None] - places[:, None])[:, :, None] + period * copies


def plain_distances(grid):
    return np.linalg.norm(plain_offsets(grid), axis=3).min(axis=2)


@given(grids())
def test_distances_and_edges_match_plain_geometry(grid):
    expected = plain_distances(grid)
    found = [grid.distances_from(unit) for unit in range(grid.size)]
    np.testing.assert_allclose(found, expected, atol=1e-5)
    assert grid.edges.tolist() == np.argwhere(np.triu(np.isclose(expected, 1))).tolist()


@given(grids())
def test_rings_are_the_steps_of_a_walk(grid):
    touching = np.abs(plain_offsets(grid)).max(axis=3).min(axis=2) < 1.01
    reached = np.eye(grid.size, dtype=bool)
    for rings in range(12):
        for unit in range(grid.size):
            assert grid.within(unit, rings).tolist() == np.flatnonzero(reached[unit]).tolist()
        reached = reached @ touching


@given(grids(), st.floats(0.4, 4))
def test_spread_is_the_gaussian_of_grid_distance(grid, radius):
    values = np.random.default_rng(0).random((grid.size, 3), np.float32)
    expected = np.exp(-(plain_distances(grid) ** 2) / (2 * radius**2)) @ values
    np.testing.assert_allclose(grid.spread(values, radius), expected, rtol=1e-4, atol=1e-6)


def test_hexagonal_neighbours_in_both_row_parities():
    grid = Grid((11, 7), "hex")
    assert grid.within(2 * 7 + 3, 1).tolist() == [9, 10, 16, 17, 18, 23, 24]
    assert grid.within(3 * 7 + 3, 1).tolist() == [17, 18, 23, 24, 25, 31, 32]


@pytest.mark.parametrize("onto", [Grid((25, 9)), Grid((6, 4)), Grid((14, 20), "hex")], ids=repr)
def test_resampling_keeps_a_ramp_in_place(onto):
    grid = Grid((12, 10))
    carried = grid.resample(grid.fractions.astype(np.float32), onto)
    np.testing.assert_allclose(carried, onto.fractions, atol=0.08)  # less than a source unit


@pytest.mark.parametrize(
    ("samples", "side"), [(1, 1), (5, 1), (12, 2), (100, 6), (1000, 13), (100_000, 40)]
)
def test_chosen_shape(samples, side):
    assert choose_shape(samples) == (side, side)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (((),), "1 to 3"),
        (((2, 2, 2, 2),), "1 to 3"),
        (((3, 0),), "above 0"),
        (((2.5, 3),), "whole"),
        (("3x3",), "whole"),
        (((10**5, 10**5),), "can have"),
        (((3, 3), "square"), "rect, hex"),
        (((3, 3, 3), "hex"), "2 sides"),
        (((3, 4), "hex", True), "even number of rows"),
    ],
)
def test_impossible_grids_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Grid(*arguments)


@pytest.mark.parametrize("unit", [-1, 9])
def test_a_unit_off_the_map_is_refused(unit):
    with pytest.raises(InputError, match="0 to 8"):
        Grid((3, 3)).within(unit, 1)
