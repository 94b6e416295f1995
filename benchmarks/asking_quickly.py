"""How near a quick answer is to the final one: `python -m benchmarks.asking_quickly [COUNT]`.

The library holds COUNT crops of the shared photos, and the queries are made from whole ones. The
second pair of columns compares a tenth as many photos in full, which is the share that a library
ten times as large gets.
"""

import sys
from unittest.mock import patch

import numpy as np

import imgsom
from benchmarks.asking_speed import forget
from benchmarks.crops import shared_data
from benchmarks.growth import real_library
from benchmarks.timing import header, row
from fixtures.colour_queries import PALETTES, SKETCHES
from imgsom.images import shrink
from imgsom.library.search import balance, colour_sketch, ranking
from imgsom.library.storage.kinds import COLOURS

K = 20
QUERIES = 16
NAMES = "red teal gold navy white black purple orange green pink brown skyblue olive tan".split()


def searches():
    """For each way, calls that take a library and options."""
    rng = np.random.default_rng(0)
    paths = [
        path for name in ("holidays", "flowers17") for path in shared_data().glob(f"{name}/*/*.jpg")
    ]
    pictures = [shrink(imgsom.load_image(path)) for path in rng.choice(sorted(paths), QUERIES)]
    colours, sketch = imgsom.Library.find_colours, imgsom.Library.find_sketch
    ways = {
        "one named colour, on 30%": [(colours, f"{name}:30", {}) for name in NAMES],
        "five colours, as if by eye": [
            (colours, PALETTES["5 colours, as if by eye"](one, rng), {}) for one in pictures
        ],
    }
    for name in ("all three", "20 strokes on a bare canvas"):
        ways[f"sketch: {name}"] = [(sketch, SKETCHES[name](one, rng), {}) for one in pictures]
    for structure in (0, 0.25, 0.75, 1):
        options = {"structure": structure}
        ways[f"structure={structure}"] = [(imgsom.Library.find, one, options) for one in pictures]
    return ways


def answers(folder, ways, *, quick):
    with imgsom.Library(folder) as library:
        return {
            way: [find(library, query, K, quick=quick, **options) for find, query, options in asked]
            for way, asked in ways.items()
        }


def compared(quick, final):
    pairs = list(zip(quick, final, strict=True))
    shared = [len({m.id for m in one} & {m.id for m in other}) / K for one, other in pairs]
    ratios = [sum(m.distance for m in one) / sum(m.distance for m in other) for one, other in pairs]
    return f"{np.mean(shared):.2f}", f"{np.mean(ratios):.2f}"


def main(count=100_000):
    folder, ways = real_library(count), searches()
    forget(folder, COLOURS, COLOURS.name, "balance")
    quick = answers(folder, ways, quick=True)
    with (
        patch.object(colour_sketch, "_DESCRIBED_AT_ONCE", colour_sketch._DESCRIBED_AT_ONCE // 10),
        patch.object(balance, "_READ_AT_ONCE", balance._READ_AT_ONCE // 10),
        patch.object(ranking, "_SHORTLIST", 0),
    ):
        scant = answers(folder, ways, quick=True)
    final = answers(folder, ways, quick=False)
    titles = f"Of the final {K}", "Distance ratio"
    header(f"{count:,} photos", *titles, *(f"{title}, with a tenth" for title in titles))
    for way in ways:
        row(way, *compared(quick[way], final[way]), *compared(scant[way], final[way]))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
