import io
import os
import struct
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

import imgsom
from imgsom.images import MAX_FILE_BYTES, NeedsMemoryError, decode, formats, pack, square, unpack
from imgsom.images.jxl import jxl_size
from tests.photos import draw

pillow_heif.register_heif_opener()
FORMATS = ["JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF"]


def saved(image, format="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def difference(picture, image):
    return np.abs(picture.astype(int) - np.asarray(image)).mean()


def png_header(width, height):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    chunk = struct.pack(">I", 13) + header + struct.pack(">I", zlib.crc32(header))
    return b"\x89PNG\r\n\x1a\n" + chunk + b"\0\0\0\0IDAT"


@pytest.mark.parametrize("format", FORMATS)
def test_the_content_decides_the_format(format, tmp_path):
    path = tmp_path / "misnamed.NEF"
    path.write_bytes(saved(draw(1), format))
    picture = imgsom.load_image(path)
    assert picture.dtype == np.uint8
    assert picture.flags.writeable
    assert difference(picture, draw(1)) < 5


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_once(format, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(saved(draw(2), exif=exif))))
    decoded = decode(saved(draw(2), format, exif=exif.tobytes()))
    assert (decoded.facts.width, decoded.facts.height) == upright.size
    assert difference(decoded.picture, upright) < 5


@pytest.mark.parametrize(
    ("size", "shape"),
    [
        ((1, 1), (1, 1, 3)),
        ((4000, 10), (1, 256, 3)),
        ((3, 1200), (256, 1, 3)),
        ((3000, 2000), (171, 256, 3)),
        ((100, 50), (50, 100, 3)),
    ],
)
@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_any_size_fits_256_pixels_and_keeps_its_colour(size, shape, format):
    picture = decode(saved(Image.new("RGB", size, (200, 30, 90)), format)).picture
    assert picture.shape == unpack(pack(picture)).shape == shape
    assert difference(unpack(pack(picture)), (200, 30, 90)) < 2
    assert difference(square(picture, 8), (200, 30, 90)) < 2


def test_a_huge_image_shrunk_in_bands_matches_a_plain_resize():
    large = draw(3).resize((3301, 2603))
    picture = decode(saved(large.convert("RGBA"), "TIFF")).picture
    assert difference(picture, large.resize((256, 202), Image.Resampling.BOX)) < 1


@pytest.mark.parametrize(
    ("mode", "colour", "expected"),
    [
        ("RGBA", (255, 0, 0, 0), (255, 255, 255)),
        ("RGBA", (0, 0, 255, 51), (204, 204, 255)),
        ("LA", (0, 102), (153, 153, 153)),
        ("I;16", 65535 // 5, (51, 51, 51)),
        ("F", 0.4, (102, 102, 102)),
        ("F", 102.0, (102, 102, 102)),
        ("F", float("nan"), (0, 0, 0)),
        ("I", 65535 // 5, (51, 51, 51)),
        ("CMYK", (255, 0, 255, 0), (0, 255, 0)),
        ("1", 1, (255, 255, 255)),
    ],
)
def test_every_mode_becomes_srgb_on_white(mode, colour, expected):
    picture = decode(saved(Image.new(mode, (5, 4), colour), "TIFF")).picture
    assert picture[2, 2].tolist() == list(expected)


@pytest.mark.parametrize(
    ("mode", "colour"), [("P", 0), ("L", 7), ("I;16", 700), ("RGB", (1, 2, 3))]
)
def test_a_colour_keyed_as_transparent_becomes_white(mode, colour):
    picture = decode(saved(Image.new(mode, (4, 4), colour), transparency=colour)).picture
    assert picture.min() == 255


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "TIFF", "MPO"])
def test_the_first_frame_stands_for_an_animation(format):
    data = saved(draw(4), format, save_all=True, append_images=[draw(5)])
    assert difference(decode(data).picture, draw(4)) < 5


def test_a_broken_profile_or_exif_block_does_not_cost_the_picture():
    data = saved(draw(6), "JPEG", icc_profile=b"nonsense" * 40, exif=b"Exif\0\0MM\0*\xff\xff\xff")
    assert difference(decode(data).picture, draw(6)) < 5


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2019:03:21 11:04:22", "2019-03-21T11:04:22"),
        ("2019-03-21T11:04:22+01:00", "2019-03-21T11:04:22"),
        ("0000:00:00 00:00:00", None),
        ("    :  :     :  :  ", None),
    ],
)
@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_date_taken(text, expected, format):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = text
    assert decode(saved(draw(7), format, exif=exif.tobytes())).facts.taken == expected


