"""Folders of RAW files, made from the shared photos and cached."""

import cv2

from benchmarks.crops import shared_data
from benchmarks.photosets import cached, distinct_copies
from fixtures.tiff import ASCII, BYTE, LONG, SHORT, Tiff


def write_raw(number, path):
    """Laid out as a camera's: a full-size JPEG, and 16 bits for each pixel of the sensor."""
    originals = sorted((shared_data() / "camera").glob("*.jpg"))
    original = originals[number % len(originals)]
    mosaic = cv2.imread(str(original), cv2.IMREAD_GRAYSCALE | cv2.IMREAD_IGNORE_ORIENTATION)
    tiff, size = Tiff(), mosaic.shape[::-1]
    preview = tiff.picture(size, [original.read_bytes()], 8, 6, compression=7)
    sensor = tiff.picture(size, [(mosaic.astype("<u2") * 256 + number).tobytes()], 16, 32803, 1)
    pattern = {254: (LONG, [0]), 33421: (SHORT, [2, 2]), 33422: (BYTE, [0, 1, 1, 2])}
    marks = {
        254: (LONG, [1]),
        271: (ASCII, b"Maker\0"),
        330: (LONG, [tiff.directory(sensor | pattern)]),
        50706: (BYTE, [1, 4, 0, 0]),
    }
    path.write_bytes(tiff.file(preview | marks))


def raw_photos(count):
    return cached("raw", count, write_raw, ".dng")


def raw_photos_without_previews(count):
    return distinct_copies("bare-raw", [shared_data() / "formats/raw/colorchart.dng"], count)
