"""A picture's layout, and how far it is from a painted sketch."""

from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from imgsom.errors import InputError
from imgsom.features.base import Floats, Picture
from imgsom.features.palette import lab_from_bytes, lab_to_bytes, quick_lab_bytes, to_lab

LAYOUT_SIDE = 16
_ROUGH_SIDE = 8
_CANVAS = 64
# Painters misplace things, so a sketch is also tried this many of the canvas's pixels aside.
_ROUGH_SHIFTS = (-6, 0, 6)
_SHIFTS = (-9, -6, -3, 0, 3, 6, 9)
_LEAST_PAINT_KEPT = 0.6
# Painters leave out fine detail, and get contrasts right more often than the overall tone.
_LEVEL_WEIGHTS = (0.25, 0.5, 1.0, 1.0)
_TONE_WEIGHT = 0.6


def describe_layout(picture: Picture) -> NDArray[np.uint8]:
    """(LAYOUT_SIDE, LAYOUT_SIDE, 3): the whole frame, whatever its aspect, as L, a and b."""
    return lab_to_bytes(to_lab(_squeezed(picture, LAYOUT_SIDE)))


def rough_layouts(rows: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Flattened layouts at half the side, for `Sketch.rough_distances`."""
    stacked = rows.reshape(-1, LAYOUT_SIDE, 3)
    halved = cv2.resize(stacked, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.asarray(halved, np.uint8).reshape(len(rows), -1)


def guess_rough_layouts(previews: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Likewise for (n, side, side, 3) central squares, each of which stands for its whole frame."""
    return quick_lab_bytes(previews, _ROUGH_SIDE)


class Sketch:
    """From a uint8 (h, w, 4) canvas. Each part counts as much as it is opaque."""

    def __init__(self, canvas: NDArray[np.uint8]) -> None:
        if not canvas[..., 3].any():
            raise InputError("the sketch is empty: paint something first")
        paint = canvas[..., 3:] / np.float32(255)
        small = _squeezed(np.dstack([canvas[..., :3] * paint, paint]), _CANVAS)
        self._rough = _Placings(small, _ROUGH_SIDE, _ROUGH_SHIFTS)
        self._fine = _Placings(small, LAYOUT_SIDE, _SHIFTS)

    def rough_distances(self, columns: NDArray[np.uint8]) -> Floats:
        """(n,) for `rough_layouts` in n columns: the misfit of the best placing."""
        return np.asarray(self._rough.misfits(columns).min(axis=0))

    def distances(self, rows: NDArray[np.uint8]) -> Floats:
        """(n,) for flattened layouts in n rows: the mean size of the difference's Haar details.

        They are those of the unbalanced Haar transform, in which a block's mean is weighted by
        paint, so that the edge of a stroke on bare canvas is no edge in the picture.
        """
        best = self._fine.misfits(rows.T).argmin(axis=0)
        paint = self._fine.paint[best]
        gaps = lab_from_bytes(rows.reshape(*paint.shape[:3], 3)) - self._fine.colours[best]
        total = np.zeros(len(rows), np.float32)
        for weight in _LEVEL_WEIGHTS:
            coarse_paint = _block_sums(paint)
            means = _block_sums(gaps * paint) / np.maximum(coarse_paint, 1e-12)
            details = gaps - means.repeat(2, axis=1).repeat(2, axis=2)
            total += weight * (np.abs(details) * paint).sum(axis=(1, 2, 3))
            gaps, paint = means, coarse_paint
        total += _TONE_WEIGHT * np.abs(gaps).sum(axis=(1, 2, 3))
        return np.asarray(total * self._fine.penalties[best] / 100, np.float32)


class _Placings:
    """A sketch at several shifts, each as (side, side) colours and paint that sums to 1."""

    def __init__(self, premultiplied: Floats, side: int, shifts: tuple[int, ...]) -> None:
        margin = max(shifts)
        padded = np.pad(premultiplied, ((margin, margin), (margin, margin), (0, 0)))
        moves = np.array(list(product(shifts, shifts)))
        views = np.stack(
            [_squeezed(padded[y : y + _CANVAS, x : x + _CANVAS], side) for y, x in moves + margin]
        )
        amounts = views[..., 3].sum(axis=(1, 2))
        kept = amounts >= _LEAST_PAINT_KEPT * amounts.max()
        views, moves = views[kept], moves[kept]
        self.colours = to_lab(views[..., :3] / np.maximum(views[..., 3:], 1e-12))
        self.paint = views[..., 3:] / amounts[kept, None, None, None]
        self.penalties = (1 + np.hypot(*moves.T) / _CANVAS).astype(np.float32)
        # The squared gap is a polynomial in the stored bytes, so matrix products give it.
        zero = lab_from_bytes(np.zeros(3, np.uint8))
        step = lab_from_bytes(np.ones(3, np.uint8)) - zero
        aim = self.colours - zero
        self._of_squares = (self.paint * step**2).reshape(len(views), -1)
        self._of_values = (-2 * self.paint * step * aim).reshape(len(views), -1)
        self._constant = (self.paint * aim**2).sum(axis=(1, 2, 3))[:, None]
        self._of_tones = step[:, None, None] * self.paint.reshape(len(views), -1)
        self._tones = (self.paint * aim).sum(axis=(1, 2)).T[..., None]

    def misfits(self, columns: NDArray[np.uint8]) -> Floats:
        """(placings, n): the mean squared gap, less most of what the overall tone explains."""
        values = columns.astype(np.float32, order="C")
        channels = values.reshape(-1, 3, values.shape[1]).swapaxes(0, 1)
        tones = np.square(self._of_tones @ channels - self._tones).sum(axis=0)
        squares = self._of_values @ values + self._constant
        squares += self._of_squares @ np.square(values, out=values)
        squares -= (1 - _TONE_WEIGHT**2) * tones
        return np.asarray(squares * self.penalties[:, None] ** 2)


def _squeezed(pixels: np.ndarray, side: int) -> np.ndarray:
    # One side at a time: OpenCV averages areas only when neither side grows.
    narrow = cv2.resize(pixels, (side, len(pixels)), interpolation=cv2.INTER_AREA)
    return cv2.resize(narrow, (side, side), interpolation=cv2.INTER_AREA)


def _block_sums(grids: Floats) -> Floats:
    rows = grids[:, ::2] + grids[:, 1::2]
    return rows[:, :, ::2] + rows[:, :, 1::2]
