"""Bytes in, one upright sRGB picture out. The only decoder in imgsom."""

from imgsom.images.decode import DECODER_VERSION, Decoded, decode, decode_canvas, load_image, render
from imgsom.images.facts import Facts
from imgsom.images.limits import (
    MAX_FILE_BYTES,
    MAX_PIXELS,
    NeedsMemoryError,
    read_file,
    read_stream,
)
from imgsom.images.picture import LONGEST_SIDE, Picture, pack, shrink, square, unpack, unpack_grey

__all__ = [
    "DECODER_VERSION",
    "LONGEST_SIDE",
    "MAX_FILE_BYTES",
    "MAX_PIXELS",
    "Decoded",
    "Facts",
    "NeedsMemoryError",
    "Picture",
    "decode",
    "decode_canvas",
    "load_image",
    "pack",
    "read_file",
    "read_stream",
    "render",
    "shrink",
    "square",
    "unpack",
    "unpack_grey",
]
