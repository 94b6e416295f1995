"""Files of every format, written here or by Pillow, with the metadata that a test asks for."""

import io
import struct
import zlib
from importlib.util import find_spec

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, PngImagePlugin

from fixtures.photos import draw
from fixtures.tiff import SHORT, Tiff

pillow_heif.register_heif_opener()
HAS_JXL = find_spec("pillow_jxl") is not None
needs_jxl = pytest.mark.skipif(not HAS_JXL, reason="the jxl extra is not installed")
if HAS_JXL:
    import pillow_jxl  # noqa: F401

FORMATS = ["JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF"]
WITH_METADATA = [
    *("JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF", "RAW"),
    pytest.param("JXL", marks=needs_jxl),
]


def saved(image, format="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def difference(picture, image):
    return np.abs(picture.astype(int) - np.asarray(image)).mean()


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def box(kind, body):
    return struct.pack(">I", len(body) + 8) + kind + body


def exif_of(first=None, photo=None, gps=None):
    """Each argument maps the names of tags to values."""
    exif = Image.Exif()
    exif.update({ExifTags.Base[name]: value for name, value in (first or {}).items()})
    if photo:
        exif.get_ifd(ExifTags.IFD.Exif).update({ExifTags.Base[n]: v for n, v in photo.items()})
    if gps:
        exif.get_ifd(ExifTags.IFD.GPSInfo).update({ExifTags.GPS[n]: v for n, v in gps.items()})
    return exif


def xmp_of(attributes="", elements=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF>'
        f"<rdf:Description {attributes}>{elements}</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def tagged(format, exif=None, xmp=b""):
    """A small photo in that format."""
    exif = Image.Exif() if exif is None else exif
    options = {"xmp": xmp} if xmp else {}
    if format == "RAW":
        return _tagged_dng(exif, xmp)
    if format == "PNG" and xmp:
        options = {"pnginfo": PngImagePlugin.PngInfo()}
        options["pnginfo"].add_itxt("XML:com.adobe.xmp", xmp.decode(), zip=True)
    if format == "TIFF" and xmp:
        exif[ExifTags.Base.XMLPacket] = xmp
    if format == "JXL":
        options |= {"compress_metadata": True, "effort": 1}
    return saved(draw(7, (64, 64)), format, exif=exif.tobytes(), **options)


def _tagged_dng(exif, xmp):
    # Pillow writes the 16-bit grey TIFF, and these tags make it a mosaic.
    exif.update({50706: b"\1\4\0\0", 50708: "Test", 33421: (2, 2), 33422: b"\0\1\1\2"})
    if xmp:
        exif[ExifTags.Base.XMLPacket] = xmp
    grey = Image.fromarray(np.asarray(draw(7, (64, 64)).convert("L"), np.uint16) * 257)
    data = saved(grey, "TIFF", exif=exif.tobytes())
    photometric = struct.pack("<HHI", 262, SHORT, 1)
    return data.replace(photometric + b"\1\0", photometric + struct.pack("<H", 32803))


def tiff_of(pixels, order="<", big=False, planar=False, tags=None):
    """RGB or RGBA of any type of number."""
    tiff, (height, width, samples) = Tiff(order, big), pixels.shape
    stored = pixels.astype(pixels.dtype.newbyteorder(order))
    planes = [stored[..., index] for index in range(samples)] if planar else [stored]
    strips = [plane.tobytes() for plane in planes]
    picture = tiff.picture((width, height), strips, 8 * pixels.itemsize, 2, samples)
    picture[339] = SHORT, [3 if pixels.dtype.kind == "f" else 1] * samples
    return tiff.file(picture | ({338: (SHORT, [2])} if samples == 4 else {}) | (tags or {}))
