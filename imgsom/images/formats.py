"""Which format some bytes are, and opening only the formats on the allow-list."""

import io
from functools import cache
from importlib import import_module

from PIL import Image, ImageFile

from imgsom.errors import ImageError
from imgsom.images.limits import MAX_PIXELS, UnavailableError

_SIGNATURES = {
    "JPEG": (b"\xff\xd8\xff",),
    "PNG": (b"\x89PNG\r\n\x1a\n",),
    "GIF": (b"GIF87a", b"GIF89a"),
    "TIFF": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
    "BMP": (b"BM",),
    "JXL": (b"\xff\x0a", b"\0\0\0\x0cJXL \r\n\x87\n"),
    # Olympus (three), Panasonic, Fujifilm, Minolta, Sigma, old Canon, Phase One.
    "RAW": (
        *(b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"FUJIFILM", b"\0MRM", b"FOVb"),
        *(b"II\x1a\0\0\0HEAPCCDR", b"IIII"),
    ),
}
_PILLOW_PLUGINS = {
    "AVIF": "Avif",
    "BMP": "Bmp",
    "GIF": "Gif",
    "JPEG": "Jpeg",
    "PNG": "Png",
    "TIFF": "Tiff",
    "WEBP": "WebP",
}
_HEIF_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"}

# Pillow's own limit refuses 200 MP phone photos. Ours is checked on every header.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def identify(data: bytes) -> str | None:
    """The allowed format that `data` starts like, if any."""
    if data[:4] == b"RIFF" and data[8:12] == b"WEBP":
        return "WEBP"
    if data[4:8] == b"ftyp":
        end = min(int.from_bytes(data[:4]), 256)
        brands = {data[start : start + 4] for start in range(8, end, 4)}
        if b"crx " in brands:
            return "RAW"
        if brands & {b"avif", b"avis"}:
            return "AVIF"
        return "HEIF" if brands & _HEIF_BRANDS else None
    return next((name for name, starts in _SIGNATURES.items() if data.startswith(starts)), None)


def open_image(data: bytes, format_name: str) -> ImageFile.ImageFile:
    """Read the header with that format's plug-in and no other."""
    _register(format_name)
    return Image.open(io.BytesIO(data), formats=[format_name])


@cache
def _register(format_name: str) -> None:
    if format_name == "HEIF":
        import pillow_heif

        # Files are decoded side by side, one core each.
        pillow_heif.register_heif_opener(decode_threads=1)
    elif format_name == "JXL":
        try:
            import_module("pillow_jxl")
        except ImportError as error:
            raise UnavailableError(
                "JPEG XL needs the jxl extra: install imgsom[jxl] (uv sync --extra jxl)"
            ) from error
    elif format_name in _PILLOW_PLUGINS:
        import_module(f"PIL.{_PILLOW_PLUGINS[format_name]}ImagePlugin")
    else:
        raise ImageError(f"{format_name} is not a format that imgsom reads")
