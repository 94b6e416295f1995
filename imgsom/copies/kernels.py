"""The compiled loops. Importing this module imports Numba."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgsom.compiling import compiled

# Of a descriptor. As a constant, it lets the compiler unroll the product.
_DIMENSIONS = 64

Array = NDArray[Any]
Count = int | np.int64


@compiled
def scan_cells(
    queries: Array,
    turns: Array,
    spans: Array,
    order: Array,
    members: Array,
    scores: Array,
    found: Array,
) -> None:
    """Keep each query's best members, in falling order, in `scores` and `found` (n, k).

    Query i, turned as `queries[i, turns[i, p]]`, meets the rows `spans[i, p]` of `members`.
    `order` sorts these meetings by cell, which keeps the members in the processor's cache.
    A find is stored as 8 * row + turn.
    """
    assert members.shape[1] == _DIMENSIONS
    last, probes = scores.shape[1] - 1, turns.shape[1]
    for visit in order:
        i, probe = visit // probes, visit % probes
        turn, least = turns[i, probe], scores[i, last]
        for row in range(spans[i, probe, 0], spans[i, probe, 1]):
            score = np.float32(0)
            for d in range(_DIMENSIONS):
                score += queries[i, turn, d] * members[np.uint64(row), d]
            if score > least:
                place = last
                while place > 0 and scores[i, place - 1] < score:
                    scores[i, place] = scores[i, place - 1]
                    found[i, place] = found[i, place - 1]
                    place -= 1
                scores[i, place] = score
                found[i, place] = 8 * row + turn
                least = scores[i, last]


@compiled
def _sample(outer: Array, inner: Array, placement: Array, stride: Count, terms: Array) -> int:
    """Fill a column of `terms` for each pixel of `inner` that falls in `outer`; return how many.

    Rows: how the pixel changes with the x scale, x shift, y scale and y shift, then the level in
    `outer`, a one, and the level in `inner`. Levels are counted from mid grey.
    """
    height, width = inner.shape
    outer_height, outer_width = outer.shape
    count, step = 0, 2 / width
    for row in range(1, height - 1, stride):
        y = (2 * row + 1) / height - 1
        for column in range(1, width - 1, stride):
            x = (column + 0.5) * step - 1
            u = placement[0, 0] * x + placement[0, 1] * y + placement[0, 2]
            v = placement[1, 0] * x + placement[1, 1] * y + placement[1, 2]
            u, v = ((u + 1) * outer_width - 1) / 2, ((v + 1) * outer_height - 1) / 2
            if 0 <= u < outer_width - 1 and 0 <= v < outer_height - 1:
                left, top = int(u), int(v)
                u, v = u - left, v - top
                upper = outer[top, left] * (1 - u) + outer[top, left + 1] * u
                lower = outer[top + 1, left] * (1 - u) + outer[top + 1, left + 1] * u
                across = (1.0 * inner[row, column + 1] - inner[row, column - 1]) * width / 4
                down = (1.0 * inner[row + 1, column] - inner[row - 1, column]) * height / 4
                terms[0, count], terms[1, count] = across * x, across
                terms[2, count], terms[3, count] = down * y, down
                terms[4, count], terms[5, count] = upper * (1 - v) + lower * v - 128, 1
                terms[6, count] = inner[row, column] - 128.0
                count += 1
    return count


@compiled
def _least_squares(terms: Array, weights: Array, count: int, system: Array) -> None:
    """Leave in `system[:, 6]` the mix of the first six rows of `terms` that is nearest the last."""
    for a in range(6):
        for b in range(a, 7):
            total = np.float32(0)
            for i in range(count):
                total += weights[i] * terms[a, i] * terms[b, i]
            system[a, b] = system[b, a] = total
        # The damping holds still what the picture does not pin down.
        system[a, a] += count * (20.0 if a < 4 else 1e-3)
    for a in range(6):
        for b in range(6, a - 1, -1):
            system[a, b] /= system[a, a]
        for other in range(6):
            if other != a:
                for b in range(6, a - 1, -1):
                    system[other, b] -= system[other, a] * system[a, b]


@compiled
def align(outer: Array, inner: Array, placement: Array, stride: Count, steps: Count) -> float:
    """Improve `placement` of the grey picture `inner` in `outer`, in place, and return the misfit.

    Inverse compositional Lucas-Kanade (Baker and Matthews, 2004) over the two scales, the two
    shifts, gain and offset, on every `stride`-th pixel. Large residuals weigh less, so that a
    watermark does not pull. The misfit is the share of the edges that disagree, from 0 to 1.
    """
    height, width = inner.shape
    terms = np.empty((7, (height // stride + 1) * (width // stride + 1)), np.float32)
    weights = np.empty(terms.shape[1], np.float32)
    system = np.empty((7, 7))
    gain, offset, spread, misfit = 1.0, 0.0, 40.0, 1.0
    for step in range(steps):
        count = _sample(outer, inner, placement, stride, terms)
        if count < 12:
            return 1.0
        disagreement, edges, total = 0.0, 1.0, 0.0
        for i in range(1, count):
            seen, own = gain * (terms[4, i] - terms[4, i - 1]), terms[6, i] - terms[6, i - 1]
            # Each edge counts about the same, or a watermark's few would outvote the rest.
            share = 1 / (abs(seen) + abs(own) + 8)
            disagreement += abs(seen - own) * share
            edges += 1 - 8 * share
        misfit = disagreement / edges
        for i in range(count):
            terms[6, i] -= gain * terms[4, i] + offset
            weights[i] = spread**2 / (spread**2 + terms[6, i] ** 2)
            total += weights[i] * abs(terms[6, i])
        _least_squares(terms, weights, count, system)
        spread = 1.5 + 3 * total / weights[:count].sum()
        change = system[:, 6]
        gain, offset = gain + change[4], offset + change[5]
        moved = max(abs(change[0]) + abs(change[1]), abs(change[2]) + abs(change[3]))
        if moved > 0.5 or gain < 0.3:
            return misfit if step == 0 else 1.0
        for axis in range(2):
            placement[axis, 2] += placement[axis, 0] * change[1] + placement[axis, 1] * change[3]
            placement[axis, 0] *= 1 + change[0]
            placement[axis, 1] *= 1 + change[2]
        if step > 0 and moved * max(width, height) < 0.08:
            break
    return misfit


@compiled
def align_signatures(
    signatures: Array, pairs: Array, turns: Array, placements: Array, misfits: Array
) -> None:
    """`align` each pair (outer, inner) of signatures, or settle for its turn of the whole frame."""
    for i in range(len(pairs)):
        outer, inner = signatures[pairs[i, 0]], signatures[pairs[i, 1]]
        # As constants, these numbers would each make Numba compile `align` again.
        stride, once, steps = np.int64(2), np.int64(1), np.int64(6)
        unmoved = align(outer, inner, turns[i].copy(), stride, once)
        misfits[i] = align(outer, inner, placements[i], stride, steps)
        # Most copies are not cropped, and a change of tone or a watermark can lead alignment off.
        if unmoved < 1.15 * misfits[i] + 0.01:
            misfits[i] = unmoved
            for cell in range(9):
                placements[i, cell // 3, cell % 3] = turns[i, cell // 3, cell % 3]
