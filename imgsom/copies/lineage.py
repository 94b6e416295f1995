"""Which of two files with the same whole frame was made from the other, judged at full size.

A JPEG rounds each block's cosine coefficients to multiples of a step. If it was made from the other
file, the two differ by just that rounding: evenly spread up to half a step. If they agree more
closely, the other file knows its rounding errors, and so was made from it, however large it is.
Where that shows nothing, the copy is the one that has lost highlights, shadows or detail.
"""

import io
from contextlib import suppress
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from imgsom.images import decode

Floats = NDArray[Any]
Levels = NDArray[np.uint8]

_WINDOW = 384
"""Only a central square of this side is compared."""
_LONGEST = 1 << 16
_COSINES = cv2.dct(np.eye(8), flags=cv2.DCT_ROWS).T.astype(np.float32)
_FREQUENCY = np.add.outer(np.arange(8), np.arange(8))
_CHROMA_TO_RGB = np.array([[0, 1.402], [-0.344136, -0.714136], [1.772, 0]])
_TO_RGB = np.c_[np.ones(3), _CHROMA_TO_RGB, -128 * _CHROMA_TO_RGB.sum(axis=1)]
_MAX_RESIZED_FREQUENCY = 3  # above it, much depends on how the picture was resampled
_SMALLEST_SIDE = 16
_METHODS = Image.Resampling.LANCZOS, Image.Resampling.BICUBIC, Image.Resampling.BILINEAR
_FILTER_SIDE, _FILTER_SAMPLES = 7, 4000
_MIN_SAMPLES = 40
_MIN_STEP = 2

# Distances from middle grey, in levels.
_CLIPPED = 125
_FAR_BEYOND_CLIPPED = 138
_MIN_TONE_CHANGE = 5
_MIN_LOST_SHARE = 0.002

# Spread is the median difference, as a share of what rounding gives.
_MAX_SOURCE_SPREAD, _MAX_ALIGNED_SOURCE_SPREAD = 0.8, 0.9
_ROUNDING_SPREADS = 0.99, 1.25
_MAX_COPY_SPREAD = 1.6
_CLEAR_RATIO = 0.75
_MIN_OUTLIER_GAP = 0.01
_MAX_BLURRED_CHROMA = 0.995
_MAX_ENLARGED_DETAIL, _MAX_ROUNDED_DETAIL = 0.01, 0.03


class Original(NamedTuple):
    image: Image.Image
    """In YCbCr."""
    steps: Floats | None
    """(8, 8), of a JPEG's luma."""


class _Fit(NamedTuple):
    """How one JPEG differs from the other file, in its own steps."""

    spread: float = np.inf
    outliers: float = 1
    """The share that differs by more than rounding can."""


def read_original(data: bytes, name: str, *, is_jpeg: bool) -> Original:
    """A JPEG is read as stored, since turning it or converting its colours would hide its steps."""
    if is_jpeg:
        # One that only the full decoder can read counts as a file without steps.
        with suppress(OSError, SyntaxError, ValueError, LookupError):
            image: Any = JpegImageFile(io.BytesIO(data))
            if image.mode in ("L", "RGB"):
                steps = np.reshape(image.quantization[image.layer[0][3]], (8, 8))
                image.draft("YCbCr", None)
                return Original(image.convert("YCbCr"), steps.astype(np.float32))
    picture = decode(data, name, longest=_LONGEST).picture
    return Original(Image.fromarray(picture).convert("YCbCr"), None)


def find_source(first: Original, second: Original) -> int | None:
    """0 or 1; None if nothing shows it. Of two sizes, only a smaller source is ever named."""
    pair = first, second
    if min(*first.image.size, *second.image.size) < _SMALLEST_SIDE:
        return None
    others = _facing(first.image, second.image)
    if first.image.size != others[0].size:
        small = int(others[0].width < first.image.width)
        sides = (small, 1 - small)
        return small if _is_enlarged(*((pair[side], others[side]) for side in sides)) else None
    if (clipped := _more_clipped(first.image, others[0])) is not None:
        return 1 - clipped
    a, b = map(_fit, pair, others)
    low, high = sorted((a.spread, b.spread))
    if low > _MAX_COPY_SPREAD:  # neither was made straight from the other
        return _more_detailed(first, second)
    if low < min(_MAX_ALIGNED_SOURCE_SPREAD, _CLEAR_RATIO * high):
        return int(b.spread < a.spread)
    if abs(a.outliers - b.outliers) > _MIN_OUTLIER_GAP:
        return int(b.outliers > a.outliers)
    # They hold the same, so the one with the finer steps has them in vain.
    one, other = (0 if file.steps is None else file.steps.sum() for file in pair)
    if one != other:
        return int(other > one)
    return _sharper_in_colour(first.image, others[0]) if one else None


