"""A program that uses imgsom keeps its own settings, and they do not change what is decoded."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import ExifTags, GifImagePlugin, Image, ImageFile, PngImagePlugin, TiffImagePlugin

import imgsom
from fixtures.photos import draw, fill
from imgsom.images import decode
from tests.images.files import FORMATS, HAS_JXL, saved, tagged, xmp_of

TURNED = Image.Exif()
TURNED[ExifTags.Base.Orientation] = 6
HOST = """
import copy, pathlib, sys, warnings
import cv2, numba, pillow_heif, scipy.special, scipy.sparse
from PIL import Image, ImageFile, PngImagePlugin

def settings():
    modules = (Image, ImageFile, PngImagePlugin, pillow_heif.options)
    constants = {
        (module.__name__, name): copy.copy(value)
        for module in modules
        for name, value in vars(module).items()
        if name.isupper() and isinstance(value, (int, dict, list, type(None)))
    }
    return constants | {"warnings": list(warnings.filters), "threads": cv2.getNumThreads()}

Image.init()
before = settings()
import imgsom
folder = pathlib.Path(sys.argv[1])
with imgsom.Library(folder / "library", workers=1) as library:
    library.index(folder / "photos")
    for path in folder.glob("outside.*"):
        imgsom.load_image(path)
        assert library.similar(path, k=1)
changed = [key for key, value in settings().items() if before[key] != value]
assert not changed, changed

if (folder / "outside.JXL").exists():
    import pillow_jxl
    assert Image.open(folder / "outside.JXL").size == (96, 64)
"""


def test_decoding_and_searching_change_no_setting(tmp_path):
    fill(tmp_path / "photos", 5)
    for format in FORMATS + ["JXL"] * HAS_JXL:
        (tmp_path / f"outside.{format}").write_bytes(saved(draw(1), format))
    (tmp_path / "outside.dng").write_bytes(tagged("RAW"))
    result = subprocess.run([sys.executable, "-c", HOST, tmp_path], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.filterwarnings("error")
def test_the_hosts_settings_change_no_picture(monkeypatch):
    wide = draw(1, (2100, 40)).convert("RGBA")
    files = [saved(draw(1), format) for format in FORMATS + ["JXL"] * HAS_JXL]
    files += [saved(wide), saved(wide, "TIFF", compression="tiff_lzw"), tagged("RAW")]
    files += [saved(wide, "TIFF", compression="tiff_lzw", exif=TURNED)]
    files += [saved(draw(1), "GIF", disposal=2), tagged("PNG", xmp=xmp_of('dc:title="Bay"'))]
    expected = [decode(data) for data in files]
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    monkeypatch.setattr(Image, "OPEN", {})
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    monkeypatch.setattr(PngImagePlugin, "MAX_TEXT_CHUNK", 1)
    monkeypatch.setattr(TiffImagePlugin, "READ_LIBTIFF", True)
    monkeypatch.setattr(
        GifImagePlugin, "LOADING_STRATEGY", GifImagePlugin.LoadingStrategy.RGB_ALWAYS
    )
    for data, before in zip(files, expected, strict=True):
        assert np.array_equal(decode(data).picture, before.picture)
        assert decode(data).facts == before.facts


@pytest.mark.parametrize("format", FORMATS)
def test_a_host_that_loads_truncated_images_hides_no_cut(format, monkeypatch):
    data = saved(draw(1, (400, 400)), format)
    cut = data[: len(data) * 3 // 4]
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    if format == "JPEG":
        assert decode(cut).facts.truncated
    else:
        with pytest.raises(imgsom.ImageError, match="damaged"):
            decode(cut)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("format", "compression"), [("TIFF", "group4"), ("PNG", None)])
def test_a_scan_over_pillows_own_pixel_limit_is_read(format, compression):
    data = saved(Image.new("1", (14_000, 13_000), 1), format, compression=compression)
    assert decode(data).picture.min() == 255


def test_an_avif_from_a_camera_of_50_megapixels_is_read():
    picture = decode(saved(Image.new("L", (8192, 6144), 200), "AVIF", speed=10)).picture
    assert picture.shape == (192, 256, 3)
    assert np.abs(picture - 200.0).max() <= 2
