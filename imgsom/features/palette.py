"""A picture's main colours, and how far they are from the colours that somebody asks for."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from imgsom.features.base import Floats, Picture

PALETTE_COLOURS = 16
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
_NEAR_AND_FAR = (16.0, 40.0)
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


def rough_palette_distances(wanted: Wanted, columns: NDArray[np.uint8]) -> Floats:
    """(n,) for flattened palettes in n columns: how much they lack of each wanted colour.

    An area may count for several wanted colours here, which `palette_distances` forbids.
    """
    palettes = columns.reshape(4, PALETTE_COLOURS, -1)
    shares = np.square(palettes[3] * np.float32(1 / 255))
    found = _amounts(wanted.colours, lab_from_bytes(palettes[:3], axis=0), shares)
    ideal = _amounts(wanted.colours, wanted.colours.T[..., None], wanted.shares[:, None])
    return np.asarray(np.square(np.maximum(np.sqrt(ideal) - np.sqrt(found), 0)).sum(axis=0))


def _amounts(around: Floats, colours: Floats, shares: Floats) -> Floats:
    """(2 m, n): the share of each palette close to, and loosely near, each colour of `around`."""
    squares = (-2 * around @ colours.reshape(3, -1)).reshape(len(around), *shares.shape)
    squares += np.einsum("cpn,cpn->pn", colours, colours)
    squares += np.square(around).sum(axis=1)[:, None, None]
    amounts = []
    for reach in _NEAR_AND_FAR:
        nearness = reach**2 / (squares + reach**2)
        amounts.append(np.einsum("mpn,mpn,pn->mn", nearness, nearness, shares))
    return np.concatenate(amounts)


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
