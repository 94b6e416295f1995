"""What happens to a photo that is reused, and look-alikes that share only a part. All seeded."""

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

from benchmarks import duplicates_edits as light
from benchmarks.duplicates_edits import pick, words

METHODS = [Image.LANCZOS, Image.BICUBIC, Image.BILINEAR]


def any_colour(rng):
    return tuple(rng.integers(256, size=3).tolist())


def straighten(image, rng):
    """By 1 to 10 degrees. Mostly cropped to fit, and sometimes with the corners left empty."""
    degrees = rng.uniform(1, 10) * pick(rng, [-1, 1])
    if rng.random() < 0.2:
        fill = pick(rng, ["black", "white"])
        return image.rotate(degrees, Image.BICUBIC, rng.random() < 0.5, fillcolor=fill)
    angle, size = np.radians(abs(degrees)), np.array(image.size)
    share = 1 / (np.cos(angle) + np.sin(angle) * size.max() / size.min())
    cut = np.ceil(size * (1 - share) / 2)
    return image.rotate(degrees, Image.BICUBIC).crop((*cut, *(size - cut)))


def crop(image, rng, least=0.4, most=0.8):
    size = (rng.uniform(least, most, 2) * image.size).round()
    corner = ((image.size - size) * rng.random(2)).round()
    return image.crop((*corner, *(corner + size)))


def crop_tightly(image, rng):
    return crop(image, rng, 0.4, 0.5)


def add_margins(image, rng):
    """An even border, padding to a square or a screen's shape, or an instant print's border."""
    fill = pick(rng, ["white", "white", "black", "black", "grey", any_colour(rng)])
    width, height = image.size
    border = round(min(image.size) * rng.uniform(0.03, 0.25))
    style = rng.integers(4)
    if style < 2:
        return ImageOps.expand(image, (border, border, border, border * (1 + 2 * style)), fill)
    shape = 1 if style == 2 else pick(rng, [16 / 9, 9 / 16])
    size = max(width, round(height * shape)), max(height, round(width / shape))
    return ImageOps.pad(image, size, color=fill, centering=pick(rng, [(0.5, 0.5)] * 3 + [(0, 0)]))


def stretch(image, rng):
    size = pick(rng, [(224, 224)] * 3 + [(299, 299), (128, 128), (640, 360)])
    return image.resize(size, pick(rng, METHODS))


