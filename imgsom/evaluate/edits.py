"""What happens to a photo that is reused. Such copies are the queries where there are no labels.

The duplicate benchmarks use the same edits, so their figures change with any change to the order
in which random numbers are drawn here.
"""

import string
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

from imgsom.images import Picture

Edit = Callable[[Image.Image, Generator], Image.Image]
Colour = tuple[int, ...]
Levels = Any
"""An (h, w, 3) array of numbers from 0 to 1."""
Option = TypeVar("Option")

_BICUBIC = Image.Resampling.BICUBIC
RESAMPLINGS = [Image.Resampling.LANCZOS, _BICUBIC, Image.Resampling.BILINEAR]
_LEAST_SIDE = 32  # of a smaller picture, straightening and cropping could leave nothing


def pick(rng: Generator, options: Sequence[Option]) -> Option:
    return options[int(rng.integers(len(options)))]


def _any_colour(rng: Generator) -> Colour:
    return tuple(rng.integers(256, size=3).tolist())


def words(rng: Generator, length: int) -> str:
    return "".join(rng.choice(list(string.ascii_lowercase + " " * 5), length))


def straighten(image: Image.Image, rng: Generator) -> Image.Image:
    """By 1 to 10 degrees. Mostly cropped to fit, and sometimes with the corners left empty."""
    degrees = rng.uniform(1, 10) * pick(rng, [-1, 1])
    if rng.random() < 0.2:
        fill = pick(rng, ["black", "white"])
        return image.rotate(degrees, _BICUBIC, rng.random() < 0.5, fillcolor=fill)
    angle, size = np.radians(abs(degrees)), np.array(image.size)
    share = 1 / (np.cos(angle) + np.sin(angle) * size.max() / size.min())
    cut = np.ceil(size * (1 - share) / 2)
    return image.rotate(degrees, _BICUBIC).crop((*cut, *(size - cut)))


def crop(image: Image.Image, rng: Generator, least: float = 0.4, most: float = 0.8) -> Image.Image:
    """Anywhere, keeping between those shares of each side."""
    size = (rng.uniform(least, most, 2) * image.size).round()
    corner = ((image.size - size) * rng.random(2)).round()
    return image.crop((*corner, *(corner + size)))


def add_margins(image: Image.Image, rng: Generator) -> Image.Image:
    """An even border, padding to a square or a screen's shape, or an instant print's border."""
    fills: list[str | Colour] = ["white", "white", "black", "black", "grey", _any_colour(rng)]
    fill = pick(rng, fills)
    width, height = image.size
    border = round(min(image.size) * rng.uniform(0.03, 0.25))
    style = int(rng.integers(4))
    if style < 2:
        return ImageOps.expand(image, (border, border, border, border * (1 + 2 * style)), fill)
    shape = 1 if style == 2 else pick(rng, [16 / 9, 9 / 16])
    size = max(width, round(height * shape)), max(height, round(width / shape))
    return ImageOps.pad(image, size, color=fill, centering=pick(rng, [(0.5, 0.5)] * 3 + [(0, 0)]))


