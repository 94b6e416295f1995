"""Any mode, depth and profile to 8-bit sRGB on white, at a smaller size."""

import io
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms

from imgsom.images.colour_spaces import ColourSpace, is_formula_cmyk, press_to_srgb
from imgsom.images.picture import Picture, resize

_BAND_PIXELS = 4_000_000
_PROFILE_SPACES = {"RGB": "RGB ", "L": "GRAY", "CMYK": "CMYK"}


def to_srgb(
    image: Image.Image, size: tuple[int, int], colours: bytes | ColourSpace | None
) -> tuple[Picture, NDArray[np.uint8] | None]:
    """A loaded image as sRGB on white, of `size` (width, height), and its alpha if it has any.

    `colours` is its ICC profile or its colour space.
    """
    if isinstance(colours, ColourSpace) and colours.is_hdr and image.has_transparency_data:
        image = _without_hdr(image, size, colours)
        colours = None
    flat, *alpha = _flatten_in_bands(image, size)
    picture = _convert(resize(np.asarray(flat), size), flat.mode, colours)
    return picture, resize(np.asarray(alpha[0]), size) if alpha else None


def _without_hdr(image: Image.Image, size: tuple[int, int], space: ColourSpace) -> Image.Image:
    """Before it goes on white, which in HDR would outshine whatever half covers it."""
    small = np.array(image.convert("RGBA").resize(size, Image.Resampling.BOX))
    small[..., :3] = space.to_srgb(small[..., :3])
    return Image.fromarray(small)


def _convert(pixels: Picture, mode: str, colours: bytes | ColourSpace | None) -> Picture:
    transform = _transform(colours, mode) if isinstance(colours, bytes) and colours else None
    if transform is None and mode == "CMYK" and not is_formula_cmyk(pixels):
        return press_to_srgb(pixels)
    if transform is not None or mode != "RGB":
        small = Image.frombytes(mode, pixels.shape[1::-1], pixels.tobytes())
        pixels = np.asarray(transform.apply(small) if transform else small.convert("RGB"))
    return colours.to_srgb(pixels) if isinstance(colours, ColourSpace) else pixels


def _flatten_in_bands(image: Image.Image, size: tuple[int, int]) -> list[Image.Image]:
    """Flatten and reduce a band at a time, so that a huge image is never held twice."""
    white = _white_level(image)
    # Stopping at four times the final size keeps the partial last row and column from showing.
    factor = max(1, max(image.size) // (4 * max(size)))
    if factor == 1:
        return _flatten(image, white)
    if image.mode in _PROFILE_SPACES and not image.has_transparency_data:
        return [image.reduce(factor)]
    rows = max(1, _BAND_PIXELS // (image.width * factor)) * factor
    reduced_size = -(-image.width // factor), -(-image.height // factor)
    reduced: list[Image.Image] = []
    for top in range(0, image.height, rows):
        band = crop(image, (0, top, image.width, min(top + rows, image.height)))
        layers = _flatten(band, white)
        reduced = reduced or [Image.new(layer.mode, reduced_size) for layer in layers]
        for whole, layer in zip(reduced, layers, strict=True):
            whole.paste(layer.reduce(factor), (0, top // factor))
    return reduced


def crop(image: Image.Image, box: tuple[int, int, int, int]) -> Image.Image:
    """As `Image.crop`, which obeys whatever pixel limit the host program has given Pillow."""
    return image.resize((box[2] - box[0], box[3] - box[1]), Image.Resampling.NEAREST, box)


def _white_level(image: Image.Image) -> float | None:
    """The value that means white in a grey image deeper than 8 bits."""
    if image.mode.startswith("I;16"):
        bits = getattr(image, "tag_v2", {}).get(ExifTags.Base.BitsPerSample, (16,))[0]
        return float(2**bits - 1)
    if image.mode not in ("I", "F"):
        return None
    return usual_white(np.asarray(image.resize((64, 64), Image.Resampling.NEAREST), np.float32))


def usual_white(sample: NDArray[np.generic]) -> float:
    """For numbers that state no range: the usual one that fits, with room for highlights."""
    peak = float(sample[np.isfinite(sample)].max(initial=0))
    return next((level for level in (1.0, 255.0, 65535.0) if peak <= 2 * level), peak)


def to_8_bits(values: NDArray[np.generic], white: float) -> NDArray[np.uint8]:
    scaled = np.nan_to_num(np.asarray(values, np.float32)).clip(0, white) * (255 / white)
    return np.asarray(scaled.round(), np.uint8)


def _flatten(image: Image.Image, white: float | None) -> list[Image.Image]:
    """`image` on white as 8-bit L, RGB or CMYK, which a profile can describe; then any alpha."""
    if white is not None:
        values = np.asarray(image)
        grey = to_8_bits(values, white)
        if "transparency" not in image.info:
            return [Image.fromarray(grey)]
        alpha = (values != image.info["transparency"]) * np.uint8(255)
        image = Image.fromarray(np.dstack([grey, alpha]))
    is_grey = image.mode in ("1", "L", "LA", "La")
    if image.has_transparency_data:
        layer = image.convert("LA" if is_grey else "RGBA")
        page = Image.new("L" if is_grey else "RGB", image.size, "white")
        page.paste(layer, mask=layer)
        return [page, layer.getchannel("A")]
    return [image if image.mode in _PROFILE_SPACES else image.convert("L" if is_grey else "RGB")]


@lru_cache(maxsize=32)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """From `profile` to sRGB; None where the profile is broken, misplaced or sRGB already."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if source.profile.xcolor_space != _PROFILE_SPACES[mode]:
            return None
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None
    if mode == "RGB":
        probe = np.indices((6, 6, 6), np.uint8).reshape(3, 1, -1).T * np.uint8(51)
        change = np.asarray(transform.apply(Image.fromarray(probe)), int) - probe
        if np.abs(change).max() <= 1:
            return None
    return transform