def screenshot(image, rng):
    """In a phone's gallery or in a feed, light or dark."""
    width, height = pick(rng, [(540, 1170), (540, 1200), (375, 667)])
    paper, ink = pick(rng, [("white", "black"), ("black", "white"), ("#1c1c1e", "#dddddd")])
    screen = Image.new("RGB", (width, height), paper)
    draw, unit = ImageDraw.Draw(screen), width // 27
    font = ImageFont.load_default(unit)
    if rng.random() < 0.4:
        draw.rectangle((0, 0, width, 6 * unit), pick(rng, ["#3b5998", "#075e54", "#eeeeee"]))
    draw.text((2 * unit, unit), f"{rng.integers(24)}:{rng.integers(10, 60)}", ink, font)
    draw.rounded_rectangle((width - 4 * unit, unit, width - 2 * unit, 2 * unit), 4, ink)
    draw.text((unit, 3.5 * unit), "<  " + words(rng, 14), ink, font)
    for icon in range(5):
        left = (1.5 + 5.5 * icon) * unit
        draw.ellipse((left, height - 4 * unit, left + 2 * unit, height - 2 * unit), None, ink, 3)
    inset = pick(rng, [0, 0, unit, 2 * unit])
    shown = ImageOps.contain(image, (width - 2 * inset, round(height * 0.62)), Image.BICUBIC)
    top = (height - shown.height) // 2
    if rng.random() < 0.6:
        top = round(unit * 10 + (top - unit * 10) * rng.random())
        draw.ellipse((unit, top - 3 * unit, 3 * unit, top - unit), any_colour(rng))
        draw.text((4 * unit, top - 2.6 * unit), words(rng, 12), ink, font)
        for row in range(rng.integers(1, 5)):
            place = unit, top + shown.height + unit * (0.6 + 1.5 * row)
            draw.text(place, words(rng, 46), ink, font)
    screen.paste(shown, ((width - shown.width) // 2, top))
    return screen


def badge(side, rng):
    """A face, a star, a plain shape or a lettered logo, on transparency."""
    layer = Image.new("RGBA", (240, 240))
    draw, colour = ImageDraw.Draw(layer), any_colour(rng)
    style = rng.integers(5)
    if style == 0:
        draw.ellipse((4, 4, 236, 236), "#ffd21e", "#7a5200", 6)
        for left in (70, 140):
            draw.ellipse((left, 70, left + 30, 110), "black")
        draw.arc((55, 70, 185, 190), 20, 160, "black", 12)
    elif style == 1:
        turns = np.arange(10) * np.pi / 5
        points = 120 + np.resize([116, 52], (10, 1)) * np.c_[np.sin(turns), -np.cos(turns)]
        draw.polygon(points.ravel().tolist(), colour, pick(rng, [None, "white"]), 8)
    elif style == 2:
        pick(rng, [draw.ellipse, draw.rectangle])((4, 4, 236, 236), colour)
    else:
        box = (4, 60, 236, 180) if style == 3 else (4, 4, 236, 236)
        draw.rounded_rectangle(box, pick(rng, [0, 30, 116]), colour)
        ink = "black" if sum(colour) > 500 else "white"
        text = pick(rng, ["NEW", "TV7", "SALE", "4K"])
        draw.text((120, 120), text, ink, ImageFont.load_default(84), "mm", stroke_width=2)
    if rng.random() < 0.15:
        layer.putalpha(layer.getchannel("A").point(lambda alpha: alpha * 3 // 4))
    return layer.resize((side, side), Image.LANCZOS)


def stick(image, rng):
    """One to three badges, each 10 to 35% of the short side."""
    image = image.copy()
    for _ in range(pick(rng, [1, 1, 1, 2, 3])):
        layer = badge(max(4, round(min(image.size) * rng.uniform(0.1, 0.35))), rng)
        place = pick(rng, [rng.random(2), 0.04 + 0.92 * rng.integers(2, size=2)])
        corner = np.subtract(image.size, layer.size) * place
        image.paste(layer, corner.astype(int).tolist(), layer)
    return image


def _sepia(levels, rng):
    if rng.random() < 0.5:
        return levels @ np.array([[0.39, 0.35, 0.27], [0.77, 0.69, 0.53], [0.19, 0.17, 0.13]])
    dark, bright = rng.uniform(0, 0.3, 3), rng.uniform(0.7, 1, 3)
    return dark + (bright - dark) * (levels @ [0.3, 0.59, 0.11])[..., None]


def _cast(levels, rng):
    return levels ** rng.uniform(0.7, 1.4, 3) * rng.uniform(0.8, 1.2, 3)


def _gamma(levels, rng):
    return levels ** pick(rng, [rng.uniform(0.45, 0.7), rng.uniform(1.4, 2.2)])


def _punch(levels, rng):
    grey = (levels @ [0.3, 0.59, 0.11])[..., None]
    vivid = grey + (levels - grey) * rng.uniform(1.3, 2.2)
    return grey.mean() + (vivid - grey.mean()) * rng.uniform(1.2, 1.7)


def _fade(levels, rng):
    return rng.uniform(0.1, 0.25, 3) + levels * rng.uniform(0.55, 0.75)


def _vignette(levels, rng):
    down, across = (np.linspace(-1, 1, side) for side in levels.shape[:2])
    reach = np.add.outer(down**2, across**2)[..., None] / 2
    return levels * (1 - rng.uniform(0.4, 0.8) * reach ** rng.uniform(0.8, 1.5))


def tone(image, rng):
    """One or two colour filters, and sometimes softening, sharpening or grain."""
    levels = np.asarray(image) / 255
    steps = [_sepia, _cast, _gamma, _punch, _fade, _vignette]
    for step in rng.choice(steps, pick(rng, [1, 1, 2]), replace=False):
        levels = np.clip(step(levels, rng), 0, 1)
    finish = rng.integers(10)
    if finish == 0:
        levels = np.clip(levels + rng.normal(0, 0.02, (*levels.shape[:2], 1)), 0, 1)
    image = Image.fromarray((levels * 255).round().astype(np.uint8))
    if finish == 1:
        return image.filter(ImageFilter.GaussianBlur(max(image.size) / 300))
    return ImageEnhance.Sharpness(image).enhance(3) if finish == 2 else image


def thumbnail(image, rng):
    return ImageOps.contain(image, (64, 64), pick(rng, METHODS))


def mix(image, rng):
    """Two or three edits, in the order in which people would make them."""
    steps = [straighten, crop, tone, light.mirror, stick, add_margins, stretch, screenshot]
    for index in sorted(rng.choice(len(steps), pick(rng, [2, 2, 3]), replace=False)):
        image = steps[index](image, rng)
    return image


EDITS = {
    "straightened": straighten,
    "cropped to 40-80%": crop,
    "cropped to 40-50%": crop_tightly,
    "margins": add_margins,
    "stretched": stretch,
    "screenshot": screenshot,
    "stickers": stick,
    "filters": tone,
    "64 px": thumbnail,
    "mixed": mix,
}


def edited_file(image, edit, rng):
    """The bytes and the extension of a file that holds `image` after the named edit."""
    return light.encode(EDITS[edit](image, rng), quality=int(rng.integers(70, 95))), "jpg"


def alike_but_for_the_photo(edit, images, seed):
    """The very same interface, border or badge around or on each of `images`."""
    size = images[0].size
    return [edit(ImageOps.fit(image, size), np.random.default_rng(seed)) for image in images]


def in_a_frame(image, rng):
    """A wide, patterned frame, with more corners in it than most photos have."""
    size = np.multiply(image.size, 1.5).astype(int)
    cells = rng.integers(256, size=(size[1] // 14, size[0] // 14, 3), dtype=np.uint8)
    frame = Image.fromarray(cells).resize(size.tolist(), Image.NEAREST)
    frame.paste(image, ((size - image.size) // 2).tolist())
    return frame
