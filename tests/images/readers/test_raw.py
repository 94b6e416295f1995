import struct

import numpy as np
import pytest
import rawpy

import imgsom
from fixtures.photos import draw
from fixtures.tiff import ASCII, BYTE, LONG, SHORT, Tiff
from imgsom.images import NeedsMemoryError, decode
from tests.images.files import box, difference, exif_of, saved, xmp_of

SENSOR_SIZE = 900, 600
UNCOMPRESSED, JPEG_XL = 1, 52546
TAKEN, EXIF_TAKEN = "2019-03-21T11:04:22", "2019:03:21 11:04:22"


def preview(longest=720, **options):
    return saved(draw(1, (longest, longest * 2 // 3)), "JPEG", **options)


def dng(compression=UNCOMPRESSED, longest=720, tags=None):
    """Linear sensor data, which shows another picture than the preview."""
    tiff = Tiff()
    small = tiff.picture((longest, longest * 2 // 3), [preview(longest)], 8, 6, compression=7)
    linear = (np.asarray(draw(2, SENSOR_SIZE), "<u2") * 257).tobytes()
    sensor = tiff.picture(SENSOR_SIZE, [linear], 16, 34892, compression=compression)
    marks = {
        254: (LONG, [1]),
        271: (ASCII, b"Maker\0"),
        330: (LONG, [tiff.directory(sensor | {254: (LONG, [0])})]),
        36867: (ASCII, EXIF_TAKEN.encode() + b"\0"),
        50706: (BYTE, [1, 7, 0, 0]),
    }
    return tiff.file(small | marks | (tags or {}))


@pytest.fixture
def without_unpacking(monkeypatch):
    class Guarded(rawpy.RawPy):
        def unpack(self):
            pytest.fail("the sensor's data was unpacked")

    monkeypatch.setattr(rawpy, "RawPy", Guarded)


@pytest.mark.parametrize("compression", [UNCOMPRESSED, JPEG_XL])
def test_a_large_preview_and_the_date_need_no_unpacking(compression, without_unpacking):
    decoded = decode(dng(compression, tags={274: (SHORT, [6])}))
    assert np.array_equal(decoded.picture, np.rot90(decode(preview()).picture, -1))
    facts = decoded.facts
    assert (facts.format, facts.taken, facts.height, facts.width) == ("RAW", TAKEN, *SENSOR_SIZE)
    assert (facts.frames, facts.truncated) == (1, False)


def test_unpacking_waits_for_the_memory_check(without_unpacking):
    data = dng(longest=300)
    with pytest.raises(NeedsMemoryError) as raised:
        decode(data, memory=len(data) + 10**6)
    # LibRaw holds four 16-bit numbers for each pixel, twice.
    assert raised.value.needed >= len(data) + 16 * np.prod(SENSOR_SIZE)


@pytest.mark.skipif(rawpy.libraw_version < (0, 22), reason="this LibRaw opens no JPEG XL DNG")
def test_a_small_preview_serves_only_when_the_sensor_cannot():
    small = decode(preview(300)).picture
    assert difference(decode(dng(longest=300)).picture, small) > 10
    assert np.array_equal(decode(dng(JPEG_XL, longest=300)).picture, small)
    with pytest.raises(imgsom.ImageError, match="RAW"):
        decode(dng(JPEG_XL, longest=120))


def test_sensor_data_that_ends_beyond_the_file_is_marked():
    length = struct.pack("<HHII", 279, LONG, 1, 6 * np.prod(SENSOR_SIZE))
    decoded = decode(dng().replace(length, length[:-1] + b"\1"))
    assert decoded.facts.truncated
    assert np.array_equal(decoded.picture, decode(preview()).picture)


def test_a_camera_that_libraw_does_not_know_shows_its_largest_preview():
    tiff = Tiff()
    tiff.put(preview(160) + saved(draw(3, (2000, 1000)).convert("L"), "JPEG") + preview())
    tags = {254: (LONG, [1]), 271: (ASCII, b"Maker\0"), 274: (SHORT, [8])}
    decoded = decode(tiff.file(tags), "new.nef")
    assert np.array_equal(decoded.picture, np.rot90(decode(preview()).picture))
    assert (decoded.facts.format, decoded.facts.camera) == ("RAW", "Maker")


def test_canons_cr3_keeps_its_tags_in_boxes():
    tags = {
        b"CMT1": exif_of({"Make": "Canon", "Model": "Canon EOS R"}),
        b"CMT2": exif_of({"DateTimeOriginal": EXIF_TAKEN, "ISOSpeedRatings": 800}),
    }
    blocks = b"".join(box(kind, exif.tobytes()[6:]) for kind, exif in tags.items())
    data = (
        box(b"ftyp", b"crx \0\0\0\1crx isom")
        + box(b"moov", box(b"uuid", bytes.fromhex("85c0b687820f11e08111f4ce462b6a48") + blocks))
        + box(b"uuid", bytes.fromhex("be7acfcb97a942e89c71999491e3afac") + xmp_of('dc:title="Bay"'))
        + box(b"mdat", preview() + bytes(1000))
    )
    facts = decode(data).facts
    assert (facts.camera, facts.taken, facts.iso) == ("Canon EOS R", TAKEN, 800)
    assert (facts.has_caption, facts.truncated) == (True, False)
    assert decode(data[:-500]).facts.truncated


def test_fujifilms_raf_keeps_its_tags_in_its_preview():
    jpeg = preview(exif=exif_of({"Orientation": 6}, {"DateTimeOriginal": EXIF_TAKEN}))
    places = struct.pack(">6I", 148, len(jpeg), 0, 0, 148 + len(jpeg), 1000)
    data = (b"FUJIFILMCCD-RAW 0201".ljust(84, b"\0") + places).ljust(148, b"\0") + jpeg
    facts = decode(data + bytes(1000)).facts
    assert (facts.taken, facts.width, facts.truncated) == (TAKEN, 480, False)
    assert decode(data + bytes(500)).facts.truncated


@pytest.mark.skipif(not hasattr(rawpy.RawPy, "other"), reason="this rawpy tells no date")
def test_an_early_cameras_only_date_is_read_without_unpacking(without_unpacking):
    tiff = Tiff()
    small = tiff.picture((720, 480), [preview()], 8, 6, compression=7)
    mosaic = tiff.picture(SENSOR_SIZE, [bytes(2 * np.prod(SENSOR_SIZE))], 16, 32803, samples=1)
    tags = {
        271: (ASCII, b"Canon\0"),
        272: (ASCII, b"Early\0"),
        306: (ASCII, EXIF_TAKEN.encode() + b"\0"),
    }
    facts = decode(tiff.file(small | tags | {330: (LONG, [tiff.directory(mosaic)])})).facts
    assert (facts.format, facts.taken) == ("RAW", TAKEN)


def test_a_view_at_full_size_has_every_pixel_of_the_sensor(shared_data):
    data = (shared_data / "formats/raw/colorchart.dng").read_bytes()
    facts = decode(data).facts
    whole = decode(data, longest=max(facts.width, facts.height)).picture
    assert whole.shape == (facts.height, facts.width, 3)
