"""Any mode, depth and profile to 8-bit sRGB on white, at a smaller size."""

import io
from functools import lru_cache

import numpy as np
from PIL import ExifTags, Image, ImageCms

from imgsom.images.picture import Picture, resize

_BAND_PIXELS = 4_000_000
_PROFILE_SPACES = {"RGB": "RGB ", "L": "GRAY", "CMYK": "CMYK"}


def to_srgb(image: Image.Image, size: tuple[int, int]) -> Picture:
    """A loaded image as sRGB of `size` (width, height)."""
    flat = _flatten_in_bands(image, size)
    pixels = resize(np.asarray(flat), size)
    profile = image.info.get("icc_profile")
    transform = _transform(profile, flat.mode) if isinstance(profile, bytes) else None
    if transform is None and flat.mode == "RGB":
        return pixels
    small = Image.frombytes(flat.mode, size, pixels.tobytes())
    return np.asarray(transform.apply(small) if transform else small.convert("RGB"))


def _flatten_in_bands(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """Flatten and reduce a band at a time, so that a huge image is never held twice."""
    white = _white_level(image)
    # Stopping at four times the final size keeps the partial last row and column from showing.
    factor = max(1, max(image.size) // (4 * max(size)))
    if factor == 1:
        return _flatten(image, white)
    rows = max(1, _BAND_PIXELS // (image.width * factor)) * factor
    reduced = None
    for top in range(0, image.height, rows):
        band = image.crop((0, top, image.width, min(top + rows, image.height)))
        band = _flatten(band, white).reduce(factor)
        reduced = reduced or Image.new(band.mode, (band.width, -(-image.height // factor)))
        reduced.paste(band, (0, top // factor))
    assert reduced is not None
    return reduced


def _white_level(image: Image.Image) -> float | None:
    """The value that means white in a grey image deeper than 8 bits."""
    if image.mode.startswith("I;16"):
        bits = getattr(image, "tag_v2", {}).get(ExifTags.Base.BitsPerSample, (16,))[0]
        return float(2**bits - 1)
    if image.mode not in ("I", "F"):
        return None
    # These modes state no range. Take the usual one that fits, with room for highlights.
    sample = np.asarray(image.resize((64, 64), Image.Resampling.NEAREST), np.float32)
    peak = float(sample[np.isfinite(sample)].max(initial=0))
    return next((level for level in (1.0, 255.0, 65535.0) if peak <= 2 * level), peak)


def _flatten(image: Image.Image, white: float | None) -> Image.Image:
    """`image` as opaque 8-bit L, RGB or CMYK: the modes that a profile can describe."""
    if white is not None:
        values = np.asarray(image, np.float32)
        grey = np.nan_to_num(values).clip(0, white) * (255 / white)
        if "transparency" in image.info:
            grey[values == image.info["transparency"]] = 255
        return Image.fromarray(grey.round().astype(np.uint8))
    is_grey = image.mode in ("1", "L", "LA", "La")
    if image.has_transparency_data:
        layer = image.convert("LA" if is_grey else "RGBA")
        page = Image.new("L" if is_grey else "RGB", image.size, "white")
        page.paste(layer, mask=layer)
        return page
    if image.mode in _PROFILE_SPACES:
        return image
    return image.convert("L" if is_grey else "RGB")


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
