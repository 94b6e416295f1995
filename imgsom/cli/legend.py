"""A poster's legend, in a font that has the letters of each name."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]
Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

SHARE = 0.25
"""Of a poster's size, for the legend's width."""
_INK, _QUIET = (236, 236, 240), (163, 166, 176)
_LEAST_TYPE = 9
_LINE = 1.7  # times the size of the type
_LONGEST_NAME = 80
# Pillow's own font ends with ASCII. These come with Linux, macOS or Windows.
_SYSTEM_FONTS = (
    "DejaVuSans.ttf",
    "Arial Unicode.ttf",
    "segoeui.ttf",
    "NotoSansCJK-Regular.ttc",
    "msyh.ttc",
    "malgun.ttf",
)
_NO_CHARACTER = "\uffff"


@dataclass(frozen=True)
class Entry:
    colour: Colour
    name: str
    count: int


def most_entries(size: int) -> int:
    """How many fit on a poster of `size` pixels, besides the heading and the margins."""
    return max(int(size / (_LINE * _type_size(size))) - 2, 0)


def with_legend(
    picture: Image.Image, heading: str, entries: Sequence[Entry], size: int, background: Colour
) -> Image.Image:
    """`picture` and, on its right, a line for each of up to `most_entries`."""
    em, entries = _type_size(size), entries[: most_entries(size)]
    line = _LINE * em
    height = min(max(picture.height, round(line * (len(entries) + 2))), size)
    poster = Image.new("RGB", (picture.width + int(size * SHARE), height), background)
    poster.paste(picture)
    pen, plain = ImageDraw.Draw(poster), ImageFont.load_default(em)
    left, right = picture.width + em, poster.width - em
    pen.text((left, line), heading, _QUIET, plain, anchor="lm")
    for place, entry in enumerate(entries, 2):
        y, count = place * line, f"{entry.count:,}"
        pen.rounded_rectangle((left, y - em / 2, left + em, y + em / 2), em / 5, entry.colour)
        pen.text((right, y), count, _QUIET, plain, anchor="rm")
        start = left + 1.5 * em
        name, font = _legible(entry.name, em)
        name = _shortened(name, font, right - start - plain.getlength(count) - em / 2)
        pen.text((start, y), name, _INK, font, anchor="lm")
    return poster


def _type_size(size: int) -> int:
    return max(size // 72, _LEAST_TYPE)


def _legible(name: str, em: int) -> tuple[str, Font]:
    """If no font has all of the name's characters, those beyond ASCII are spelt out."""
    if name.isprintable():
        for font in _fonts(em):
            lacking = bytes(font.getmask(_NO_CHARACTER))
            if all(bytes(font.getmask(one)) != lacking for one in set(name) if not one.isspace()):
                return name, font
    return ascii(name)[1:-1], ImageFont.load_default(em)


def _fonts(em: int) -> Iterator[Font]:
    yield ImageFont.load_default(em)
    yield from filter(None, (_system_font(file, em) for file in _SYSTEM_FONTS))


@cache
def _system_font(file: str, em: int) -> Font | None:
    with suppress(OSError):
        return ImageFont.truetype(file, em)
    return None


def _shortened(name: str, font: Font, room: float) -> str:
    """In the middle, since the names of one data set often share their start."""
    text, kept = name, min(len(name), _LONGEST_NAME)
    while kept and font.getlength(text) > room:
        kept -= 1
        text = f"{name[: kept - kept // 2]}…{name[len(name) - kept // 2 :]}"
    return text
