import io
import json
import os
import struct
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

import imgsom
from fixtures.photos import draw
from imgsom.images import MAX_FILE_BYTES, NeedsMemoryError, decode, pack, square, unpack
from imgsom.images.picture import resize
from tests.images.files import FORMATS, chunk, difference, exif_of, saved, tagged, xmp_of
from tests.systems import needs_pipes


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(61, 140), st.integers(61, 140))
def test_shrinking_gives_the_mean_of_the_area_that_a_pixel_covers(width, height):
    def shares(length):
        return np.repeat(np.eye(length), 60, axis=0).reshape(60, length, length).mean(axis=1)

    pixels = np.asarray(draw(width, (width, height)))
    means = np.einsum("ay,yxc,bx->abc", shares(height), pixels, shares(width), optimize=True)
    error = resize(pixels, (60, 60)) - means
    assert abs(error.mean()) < 0.3
    assert np.abs(error).mean() < 1.5


def png_header(width, height):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + b"\0\0\0\0IDAT"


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
        ("CMYK", (0, 0, 0, 0), (255, 255, 255)),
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
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_errors_name_the_file_and_the_cause(data, cause, tmp_path):
    (tmp_path / "bad.jpg").write_bytes(data)
    with pytest.raises(imgsom.ImageError, match=f"bad.jpg: .*{cause}"):
        imgsom.load_image(tmp_path / "bad.jpg")


def test_what_is_no_readable_file_is_refused_at_once(tmp_path):
    with open(tmp_path / "vast.jpg", "wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    causes = {"vast.jpg": "limit", "absent.jpg": "No such", "": "cannot read"}
    for name, cause in causes.items():
        with pytest.raises(imgsom.ImageError, match=cause):
            imgsom.load_image(tmp_path / name)


@needs_pipes
def test_a_named_pipe_is_refused_without_waiting_for_a_writer(tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    with pytest.raises(imgsom.ImageError, match="regular"):
        imgsom.load_image(tmp_path / "pipe.jpg")


def test_the_memory_needed_is_known_from_the_header():
    with pytest.raises(NeedsMemoryError) as raised:
        decode(png_header(10_000, 10_000), memory=10**8)
    assert raised.value.needed >= 4 * 10**8


SAMPLES = [saved(draw(9, (40, 30)), format) for format in FORMATS] + [
    tagged(
        format,
        exif_of({"Make": "Maker"}, {"ExposureTime": 0.01, "ISOSpeedRatings": 200}),
        xmp_of('exif:FNumber="28/10" xmp:CreateDate="2019-03-21T11:04:22.5"'),
    )
    for format in ("JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF", "RAW")
]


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
        decoded = decode(bytes(damaged[: int(kept * len(data))]), memory=10**8)
    except (imgsom.ImageError, NeedsMemoryError):
        return
    json.dumps(astuple(decoded.facts), allow_nan=False, ensure_ascii=False).encode()
    picture = decoded.picture
    assert picture.dtype == np.uint8
    assert picture.shape[2] == 3
    assert 1 <= min(picture.shape[:2]) <= max(picture.shape[:2]) <= 256
