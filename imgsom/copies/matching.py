"""Lay one picture over another by their keypoints."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from imgsom.copies.frames import TURNS, Placement, area, of_box
from imgsom.copies.keypoints import MOST, STEPS_PER_OCTAVE, Bits, Keypoints, turned

_MATCHES, _SEEDS = 32, 12
_MAX_DISTANCE = 36
# Lengths are in sides of a square with the first picture's area.
_SEED_TOLERANCE, _SEED_TOLERANCE_PER_LENGTH = 0.02, 0.3
_MAX_OCTAVES_APART = 0.4
_TOLERANCES = (0.05, 0.025, 0.015)
_STIFFNESS = 1e-3
_MIN_INLIERS, _SURE_INLIERS = 5, 12
_GRIPS = np.array([0, 5, 6])  # of `TURNS`: none, and a quarter either way
_MIN_AREA = 1e-3
_MAX_WHOLE_DISTANCE = 30


class Matched(NamedTuple):
    inliers: NDArray[np.int64]
    """(n,): how many pairs of keypoints agree on the placement, up to 32. Chance gives up to 4."""
    placements: Placement
    """(n, 3, 3), of each second picture in the first."""


def likely_placements(first: Keypoints, second: Keypoints, turns: Any) -> list[list[Placement]]:
    """For each pair, the places at which the second picture may lie in the first: often none."""
    inliers, placements = match(first, second, turns)
    is_found = (inliers >= _MIN_INLIERS) & (area(placements) > _MIN_AREA)
    # A picture with little in it, or one stretched far, is known by its whole box.
    boxed = of_box(first) @ TURNS[turns] @ np.linalg.inv(of_box(second))
    is_alike = distances(turned(first["whole"], turns), second["whole"]) <= _MAX_WHOLE_DISTANCE
    is_alike &= inliers < _SURE_INLIERS
    return [
        [placement] * found + [box] * alike
        for placement, found, box, alike in zip(
            placements, is_found.tolist(), boxed, is_alike.tolist(), strict=True
        )
    ]


def inliers_in_any_grip(first: Keypoints, second: Keypoints) -> NDArray[np.int64]:
    """Of `match`, for shots between which the camera may have been turned on its side."""
    inliers = match(first, second).inliers
    apart = distances(turned(first["whole"][:, None], _GRIPS), second["whole"][:, None])
    rows = np.flatnonzero((inliers < _SURE_INLIERS) & (apart.argmin(axis=1) > 0))
    sideways = match(first[rows], second[rows], _GRIPS[apart[rows].argmin(axis=1)]).inliers
    inliers[rows] = np.maximum(inliers[rows], sideways * (sideways > _MIN_INLIERS))
    return inliers


def match(first: Keypoints, second: Keypoints, turns: Any = 0) -> Matched:
    """For n pairs, in which the second picture may be the first seen through `TURNS[turns]`."""
    turns = np.broadcast_to(turns, len(first))
    ours, theirs, is_match = _mutually_nearest(first, second, turns)
    rows = np.arange(len(first))[:, None]
    to_square = [_to_square(one) for one in (first, second)]
    facing = TURNS[turns] @ to_square[1]
    there = _points(first, rows, ours) @ to_square[0].swapaxes(1, 2)
    here = _points(second, rows, theirs) @ facing.swapaxes(1, 2)
    octaves = (first["scale"][rows, ours] - np.float32(1) * second["scale"][rows, theirs]) / (
        STEPS_PER_OCTAVE
    )
    agrees, zoom = _best_seed(there, here, octaves, is_match)
    is_match &= np.abs(octaves - np.log2(zoom)[:, None]) < _MAX_OCTAVES_APART
    for tolerance in _TOLERANCES:
        affine = _fit(there, here, agrees, zoom)
        misses = np.square(here @ affine.swapaxes(1, 2) - there).sum(axis=2)
        agrees = is_match & (misses < tolerance**2 * np.maximum(zoom, 1)[:, None] ** 2)
    between = np.linalg.inv(to_square[0]) @ _fit(there, here, agrees, zoom) @ facing
    return Matched(agrees.sum(axis=1), of_box(first) @ between @ np.linalg.inv(of_box(second)))


def distances(a: Bits, b: Bits) -> NDArray[np.uint8]:
    """How many bits differ."""
    first, second = (np.bitwise_count(a[..., word] ^ b[..., word]) for word in (0, 1))
    return np.asarray(first + second)


def _mutually_nearest(
    first: Keypoints, second: Keypoints, turns: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.bool_]]:
    """(n, matches) each: the keypoints of the closest matches, and which of them are any good."""
    nearest = np.zeros((len(first), MOST), np.intp)
    apart = np.full((len(first), MOST), 255, np.uint8)
    # Word by word in memory, which NumPy compares several times faster.
    words = (
        np.ascontiguousarray(bits.swapaxes(1, 2)).swapaxes(1, 2)
        for bits in (turned(first["bits"], turns[:, None]), second["bits"])
    )
    for row, (a, b, m, n) in enumerate(zip(*words, first["count"], second["count"], strict=True)):
        if m and n:
            table = distances(a[None, :m], b[:n, None])
            nearest[row, :n] = best = table.argmin(axis=1)
            least = table[np.arange(n), best]
            apart[row, :n] = np.where(least == table.min(axis=0)[best], least, 255)
    theirs = np.argsort(apart, axis=1, kind="stable")[:, :_MATCHES]
    rows = np.arange(len(first))[:, None]
    return nearest[rows, theirs], theirs, apart[rows, theirs] <= _MAX_DISTANCE


def _to_square(keypoints: Keypoints) -> Placement:
    """From a box's coordinates to ones that measure both ways alike, and give it an area of 1."""
    sides = keypoints["box"][:, 2:] - keypoints["box"][:, :2].astype(float)
    halves = sides / (2 * np.sqrt(sides.prod(axis=1, keepdims=True)))
    return np.asarray(np.c_[halves, np.ones(len(halves))][:, None] * np.eye(3))


