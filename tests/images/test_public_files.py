"""Real files of every format, against sizes and likenesses that other decoders gave."""

import csv
import io
import struct

import numpy as np
import pytest
from PIL import Image

import imgsom
from imgsom.images import decode
from tests.images.files import HAS_JXL


def small(path):
    image = Image.fromarray(imgsom.load_image(path))
    return np.asarray(image.resize((48, 48), Image.Resampling.BOX), float)


def test_every_expected_row_holds(shared_data):
    folder = shared_data / "formats"
    rows = list(csv.DictReader((folder / "expected.csv").read_text("utf-8").splitlines()))
    assert len(rows) > 200
    for row in rows:
        path = folder / row["path"]
        if path.suffix == ".jxl" and not HAS_JXL:
            continue
        decoded = decode(path.read_bytes(), path.name)
        expected = int(row["upright_width"]), int(row["upright_height"])
        assert (decoded.facts.width, decoded.facts.height) == expected, path
        assert not decoded.facts.truncated, path
        scale = min(1, 256 / max(expected))
        assert decoded.picture.shape[1::-1] == pytest.approx(np.multiply(expected, scale), abs=1.5)
        if row["same_as"]:
            assert np.abs(small(path) - small(folder / row["same_as"])).mean() < 5, path


@pytest.mark.parametrize(
    ("name", "reference", "most"),
    [
        ("cmyk/ycck_no_profile.jpg", "cmyk/ycck_swop_profile.jpg", 2),
        ("avif/seine_hdr_rec2020.avif", "mpo/seine_sdr_gainmap_srgb.jpg", 11),
    ],
)
def test_colours_come_near_those_of_another_version(shared_data, name, reference, most):
    folder = shared_data / "formats"
    assert np.abs(small(folder / name) - small(folder / reference)).mean() < most


def test_the_crop_box_of_an_avif_shows_the_part_that_it_names(shared_data):
    folder = shared_data / "formats/avif"
    cropped = decode((folder / "kimono.crop.avif").read_bytes(), longest=2000).picture
    whole = np.asarray(Image.open(folder / "kimono.avif"))
    assert np.abs(cropped - whole[39:369, 271:656].astype(int)).mean() < 3


# As ExifTool reads them.
@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("camera/Nikon_D3100.jpg", {"subsecond": 0.9, "camera": "NIKON D3100", "iso": 400}),
        ("camera/Canon_EOS_450D.jpg", {"exposure_time": 0.001, "exposure_bias": -2 / 3}),
        ("camera/Sony_DSC-H9.jpg", {"f_number": 5.6, "has_caption": False}),
        ("formats/heic/IMG_2682.heic", {"taken": "2019-03-21T11:04:22", "has_position": True}),
        ("formats/heic/galaxy_s10plus_rotated.heic", {"has_position": False, "frames": 1}),
        ("formats/heic/iphone_13_pro_max.HEIC", {"camera": "Apple iPhone 13 Pro Max", "frames": 1}),
        ("formats/heic/sony_10bit.hif", {"subsecond": 0.641, "frames": 1}),
        ("formats/mpo/apple_gainmap_new.jpg", {"frames": 1}),
        ("formats/mpo/seine_sdr_gainmap_srgb.jpg", {"frames": 1}),
        ("formats/mpo/sugarshack.mpo", {"frames": 2}),
        ("formats/gif/rotating-squares.gif", {"frames": 30}),
        ("formats/raw/kodak_dc50.kdc", {"f_number": 6.2, "has_caption": False}),
        ("formats/raw/colorchart.dng", {"taken": None, "camera": "Canon EOS Kiss X4"}),
        ("formats/tiff/hopper.Lab.tif", {"taken": None}),
    ],
)
def test_facts(shared_data, name, facts):
    found = decode((shared_data / name).read_bytes(), name).facts
    assert {field: getattr(found, field) for field in facts} == facts


def test_a_cut_heic_whose_thumbnail_is_whole_is_read_and_marked(shared_data):
    data = (shared_data / "formats/heic/IMG_2682.heic").read_bytes()
    cut = decode(data[: len(data) * 9 // 10])
    assert cut.facts.truncated
    assert np.array_equal(cut.picture, decode(data).picture)


@pytest.mark.parametrize("name", ["kodak_dc50.kdc", "colorchart.dng"])
def test_raw_is_known_by_its_content(shared_data, name):
    path = shared_data / "formats/raw" / name
    decoded = decode(path.read_bytes(), "renamed.tif")
    assert decoded.facts.format == "RAW"
    assert max(decoded.picture.shape) == 256


@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, -1), (8, 1)])
def test_a_turned_raw_comes_out_upright(shared_data, orientation, turns):
    data = (shared_data / "formats/raw/colorchart.dng").read_bytes()
    order = "<" if data[:2] == b"II" else ">"
    tag = struct.pack(f"{order}HHI", 274, 3, 1)
    turned = data.replace(
        tag + struct.pack(f"{order}H", 1), tag + struct.pack(f"{order}H", orientation)
    )
    assert np.array_equal(decode(turned).picture, np.rot90(decode(data).picture, turns))


def test_a_200_megapixel_jpeg_is_decoded_small():
    buffer = io.BytesIO()
    Image.new("L", (16_320, 12_240), 90).save(buffer, "JPEG")
    decoded = decode(buffer.getvalue(), memory=50 * 10**6)
    assert (decoded.facts.width, decoded.facts.height, decoded.picture.shape) == (
        16_320,
        12_240,
        (192, 256, 3),
    )
