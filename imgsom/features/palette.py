"""A picture's main colours, and how far they are from the colours that somebody asks for."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from imgsom.features.base import Floats, Picture

PALETTE_COLOURS = 16
_PATCHES_A_SIDE = 4
_SAMPLE_SIDE = 28
_TO_CONES = np.array(
    [[0.41222, 0.53633, 0.05145], [0.21190, 0.68070, 0.10740], [0.08830, 0.28172, 0.62998]],
    np.float32,
)
_TO_OPPONENTS = np.array(
    [[0.21045, 0.79362, -0.00407], [1.97800, -2.42859, 0.45059], [0.02590, 0.78277, -0.80867]],
    np.float32,
)
_FLARE = 0.004  # without it, shades that all look black lie far apart
_GAINS = np.array([118, 520, 520], np.float32)
_MOST_CHROMA = 300
_LAB_SCALE = np.array([100 / 255, 1, 1], np.float32)
_LAB_OFFSET = np.array([0, 128, 128], np.float32)
_NEAR_AND_FAR = (10.0, 40.0)
_TIE_BREAK = 1e-3
_HALF_WRONG = 20.0
_SLACK = 0.35
_SOFTNESS = 0.04
_ROUNDS = 30


class Wanted(NamedTuple):
    colours: Floats
    """(m, 3), from `to_lab`."""
    shares: Floats
    """(m,), above 0. What they leave of 1 may have any colour."""


def to_lab(rgb: np.ndarray) -> Floats:
    """(..., 3) sRGB from 0 to 255 as lightness and two opponent axes, in about CIELAB's units.

    It is Ottosson's Oklab, since CIELAB takes pure blue for a purple. Strong colours are drawn
    in, since people pick far purer ones than photos have.
    """
    values = np.asarray(rgb, np.float32) / 255
    linear = np.where(values < 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)
    lab = (np.cbrt(linear @ _TO_CONES.T + _FLARE) - _FLARE ** (1 / 3)) @ _TO_OPPONENTS.T
    lab *= _GAINS
    lab[..., 1:] /= 1 + np.hypot(lab[..., 1:2], lab[..., 2:]) / _MOST_CHROMA
    return np.asarray(lab, np.float32)


def lab_to_bytes(lab: np.ndarray) -> NDArray[np.uint8]:
    return np.asarray(np.rint(lab / _LAB_SCALE + _LAB_OFFSET).clip(0, 255), np.uint8)


def lab_from_bytes(stored: NDArray[np.uint8], axis: int = -1) -> Floats:
    """`axis` runs over L, a and b."""
    lab = (np.moveaxis(stored, axis, -1) - _LAB_OFFSET) * _LAB_SCALE
    return np.moveaxis(lab, -1, axis)


def describe_palette(picture: Picture) -> NDArray[np.uint8]:
    """(4, PALETTE_COLOURS): L, a, b and the root of the share of each k-means cluster."""
    # Sampled, since averaging would mix red flowers and green leaves into brown.
    sample = cv2.resize(picture, (_SAMPLE_SIDE,) * 2, interpolation=cv2.INTER_NEAREST_EXACT)
    pixels = to_lab(sample).reshape(-1, 3)
    cv2.setRNGSeed(1)
    stop = (cv2.TERM_CRITERIA_MAX_ITER, 4, 0.0)
    _, labels, centres = cv2.kmeans(
        pixels, PALETTE_COLOURS, np.empty(0, np.int32), stop, 1, cv2.KMEANS_PP_CENTERS
    )
    shares = np.bincount(labels.ravel(), minlength=PALETTE_COLOURS) / len(pixels)
    return np.vstack([lab_to_bytes(centres).T, np.rint(255 * np.sqrt(shares)).astype(np.uint8)])


def guess_palettes(previews: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Flattened palettes for (n, side, side, 3) tiny pictures: each sixteenth is one colour."""
    palettes = np.full((len(previews), 4, PALETTE_COLOURS), 255 / _PATCHES_A_SIDE, np.uint8)
    patches = quick_lab_bytes(previews, _PATCHES_A_SIDE).reshape(-1, PALETTE_COLOURS, 3)
    palettes[:, :3] = patches.transpose(0, 2, 1)
    return palettes.reshape(len(previews), -1)


def quick_lab_bytes(pictures: NDArray[np.uint8], side: int) -> NDArray[np.uint8]:
    """(n, side * side * 3): square pictures shrunk to `side`, as Lab bytes of 16-bit colours."""
    strip = pictures.reshape(-1, *pictures.shape[2:])
    small = cv2.resize(strip, (side, side * len(pictures)), interpolation=cv2.INTER_AREA)
    codes = cv2.cvtColor(small.reshape(1, -1, 3), cv2.COLOR_RGB2BGR565).view(np.uint16)
    padded = _lab_of_codes().take(codes).view(np.uint8)
    return np.asarray(cv2.cvtColor(padded, cv2.COLOR_RGBA2RGB), np.uint8).reshape(len(pictures), -1)