def _points(keypoints: Keypoints, rows: NDArray[Any], chosen: NDArray[Any]) -> NDArray[Any]:
    return np.dstack([(keypoints["place"][rows, chosen] + 0.5) / 128 - 1, np.ones(chosen.shape)])


def _best_seed(
    there: NDArray[Any], here: NDArray[Any], octaves: NDArray[Any], is_match: NDArray[np.bool_]
) -> tuple[NDArray[np.bool_], NDArray[Any]]:
    """One match gives a zoom and a shift. Of the one with most support: that, and the zoom."""
    a, b = ((one[..., 0] + 1j * one[..., 1]).astype(np.complex64) for one in (there, here))
    expected = (b[:, None] - b[:, :_SEEDS, None]) * np.exp2(octaves)[:, :_SEEDS, None]
    miss = np.abs(a[:, None] - a[:, :_SEEDS, None] - expected)
    agrees = miss < _SEED_TOLERANCE + _SEED_TOLERANCE_PER_LENGTH * np.abs(expected)
    agrees &= np.abs(octaves[:, None] - octaves[:, :_SEEDS, None]) < _MAX_OCTAVES_APART
    agrees &= is_match[:, None] & is_match[:, :_SEEDS, None]
    best = agrees[np.arange(len(a)), agrees.sum(axis=2).argmax(axis=1)]
    return best, np.exp2((best * octaves).sum(axis=1) / np.maximum(best.sum(axis=1), 1))


def _fit(
    there: NDArray[Any], here: NDArray[Any], used: NDArray[np.bool_], zoom: NDArray[Any]
) -> Placement:
    """Least squares. What too few points leave open stays as a plain zoom."""
    weighted = (here * used[..., None]).swapaxes(1, 2)
    prior = np.diag([_STIFFNESS, _STIFFNESS, 1e-9])
    pull = prior * np.c_[zoom, zoom, np.ones_like(zoom)][:, None]
    affine = np.linalg.solve(weighted @ here + prior, weighted @ there + pull).swapaxes(1, 2)
    affine[:, 2] = 0, 0, 1
    return np.asarray(affine)
