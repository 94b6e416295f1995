"""PNG and APNG."""

import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress

from PIL.PngImagePlugin import PngImageFile

from imgsom.images.colour_spaces import from_code_points
from imgsom.images.limits import Budget
from imgsom.images.metadata import Metadata
from imgsom.images.readers.source import MOST_METADATA_BYTES, Source, load_whole

_PICTURE_CHUNK = re.compile(b"PLTE|tRNS|IDAT")
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
# By the colour type in the header. A palette's may have any length.
_TRANSPARENCY_BYTES = {0: 2, 2: 6}


def read(data: bytes, budget: Budget) -> Source:
    view = memoryview(data)
    kept = [view[:8]]
    chunks: dict[bytes, memoryview] = {}
    texts: dict[bytes, tuple[bytes, memoryview]] = {}
    later_frames, is_cut = 0, False
    for kind, start, end in _chunks(data):
        body = view[start:end]
        if kind in (b"IHDR", b"PLTE", b"IDAT") or (
            kind == b"tRNS" and _is_sound_transparency(data, start, end)
        ):
            kept.append(view[start - 8 : end + 4])
        elif kind in _TEXT_CHUNKS:
            keyword = bytes(body[:80]).partition(b"\0")[0]
            texts.setdefault(keyword.lower(), (kind, body[len(keyword) + 1 :]))
        later_frames += kind == b"fcTL" and b"IDAT" in chunks
        is_cut = kind in (b"fcTL", b"fdAT") and end > len(data)
        chunks.setdefault(kind, body)

    image = PngImageFile(io.BytesIO(b"".join(kept)))
    budget.admit(image.size, 4, len(data))
    load_whole(image)

    metadata = _metadata(bytes(chunks.get(b"eXIf", b"")), texts)
    profile = _inflate(bytes(chunks.get(b"iCCP", b"")).partition(b"\0")[2][1:])
    space = from_code_points(*bytes(chunks.get(b"cICP", b"")[:2]).ljust(2))
    colours = space if space and (space.is_hdr or not profile) else profile
    promised = int.from_bytes(chunks.get(b"acTL", b"")[:4])
    truncated = later_frames + 1 < promised and b"IEND" not in chunks
    frames = max(later_frames + 1, promised if truncated else 0)
    orientation = metadata.orientation()
    return Source(image, image.size, metadata, orientation, colours, frames, truncated or is_cut)


def _chunks(data: bytes) -> Iterator[tuple[bytes, int, int]]:
    """Each chunk's type, and where its body starts and ends."""
    position, has_pixels = 8, False
    while position + 8 <= len(data):
        kind, start = data[position + 4 : position + 8], position + 8
        end = start + int.from_bytes(data[position : position + 4])
        has_pixels |= kind == b"IDAT"
        position = end + 4
        if not has_pixels and not data[position + 4 : position + 8].isalpha():
            # The length is wrong. Go on from the next chunk that the picture needs.
            if not (found := _PICTURE_CHUNK.search(data, start + 4)):
                return
            position = found.start() - 4
        yield kind, start, end
        if kind == b"IEND":
            return


def _is_sound_transparency(data: bytes, start: int, end: int) -> bool:
    checksum = int.from_bytes(data[end : end + 4])
    is_whole = end - start >= _TRANSPARENCY_BYTES.get(data[25], 0)
    return is_whole and zlib.crc32(data[start - 4 : end]) == checksum


def _metadata(exif: bytes, texts: dict[bytes, tuple[bytes, memoryview]]) -> Metadata:
    def text(keyword: bytes) -> bytes:
        kind, view = texts.get(keyword, (b"tEXt", b""))
        body = bytes(view)
        if kind == b"iTXt":
            value = body[2:].split(b"\0", 2)[-1]
            return _inflate(value) if body.startswith(b"\1") else value
        return _inflate(body[1:]) if kind == b"zTXt" else body

    def raw_profile(name: bytes) -> bytes:
        """ImageMagick's form: a name and a length, each on a line, and then hexadecimal."""
        with suppress(ValueError, IndexError):
            return bytes.fromhex(text(b"raw profile type " + name).split(b"\n", 3)[3].decode())
        return b""

    metadata = Metadata(
        xmp=text(b"xml:com.adobe.xmp") or raw_profile(b"xmp"),
        iptc=raw_profile(b"iptc"),
        caption=(text(b"description") or text(b"title"))[:200].decode("latin-1"),
        created=text(b"creation time")[:200].decode("latin-1"),
    )
    metadata.add_exif(exif or text(b"exif") or raw_profile(b"exif") or raw_profile(b"app1"))
    return metadata


def _inflate(packed: bytes) -> bytes:
    with suppress(zlib.error):
        return zlib.decompressobj().decompress(packed, MOST_METADATA_BYTES)
    return b""
