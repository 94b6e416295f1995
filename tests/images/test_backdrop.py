import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from fixtures.photos import draw
from imgsom.images import decode, decode_canvas
from tests.images.files import difference, exif_of, saved


def artwork(ink, text="A&", side=200):
    image = Image.new("RGBA", (side, side), (*ink[:3], 0))
    font = ImageFont.load_default(side * 1.2 / len(text))
    ImageDraw.Draw(image).text((side / 2, side / 2), text, ink, font, "mm")
    return image


def on_white(image):
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def disc(image, radius):
    mask = Image.new("L", image.size)
    ImageDraw.Draw(mask).circle((image.width / 2, image.height / 2), radius, 255)
    return Image.merge("RGBA", [*image.convert("RGB").split(), mask])


def assert_visible(picture, art):
    alpha = np.asarray(art.getchannel("A").resize(picture.shape[1::-1], Image.Resampling.BOX))
    assert picture[alpha > 0.9 * alpha.max()].mean() - picture[alpha == 0].mean() > 40


@pytest.mark.parametrize("format", ["PNG", "GIF", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_white_artwork_stays_visible_in_every_format(format):
    art = artwork((255, 255, 255, 255))
    assert_visible(decode(saved(art, format)).picture, art)


@pytest.mark.parametrize("side", [24, 200, 2400])
@pytest.mark.parametrize("ink", [(255, 255, 255, 255), (250, 245, 230, 255), (255, 255, 255, 90)])
@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_pale_or_faint_artwork_stays_visible_at_any_size(side, ink, mode):
    art = artwork(ink, "H", side)
    assert_visible(decode(saved(art.convert(mode), "TIFF")).picture, art)


def test_a_white_name_beside_a_dark_emblem_shows_both():
    name = artwork((255, 255, 255, 255), "Harbour")
    logo = name.copy()
    ImageDraw.Draw(logo).circle((100, 35), 25, "black")
    picture = decode(saved(logo)).picture
    assert_visible(picture, name)
    assert picture[0, 0].min() - picture[35, 100].max() > 60


def test_a_soft_white_glow_stays_visible():
    glow = Image.new("RGBA", (200, 200), "white")
    glow.putalpha(disc(glow, 50).getchannel("A").filter(ImageFilter.GaussianBlur(15)))
    assert_visible(decode(saved(glow)).picture, glow)


def ordinary_pictures():
    photo = draw(1, (200, 200))
    badge = Image.alpha_composite(Image.new("RGBA", (200, 200), "navy"), artwork((255,) * 4))
    page = on_white(artwork((0, 0, 0, 255), "a line of text"))
    outlined = disc(Image.new("RGB", (200, 200), "white"), 80)
    ImageDraw.Draw(outlined).circle((100, 100), 80, None, "black", 2)
    return {
        "black": artwork((0, 0, 0, 255)),
        "yellow": artwork((255, 230, 0, 255)),
        "faint shadow": artwork((0, 0, 0, 20)),
        "cut-out": disc(photo, 70),
        "cut-out with a white fringe": disc(on_white(disc(photo, 70)), 72),
        "white on a badge": disc(badge, 95),
        "page with round corners": disc(page, 132),
        "outlined white": outlined,
        "nothing": Image.new("RGBA", (200, 200)),
    }


@pytest.mark.parametrize("name", ordinary_pictures())
def test_whatever_shows_on_white_goes_on_white(name):
    image = ordinary_pictures()[name]
    assert difference(decode(saved(image)).picture, on_white(image)) < 0.1


@pytest.mark.parametrize("ink", [(255, 255, 255, 255), (200, 30, 90, 255), (20, 90, 200, 128)])
def test_a_sketch_keeps_its_true_colours_and_alpha(ink):
    art = artwork(ink)
    canvas = decode_canvas((saved(art, exif=exif_of({"Orientation": 8})), ""))
    alpha = np.rot90(np.asarray(art)[..., 3])
    assert np.array_equal(canvas[..., 3], alpha)
    assert np.abs(canvas[alpha == ink[3]].astype(int) - ink).max() <= 1
