"""Local derivatives of an image, and their means around the cells of a coarser grid.

Results are flat, row after row, so that each neighbour of every pixel is one slice of one array.
NumPy runs through those several times faster than through two-dimensional slices. The price is a
few meaningless values at the end of each row, which `Stencil.image` leaves out.
"""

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
        self._steps = down, across = steps
        self.shape = image.shape[0] // down, image.shape[1] // across
        self.stride = (image.shape[1] + 2) // across
        padded = cv2.copyMakeBorder(image, 1, 3, 1, 1, cv2.BORDER_REFLECT_101)
        # Pixels that are a step apart come to lie side by side.
        phases = padded.reshape(-1, down, self.stride, across).transpose(1, 3, 0, 2)
        self._phases = phases.reshape(down, across, -1)
        self._size = self.shape[0] * self.stride

    def at(self, y: int, x: int) -> np.ndarray:
        """Each pixel's neighbour `y` rows down and `x` columns right, both from -1 to 1."""
        down, across = self._steps
        start = (y + 1) // down * self.stride + (x + 1) // across
        return self._phases[(y + 1) % down, (x + 1) % across, start : start + self._size]

    def image(self, flat: np.ndarray) -> np.ndarray:
        """A view of a flat result as rows and columns."""
        return flat.reshape(-1, self.stride)[:, : self.shape[1]]

    def gradient(self) -> tuple[Floats, Floats]:
        """Differences between each pixel's two neighbours, along x and y."""
        return self.at(0, 1) - self.at(0, -1), self.at(1, 0) - self.at(-1, 0)

    def curvature(self) -> Curvature:
        across, along = self.at(0, -1) + self.at(0, 1), self.at(-1, 0) + self.at(1, 0)
        laplacian = across + along
        laplacian -= 4 * self.at(0, 0)
        across -= along
        twist = np.add(self.at(-1, -1), self.at(1, 1), out=along)
        twist -= self.at(-1, 1)
        twist -= self.at(1, -1)
        twist *= 0.5
        return Curvature(laplacian, across, twist)

    def pool(self, flat: Floats, out: Floats) -> None:
        """Smoothed means around the cells of `out`, whose sides are 1, 2 or 4 times shorter."""
        plane = self.image(flat)
        if len(plane) == len(out):
            cv2.GaussianBlur(plane, (3, 3), 0, out)
        else:
            cv2.pyrDown(plane if len(plane) == 2 * len(out) else halve(plane), out)


def halve(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def blur(plane: np.ndarray, *, times: int = 1) -> np.ndarray:
    """Smoothed with the weights 1, 2, 1 along both axes."""
    return cv2.GaussianBlur(plane, (2 * times + 1, 2 * times + 1), 0)


def length(x: Floats, y: Floats) -> Floats:
    # cv2.magnitude rounds differently with the arrays' alignment, so equal pictures would differ.
    squares = x * x
    squares += y * y
    return np.sqrt(squares, out=squares)
