"""The mosaic's compiled loops, which improve an arrangement by reassigning pairs of slots.

`points` holds one vector a slot in row-major order, `ids` their row numbers in the input. Both are
permuted in place. The last row of the grid may be short.
"""

import numpy as np

from imgsom.compiling import compiled, inlined
from imgsom.som.checks import Floats, Ints

_DIAGONAL = 0.4  # how much a diagonal neighbour counts beside a direct one
_RUN = 8  # slots in a row that try the same offset, which keeps memory access sequential


@inlined
def _advance(state: np.uint64) -> np.uint64:
    """A linear congruential generator; only its high bits are used."""
    return state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@inlined
def _offset(state: np.uint64, shift: int, reach: int) -> int:
    """A number from -reach to reach, out of 16 bits of `state`."""
    return int((np.int64(state >> np.uint64(shift)) & 0xFFFF) * (2 * reach + 1) >> 16) - reach


@inlined
def _swap(points: Floats, ids: Ints, a: int, b: int) -> None:
    ids[a], ids[b] = ids[b], ids[a]
    for k in range(points.shape[1]):
        points[a, k], points[b, k] = points[b, k], points[a, k]


@compiled
def box_blur(source: Floats, out: Floats, reach: int) -> None:
    """Means over windows along the middle axis of 3-D arrays, cut short at the ends."""
    length, width = source.shape[1:]
    total = np.empty(width, np.float32)
    for line in range(len(source)):
        total[:] = 0
        for at in range(-reach, length):
            if at + reach < length:
                for k in range(width):
                    total[k] += source[line, at + reach, k]
            if at >= 0:
                share = np.float32(1 / (min(at + reach, length - 1) - max(at - reach, 0) + 1))
                for k in range(width):
                    out[line, at, k] = total[k] * share
            if at >= reach:
                for k in range(width):
                    total[k] -= source[line, at - reach, k]


@compiled
def follow_targets(
    points: Floats, ids: Ints, targets: Floats, cols: int, reach: int, sweeps: int, seed: int
) -> None:
    """Swap pairs up to `reach` apart whenever that brings them closer to their slots' targets."""
    count = len(ids)
    rows = -(-count // cols)
    state = np.uint64(seed)
    for row in range(rows):
        for _ in range(sweeps):
            for start in range(0, cols, _RUN):
                state = _advance(state)
                other_row = row + _offset(state, 48, min(reach, rows))
                across = _offset(state, 32, min(reach, cols))
                if other_row < 0:
                    continue
                for col in range(max(start, -across), min(start + _RUN, cols, cols - across)):
                    a, b = row * cols + col, other_row * cols + col + across
                    if max(a, b) >= count:
                        break
                    gain = np.float32(0)
                    for k in range(points.shape[1]):
                        gain += (points[b, k] - points[a, k]) * (targets[a, k] - targets[b, k])
                    if gain > 0:
                        _swap(points, ids, a, b)


@inlined
def _strain(points: Floats, count: int, cols: int, slot: int, other: int) -> float:
    """How much farther from its neighbours `slot` would be if it held the point of `other`."""
    col = slot % cols
    change = 0.0
    for down in range(-1, 2):
        for across in range(-1, 2):
            near = slot + down * cols + across
            if near != slot and near != other and 0 <= col + across < cols and 0 <= near < count:
                before = after = np.float32(0)
                for k in range(points.shape[1]):
                    old, new = points[slot, k] - points[near, k], points[other, k] - points[near, k]
                    before += old * old
                    after += new * new
                change += (np.sqrt(after) - np.sqrt(before)) * (_DIAGONAL if down * across else 1)
    return change


@compiled
def anneal(
    points: Floats, ids: Ints, cols: int, reach: int, temperatures: Floats, seed: int
) -> None:
    """Shorten the distances between adjacent slots: one Metropolis sweep a temperature."""
    count = len(ids)
    state = np.uint64(seed)
    for temperature in temperatures:
        for a in range(count):
            state = _advance(state)
            down, across = _offset(state, 48, reach), _offset(state, 32, reach)
            b = a + down * cols + across
            if a != b and 0 <= a % cols + across < cols and 0 <= b < count:
                change = _strain(points, count, cols, a, b) + _strain(points, count, cols, b, a)
                state = _advance(state)
                chance = (np.int64(state >> np.uint64(40)) + 1) / (1 << 24)
                if change < -temperature * np.log(chance):
                    _swap(points, ids, a, b)