def screenshot(image: Image.Image, rng: Generator) -> Image.Image:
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
    shown = ImageOps.contain(image, (width - 2 * inset, round(height * 0.62)), _BICUBIC)
    top = (height - shown.height) // 2
    if rng.random() < 0.6:
        top = round(unit * 10 + (top - unit * 10) * rng.random())
        draw.ellipse((unit, top - 3 * unit, 3 * unit, top - unit), _any_colour(rng))
        draw.text((4 * unit, top - 2.6 * unit), words(rng, 12), ink, font)
        for row in range(rng.integers(1, 5)):
            place = unit, top + shown.height + unit * (0.6 + 1.5 * row)
            draw.text(place, words(rng, 46), ink, font)
    screen.paste(shown, ((width - shown.width) // 2, top))
    return screen


def _badge(side: int, rng: Generator) -> Image.Image:
    """A face, a star, a plain shape or a lettered logo, on transparency."""
    layer = Image.new("RGBA", (240, 240))
    draw, colour = ImageDraw.Draw(layer), _any_colour(rng)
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
    return layer.resize((side, side), Image.Resampling.LANCZOS)


def stick(image: Image.Image, rng: Generator) -> Image.Image:
    """One to three badges, each 10 to 35% of the short side."""
    image = image.copy()
    for _ in range(pick(rng, [1, 1, 1, 2, 3])):
        layer = _badge(max(4, round(min(image.size) * rng.uniform(0.1, 0.35))), rng)
        place = pick(rng, [rng.random(2), 0.04 + 0.92 * rng.integers(2, size=2)])
        corner = np.subtract(image.size, layer.size) * place
        image.paste(layer, corner.astype(int).tolist(), layer)
    return image


def _sepia(levels: Levels, rng: Generator) -> Levels:
    if rng.random() < 0.5:
        return levels @ np.array([[0.39, 0.35, 0.27], [0.77, 0.69, 0.53], [0.19, 0.17, 0.13]])
    dark, bright = rng.uniform(0, 0.3, 3), rng.uniform(0.7, 1, 3)
    return dark + (bright - dark) * (levels @ [0.3, 0.59, 0.11])[..., None]


def _cast(levels: Levels, rng: Generator) -> Levels:
    return levels ** rng.uniform(0.7, 1.4, 3) * rng.uniform(0.8, 1.2, 3)


def _gamma(levels: Levels, rng: Generator) -> Levels:
    return levels ** pick(rng, [rng.uniform(0.45, 0.7), rng.uniform(1.4, 2.2)])


def _punch(levels: Levels, rng: Generator) -> Levels:
    grey = (levels @ [0.3, 0.59, 0.11])[..., None]
    vivid = grey + (levels - grey) * rng.uniform(1.3, 2.2)
    return grey.mean() + (vivid - grey.mean()) * rng.uniform(1.2, 1.7)


def _fade(levels: Levels, rng: Generator) -> Levels:
    return rng.uniform(0.1, 0.25, 3) + levels * rng.uniform(0.55, 0.75)


def _vignette(levels: Levels, rng: Generator) -> Levels:
    down, across = (np.linspace(-1, 1, side) for side in levels.shape[:2])
    reach = np.add.outer(down**2, across**2)[..., None] / 2
    return levels * (1 - rng.uniform(0.4, 0.8) * reach ** rng.uniform(0.8, 1.5))


def tone(image: Image.Image, rng: Generator) -> Image.Image:
    """One or two colour filters, and sometimes softening, sharpening or grain."""
    levels = np.asarray(image) / 255
    steps = [_sepia, _cast, _gamma, _punch, _fade, _vignette]
    for index in rng.choice(len(steps), pick(rng, [1, 1, 2]), replace=False):
        levels = np.clip(steps[index](levels, rng), 0, 1)
    finish = rng.integers(10)
    if finish == 0:
        levels = np.clip(levels + rng.normal(0, 0.02, (*levels.shape[:2], 1)), 0, 1)
    image = Image.fromarray((levels * 255).round().astype(np.uint8))
    if finish == 1:
        return image.filter(ImageFilter.GaussianBlur(max(image.size) / 300))
    return ImageEnhance.Sharpness(image).enhance(3) if finish == 2 else image


def thumbnail(image: Image.Image, rng: Generator) -> Image.Image:
    return ImageOps.contain(image, (64, 64), pick(rng, RESAMPLINGS))


def mix(
    image: Image.Image,
    rng: Generator,
    steps: Sequence[Edit] = (straighten, crop, tone, stick, add_margins, screenshot),
) -> Image.Image:
    """Two or three of `steps`, which are in the order in which people would make them."""
    for index in sorted(rng.choice(len(steps), pick(rng, [2, 2, 3]), replace=False)):
        image = steps[index](image, rng)
    return image


EDITS: dict[str, Edit] = {
    "crop": crop,
    "straighten": straighten,
    "margins": add_margins,
    "screenshot": screenshot,
    "stickers": stick,
    "filter": tone,
    "thumbnail": thumbnail,
    "mixed": mix,
}


def edited(picture: Picture, edit: str, rng: Generator) -> Picture:
    """A copy of `picture` after the edit of that name in `EDITS`."""
    image = Image.fromarray(picture)
    image = image.resize((max(image.width, _LEAST_SIDE), max(image.height, _LEAST_SIDE)))
    return np.asarray(EDITS[edit](image, rng))
