"""The pictures on a map that are nearest to a vector."""

from typing import NamedTuple

import numpy as np

from imgsom.features import Floats
from imgsom.library.database import Ids
from imgsom.library.maps import Block, PhotoMap
from imgsom.library.vectors import runs

_LEAST_CANDIDATES = 3000


class Nearest(NamedTuple):
    contents: Ids
    """Nearest first; `distances` and `cells` go with them."""
    distances: Floats
    cells: Ids
    unit: int
    """The query's best-matching unit."""


def nearest(
    photo_map: PhotoMap,
    vector: Floats,
    k: int,
    *,
    rings: int | None = None,
    exact: bool = False,
    among: Ids | None = None,
) -> Nearest:
    """Up to `k` pictures by Euclidean distance, of all on the map or of the contents `among`."""
    gaps = np.square(photo_map.weights - vector).sum(axis=1)
    unit = int(gaps.argmin())
    chosen = np.zeros(photo_map.grid.size, bool)
    if rings is not None:
        chosen[photo_map.grid.within(unit, rings)] = True
    elif exact or among is not None:
        chosen[:] = True
    else:
        order = np.argsort(gaps)
        wanted = max(_LEAST_CANDIDATES, 10 * k, len(photo_map) // 20)
        chosen[order[: photo_map.counts[order].cumsum().searchsorted(wanted) + 1]] = True
        chosen[photo_map.grid.within(unit, 1)] = True
    parts = []
    for block in photo_map.blocks:
        rows = np.flatnonzero(block.is_live) if among is None else block.find(among)[1]
        rows = rows[chosen[block.cells[rows]]]
        parts.append((block.contents[rows], _distances(block, rows, vector), block.cells[rows]))
    contents, distances, cells = (np.concatenate(column) for column in zip(*parts, strict=True))
    best = np.argsort(distances, kind="stable")[:k]
    return Nearest(contents[best], distances[best], cells[best], unit)


def _distances(block: Block, rows: Ids, vector: Floats) -> Floats:
    parts = [np.linalg.norm(block.vectors[run] - vector, axis=1) for run in runs(rows, 4096)]
    return np.concatenate([np.empty(0, np.float32), *parts])
