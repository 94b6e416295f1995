"""Where the kinds of RAW file keep their metadata and their sensor's data."""

import struct
from contextlib import suppress

from PIL.ExifTags import Base as Tag

from imgsom.images.exif import Directory, first_directory
from imgsom.images.metadata import Metadata
from imgsom.images.readers import jpeg
from imgsom.images.readers.boxes import Box
from imgsom.images.readers.jpeg_markers import read_header

_FUJIFILM, _MINOLTA = b"FUJIFILM", b"\0MRM"
# Where a Fujifilm file says at what offset its preview and its sensor data are, and how long.
_FUJIFILM_PREVIEW, _FUJIFILM_SENSOR = 84, 100
_CANON_TAGS = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
_XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")


def read_metadata(data: bytes) -> Metadata:
    metadata = Metadata()
    if data.startswith(_FUJIFILM):
        with suppress(SyntaxError, struct.error):
            (preview,) = struct.unpack_from(">I", data, _FUJIFILM_PREVIEW)
            return jpeg.read_metadata(read_header(data, preview))
    elif data.startswith(_MINOLTA):
        metadata.add_exif(data[: 8 + int.from_bytes(data[4:8])].partition(b"\0TTW")[2][4:])
    elif data[4:8] == b"ftyp":  # Canon's CR3
        file = Box.of_file(data)
        canon = _with_uuid(file.find(b"moov"), _CANON_TAGS)
        camera, photo, gps = (
            first_directory(canon.find(kind).body) for kind in (b"CMT1", b"CMT2", b"CMT4")
        )
        return Metadata([camera, photo], [gps], _with_uuid(file, _XMP).body)
    elif b"HEAPCCDR" not in data[:14] and (first := first_directory(data)).entries:
        metadata.add_tags(first)
    return metadata


def pictures_in(data: bytes) -> list[Directory]:
    """The directories of a RAW file that is a standard TIFF: previews and sensor data."""
    if not data.startswith((b"II*\0", b"MM\0*")):
        return []
    first = first_directory(data)
    return [*first.chain(), *first.children(Tag.SubIFDs)]


def is_truncated(data: bytes) -> bool:
    if data.startswith(_FUJIFILM):
        fields = data[_FUJIFILM_SENSOR : _FUJIFILM_SENSOR + 8]
        return int.from_bytes(fields[:4]) + int.from_bytes(fields[4:]) > len(data)
    if data[4:8] == b"ftyp":
        return Box.of_file(data).find(b"mdat").is_cut
    return any(directory.is_cut() for directory in pictures_in(data))


def _with_uuid(parent: Box, uuid: bytes) -> Box:
    """The child of that UUID, from after it."""
    for box in parent.children():
        if box.kind == b"uuid" and box.data.startswith(uuid, box.start):
            return Box(box.data, box.kind, box.start + len(uuid), box.end)
    return Box(b"")
