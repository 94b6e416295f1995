"""Sorting a mosaic at large: vectors move to where its blurred self resembles them most.

This is Barthel et al.'s fast linear assignment sorting. In place of their exact assignment within
each group of slots, every pair of the group is tried once, in many groups at a time.
"""

from functools import partial

import numpy as np

from imgsom.som.checks import Floats, Ints
from imgsom.threads import map_in_threads

_GROUP = 32  # a power of two, so that XOR pairs its members off
_GROUPS_AT_ONCE = 400
_WINDOW = 1.5  # the side of a group's square, in radii
_LEAST_WINDOW = 4


def sort_once(
    points: Floats, ids: Ints, cols: int, radius: float, rng: np.random.Generator
) -> None:
    """Permute `ids` in place: the row of `points` for each slot, in row-major order.

    The grid's last row may be short.
    """
    import cv2

    count, empty = len(ids), -len(ids) % cols
    # Empty slots blur like those above them.
    placed = points.take(np.concatenate([ids, ids[count - cols :][:empty]]), axis=0)
    side = 2 * int(radius + rng.random()) + 1
    grid = placed.reshape(-1, cols, placed.shape[1])
    blurred = cv2.blur(grid, (side, side), borderType=cv2.BORDER_REFLECT)
    targets = np.asarray(blurred, np.float32).reshape(placed.shape)
    groups = _groups(count, cols, max(_LEAST_WINDOW, round(_WINDOW * radius)), rng)
    pairings = 1 + rng.permutation(groups.shape[1] - 1)
    reassign = partial(_reassigned, points=placed, targets=targets, pairings=pairings)
    lots = np.array_split(groups, -(-len(groups) // _GROUPS_AT_ONCE))
    ids[groups] = ids[np.concatenate(list(map_in_threads(reassign, lots)))]


def _groups(count: int, cols: int, window: int, rng: np.random.Generator) -> Ints:
    """(groups, size): random slots, those of a group mostly from one square of side `window`."""
    bits = count.bit_length()
    size = min(_GROUP, 1 << (bits - 1))
    top, left = rng.integers(window, size=2)
    down = (np.arange(-(-count // cols)) + top) // window
    across = (np.arange(cols) + left) // window
    squares = (down[:, None] * (across[-1] + 1) + across).ravel()[:count]
    # One sort of packed keys is several times faster than an argsort.
    keys = (squares << 12 | rng.integers(1 << 12, size=count)) << bits | np.arange(count)
    slots = np.roll(np.sort(keys) & ((1 << bits) - 1), rng.integers(size))
    return np.reshape(slots[: count // size * size], (-1, size))


def _reassigned(groups: Ints, points: Floats, targets: Floats, pairings: Ints) -> Ints:
    """For each slot of `groups`, the slot whose point it is to get."""
    count, size = groups.shape
    fits = points.take(groups, axis=0) @ targets.take(groups, axis=0).transpose(0, 2, 1)
    members = np.arange(size, dtype=np.int32)[:, None]
    # (size, groups): where the row of each slot's point begins in `fits`
    held = (np.arange(count, dtype=np.int32) * size + members) * size
    fit = fits.take(held + members)
    for partners in members.ravel() ^ pairings[:, None]:
        offered = held[partners]
        gain = fits.take(offered + members, mode="wrap") - fit
        is_swapped = gain + gain[partners] > 0
        held += (offered - held) * is_swapped
        fit += gain * is_swapped
    return np.asarray(groups.take(held.T // size))
