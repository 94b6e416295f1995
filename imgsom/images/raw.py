"""Camera RAW through LibRaw: a large embedded preview, else a half-size develop."""

import io
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from PIL import ExifTags, Image, TiffImagePlugin

from imgsom.errors import ImageError
from imgsom.images.formats import open_image
from imgsom.images.limits import check_memory, check_pixels

_SMALLEST_PREVIEW = 640
_DEVELOP_BYTES_PER_PIXEL = 6
# LibRaw's flip code is an index into this.
_EXIF_ORIENTATION = (1, 2, 4, 3, 5, 8, 6, 7)


@dataclass(frozen=True)
class RawImage:
    image: Image.Image
    size: tuple[int, int]
    """Of the sensor's picture, upright."""
    orientation: int
    """What `image` still needs."""
    taken: str | None


def is_raw_tiff(data: bytes) -> bool:
    """Whether a TIFF's first directory gives it away as a camera's RAW file."""
    if data[8:10] == b"CR":
        return True
    if b"+" in data[2:4]:  # BigTIFF
        return False
    tags = TiffImagePlugin.ImageFileDirectory_v2(data[:8])
    stream = io.BytesIO(data)
    stream.seek(tags.next)
    tags.load(stream)
    base = ExifTags.Base
    is_thumbnail = tags.get(base.NewSubfileType) == 1 or base.SubIFDs in tags
    is_sensor_data = tags.get(base.PhotometricInterpretation) in (32803, 34892)
    return base.DNGVersion in tags or is_sensor_data or (base.Make in tags and is_thumbnail)


def open_raw(data: bytes, longest: int, memory: int | None) -> RawImage | None:
    """None where LibRaw does not take `data` for a RAW file."""
    import rawpy

    try:
        with rawpy.RawPy() as raw:
            raw.open_buffer(io.BytesIO(data))
            width, height = raw.sizes.width, raw.sizes.height
            check_pixels(width, height)
            orientation = _EXIF_ORIENTATION[raw.sizes.flip & 7]
            is_turned = orientation >= 5
            image = None
            with suppress(rawpy.LibRawError, OSError):
                thumb = raw.extract_thumb()
                is_jpeg = thumb.format == rawpy.ThumbFormat.JPEG
                image = open_image(thumb.data, "JPEG") if is_jpeg else Image.fromarray(thumb.data)
            if image is None or max(image.size) < max(_SMALLEST_PREVIEW, longest // 2):
                check_memory(len(data) + width * height * _DEVELOP_BYTES_PER_PIXEL, memory)
                pixels = raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0)
                image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
            elif is_turned and (image.width - image.height) * (width - height) < 0:
                orientation = 1  # this camera stores its preview upright
            size = (height, width) if is_turned else (width, height)
            return RawImage(image, size, orientation, _date_taken(raw.other.timestamp))
    except rawpy.LibRawFileUnsupportedError:
        return None
    except rawpy.LibRawError as error:
        raise ImageError(f"damaged RAW file ({type(error).__name__})") from error


def _date_taken(timestamp: datetime | None) -> str | None:
    # LibRaw gives the start of 1970 for a file with no date.
    return timestamp.isoformat() if timestamp and timestamp.year > 1970 else None
