"""Colour spaces that a file names instead of embedding a profile: wide gamuts, HDR and CMYK."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from imgsom.images.picture import Picture

Floats = NDArray[np.floating]
Primaries = tuple[tuple[float, float], ...]
"""The chromaticities (x, y) of red, green and blue."""

_SRGB: Primaries = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
_P3: Primaries = ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06))
_BT2020: Primaries = ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046))
_D65 = (0.3127, 0.329)
_BT2020_LUMINANCE = np.array([0.2627, 0.678, 0.0593])
# The brightness of a sheet of paper in an HDR picture, by ITU-R BT.2408.
_REFERENCE_WHITE_NITS = 203
# HDR light below this share of white is kept. What is brighter shares the rest of the range.
_KNEE = 0.5


@dataclass(frozen=True)
class ColourSpace:
    primaries: Primaries
    to_light: Callable[[Floats], Floats]
    """From a signal of 0 to 1 to linear light, in which white is 1."""

    @property
    def is_hdr(self) -> bool:
        return self.to_light in (_from_pq, _from_hlg)

    def to_srgb(self, picture: Picture) -> Picture:
        matrix = np.linalg.solve(_to_xyz(_SRGB), _to_xyz(self.primaries))
        light = (self.to_light(picture / np.float32(255)) @ matrix.T.astype(np.float32)).clip(0)
        light = _compress_highlights(light) if self.is_hdr else light.clip(0, 1)
        signal = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
        return (signal * 255).round().astype(np.uint8)


def _from_srgb(signal: Floats) -> Floats:
    return np.where(signal < 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _from_pq(signal: Floats) -> Floats:
    """SMPTE ST 2084."""
    root = signal ** (32 / 2523)
    ratio: Floats = (root - 107 / 128).clip(0) / (2413 / 128 - 2392 / 128 * root)
    return ratio ** (8192 / 1305) * (10_000 / _REFERENCE_WHITE_NITS)


def _from_hlg(signal: Floats) -> Floats:
    """Hybrid log-gamma of ITU-R BT.2100, on its reference display of 1,000 nits."""
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(signal <= 0.5, signal**2 / 3, bright)
    gain: Floats = (scene @ _BT2020_LUMINANCE)[..., None] ** 0.2
    return scene * gain * (1000 / _REFERENCE_WHITE_NITS)


def _compress_highlights(light: Floats) -> Floats:
    """One curve for every picture, so that a crop keeps its tones."""
    excess, room = (light - _KNEE).clip(0), 1 - _KNEE
    return np.asarray(light - excess + room * excess / (excess + room))


def _to_xyz(primaries: Primaries) -> Floats:
    columns = np.array([(x / y, 1, (1 - x - y) / y) for x, y in (*primaries, _D65)]).T
    return np.asarray(columns[:, :3] * np.linalg.solve(columns[:, :3], columns[:, 3]))


ADOBE_RGB = ColourSpace(((0.64, 0.33), (0.21, 0.71), (0.15, 0.06)), lambda signal: signal**2.2)
LINEAR_SRGB = ColourSpace(_SRGB, lambda signal: signal)

# By their numbers in ITU-T H.273. The rest are so near sRGB that viewers take them for it.
_PRIMARIES = {9: _BT2020, 11: _P3, 12: _P3}
_TRANSFERS: dict[int, Callable[[Floats], Floats]] = {
    8: LINEAR_SRGB.to_light,
    16: _from_pq,
    18: _from_hlg,
}


def from_code_points(primaries: int, transfer: int) -> ColourSpace | None:
    """What an `nclx` box or a `cICP` chunk names; None for sRGB."""
    if primaries not in _PRIMARIES and transfer not in _TRANSFERS:
        return None
    return ColourSpace(_PRIMARIES.get(primaries, _SRGB), _TRANSFERS.get(transfer, _from_srgb))


# A Neugebauer model of a SWOP press on coated paper, fitted by least squares. These are the sRGB
# colours, some beyond its gamut, of the 16 overprints. Bit 0 of the row is cyan, bit 3 is black.
_OVERPRINTS = np.array(
    [
        *([255, 255, 255], [-95, 172, 232], [229, 20, 139], [46, 48, 142]),
        *([256, 239, 27], [-27, 163, 78], [229, 38, 36], [53, 53, 55]),
        *([36, 32, 33], [-44, 11, 36], [25, -20, 1], [-9, -21, 8]),
        *([26, 27, -20], [-40, 20, -6], [26, -17, -6], [-14, -21, -22]),
    ],
    np.float32,
)
# How much more than its nominal share each ink covers, as red, green and blue see it.
_DOT_GAINS = np.array(
    [[-0.32, 0.42, 0.81], [0.33, -0.22, 0.12], [0.38, 1.0, -0.11], [-0.18, -0.24, -0.25]],
    np.float32,
)
_TRACE_OF_INK = 12
_HEAVY_INK = 128
_LEAST_SHARE = 0.01


def is_formula_cmyk(inks: Picture) -> bool:
    """Whether (h, w, 4) came from RGB by the plain formula, which the same formula undoes.

    The formula either uses no black, even in shadows, or turns all the grey of every colour into
    black. A separation for a press does neither.
    """
    grey, colour, black = inks[..., :3].min(axis=2), inks[..., :3].max(axis=2), inks[..., 3]
    if black.max() <= _TRACE_OF_INK:
        return bool((grey > _HEAVY_INK).mean() > _LEAST_SHARE)
    shaded = (black > _TRACE_OF_INK) & (colour > _TRACE_OF_INK)
    return bool(shaded.mean() > 0.25 and (grey[shaded] > _TRACE_OF_INK).mean() < 0.1)


def press_to_srgb(inks: Picture) -> Picture:
    """How CMYK (h, w, 4) without a profile prints."""
    rows = []
    for row in np.array_split(inks, -(-inks.size // 2**16)):  # the model holds 24 floats a pixel
        share = row[..., None] / np.float32(255)
        cover = share + _DOT_GAINS * share * (1 - share)
        colours = _OVERPRINTS
        for ink in range(4):
            bare, inked = colours[..., ::2, :], colours[..., 1::2, :]
            colours = bare + (inked - bare) * cover[..., ink, None, :]
        rows.append(colours[..., 0, :].round().clip(0, 255).astype(np.uint8))
    return np.concatenate(rows)
