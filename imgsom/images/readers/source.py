"""What every reader returns."""

import struct
from contextlib import suppress
from dataclasses import dataclass, field

from PIL import Image, ImageFile

from imgsom.images.colour_spaces import ColourSpace
from imgsom.images.metadata import Metadata

# No real profile or XMP packet comes near it, and a compression bomb stops there.
MOST_METADATA_BYTES = 32 * 1024**2


@dataclass(frozen=True)
class Source:
    image: Image.Image
    """Loaded, and perhaps already scaled down."""
    size: tuple[int, int]
    """Of `image` at full scale."""
    metadata: Metadata = field(default_factory=Metadata)
    orientation: int = 1
    """What `image` still needs."""
    colours: bytes | ColourSpace | None = None
    """An ICC profile or a colour space. With neither, it is sRGB."""
    frames: int = 1
    truncated: bool = False
    sensor_size: tuple[int, int] | None = None
    """Upright, where `image` only stands in for a RAW file's picture."""

    @property
    def upright_size(self) -> tuple[int, int]:
        return self.sensor_size or turned(self.size, self.orientation)


def turned(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    return (size[1], size[0]) if orientation >= 5 else size


def load_whole(image: ImageFile.ImageFile) -> None:
    """Raise where the data runs out, even if the host has set `LOAD_TRUNCATED_IMAGES`."""
    assert image.fp is not None
    read = getattr(image, "load_read", image.fp.read)

    def read_more(count: int) -> bytes:
        with suppress(IndexError, struct.error):
            if piece := read(count):
                return piece
        raise OSError("the file is truncated")

    vars(image)["load_read"] = read_more
    try:
        image.load()
    finally:
        del vars(image)["load_read"]  # the cycle would keep the pixels until a collection
