"""What every picture of a map needs: the cells' outlines, their labels, and colours for those."""

import math

import numpy as np
from numpy.typing import NDArray

from imgsom.som.checks import Ints
from imgsom.som.grid import Grid

# Twelve that stay apart as small cells; further ones are computed.
_FIRST_COLOURS = bytes.fromhex(
    "2f7fe0 f28e2b 1b9e77 e0443c 9467d6 edc948 6fd0e6 f08cc0 8c5a3c 9ccc4a 274b8f 9c2060"
)
_CHANNEL_WEIGHTS = np.array([3, 4, 2])  # roughly, how well the eye tells each apart


def outlines(grid: Grid) -> NDArray[np.float64]:
    """(units, corners, 2): each cell's polygon as (x, y), with row 0 at the least y.

    Neighbours' centres are 1 apart. A chain is one row, and a solid's layers lie side by side.
    """
    centres = grid.positions[:, ::-1]
    if len(grid.shape) == 1:
        centres = np.pad(centres, ((0, 0), (0, 1)))
    elif len(grid.shape) == 3:
        centres = centres[:, :2] + centres[:, 2:] * (grid.shape[2] + 1, 0)
    sides = 6 if grid.topology == "hex" else 4
    angles = (np.arange(sides) + 0.5) * 2 * math.pi / sides
    corners = np.column_stack([np.cos(angles), np.sin(angles)]) * 0.5 / math.cos(math.pi / sides)
    return np.asarray(centres[:, None] + corners)


def commonest(cells: Ints, labels: Ints, size: int) -> tuple[Ints, Ints]:
    """For each of `size` cells its commonest label, or -1, and how many samples there have it.

    `cells` and `labels` hold a number from 0 for each sample. The lower label wins a tie.
    """
    pairs, counts = np.unique(np.column_stack([cells, labels]), axis=0, return_counts=True)
    order = np.lexsort((-counts, pairs[:, 0]))
    filled, first = np.unique(pairs[order, 0], return_index=True)
    winners, votes = np.full(size, -1), np.zeros(size, np.intp)
    winners[filled], votes[filled] = pairs[order[first], 1], counts[order[first]]
    return winners, votes


def category_colours(count: int) -> NDArray[np.uint8]:
    """(count, 3) sRGB colours, the first ones the easiest to tell apart. Hundreds repeat."""
    chosen = list(np.frombuffer(_FIRST_COLOURS, np.uint8).reshape(-1, 3))
    candidates = 40 + 28 * np.indices((8, 8, 8)).reshape(3, -1).T
    candidates = candidates[np.ptp(candidates, axis=1) > 50]  # greys mean "none" or "other"
    # Each further colour is the farthest from all before it.
    nearest = ((candidates[:, None] - chosen) ** 2 @ _CHANNEL_WEIGHTS).min(axis=1)
    while len(chosen) < count and nearest.any():
        chosen.append(candidates[nearest.argmax()])
        nearest = np.minimum(nearest, (candidates - chosen[-1]) ** 2 @ _CHANNEL_WEIGHTS)
    return np.resize(np.array(chosen, np.uint8), (count, 3))
