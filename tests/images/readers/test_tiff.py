import zlib

import numpy as np
import pytest
from PIL import Image

from fixtures.photos import draw
from fixtures.tiff import ASCII, SHORT, Tiff
from imgsom.images import decode
from tests.images.files import difference, tiff_of

PIXELS = np.asarray(draw(1))


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("big", [False, True])
@pytest.mark.parametrize("compression", [1, 8])
def test_either_byte_order_of_tiff_and_bigtiff(order, big, compression):
    tiff, strip = Tiff(order, big), PIXELS.tobytes()
    strip = zlib.compress(strip) if compression == 8 else strip
    tags = tiff.picture(draw(1).size, [strip], 8, 2, compression=compression)
    decoded = decode(tiff.file(tags | {274: (SHORT, [6]), 272: (ASCII, b"A scanner\0")}))
    assert np.array_equal(decoded.picture, np.rot90(PIXELS, -1))
    assert decoded.facts.camera == "A scanner"


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize(
    ("dtype", "white"),
    [("f2", 1), ("f4", 1), ("f4", 255), ("f8", 1), ("u2", 2**16 - 1), ("u4", 2**32 - 1)],
)
def test_deep_rgb(order, planar, dtype, white):
    pixels = (PIXELS / 255 * white).astype(dtype)
    decoded = decode(tiff_of(pixels, order, planar=planar, tags={274: (SHORT, [8])}))
    assert difference(decoded.picture, np.rot90(PIXELS)) < 0.1
    assert (decoded.facts.width, decoded.facts.height) == (64, 96)


def test_highlights_far_over_white_mean_linear_light():
    light = np.full((64, 64, 3), 0.18, "f4")
    light[:8] = 40
    picture = decode(tiff_of(light)).picture
    assert (picture[0, 0, 0], picture[-1, 0, 0]) == (255, 118)


def test_floating_point_with_alpha_goes_on_white():
    layer = draw(1).convert("RGBA")
    layer.putalpha(102)
    expected = Image.alpha_composite(Image.new("RGBA", layer.size, "white"), layer).convert("RGB")
    assert difference(decode(tiff_of(np.asarray(layer, "f4") / 255)).picture, expected) < 1


def test_pages_that_point_back_at_each_other_are_counted_once():
    tiff = Tiff()
    tags = tiff.picture(draw(1).size, [PIXELS.tobytes()], 8, 2)
    data = tiff.file(tags)
    assert decode(data[:-4] + data[4:8]).facts.frames == 1
