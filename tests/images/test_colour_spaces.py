"""Colours are converted here by the standards' published numbers, and the decoder undoes it."""

import struct

import numpy as np
import pytest
from PIL import ExifTags, Image

from fixtures.photos import draw
from imgsom.images import decode
from tests.images.files import chunk, difference, exif_of, saved

PHOTO = draw(3)
# From linear sRGB, by the number of the primaries.
MATRICES = {
    12: [[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]],
    9: [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]],
}
SRGB, PQ, HLG = 13, 16, 18


def linear(image):
    signal = np.asarray(image) / 255
    return np.where(signal < 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def as_image(signal):
    return Image.fromarray((signal * 255).round().astype(np.uint8))


def encoded(light, transfer):
    if transfer == SRGB:
        return np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    if transfer == PQ:
        power = (light * 203 / 10_000) ** 0.1593017578125
        return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    display = light * 203 / 1000
    scene = display * (display @ [0.2627, 0.678, 0.0593])[..., None] ** (-0.2 / 1.2)
    curve = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), curve)


def labelled(image, format, primaries, transfer):
    if format == "PNG":
        data = saved(image)
        return data[:33] + chunk(b"cICP", bytes([primaries, transfer, 0, 1])) + data[33:]
    options = {"chroma": 444} if format == "HEIF" else {"subsampling": "4:4:4"}
    data = saved(image, format, quality=95, **options)
    start = data.index(b"colrnclx") + 8
    return data[:start] + struct.pack(">2H", primaries, transfer) + data[start + 4 :]


@pytest.mark.parametrize("format", ["HEIF", "AVIF", "PNG"])
@pytest.mark.parametrize(("primaries", "transfer"), [(12, SRGB), (9, SRGB), (9, PQ), (9, HLG)])
def test_a_named_colour_space_becomes_srgb(format, primaries, transfer):
    # Dim enough for HDR's highlights to be left as they are.
    expected = Image.fromarray((np.asarray(PHOTO) * 0.7).astype(np.uint8))
    stored = as_image(encoded(linear(expected) @ np.transpose(MATRICES[primaries]), transfer))
    error = difference(decode(labelled(stored, format, primaries, transfer)).picture, expected)
    assert error < min(3, difference(np.asarray(stored), expected) / 2)


@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_highlights_of_hdr_stay_apart_and_clear_stays_white(transfer):
    light = np.repeat([[[0.5], [1], [2], [4], [4]]], 3, axis=2)
    image = as_image(np.dstack([encoded(light, transfer), [[1, 1, 1, 1, 0]]]))
    levels = decode(labelled(image, "PNG", 9, transfer)).picture[0, :, 1].tolist()
    assert levels == sorted(set(levels))
    assert levels[1] > 215
    assert levels[4] == 255


def test_a_cameras_adobe_rgb_without_a_profile():
    matrix = [[0.7152, 0.2848, 0], [0, 1, 0], [0, 0.0412, 0.9588]]
    stored = as_image((linear(PHOTO) @ np.transpose(matrix)) ** (256 / 563))
    exif = exif_of(photo={"ColorSpace": 0xFFFF})
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.IFD.Interop] = {1: "R03"}
    data = saved(stored, "JPEG", quality=100, subsampling=0, exif=exif)
    assert difference(decode(data).picture, PHOTO) < 1 < difference(np.asarray(stored), PHOTO)


# What U.S. Web Coated (SWOP) v2 gives.
@pytest.mark.parametrize(
    ("inks", "colour"),
    [
        ((255, 0, 0, 0), (0, 174, 239)),
        ((0, 255, 0, 0), (236, 0, 140)),
        ((255, 0, 255, 0), (0, 166, 80)),
        ((0, 0, 0, 255), (35, 31, 32)),
        ((0, 0, 0, 128), (147, 149, 152)),
        ((191, 173, 171, 230), (0, 0, 0)),
    ],
)
@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_cmyk_without_a_profile_looks_as_it_prints(inks, colour, format):
    assert difference(decode(saved(Image.new("CMYK", (8, 8), inks), format)).picture, colour) < 10


def test_cmyk_made_by_the_plain_formula_gives_its_rgb_back():
    pixels = np.asarray(PHOTO) // 2
    brightest = pixels.max(axis=2, keepdims=True)
    with_black = as_image(np.dstack([1 - pixels / brightest, 1 - brightest / 255])).tobytes()
    for image in (
        Image.fromarray(pixels).convert("CMYK"),
        Image.frombytes("CMYK", PHOTO.size, with_black),
    ):
        assert difference(decode(saved(image, "JPEG", quality=95)).picture, pixels) < 2


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (8, 1)])
def test_the_crop_box_of_an_avif_applies_before_its_rotation(orientation, turns):
    # Pillow writes no crop box, so one takes the place of a profile of the same length.
    exif = exif_of({"Orientation": orientation})
    data = saved(PHOTO, "AVIF", icc_profile=bytes(28), exif=exif)
    box = struct.pack(">8i", 40, 1, 20, 1, -16, 2, 6, 1)
    cropped = _with_essential_property(data.replace(b"colrprof" + bytes(28), b"clap" + box))
    whole = np.rot90(decode(data).picture, -turns)
    assert np.array_equal(decode(cropped).picture, np.rot90(whole[28:48, 20:60], turns))


def _with_essential_property(data):
    """Mark every property of the one item as essential, as a crop box has to be."""
    start = data.index(b"ipma") + 15
    end = start + data[start - 1]
    return data[:start] + bytes(index | 0x80 for index in data[start:end]) + data[end:]
