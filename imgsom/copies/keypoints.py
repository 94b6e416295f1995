"""What is kept of each picture to find it again: its blobs, each described in 128 bits.

Blobs are the extrema of a difference of Gaussians (Lowe, 2004). Their descriptors are upright,
which tells more apart than turning each to its own gradient, and bears a tilt of ten degrees. For
a mirrored or turned picture, `turned` rearranges the bits.
"""

from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from imgsom.copies.margins import Plane, content_box
from imgsom.images import Picture

Bits = NDArray[np.uint64]
"""(..., 2). The second word is to the transposed patch what the first is to the patch."""
Keypoints = NDArray[np.void]
"""Of the type `KEYPOINTS`: one record for each picture."""

MOST = 192
KEYPOINTS = np.dtype(
    [
        ("bits", "<u8", (MOST, 2)),
        ("whole", "<u8", 2),  # the descriptor of the whole box
        ("size", "<u2", 2),  # width and height of the picture
        ("box", "<u2", 4),  # see `content_box`
        ("count", "<u4"),
        ("place", "u1", (MOST, 2)),  # x and y in 256ths of the box
        ("scale", "u1", MOST),  # in `STEPS_PER_OCTAVE`, against the box's area
        ("turn", "u1", MOST),  # makes the patch's main slope point one fixed way
    ]
)
STEPS_PER_OCTAVE = 24

# Every box is brought to this many pixels, so that a thumbnail has the blobs of its original.
_AREA = 128 * 96
_MAX_ASPECT = 6
_FIRST_SIGMA, _LEVELS_PER_OCTAVE, _LEVELS = 0.9, 3, 10
_MIN_RESPONSE = 0.05  # in grey levels
_MAX_ELONGATION = 25
# A tight crop finds its original by its own largest blobs.
_SIZE_BONUS = 0.5
_BOX = np.ones((3, 3), np.uint8)
_SIDE = 10
_OFFSETS = np.linspace(-1, 1, _SIDE + 1, dtype=np.float32)[:, None]
_RADIUS = 5  # of a patch, in sigmas
_SLOPE_NOISE = 2
_WHOLE_LEVEL = 4
_BITS_PER_PLANE = 34, 20, 10
RELIABILITY = np.tile(-np.concatenate([np.arange(n) / n for n in _BITS_PER_PLANE]), 2)
"""Of each bit, from -1 to 0: the lower its wave, the less an edit changes it."""


def describe(picture: Picture | Plane) -> Keypoints:
    """One record, of a picture or its grey levels. A flat one has no keypoints."""
    grey = picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    record = np.zeros((), KEYPOINTS)
    record["size"], record["box"] = grey.shape[::-1], content_box(grey)
    left, top, right, bottom = record["box"].tolist()
    grey = grey[top:bottom, left:right]
    aspect = np.clip(grey.shape[1] / grey.shape[0], 1 / _MAX_ASPECT, _MAX_ASPECT)
    size = np.sqrt(_AREA * np.array([aspect, 1 / aspect])).round().astype(int)
    stack = _scale_space(_resized(grey, size.tolist()))
    x, y, level = _blobs(stack)
    whole = cv2.resize(stack[_WHOLE_LEVEL], (_SIDE + 1, _SIDE + 1), interpolation=cv2.INTER_AREA)
    bits, turns = _descriptors(np.dstack([_patches(stack, x, y, level), whole]))
    count = record["count"] = len(x)
    record["bits"][:count], record["whole"], record["turn"][:count] = (
        bits[:-1],
        bits[-1],
        turns[:-1],
    )
    record["place"][:count] = np.clip((np.column_stack([x, y]) + 0.5) * 256 / size, 0, 255)
    record["scale"][:count] = level * STEPS_PER_OCTAVE / _LEVELS_PER_OCTAVE + 0.5
    return record


def turned(bits: Bits, turn: Any) -> Bits:
    """The descriptors of the same patches in a picture that is seen through `TURNS[turn]`."""
    turn = np.asarray(turn)
    flipped = bits ^ _flips()[turn & 3]
    return np.asarray(np.where(turn[..., None] >= 4, flipped[..., ::-1], flipped))


def _resized(grey: Plane, size: list[int]) -> Plane:
    levels: Plane = grey.astype(np.float32)
    shrink = grey.shape[1] / size[0]
    if shrink > 1.2:  # several times faster than averaging areas
        levels = cv2.GaussianBlur(levels, (0, 0), 0.5 * np.sqrt(shrink**2 - 1))
    return cv2.resize(levels, size, interpolation=cv2.INTER_LINEAR)


def _scale_space(plane: Plane) -> Plane:
    stack = np.empty((_LEVELS, *plane.shape), np.float32)
    blur = 0.5
    for level in range(_LEVELS):
        sigma = _FIRST_SIGMA * 2 ** (level / _LEVELS_PER_OCTAVE)
        step = np.sqrt(sigma**2 - blur**2)
        side = 2 * int(3 * step + 0.5) + 1
        plane, blur = cv2.GaussianBlur(plane, (side, side), step, stack[level]), sigma
    return stack


