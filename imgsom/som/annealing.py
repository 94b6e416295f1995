"""Polishing a mosaic: annealing shortens the distances between adjacent slots.

The grid is cut into square patches whose frames stay put. All distances within a patch come from
one matrix product, so that trying a swap takes only look-ups, which NumPy makes for many pairs and
patches at once. Few swaps are accepted, so it does no harm that each is judged as if alone.
"""

from functools import cache
from itertools import product

import numpy as np

from imgsom.som.checks import Floats, Ints
from imgsom.threads import map_in_threads

_SIDE = 14  # of a patch, with its frame
_VOID = _SIDE**2  # one more place in each patch, which stands for "no neighbour"
_PATCHES_AT_ONCE = 40
_REACH = 2
_AROUND = np.array([(-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)])
# A diagonal neighbour counts less than a direct one. Each weight serves both slots of a pair.
_WEIGHTS = np.repeat(np.array([1, 0.4], np.float32), 8)


def anneal(
    points: Floats, ids: Ints, cols: int, temperatures: Floats, rng: np.random.Generator
) -> None:
    """Permute `ids` in place, as `sort_once` does: a Metropolis sweep for each temperature."""
    patches = _patches(len(ids), cols, rng)
    lots = np.array_split(patches, -(-len(patches) // _PATCHES_AT_ONCE))

    def annealed(task: tuple[Ints, np.random.Generator]) -> Ints:
        slots, own_rng = task
        distances = _distances(points, np.where(slots >= 0, ids[slots], -1))
        return np.take_along_axis(slots, _sweep(distances, slots >= 0, temperatures, own_rng), 1)

    tasks = zip(lots, rng.spawn(len(lots)), strict=True)
    sources = np.concatenate(list(map_in_threads(annealed, tasks)))
    has_moved = sources != patches
    ids[patches[has_moved]] = ids[sources[has_moved]]


def _patches(count: int, cols: int, rng: np.random.Generator) -> Ints:
    """(patches, places): their slots, or -1 off the grid. Neighbouring patches share a frame."""
    top, left = rng.integers(1, _SIDE, size=2)
    within = np.arange(_SIDE)
    row = np.arange(-top, (count - 1) // cols, _SIDE - 1)[:, None, None, None] + within[:, None]
    col = np.arange(-left, cols - 1, _SIDE - 1)[:, None, None] + within
    slots = row * cols + col
    slots[(row < 0) | (col < 0) | (col >= cols) | (slots >= count)] = -1
    return np.pad(slots.reshape(-1, _VOID), ((0, 0), (0, 1)), constant_values=-1)


def _distances(points: Floats, rows: Ints) -> Floats:
    """(patches, places, places) between these (patches, places) `rows`; 0 where one is -1."""
    tables = np.empty((*rows.shape, rows.shape[1]), np.float32)
    # With two more columns, one product gives |a|^2 + |b|^2 - 2 a.b. One patch fits in the cache.
    left, right = np.empty((2, rows.shape[1], points.shape[1] + 2), np.float32)
    for table, patch in zip(tables, rows, strict=True):
        chosen, is_real = points.take(patch, axis=0), patch >= 0
        chosen[~is_real] = 0
        left[:, 2:] = chosen
        np.multiply(chosen, -2, out=right[:, 2:])
        left[:, 0] = right[:, 1] = np.einsum("ij,ij->i", chosen, chosen)
        left[:, 1] = right[:, 0] = is_real
        np.sqrt(np.abs(np.matmul(left, right.T, out=table), out=table), out=table)
    return tables


def _sweep(
    distances: Floats, is_real: np.ndarray, temperatures: Floats, rng: np.random.Generator
) -> Ints:
    """(patches, places): for each place, the one whose point it is to get."""
    patches, places = is_real.shape
    held = np.repeat(np.arange(places)[:, None], patches, axis=1)
    starts = np.arange(patches) * places**2
    barriers = np.where(is_real.T, np.float32(0), np.float32(np.inf))
    matchings = _matchings()
    chosen = rng.integers(len(matchings), size=len(temperatures))
    for temperature, matching in zip(temperatures, chosen, strict=True):
        pairs, around = matchings[matching]
        own, beside = held.take(pairs, axis=0), held.take(around, axis=0)
        rows = own * places + starts
        longer = distances.take(rows[::-1] + beside, mode="wrap")
        longer -= distances.take(rows + beside, mode="wrap")
        strain = (_WEIGHTS @ longer.reshape(len(_WEIGHTS), -1)).reshape(-1, patches)
        strain += barriers[pairs[0]] + barriers[pairs[1]]
        is_swapped = strain < temperature * rng.standard_exponential(strain.shape, np.float32)
        held[pairs] = np.where(is_swapped, own[::-1], own)
    return held.T


@cache
def _matchings() -> list[tuple[Ints, Ints]]:
    """Ways to pair off the places inside a frame: (2, pairs), and (8, 2, pairs) around those."""
    row, col = np.indices((_SIDE - 2, _SIDE - 2)).reshape(2, -1) + 1
    matchings = []
    for down, across, phase in product(range(_REACH + 1), range(-_REACH, _REACH + 1), (0, 1)):
        if (down, across) > (0, 0):
            leads = (row // down if down else col // across) % 2 == phase
            leads &= (row + down < _SIDE - 1) & (col + across > 0) & (col + across < _SIDE - 1)
            pairs = (row * _SIDE + col)[leads] + np.array([[0], [down * _SIDE + across]])
            around = pairs + (_AROUND @ [_SIDE, 1])[:, None, None]
            around[around == pairs[::-1]] = _VOID  # the pair stays as far apart as it was
            matchings.append((pairs, around))
    return matchings
