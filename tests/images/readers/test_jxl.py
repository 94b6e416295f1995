import io

import numpy as np
import pytest
from PIL import Image, ImageOps

import imgsom
from fixtures.photos import draw
from imgsom.images import decode
from imgsom.images.readers import jxl
from imgsom.images.readers.jxl_header import read_header
from tests.images.files import box, difference, exif_of, needs_jxl, saved

CONTAINER = box(b"JXL ", b"\r\n\x87\n") + box(b"ftyp", b"jxl \0\0\0\0jxl ")


def transcoded(orientation, folder):
    """A JPEG, and the JPEG XL file that holds it without loss and copies its orientation."""
    path = folder / "photo.jpg"
    draw(2).save(path, exif=exif_of({"Orientation": orientation}))
    with Image.open(path) as image:
        return path.read_bytes(), saved(image, "JXL", lossless_jpeg=True, effort=1)


@needs_jxl
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_once_wherever_it_is_written(orientation, tmp_path):
    jpeg, restorable = transcoded(orientation, tmp_path)
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(jpeg)))
    exif = exif_of({"Orientation": orientation}).tobytes()
    in_both = restorable.replace(b"jbrd", b"skip")
    assert b"Exif" in in_both
    for data in (restorable, in_both, saved(draw(2), "JXL", exif=exif, effort=1)):
        decoded = decode(data)
        assert (decoded.facts.width, decoded.facts.height) == upright.size
        assert difference(decoded.picture, upright) < 5


@needs_jxl
@pytest.mark.parametrize(
    "extra",
    [box(b"Exif", b"\xff" * 9), box(b"brob", b"Exifnonsense"), b"\0\0\x10\0xml cut"],
    ids=len,
)
def test_a_broken_box_does_not_cost_the_picture(extra):
    codestream = saved(draw(1), "JXL", effort=1)
    decoded = decode(CONTAINER + box(b"jxlc", codestream) + extra)
    assert np.array_equal(decoded.picture, decode(codestream).picture)


@needs_jxl
@pytest.mark.parametrize("size", [(1, 1), (64, 48), (120, 100), (777, 13), (16, 9000)])
def test_the_size_is_read_from_the_header(size):
    assert read_header(saved(Image.new("RGB", size), "JXL", effort=1)).size == size


@needs_jxl
def test_public_files(shared_data):
    folder = shared_data / "formats/jxl"
    assert decode((folder / "animation_spline.jxl").read_bytes()).facts.frames > 1
    assert decode((folder / "bicycles.jxl").read_bytes()).facts.frames == 1
    # Its right edge is white under every alpha, so it has to stay white.
    assert imgsom.load_image(folder / "alpha_premultiplied.jxl")[:, -1].min() > 245


def test_a_vast_picture_is_refused_before_it_is_decoded():
    square_of_100_000 = 0b11 << 1 | 99_999 << 3 | 1 << 33
    with pytest.raises(imgsom.ImageError, match="100000 x 100000 is over the limit"):
        decode(b"\xff\x0a" + square_of_100_000.to_bytes(9, "little"))


def test_without_its_extra_the_error_names_the_extra(monkeypatch):
    monkeypatch.setattr(jxl, "find_spec", lambda name: None)
    monkeypatch.delitem(jxl.sys.modules, "pillow_jxl.pillow_jxl", raising=False)
    jxl._extension.cache_clear()
    with pytest.raises(imgsom.ImageError, match=r"imgsom\[jxl\]"):
        decode(b"\xff\x0a" + bytes(50))
