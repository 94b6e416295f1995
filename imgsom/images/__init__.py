"""Bytes in, one upright sRGB picture out. The only decoder in imgsom."""

from imgsom.images.decode import DECODER_VERSION, Decoded, decode, load_image
from imgsom.images.limits import (
    MAX_FILE_BYTES,
    MAX_PIXELS,
    NeedsMemoryError,
    read_file,
    read_stream,
)
from imgsom.images.picture import LONGEST_SIDE, Picture, pack, shrink, square, unpack

__all__ = [
    "DECODER_VERSION",
    "LONGEST_SIDE",
    "MAX_FILE_BYTES",
    "MAX_PIXELS",
    "Decoded",
    "NeedsMemoryError",
    "Picture",
    "decode",
    "load_image",
    "pack",
    "read_file",
    "read_stream",
    "shrink",
    "square",
    "unpack",
]
