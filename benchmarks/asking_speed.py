"""How long each way to ask takes on a large library, in one thread.

Run `python -m benchmarks.asking_speed COUNT`; the first run builds the library and keeps it.
Its palettes and layouts are those of 100,000 different crops of the shared photos, repeated as
needed, and its descriptors are blends of those photos' own.
"""

import sys
from functools import cache, partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.crops import CACHE, shared_data
from benchmarks.timing import peak_megabytes, timed
from fixtures.colour_queries import PALETTES, SKETCHES
from fixtures.generated import generate
from imgsom import extract, load_image
from imgsom.cli.output import print_table
from imgsom.features import get_extractor
from imgsom.features.palette import describe_palette
from imgsom.features.sketch import describe_layout
from imgsom.images import shrink
from imgsom.library.storage.kinds import COLOURS, vectors_of

CROPS = 100_000
QUERIES = 9


@cache
def paths():
    sets = ("wang", "holidays", "flowers17")
    return [path for name in sets for path in sorted((shared_data() / name).rglob("*.jpg"))]


@cache
def picture(number):
    return shrink(load_image(paths()[number % len(paths())]), 128)


@cache
def descriptors():
    return np.array([extract(load_image(path), "fusion") for path in paths()])


@cache
def glance(number):
    source, rng = picture(number % len(paths())), np.random.default_rng(number)
    height, width = (source.shape[:2] * rng.uniform(0.4, 0.9, 2)).astype(int)
    top, left = rng.integers((len(source) - height, source.shape[1] - width))
    crop = source[top : top + height, left : left + width]
    return describe_palette(crop).tobytes() + describe_layout(crop).tobytes()


def blends(rows):
    rng = np.random.default_rng(rows[0])
    shares = rng.dirichlet((6, 1, 1), len(rows)).astype(np.float32)
    parents = descriptors()[rng.integers(len(paths()), size=(len(rows), 3))]
    return map(bytes, np.einsum("np,npd->nd", shares, parents))


def open_library(count):
    fusion = get_extractor("fusion")
    blobs = {
        vectors_of(fusion): blends,
        COLOURS: lambda rows: map(glance, (rows % CROPS).tolist()),
    }
    return generate(CACHE / f"asking-{count}-{fusion.version}", count, blobs)


def main(count):
    rng = np.random.default_rng(0)
    sources = [picture(333 * number) for number in range(QUERIES)]
    palettes = [PALETTES["5 colours, as if by eye"](source, rng) for source in sources]
    sketches = [SKETCHES["all three"](source, rng) for source in sources]
    with open_library(count) as library, threadpool_limits(1):
        library.prepare_asking()
        marks = [[match.id for match in library.similar(1 + n, 20)] for n in range(QUERIES)]
        ways = {
            "a library photo": lambda n: library.similar(1 + n, 20),
            "a region": lambda n: library.find(sources[n], 20, region=(0.2, 0.2, 0.8, 0.8)),
            "one colour": lambda n: library.find_colours(palettes[n][0][0], 20),
            "five colours": lambda n: library.find_colours(palettes[n], 20),
            "a sketch": lambda n: library.find_sketch(sketches[n], 20),
            "20 marks": lambda n: library.find(1 + n, 20, more=marks[n][::2], less=marks[n][1::2]),
            "balance": lambda n: library.find(1 + n, 20, structure=0.75),
            "20 marks and balance": lambda n: library.find(
                1 + n, 20, more=marks[n][::2], less=marks[n][1::2], structure=0.75
            ),
        }
        rows = []
        for name, ask in ways.items():
            times, found = zip(*(timed(partial(ask, n)) for n in range(QUERIES)), strict=True)
            assert set(map(len, found)) == {20}
            rows.append((name, f"{1000 * np.median(times):.1f}"))
    print_table((f"{count:,} photos", "median ms"), rows)
    print(f"Peak memory: {peak_megabytes():.0f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]))
