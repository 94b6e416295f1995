import sys
from importlib import import_module

import numpy as np
import pytest

from imgsom import SOM, InputError

# Each unit's weights are its row and its column, so the row (1, 2) falls in the cell (1, 2).
WEIGHTS = np.indices((3, 4)).transpose(1, 2, 0)
X = [(0, 0), (0, 0), (0, 0), (0, 0), (1, 2), (2, 3)]
GREY = [232] * 3


@pytest.fixture
def plots(pyplot):
    return import_module("imgsom.som.plots")


@pytest.fixture(params=["rect", "hex"])
def som(request):
    return SOM.from_weights(WEIGHTS, topology=request.param)


def seen(ax, som, offset=0.0):
    """(3, 4, 3): the drawn pixel at each unit's place, or `offset` to the right of it."""
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1, :, :3]
    x, y = ax.transData.transform(som.grid_.positions[:, ::-1] + (offset, 0)).astype(int).T
    assert y[0] > y[-1]  # row 0 is at the top
    return pixels[y, x].reshape(3, 4, 3).astype(int)


def test_shades_follow_the_values_cell_by_cell(plots, som):
    ax = plots.hits(som, X, cmap="gray")
    assert len(ax.collections[0].get_paths()[0]) == (7 if som.topology == "hex" else 5)
    expected = np.full((3, 4, 3), GREY)
    expected[0, 0], expected[1, 2], expected[2, 3] = 255, 0, 0
    np.testing.assert_array_equal(seen(ax, som), expected)

    som.weights_[0, 1] = 9
    shades = seen(plots.u_matrix(som, cmap="gray"), som)[..., 0]
    heights = som.u_matrix()
    np.testing.assert_allclose(shades, 255 * (heights - heights.min()) / np.ptp(heights), atol=2)


def test_cells_have_the_legends_colours_and_names_stay_text(plots, som):
    names = ["$\\frac{$", "_hidden", "z\udcff"]
    ax = plots.labels(som, X, [*names, names[0], names[1], None])
    legend = ax.get_legend()
    assert [text.get_text() for text in legend.get_texts()] == [*names[:2], "z\\udcff"]
    first, second, _ = (np.multiply(one.get_facecolor()[:3], 255) for one in legend.legend_handles)
    middles, rims = seen(ax, som), seen(ax, som, 0.43)
    np.testing.assert_allclose([middles[0, 0], rims[0, 0]], [first, GREY])  # only half agree
    np.testing.assert_allclose([rims[1, 2], middles[2, 3]], [second, GREY])


def test_planes_are_chosen_by_name_or_number(plots, som):
    som.feature_names_in_ = np.array(["row", "$\\column{$"], object)
    across, down = plots.component_planes(som, ["$\\column{$", 0], cmap="gray").axes
    assert [across.get_title(), down.get_title()] == ["$\\column{$", "row"]
    assert seen(across, som)[1, :, 0].tolist() == [0, 85, 170, 255]
    assert seen(down, som)[:, 1, 0].tolist() == [0, 128, 255]


def test_bad_arguments_are_named_and_open_no_figure(plots, pyplot):
    som = SOM.from_weights(WEIGHTS)
    for draw, message in [
        (lambda: plots.u_matrix(SOM()), "not fitted"),
        (lambda: plots.labels(som, X, [1, 2]), "each of 6 rows"),
        (lambda: plots.labels(som, X, [np.nan] * 6), "no labels"),
        (lambda: plots.component_planes(som, [2]), "0 to 1"),
        (lambda: plots.component_planes(som, "red"), "unknown feature"),
        (lambda: plots.component_planes(SOM.from_weights(np.eye(65))), "1 to 64"),
    ]:
        with pytest.raises(InputError, match=message):
            draw()
    assert not pyplot.get_fignums()


def test_without_matplotlib_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.delitem(sys.modules, "imgsom.som.plots", raising=False)
    with pytest.raises(ImportError, match=r"imgsom\[plots\]"):
        import_module("imgsom.som.plots")