@cache
def _lab_of_codes() -> NDArray[np.uint32]:
    """Padded to four bytes, so that looking one up is a single read."""
    codes = np.arange(1 << 16, dtype=np.uint16).view(np.uint8).reshape(1, -1, 2)
    middles = cv2.cvtColor(codes, cv2.COLOR_BGR5652RGB)[0] | np.array([4, 2, 4], np.uint8)
    return np.pad(lab_to_bytes(to_lab(middles)), ((0, 0), (0, 1))).view(np.uint32).ravel()


class RoughPaletteDistance:
    """How much palettes lack of each wanted colour.

    An area may count for several wanted colours here, which `palette_distances` forbids. Of the
    many palettes that lack nothing of a small share, those with the closest shades come first.
    """

    def __init__(self, wanted: Wanted) -> None:
        # The nearness of two colours is 1 / (1 + (distance / reach)^2). That denominator is linear
        # in a colour's stored bytes, their squares and 1, so one matrix product gives them all.
        aims = np.tile(wanted.colours + _LAB_OFFSET, (len(_NEAR_AND_FAR), 1))
        reaches = np.square(_NEAR_AND_FAR, dtype=np.float32).repeat(len(wanted.colours))[:, None]
        squares = np.square(aims).sum(axis=1, keepdims=True)
        of_squares = np.broadcast_to(_LAB_SCALE**2, aims.shape)
        terms = [-2 * aims * _LAB_SCALE, of_squares, squares + reaches]
        self._terms = np.hstack(terms) / reaches * 255  # as the roots of shares are stored
        own = np.vstack([(wanted.colours / _LAB_SCALE + _LAB_OFFSET).T, 255 * wanted.shares**0.5])
        self._ideal = self._roots_of_amounts(own[..., None])

    def __call__(self, columns: NDArray[np.uint8]) -> Floats:
        """(n,) for flattened palettes in n columns."""
        found = self._roots_of_amounts(columns.reshape(4, PALETTE_COLOURS, -1))
        closeness = np.divide(*np.split(found, 2)).sum(axis=0)
        lacks = np.maximum(self._ideal - found, 0, out=found)
        return np.asarray(np.einsum("mn,mn->n", lacks, lacks) - _TIE_BREAK * closeness)

    def _roots_of_amounts(self, palettes: np.ndarray) -> Floats:
        """(2 m, n): of the share of each palette close to, and loosely near, each wanted colour."""
        powers = np.empty((7, *palettes.shape[1:]), np.float32)
        powers[:3], powers[6] = palettes[:3], 1
        np.square(powers[:3], out=powers[3:6])
        parts = (self._terms @ powers.reshape(7, -1)).reshape(-1, *palettes.shape[1:])
        np.divide(palettes[3].astype(np.float32), parts, out=parts)
        return np.asarray(np.sqrt(np.einsum("mpn,mpn->mn", parts, parts)))


def palette_distances(wanted: Wanted, rows: NDArray[np.uint8]) -> Floats:
    """(n,) from 0 to 1 for flattened palettes in n rows: an earth mover's distance.

    Each wanted colour claims its share of the picture, at the least total cost. It is then
    judged half by the colours that it got and half by their mean, since people and tools name
    one colour for a whole range of shades. Shares are guesses, so a part of each may go to
    whichever wanted colour fits best.
    """
    palettes = rows.reshape(-1, 4, PALETTE_COLOURS).transpose(0, 2, 1)
    colours = lab_from_bytes(palettes[..., :3])
    shares = np.square(palettes[..., 3], dtype=np.float32)
    costs = _wrongness(colours[:, :, None] - wanted.colours)
    demand = np.append(wanted.shares * (1 - _SLACK), wanted.shares.sum() * _SLACK)
    supply = shares / shares.sum(axis=1, keepdims=True)
    flows = _transport(supply, demand, np.dstack([costs, costs.min(axis=2)]))
    is_best = costs.argmin(axis=2)[..., None] == np.arange(len(wanted.shares))
    claimed = flows[..., :-1] + flows[..., -1:] * is_best
    means = claimed.transpose(0, 2, 1) @ colours / claimed.sum(axis=1)[..., None]
    total = (claimed * costs).sum(axis=(1, 2)) + _wrongness(means - wanted.colours) @ wanted.shares
    return np.asarray(total / (2 * wanted.shares.sum()), np.float32)


def _wrongness(differences: Floats) -> Floats:
    """It levels off: where red is wanted, brown is hardly better than green."""
    power = (np.square(differences).sum(axis=-1) / _HALF_WRONG**2) ** 0.75
    return np.asarray(power / (1 + power))


def _transport(supply: Floats, demand: Floats, costs: Floats) -> Floats:
    """(n, colours, m): the cheapest flows that meet `demand`, by Sinkhorn's iteration."""
    demand = np.append(demand, np.float32(max(1 - demand.sum(), 1e-6)))
    # The added column takes what nobody asked for, at no cost.
    ease = np.exp(np.pad(costs, ((0, 0), (0, 0), (0, 1))) / -_SOFTNESS, dtype=np.float64)
    taken = np.ones((len(ease), len(demand)))
    for _ in range(_ROUNDS):
        given = supply / np.einsum("npm,nm->np", ease, taken)
        taken = demand / np.einsum("npm,np->nm", ease, given)
    return np.asarray((given[..., None] * ease * taken[:, None])[..., :-1], np.float32)
