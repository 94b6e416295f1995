"""Camera RAW: a large embedded preview, else a half-size develop by LibRaw."""

import io
import re
import struct
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from PIL import Image
from PIL.ExifTags import Base as Tag

from imgsom.errors import ImageError
from imgsom.images.exif import Directory, first_directory
from imgsom.images.limits import Budget
from imgsom.images.metadata import Metadata
from imgsom.images.picture import LONGEST_SIDE
from imgsom.images.readers import jpeg
from imgsom.images.readers.jpeg_markers import read_header
from imgsom.images.readers.raw_containers import is_truncated, pictures_in, read_metadata
from imgsom.images.readers.source import Source, turned

_SMALLEST_PREVIEW = 640
_WHOLE_SHARE = 0.95  # a full-size preview lacks the sensor's margins
# When the sensor's data cannot be unpacked.
_SMALLEST_LAST_RESORT = 256
_COLOUR_FILTER_ARRAY, _LINEAR_RAW = 32803, 34892
# A mosaic is developed at half size. Data with every colour at every pixel is not.
_MOSAIC_BYTES_PER_PIXEL, _FULL_COLOUR_BYTES_PER_PIXEL = 6, 24
# LibRaw's flip code is an index into this.
_EXIF_ORIENTATION = (1, 2, 4, 3, 5, 8, 6, 7)
_JPEG_START = re.compile(rb"\xff\xd8\xff[\xc0\xc4\xdb\xe0-\xef\xfe]")
_MOST_EMBEDDED_JPEGS = 64
_DOUBLE = 12


def is_raw_tiff(data: bytes) -> bool:
    """Whether a TIFF's first directory gives it away as a camera's RAW file."""
    if b"+" in data[2:4]:  # BigTIFF
        return False
    first = first_directory(data)
    tags = first.entries
    is_thumbnail = first.integer(Tag.NewSubfileType) == 1 or Tag.SubIFDs in tags
    is_sensor_data = _holds(first, _COLOUR_FILTER_ARRAY) or _holds(first, _LINEAR_RAW)
    is_marked = data[8:10] == b"CR" or Tag.DNGVersion in tags
    return is_marked or is_sensor_data or (Tag.Make in tags and is_thumbnail)


def read(data: bytes, budget: Budget, *, is_certain: bool) -> Source | None:
    """None if there is nothing to show. Unless it `is_certain` to be RAW, LibRaw has to know it."""
    import rawpy

    metadata = read_metadata(data)
    with rawpy.RawPy() as raw:
        try:
            raw.open_buffer(io.BytesIO(data))
        except rawpy.LibRawError:
            # A camera that is newer than LibRaw.
            if not is_certain or not (source := _search_for_preview(data, budget)):
                return None
            stated = [
                (d.integer(Tag.ImageWidth), d.integer(Tag.ImageLength)) for d in pictures_in(data)
            ]
            size = max([source.size, *stated])
            orientation = metadata.orientation() if metadata.directories else source.orientation
        else:
            size = raw.sizes.width, raw.sizes.height
            orientation = _EXIF_ORIENTATION[raw.sizes.flip & 7]
            source = _preview_or_develop(raw, data, budget)
    budget.admit(size, 0)

    metadata.directories += source.metadata.directories
    metadata.gps += source.metadata.gps
    metadata.xmp = metadata.xmp or source.metadata.xmp
    # LibRaw falls back on the date of the last change. Only in a DNG can that be an editor's.
    if metadata.taken()[0] is None and Tag.DNGVersion not in first_directory(data).entries:
        _ask_libraw(data, metadata)
    is_preview_upright = (source.size[0] - source.size[1]) * (size[0] - size[1]) < 0
    return replace(
        source,
        metadata=metadata,
        orientation=1 if orientation >= 5 and is_preview_upright else orientation,
        frames=1,
        truncated=source.truncated or is_truncated(data),
        sensor_size=turned(size, orientation),
    )