def _blobs(stack: Plane) -> tuple[Plane, Plane, Plane]:
    """The x, y and level of the strongest, between pixels and levels."""
    _, height, width = stack.shape
    rows = stack.reshape(-1, width)
    response = cv2.absdiff(rows[height:], rows[:-height]).reshape(-1, height, width)
    # Few pixels are highest within their level, and only those meet the levels beside it.
    around = cv2.dilate(response.reshape(-1, width), _BOX).reshape(response.shape)
    is_peak = response[1:-1] >= around[1:-1]
    is_peak[:, :2] = is_peak[:, -2:] = is_peak[:, :, :2] = is_peak[:, :, -2:] = False
    peaks, flat = np.flatnonzero(is_peak) + height * width, response.ravel()
    beside = np.maximum(around.take(peaks - height * width), around.take(peaks + height * width))
    peaks = peaks[flat[peaks] >= np.maximum(beside, _MIN_RESPONSE)]
    strides = np.array([1, width, height * width])[:, None]
    own, before, after = flat[peaks], flat[peaks - strides], flat[peaks + strides]
    bend = 2 * own - before - after + 1e-6
    twist = (
        flat[peaks + width + 1]
        + flat[peaks - width - 1]
        - flat[peaks + width - 1]
        - flat[peaks - width + 1]
    ) / 4
    # Along an edge, a blob has no place of its own.
    is_round = (bend[0] + bend[1]) ** 2 < _MAX_ELONGATION * (bend[0] * bend[1] - twist**2)
    level, y, x = np.unravel_index(peaks, response.shape)
    merit = own * is_round * 2 ** (_SIZE_BONUS * level / _LEVELS_PER_OCTAVE)
    best = np.argsort(-merit)[: min(MOST, int(is_round.sum()))]
    places = (np.array([x, y, level]) + (after - before) / (2 * bend))[:, best].astype(np.float32)
    return places[0], places[1], places[2]


def _patches(stack: Plane, x: Plane, y: Plane, level: Plane) -> Plane:
    """(side + 1, side + 1, n)."""
    _, height, width = stack.shape
    if not len(x):
        return np.zeros((_SIDE + 1, _SIDE + 1, 0), np.float32)
    reach = _RADIUS * _FIRST_SIGMA * np.exp2(level / _LEVELS_PER_OCTAVE)
    offsets = _OFFSETS * reach
    across = np.tile(np.clip(x + offsets, 0, width - 1), (_SIDE + 1, 1))
    down = np.clip(y + offsets, 0, height - 1) + height * np.maximum(level.round() - 1, 0)
    samples = cv2.remap(
        stack.reshape(-1, width), across, down.repeat(_SIDE + 1, axis=0), cv2.INTER_LINEAR
    )
    return samples.reshape(_SIDE + 1, _SIDE + 1, -1)


def _descriptors(patches: Plane) -> tuple[Bits, NDArray[np.uint8]]:
    """The signs of low cosine waves of each patch's slopes, and of their strengths."""
    rising, falling = patches[1:, 1:] - patches[:-1, :-1], patches[:-1, 1:] - patches[1:, :-1]
    # Only a slope's direction counts, which no tone curve changes.
    steepness = np.sqrt(rising * rising + falling * falling + np.float32(_SLOPE_NOISE**2))
    rising /= steepness
    falling /= steepness
    across, down = rising + falling, rising - falling
    slant = np.abs(rising) - np.abs(falling)
    words = []
    for slope, waves in zip((across, down), _waves(), strict=True):
        planes = (one.reshape(_SIDE**2, -1) for one in (slope, np.abs(slope), slant))
        words.append(np.concatenate([w @ plane for w, plane in zip(waves, planes, strict=True)]))
    signs = np.ascontiguousarray(np.concatenate(words).T > 0)
    x, y = words[0][0], words[1][0]
    turns = (x < 0) + 2 * (y < 0) + 4 * (np.abs(y) > np.abs(x))
    return np.packbits(signs, axis=1, bitorder="little").view("<u8"), turns.astype(np.uint8)


@cache
def _frequencies() -> list[list[tuple[int, int]]]:
    """Across and down, for the slope, its strength and the slant."""
    every = sorted(np.ndindex(9, 9), key=lambda pair: np.hypot(pair[0] + 0.1, pair[1]))
    kinds = every, every[1:], [(u, v) for u, v in every if u > v]
    return [kind[:count] for kind, count in zip(kinds, _BITS_PER_PLANE, strict=True)]


@cache
def _waves() -> list[list[Plane]]:
    """For each word and each of its planes, a matrix from pixels to coefficients."""
    places = (np.arange(_SIDE) + 0.5) / _SIDE
    cosines = np.cos(np.pi * np.arange(9)[:, None] * places).astype(np.float32)
    grids = [
        np.array([np.outer(cosines[v], cosines[u]) for u, v in kind]) for kind in _frequencies()
    ]
    return [
        [grid.transpose(axes).reshape(len(grid), -1) for grid in grids]
        for axes in ((0, 1, 2), (0, 2, 1))
    ]


@cache
def _flips() -> Bits:
    """(4, 2): the bits that change under no mirror, one across, one down, and both."""
    slope, strength, slant = (np.array(kind) for kind in _frequencies())
    odd = np.concatenate([np.add(slope, (1, 0)), strength, slant + 1]) % 2
    along, other = np.packbits(odd.T.copy(), axis=1, bitorder="little").view("<u8").ravel()
    return np.array([[0, 0], [along, other], [other, along], [along ^ other] * 2], np.uint64)
