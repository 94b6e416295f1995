"""Real files of every format, against sizes and likenesses that other decoders gave."""

import csv
import io
import struct
from contextlib import suppress
from importlib.util import find_spec

import numpy as np
import pytest
from PIL import Image

import imgsom
from imgsom.images import decode


def small(path):
    image = Image.fromarray(imgsom.load_image(path))
    return np.asarray(image.resize((48, 48), Image.Resampling.BOX), float)


def test_every_expected_row_holds(shared_data):
    folder = shared_data / "formats"
    rows = list(csv.DictReader((folder / "expected.csv").read_text().splitlines()))
    assert len(rows) > 200
    for row in rows:
        path = folder / row["path"]
        if "KNOWN" in row["note"] or (path.suffix == ".jxl" and not find_spec("pillow_jxl")):
            with suppress(imgsom.ImageError):
                imgsom.load_image(path)
            continue
        decoded = decode(path.read_bytes(), path.name)
        expected = int(row["upright_width"]), int(row["upright_height"])
        assert (decoded.facts.width, decoded.facts.height) == expected, path
        scale = min(1, 256 / max(expected))
        assert decoded.picture.shape[1::-1] == pytest.approx(np.multiply(expected, scale), abs=1.5)
        if row["same_as"]:
            assert np.abs(small(path) - small(folder / row["same_as"])).mean() < 5, path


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