def _facing(first: Image.Image, second: Image.Image) -> tuple[Image.Image, Image.Image]:
    """The second turned as the first is, and the first as the second."""
    small = [one.getchannel(0).resize((48, 48), Image.Resampling.BOX) for one in (first, second)]

    def turned(image: Image.Image, its: Image.Image, model: Image.Image) -> Image.Image:
        wanted = np.asarray(model, np.float32).ravel()
        views = np.array([its, *map(its.transpose, Image.Transpose)]).reshape(8, -1)
        best = int((views @ (wanted - wanted.mean())).argmax())
        return image.transpose(list(Image.Transpose)[best - 1]) if best else image

    return turned(second, *small[::-1]), turned(first, *small)


def _window(
    image: Image.Image, size: tuple[int, int], method: Image.Resampling = _METHODS[0]
) -> Levels:
    """The middle of `image` at that size, in whole blocks."""
    sides = np.minimum(size, _WINDOW) // 8 * 8
    corner = (size - sides) // 16 * 8
    box = np.array([corner, corner + sides]) * image.size / size
    return np.asarray(image.resize(sides.tolist(), method, tuple(box.ravel().tolist())))


def _luma(window: Levels) -> Floats:
    """With 0 for middle grey."""
    return np.asarray(cv2.extractChannel(window, 0) - np.float32(128))


def _coefficients(plane: Floats) -> Floats:
    """Each block's, in the place of its pixels."""
    across = (plane.reshape(-1, 8) @ _COSINES.T).reshape(-1, 8, plane.shape[1])
    return np.reshape(_COSINES @ across, plane.shape)


