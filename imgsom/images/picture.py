"""The small picture that stands for a photo, and the form in which it is stored."""

import math
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]
"""An upright sRGB picture of shape (height, width, 3)."""

LONGEST_SIDE = 256
_JPEG_QUALITY = 87
_READ_FLAGS = {
    1: cv2.IMREAD_COLOR_RGB,
    2: cv2.IMREAD_COLOR_RGB | cv2.IMREAD_REDUCED_GRAYSCALE_2,
    4: cv2.IMREAD_COLOR_RGB | cv2.IMREAD_REDUCED_GRAYSCALE_4,
    8: cv2.IMREAD_COLOR_RGB | cv2.IMREAD_REDUCED_GRAYSCALE_8,
}


def fitted_size(width: int, height: int, longest: int) -> tuple[int, int]:
    """(width, height) with neither side over `longest`. Nothing is enlarged."""
    scale = min(1.0, longest / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def resize(pixels: Picture, size: tuple[int, int], *, blurred_from: float = 1.2) -> Picture:
    """Area-average `pixels` to (width, height), or nearly so where that halves no side.

    A reduction under `blurred_from` only samples: at 1.2, the blur gives each neighbour 2%.
    """
    if pixels.shape[1::-1] == size:
        return pixels
    across, down = pixels.shape[1] / size[0], pixels.shape[0] / size[1]
    if not (1 < across < 2 and 1 < down < 2):
        return cast(Picture, cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
    # In a third of the time: linear sampling, after the blur that area averaging has beyond it.
    if max(across, down) > blurred_from:
        pixels = cast(Picture, cv2.GaussianBlur(pixels, (3, 3), _sigma(across), None, _sigma(down)))
    return cast(Picture, cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR))


def _sigma(reduction: float) -> float:
    """Of three Gaussian weights with the variance of a box this wide, less that of one pixel."""
    outer = (reduction**2 - 1) / 24
    return math.sqrt(0.5 / math.log(1 / outer - 2))


def shrink(picture: Picture, longest: int = LONGEST_SIDE) -> Picture:
    """`picture` with neither side over `longest`."""
    return resize(picture, fitted_size(picture.shape[1], picture.shape[0], longest))


def square(picture: Picture, side: int) -> Picture:
    """The central square of `picture`, scaled to (side, side, 3)."""
    height, width = picture.shape[:2]
    kept = min(height, width)
    if kept >= 8 * side:
        kept -= kept % side  # OpenCV is several times quicker on a whole factor
    top, left = (height - kept) // 2, (width - kept) // 2
    return resize(picture[top : top + kept, left : left + kept], (side, side))


def turn_upright(picture: Picture, orientation: int) -> Picture:
    """Apply an Exif orientation, 1 to 8."""
    if orientation >= 5:
        picture = picture.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        picture = picture[:, ::-1]
    if orientation in (3, 4, 7, 8):
        picture = picture[::-1]
    return picture if picture.flags.carray else picture.copy()


def pack(picture: Picture) -> bytes:
    """`picture` as the JPEG that a library stores and a browser shows."""
    if min(picture.shape[:2]) <= 64:
        # Icons and strips have no pixels to spare for halved colour.
        return to_jpeg(picture, 95, full_colour=True)
    return to_jpeg(picture, _JPEG_QUALITY)


def to_jpeg(picture: Picture, quality: int, *, full_colour: bool = False) -> bytes:
    """`full_colour` keeps colour at every pixel, not at every second one."""
    options = [cv2.IMWRITE_JPEG_QUALITY, quality]
    if full_colour:
        options += [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    return cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def unpack(packed: bytes, *, reduce: int = 1) -> Picture:
    """The picture that `pack` made, with its sides divided by `reduce`: 1, 2, 4 or 8."""
    return cast(Picture, cv2.imdecode(np.frombuffer(packed, np.uint8), _READ_FLAGS[reduce]))


def unpack_grey(packed: bytes) -> NDArray[np.uint8]:
    """Its grey levels alone, in two thirds of the time."""
    return cast(Picture, cv2.imdecode(np.frombuffer(packed, np.uint8), cv2.IMREAD_GRAYSCALE))
