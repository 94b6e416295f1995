"""The pictures on a map that are nearest to a vector."""

from typing import NamedTuple

import numpy as np

from imgsom.features import Floats
from imgsom.library.maps.photo_map import Block, PhotoMap
from imgsom.library.maps.probe import probe, squared_distances
from imgsom.library.storage.arrays import release
from imgsom.library.storage.database import Ids

# Choosing cells saves nothing on a map this small, or for a search that wants much of it.
_SCANNED_WHOLE = 2000
_ROWS_PER_MATCH = 50
_ROWS_AT_ONCE = 1024
_RELEASED_EVERY = 32 * _ROWS_AT_ONCE


class Nearest(NamedTuple):
    contents: Ids
    """Nearest first; `distances` go with them."""
    distances: Floats


def nearest(
    photo_map: PhotoMap,
    vector: Floats,
    k: int,
    *,
    exact: bool = False,
    among: Ids | None = None,
) -> Nearest:
    """Up to `k` pictures by Euclidean distance, of all on the map or of the contents `among`."""
    vector = np.ascontiguousarray(vector, np.float32)
    is_small = photo_map.size <= max(_SCANNED_WHOLE, _ROWS_PER_MATCH * k)
    is_probed = not (exact or is_small or among is not None)
    found = None
    for block in photo_map.blocks:
        if is_probed:
            is_full = found is not None and len(found.contents) == k
            bound = float(found.distances[-1]) if found and is_full else np.inf
            rows = np.array(probe.run(vector, k, bound, photo_map.probed, block.probed), np.int64)
        else:
            rows = _scan(block, vector, k, among)
        # Measured again by one formula, so that a distance never depends on how it was found.
        squares = squared_distances(block.vectors.take(rows, axis=0), vector)
        order = np.lexsort((rows, squares))[:k]
        rows = rows[order]
        part = Nearest(block.contents[rows], np.sqrt(squares[order]))
        found = part if found is None else _merged(found, part, k)
    assert found is not None
    return found


def _scan(block: Block, vector: Floats, k: int, among: Ids | None) -> Ids:
    """The `k` nearest rows of all those in `among`. Of equals, the first."""
    rows = block.rows_among(among)
    if len(rows) <= k:
        return rows
    squares = np.empty(len(rows), np.float32)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        run = slice(start, start + _ROWS_AT_ONCE)
        squares[run] = squared_distances(block.vectors[rows[run]], vector)
        if run.stop % _RELEASED_EVERY == 0:  # a million vectors would add 770 MB to the process
            release(block.vectors)
    close = np.flatnonzero(squares <= np.partition(squares, k - 1)[k - 1])
    return rows[close[np.argsort(squares[close], kind="stable")[:k]]]


def _merged(first: Nearest, second: Nearest, k: int) -> Nearest:
    contents = np.concatenate([first.contents, second.contents])
    distances = np.concatenate([first.distances, second.distances])
    best = np.argsort(distances, kind="stable")[:k]
    return Nearest(contents[best], distances[best])
