"""JPEG XL, through the decoder of the `jxl` extra."""

import os
import sys
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any

from PIL import Image

from imgsom.images.limits import Budget, UnavailableError
from imgsom.images.metadata import Metadata
from imgsom.images.readers import jpeg
from imgsom.images.readers.boxes import Box
from imgsom.images.readers.jxl_header import read_header
from imgsom.images.readers.source import MOST_METADATA_BYTES, Source

_CODESTREAM = b"\xff\x0a"
_PARTS = (b"jxlc", b"jxlp")
_NO_EXTRA = "JPEG XL needs the jxl extra: install imgsom[jxl] (uv sync --extra jxl)"


def read(data: bytes, budget: Budget) -> Source:
    boxes = [] if data.startswith(_CODESTREAM) else list(Box.of_file(data).children())
    # A part of the codestream starts with its number.
    parts = [box.body[4 * (box.kind == b"jxlp") :] for box in boxes if box.kind in _PARTS]
    codestream = b"".join(parts) if boxes else data
    header = read_header(codestream)
    budget.admit(header.size, 12, 2 * len(data))
    decoder = _extension().Decoder(num_threads=0)
    try:
        is_jpeg, info, pixels, profile, _ = decoder(data)
    except RuntimeError:
        if not boxes:
            raise
        is_jpeg, info, pixels, profile, _ = decoder(codestream)  # the fault may be in another box

    if is_jpeg:  # restored byte for byte, and not turned
        source = jpeg.read(pixels, replace(budget, longest=max(header.size)))
        has_turn = header.orientation != 1
        return replace(source, orientation=header.orientation) if has_turn else source
    mode = "F" if info.mode == "F;16" else info.mode
    stored = "RGBa" if mode == "RGBA" and header.is_premultiplied else mode
    image = Image.frombytes(mode, (info.width, info.height), pixels, "raw", stored)
    metadata = _metadata(boxes)
    # libjxl has applied the codestream's orientation. Some encoders leave it in Exif alone.
    orientation = metadata.orientation() if header.orientation == 1 else 1
    # Nothing short of decoding tells how many frames there are.
    frames = 2 if header.is_animated else 1
    return Source(image, image.size, metadata, orientation, header.hdr_space or profile, frames)


def _metadata(boxes: list[Box]) -> Metadata:
    contents: dict[bytes, bytes] = {}
    for box in boxes:
        kind = box.body[:4] if box.kind == b"brob" else box.kind
        if kind in (b"Exif", b"xml ") and kind not in contents:
            contents[kind] = _decompress(box.body[4:]) if box.kind == b"brob" else box.body
    metadata = Metadata(xmp=contents.get(b"xml ", b""))
    metadata.add_exif(contents.get(b"Exif", b""))
    return metadata


def _decompress(packed: bytes) -> bytes:
    try:
        import brotli
    except ImportError as error:
        raise UnavailableError(_NO_EXTRA) from error
    with suppress(brotli.error):
        return bytes(brotli.Decompressor().process(packed, output_buffer_limit=MOST_METADATA_BYTES))
    return b""


@cache
def _extension() -> Any:
    """The package's compiled module alone. Importing the package would register it with Pillow."""
    name = "pillow_jxl.pillow_jxl"
    if name in sys.modules:
        return sys.modules[name]
    package = find_spec("pillow_jxl")
    spec = package and PathFinder.find_spec(name, package.submodule_search_locations)
    if spec is None or spec.loader is None:
        raise UnavailableError(_NO_EXTRA)
    # The Windows wheel keeps its DLLs here, where only the package's own import would look.
    libraries = Path(str(spec.origin)).parents[1] / "pillow_jxl_plugin.libs"
    if sys.platform == "win32" and libraries.is_dir():
        os.add_dll_directory(os.fspath(libraries))
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