def _in_each_block(table: Floats, plane: Floats) -> Floats:
    return np.tile(table, (plane.shape[0] // 8, plane.shape[1] // 8))


def _unclipped(window: Levels) -> Levels:
    """A mask."""
    least, most = (np.full(3, 128.0 + sign * _CLIPPED) for sign in (-1, 1))
    return np.asarray(cv2.inRange(cv2.transform(window, _TO_RGB), least, most))


def _fit(jpeg: Original, other: Image.Image) -> _Fit:
    """Infinite without enough coefficients that were rounded noticeably."""
    if jpeg.steps is None:
        return _Fit()
    windows = [_window(one, jpeg.image.size) for one in (jpeg.image, other)]
    usable = _unclipped(windows[0]) & _unclipped(windows[1])
    own, theirs = map(_luma, windows)
    theirs, steps = _imitating(theirs, own, usable), _in_each_block(jpeg.steps, own)
    own, theirs = (_coefficients(plane) / steps for plane in (own, theirs))
    tells = (_FREQUENCY > 0) & (jpeg.steps >= _MIN_STEP)
    if other.width > jpeg.image.width:
        tells &= _FREQUENCY <= _MAX_RESIZED_FREQUENCY
    # Near 0, coefficients are too unevenly spread for rounding errors to be even.
    live = np.flatnonzero((np.abs(own) > 1.5) & _in_each_block(tells, own))
    is_whole = cv2.erode(usable, np.ones((8, 8), np.uint8), anchor=(0, 0))[::8, ::8] > 0
    rows, columns = np.divmod(live, own.shape[1])
    sound = live[is_whole[rows // 8, columns // 8]]
    chosen = sound if len(sound) > _MIN_SAMPLES else live
    if len(chosen) < _MIN_SAMPLES:
        return _Fit()
    errors = np.abs(own.take(chosen).round() - theirs.take(chosen))
    return _Fit(4 * float(np.median(errors)), float(np.mean(errors > 0.5)))


def _imitating(plane: Floats, model: Floats, usable: Levels) -> Floats:
    """`plane` under the tone curve and the filter that bring it nearest to `model`."""
    reach = _FILTER_SIDE // 2
    padded = cv2.copyMakeBorder(plane, reach, reach, reach, reach, cv2.BORDER_REFLECT_101)
    around = sliding_window_view(padded, (_FILTER_SIDE, _FILTER_SIDE))
    # An odd step, so that the samples fall on every part of a block.
    places = np.flatnonzero(usable > 0)[:: plane.size // _FILTER_SAMPLES | 1]
    samples = around[np.divmod(places, plane.shape[1])].reshape(len(places), _FILTER_SIDE**2)
    terms = np.column_stack([samples, np.ones(len(places)), plane.take(places) ** 2 / 128])
    normal = terms.T @ terms + np.eye(terms.shape[1])
    weights = np.linalg.solve(normal, terms.T @ model.take(places)).astype(np.float32)
    kernel = weights[:-2].reshape(_FILTER_SIDE, _FILTER_SIDE)
    filtered = cv2.filter2D(plane, -1, kernel, delta=float(weights[-2]))
    return np.asarray(filtered + weights[-1] / 128 * plane**2)


def _more_clipped(first: Image.Image, second: Image.Image) -> int | None:
    """The one whose brightness or contrast was raised until it lost what the other still shows."""
    size = min(first.width, _WINDOW) // 2, min(first.height, _WINDOW) // 2
    samples = (np.asarray(one.resize(size, Image.Resampling.NEAREST)) for one in (first, second))
    a, b = (cv2.transform(one, _TO_RGB).ravel() - np.float32(128) for one in samples)
    usable = np.maximum(np.abs(a), np.abs(b)) < _CLIPPED
    (mean, spread), (other_mean, other_spread) = (
        np.ravel(cv2.meanStdDev(one, mask=usable.view(np.uint8))) for one in (a, b)
    )
    if np.count_nonzero(usable) < _MIN_SAMPLES or min(spread, other_spread) < 1:
        return None
    gain = other_spread / spread
    offset = other_mean - gain * mean
    if 128 * abs(gain - 1) + abs(offset) < _MIN_TONE_CHANGE:
        return None
    unclipped = (b - offset) / gain, gain * a + offset
    lost = [np.mean(np.abs(one) > _FAR_BEYOND_CLIPPED) for one in unclipped]
    return int(lost[1] > lost[0]) if max(lost) > _MIN_LOST_SHARE + 3 * min(lost) else None


def _more_detailed(*pair: Original) -> int | None:
    """A coarse step on the way has left most coefficients at 0, whatever the last step was."""
    floor = np.max([np.full((8, 8), 4), *(one.steps for one in pair if one.steps is not None)], 0)
    planes = (_luma(_window(one.image, one.image.size)) for one in pair)
    a, b = (np.sum(np.abs(_coefficients(one)) > _in_each_block(floor / 2, one)) for one in planes)
    return int(b > a) if min(a, b) < _CLEAR_RATIO * max(a, b) else None


def _sharper_in_colour(*pair: Image.Image) -> int | None:
    """Saving again with the same steps keeps the luma, but resamples and so blurs the chroma."""
    chromas = (_window(one, one.size)[..., 1:].astype(np.float32) for one in pair)
    a, b = (sum(np.sum(np.diff(one, axis=axis) ** 2) for axis in (0, 1)) for one in chromas)
    return int(b > a) if min(a, b) < _MAX_BLURRED_CHROMA * max(a, b) else None


def _is_enlarged(small: tuple[Original, Image.Image], large: tuple[Original, Image.Image]) -> bool:
    """Each is a file, and the other one turned to face it. In doubt the larger is the source."""
    back = _fit(*small).spread
    if back < _MAX_SOURCE_SPREAD:
        return True
    forth = _fit(*large).spread
    if forth < _ROUNDING_SPREADS[0]:
        return False
    is_mere_rounding = forth < _ROUNDING_SPREADS[1]
    if back < np.inf:
        return is_mere_rounding or (back < 1 and forth < _MAX_COPY_SPREAD)
    limit = _MAX_ROUNDED_DETAIL if is_mere_rounding else _MAX_ENLARGED_DETAIL
    return min(_detail_beyond(small[1], small[0].image, one) for one in _METHODS) < limit


def _detail_beyond(large: Image.Image, small: Image.Image, method: Image.Resampling) -> float:
    """What `large` holds beyond an enlargement, as a share of the finest detail that both can."""
    plane = _luma(_window(large, large.size))
    taper = np.outer(np.hanning(plane.shape[0]), np.hanning(plane.shape[1]))
    extra = plane - _luma(_window(small, large.size, method))
    power, unexplained = (cv2.dct((one - one.mean()) * taper) ** 2 for one in (plane, extra))
    rows, columns = np.ogrid[: len(power), : power.shape[1]]
    # 1 is the highest frequency of the small picture.
    frequency = np.maximum(rows / len(power), columns / power.shape[1]) * large.width / small.width
    beyond, within = (frequency > 1.15) & (frequency < 1.6), (frequency > 0.5) & (frequency < 0.9)
    return (
        float(unexplained[beyond].mean() / (power[within].mean() + 1e-9))
        if beyond.any()
        else np.inf
    )