def _preview_or_develop(raw: Any, data: bytes, budget: Budget) -> Source:
    import rawpy

    budget.admit((raw.sizes.width, raw.sizes.height), 0)
    preview = None
    with suppress(rawpy.LibRawError, NotImplementedError, SyntaxError, ValueError, ImageError):
        thumb = raw.extract_thumb()
        is_jpeg = thumb.format == rawpy.ThumbFormat.JPEG
        preview = jpeg.read(thumb.data, budget) if is_jpeg else _from_array(thumb.data)
    # Only a view at 100% is worth every pixel of the sensor.
    side = max(raw.sizes.width, raw.sizes.height)
    is_whole = budget.longest >= side > LONGEST_SIDE
    enough = _WHOLE_SHARE * side if is_whole else budget.longest // 2
    if preview and max(preview.size) >= max(_SMALLEST_PREVIEW, enough):
        return preview

    is_full_colour = data.startswith(b"FOVb") or any(
        _holds(d, _LINEAR_RAW) for d in pictures_in(data)
    )
    bytes_per_pixel = (
        _FULL_COLOUR_BYTES_PER_PIXEL if is_full_colour or is_whole else _MOSAIC_BYTES_PER_PIXEL
    )
    budget.admit((raw.sizes.raw_width, raw.sizes.raw_height), bytes_per_pixel)
    try:
        pixels = raw.postprocess(half_size=not is_whole, use_camera_wb=True, user_flip=0)
        developed = _from_array(pixels)
    except rawpy.LibRawError as error:
        preview = _search_for_preview(data, budget) or preview
        if preview and max(preview.size) >= _SMALLEST_LAST_RESORT:
            return preview
        raise ImageError(f"damaged RAW file ({type(error).__name__})") from error
    return replace(developed, metadata=preview.metadata) if preview else developed


def _search_for_preview(data: bytes, budget: Budget) -> Source | None:
    """The largest ordinary colour JPEG in the file. Sensor data and masks are other kinds."""
    found = []
    for match in islice(_JPEG_START.finditer(data), _MOST_EMBEDDED_JPEGS):
        with suppress(SyntaxError):
            header = read_header(data, match.start())
            if header.mode == "RGB" and not header.is_lossless:
                found.append((max(header.size), match.start()))
    for longest, start in sorted(found, reverse=True)[:3]:
        if longest >= _SMALLEST_PREVIEW:
            with suppress(SyntaxError, ValueError, ImageError):
                return jpeg.read(data[start:], budget)
    return None


def _from_array(pixels: Any) -> Source:
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    return Source(image, image.size)


def _holds(directory: Directory, photometric: int) -> bool:
    return directory.integer(Tag.PhotometricInterpretation) == photometric


def _ask_libraw(data: bytes, metadata: Metadata) -> None:
    """Add the date and the exposure from a maker's own fields, as in Canon's CRW."""
    import rawpy

    class HeaderOnly(rawpy.RawPy):  # type: ignore[misc]
        def unpack(self) -> None:
            """rawpy unpacks the sensor before it tells what LibRaw has read from the header."""

    # Besides a date that the system cannot hold: the rawpy of Intel Macs has no `other`.
    errors = rawpy.LibRawError, OSError, ValueError, OverflowError, AttributeError
    with suppress(*errors), HeaderOnly() as raw:
        raw.open_buffer(io.BytesIO(data))
        other = raw.other
        numbers = {
            Tag.ExposureTime: other.shutter_speed,
            Tag.FNumber: other.aperture,
            Tag.ISOSpeedRatings: other.iso_speed,
        }
        entries = {int(tag): (_DOUBLE, 1, struct.pack("<d", n)) for tag, n in numbers.items()}
        metadata.directories.append(Directory(entries=entries))
        if other.timestamp.year > 1970:  # what LibRaw gives for a file with no date
            metadata.created = other.timestamp.isoformat()
