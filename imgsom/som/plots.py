"""A fitted `SOM` drawn with Matplotlib, which the `plots` extra installs.

Cells are squares or hexagons, as the grid has them, and row 0 is at the top.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from imgsom.errors import InputError
from imgsom.som.cells import category_colours, commonest, outlines
from imgsom.som.checks import check_choice, is_missing
from imgsom.som.estimator import SOM

try:
    from matplotlib import pyplot
    from matplotlib.axes import Axes
    from matplotlib.collections import PolyCollection
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch
    from matplotlib.ticker import MaxNLocator
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "plots need the plots extra: install imgsom[plots] (uv sync --extra plots)", name=error.name
    ) from error

_EMPTY = "#e8e8e8"
_FLAT = 3  # width over height; beside a flatter map a colour bar would be too short to read
_LEGEND_ROWS = 18
_MOST_IN_LEGEND = 2 * _LEGEND_ROWS
_MOST_PLANES = 64
_PLANE_INCHES = 2.6


def u_matrix(som: SOM, *, ax: Axes | None = None, cmap: str = "YlGnBu") -> Axes:
    """Each unit's mean distance to its neighbours. Dark ridges part the clusters."""
    heights = som.u_matrix()
    ax = _axes(ax, "U-matrix")
    _shade(ax, som, heights, cmap, label="distance to neighbours")
    return ax


def hits(som: SOM, X: ArrayLike, *, ax: Axes | None = None, cmap: str = "viridis") -> Axes:
    """How many rows of `X` each unit wins. Units that win none are grey."""
    counts = np.ma.masked_equal(som.hits(X), 0)
    ax = _axes(ax, "Hits")
    _shade(ax, som, counts, cmap, label="samples", ticks=MaxNLocator(integer=True, min_n_ticks=1))
    return ax


def labels(som: SOM, X: ArrayLike, y: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Each unit in the colour of its rows' commonest label, and smaller the more they disagree.

    `y` has a label for each row of `X`. Rows whose label is missing are left out.
    """
    units = som.predict(X)
    names, numbers = _numbered(y, len(units))
    units, numbers = units[numbers >= 0], numbers[numbers >= 0]
    winners, votes = commonest(units, numbers, som.grid_.size)
    won = np.flatnonzero(votes)
    shares = votes[won] / np.bincount(units)[won]
    colours = category_colours(len(names)) / 255

    ax = _axes(ax, "Labels")
    cells = outlines(som.grid_)
    _add_cells(ax, cells, facecolors=_EMPTY, edgecolors="white", linewidths=0.3)
    centres = cells[won].mean(axis=1, keepdims=True)
    shrunk = centres + (cells[won] - centres) * np.sqrt(shares)[:, None, None]
    _add_cells(ax, shrunk, facecolors=colours[winners[won]], edgecolors="white", linewidths=0.3)

    listed = np.sort(np.argsort(-np.bincount(numbers), kind="stable")[:_MOST_IN_LEGEND])
    legend = ax.legend(
        [Patch(color=colours[number]) for number in listed],
        [""] * len(listed),
        title=f"the {len(listed)} commonest of {len(names):,}" if len(listed) < len(names) else "",
        ncols=math.ceil(len(listed) / _LEGEND_ROWS),
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        frameon=False,
    )
    for text, number in zip(legend.get_texts(), listed, strict=True):
        text.set(**_plain(names[number]))
    return ax


def component_planes(
    som: SOM, features: Sequence[int | str] | None = None, *, cmap: str = "viridis"
) -> Figure:
    """One panel for each of `features`, by name or number; by default for all of them."""
    planes = som.component_planes()
    names = list(getattr(som, "feature_names_in_", (f"feature {n}" for n in range(len(planes)))))
    if isinstance(features, str):
        features = [features]
    chosen = range(len(planes)) if features is None else [_place(one, names) for one in features]
    if not 1 <= len(chosen) <= _MOST_PLANES:
        raise InputError(f"choose 1 to {_MOST_PLANES} features to draw, not {len(chosen):,}")

    width, height = np.ptp(outlines(som.grid_), axis=(0, 1))
    columns = math.ceil(math.sqrt(len(chosen)))
    rows = math.ceil(len(chosen) / columns)
    # With room for a colour bar beside each panel, and a title above it.
    panel = _PLANE_INCHES + 0.8, _PLANE_INCHES * np.clip(height / width, 0.3, 1.5) + 0.4
    figure = pyplot.figure(figsize=(columns * panel[0], rows * panel[1]), layout="constrained")
    for place, feature in enumerate(chosen, 1):
        ax = _axes(figure.add_subplot(rows, columns, place), names[feature])
        _shade(ax, som, planes[feature], cmap)
    return figure


def _place(feature: int | str, names: list[str]) -> int:
    if isinstance(feature, str):
        check_choice("feature", feature, names)
        return names.index(feature)
    if feature not in range(len(names)):
        raise InputError(f"the map has features 0 to {len(names) - 1}, not {feature!r}")
    return int(feature)


def _numbered(y: ArrayLike, count: int) -> tuple[list[str], NDArray[np.intp]]:
    """The labels' names in order, and each row's place among them, or -1 if it has no label."""
    values = np.asarray(y, object)
    if values.shape != (count,):
        raise InputError(
            f"y must have one label for each of {count:,} rows, but its shape is {values.shape}"
        )
    known = {value for value in set(values) if not is_missing(value)}
    if not known:
        raise InputError("y holds no labels")
    try:
        ordered = sorted(known)
    except TypeError:
        ordered = sorted(known, key=str)
    places = {value: place for place, value in enumerate(ordered)}
    return list(map(str, ordered)), np.array([places.get(value, -1) for value in values])


def _plain(text: str) -> dict[str, Any]:
    """Text properties under which a name is shown as it is, not run as mathtext or TeX."""
    spelt_out = text.encode(errors="backslashreplace").decode()
    return {"text": spelt_out, "parse_math": False, "usetex": False}


def _axes(ax: Axes | None, title: str) -> Axes:
    if ax is None:
        ax = pyplot.figure(layout="constrained").add_subplot()
    ax.set_title("").set(**_plain(title))
    ax.set_aspect("equal")
    ax.set_axis_off()
    ax.margins(0.01)
    ax.yaxis.set_inverted(True)
    return ax


def _add_cells(ax: Axes, polygons: NDArray[np.float64], **style: Any) -> PolyCollection:
    cells = PolyCollection(list(polygons), **style)
    ax.add_collection(cells)
    ax.autoscale_view()
    return cells


def _shade(ax: Axes, som: SOM, values: NDArray[Any], cmap: str, **bar: Any) -> None:
    colours = pyplot.get_cmap(cmap).with_extremes(bad=_EMPTY)
    # Edges in each cell's own colour close the seams that antialiasing leaves.
    style = {"cmap": colours, "edgecolors": "face", "linewidths": 0.3}
    cells = _add_cells(ax, outlines(som.grid_), array=values.ravel(), **style)
    width, height = ax.dataLim.size
    if width < _FLAT * height:
        ax.figure.colorbar(cells, cax=ax.inset_axes((1.03, 0, 0.04, 1)), **bar)
    else:
        thickness = 0.03 * width / height
        below = ax.inset_axes((0, -2 * thickness, 1, thickness))
        ax.figure.colorbar(cells, cax=below, orientation="horizontal", **bar)
