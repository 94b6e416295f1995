"""A small library of plain colours, for the commands that train and draw its map."""

import itertools

from PIL import Image

from imgsom import Library

COLOURS = list(itertools.product((40, 130, 220), repeat=3))


def swatch_library(folder):
    """Index one picture of each colour from `folder / "photos"`, and return the library's path."""
    (folder / "photos").mkdir()
    for number, colour in enumerate(COLOURS):
        Image.new("RGB", (48, 32), colour).save(folder / "photos" / f"{number}.png")
    with Library(folder / "library", workers=1) as library:
        library.index(folder / "photos")
    return str(folder / "library")