@pytest.mark.parametrize("progressive", [False, True])
def test_a_slightly_truncated_jpeg_is_read(progressive):
    image = draw(8, (256, 192))
    data = saved(image, "JPEG", progressive=progressive)
    assert (
        difference(decode(data[: len(data) * 95 // 100]).picture[:160], np.asarray(image)[:160]) < 5
    )


def test_a_mostly_missing_jpeg_is_refused():
    data = saved(draw(8, (256, 192)), "JPEG")
    with pytest.raises(imgsom.ImageError, match="more than half"):
        decode(data[: len(data) // 4])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a picture"),
        (b"P6 1 1 255 abc", "not a picture"),
        (b"\xff\xd8\xff\xe0 and then nothing", "damaged"),
        (b"FUJIFILMCCD-RAW " + bytes(500), "damaged RAW"),
        (png_header(20_000, 15_000), "250 million pixels"),
        (png_header(90_000, 90_000), "250 million pixels"),
    ],
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_errors_name_the_file_and_the_cause(data, cause, tmp_path):
    (tmp_path / "bad.jpg").write_bytes(data)
    with pytest.raises(imgsom.ImageError, match=f"bad.jpg: .*{cause}"):
        imgsom.load_image(tmp_path / "bad.jpg")


def test_what_is_no_readable_file_is_refused_at_once(tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    with open(tmp_path / "vast.jpg", "wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    causes = {"pipe.jpg": "regular", "vast.jpg": "limit", "absent.jpg": "No such", "": "directory"}
    for name, cause in causes.items():
        with pytest.raises(imgsom.ImageError, match=cause):
            imgsom.load_image(tmp_path / name)


def test_the_memory_needed_is_known_from_the_header():
    with pytest.raises(NeedsMemoryError) as raised:
        decode(png_header(10_000, 10_000), memory=10**8)
    assert raised.value.needed >= 4 * 10**8


def test_jpeg_xl_without_its_extra_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_jxl", None)
    formats._register.cache_clear()
    with pytest.raises(imgsom.ImageError, match=r"imgsom\[jxl\]"):
        decode(b"\xff\x0a" + bytes(50))


@pytest.mark.parametrize("size", [(1, 1), (64, 48), (120, 100), (777, 13), (16, 9000)])
@pytest.mark.parametrize("in_a_container", [False, True])
def test_the_size_of_jpeg_xl_is_read_from_its_header(size, in_a_container):
    pytest.importorskip("pillow_jxl", reason="the jxl extra is not installed")
    data = saved(Image.new("RGB", size), "JXL", use_container=in_a_container, effort=1)
    assert jxl_size(data) == size


def test_a_vast_jpeg_xl_is_refused_before_it_is_decoded():
    square_of_100_000 = 0b11 << 1 | 99_999 << 3 | 1 << 33
    with pytest.raises(imgsom.ImageError, match="100000 x 100000 is over the limit"):
        decode(b"\xff\x0a" + square_of_100_000.to_bytes(9, "little"))


SAMPLES = [saved(draw(9, (40, 30)), format) for format in FORMATS]


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=600)
@given(
    data=st.sampled_from(SAMPLES),
    changes=st.lists(st.tuples(st.floats(0, 1, exclude_max=True), st.integers(0, 255)), max_size=6),
    kept=st.one_of(st.just(1.0), st.floats(0, 1)),
)
def test_a_damaged_file_gives_a_picture_or_an_image_error(data, changes, kept):
    damaged = bytearray(data)
    for place, value in changes:
        damaged[int(place**3 * len(data))] = value  # mostly in the header
    try:
        picture = decode(bytes(damaged[: int(kept * len(data))]), memory=10**8).picture
    except (imgsom.ImageError, NeedsMemoryError):
        return
    assert picture.dtype == np.uint8
    assert picture.shape[2] == 3
    assert 1 <= min(picture.shape[:2]) <= max(picture.shape[:2]) <= 256
