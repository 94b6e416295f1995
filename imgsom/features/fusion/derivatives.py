"""Local derivatives of an image, and their means around the cells of a coarser grid.

Results are flat, row after row, so that each neighbour of every pixel is one slice of one array.
NumPy runs through those several times faster than through two-dimensional slices. The price is a
few meaningless values at the end of each row, which `Stencil.image` leaves out.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from imgsom.features.base import Floats


class Curvature(NamedTuple):
    """Second derivatives, in a form that separates what turns with the image."""

    #: Negative on light spots and lines, positive on dark ones.
    laplacian: Floats
    #: The rest of the Hessian, (xx - yy, 2xy): it turns twice as fast as the image.
    bend_x: Floats
    bend_y: Floats


class Stencil:
    """The 3 x 3 neighbourhood of each pixel, with the image mirrored at its borders.

    With `steps` (down, across) of 2, only of every second pixel; such a side must be even.
    """

    def __init__(self, image: np.ndarray, *, steps: tuple[int, int] = (1, 1)) -> None:
        self.shape, self.stride, self._slices = _layout(image.shape, steps)
        padded = cv2.copyMakeBorder(image, 1, 3, 1, 1, cv2.BORDER_REFLECT_101)
        if steps != (1, 1):  # pixels that are a step apart come to lie side by side
            padded = padded.reshape(-1, steps[0], self.stride, steps[1]).transpose(1, 3, 0, 2)
        self._flat = padded.ravel()

    def around(self) -> list[np.ndarray]:
        """The nine pixels of each neighbourhood, in reading order."""
        return [self._flat[part] for part in self._slices]

    def image(self, flat: np.ndarray) -> np.ndarray:
        """A view of a flat result as rows and columns."""
        return flat.reshape(-1, self.stride)[:, : self.shape[1]]

    def gradient(self) -> tuple[Floats, Floats]:
        """Differences between each pixel's two neighbours, along x and y."""
        flat, (up, left, right, down) = self._flat, self._slices[1::2]
        return flat[right] - flat[left], flat[down] - flat[up]

    def curvature(self) -> Curvature:
        up_left, up, up_right, left, centre, right, down_left, down, down_right = self.around()
        across, along = left + right, up + down
        laplacian = across + along
        laplacian -= 4 * centre
        across -= along
        twist = np.add(up_left, down_right, out=along)
        twist -= up_right
        twist -= down_left
        twist *= 0.5
        return Curvature(laplacian, across, twist)

    def pool(self, flat: Floats, out: Floats) -> None:
        """Smoothed means around the cells of `out`, whose sides are 1, 2 or 4 times shorter."""
        plane, reduction = self.image(flat), self.shape[0] // len(out)
        if reduction == 1:
            cv2.GaussianBlur(plane, (3, 3), 0, out)
        else:
            cv2.pyrDown(plane if reduction == 2 else halve(plane), out)


@cache
def _layout(
    shape: tuple[int, int], steps: tuple[int, int]
) -> tuple[tuple[int, int], int, list[slice]]:
    """The shape of a stencil's results, the length of their rows, and where each neighbour lies."""
    down, across = steps
    rows, stride = shape[0] // down, (shape[1] + 2) // across
    phase = (shape[0] + 4) // down * stride
    starts = [
        (y % down * across + x % across) * phase + y // down * stride + x // across
        for y in range(3)
        for x in range(3)
    ]
    return (rows, shape[1] // across), stride, [slice(at, at + rows * stride) for at in starts]


def halve(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, None, None, 0.5, 0.5, cv2.INTER_AREA)


def blur(plane: np.ndarray, *, times: int = 1) -> np.ndarray:
    """Smoothed with the weights 1, 2, 1 along both axes."""
    return cv2.GaussianBlur(plane, (2 * times + 1, 2 * times + 1), 0)


def length(x: np.ndarray, y: np.ndarray) -> Floats:
    # cv2.magnitude rounds differently with the arrays' alignment, so equal pictures would differ.
    squares: Floats = x * x
    squares += y * y
    return np.sqrt(squares, out=squares)
