"""How well the further ways to ask answer, on the labelled photo sets.

Run `python -m benchmarks.asking [colours] [sketches] [feedback] [regions] [balance]`.
"""

import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks.asking_queries import PALETTES, SKETCHES
from benchmarks.crops import CACHE, shared_data
from imgsom import Library, load_image
from imgsom.cli.output import print_table
from imgsom.images import shrink

SETS = ("wang", "holidays", "flowers17")
QUERIES = 300


def label(path):
    return Path(path).parent.name


def precision(matches, path):
    return np.mean([label(match.path) == label(path) for match in matches])


def finds_source(ask, makers):
    def measure(library, path, rng):
        picture = shrink(load_image(path), 160)
        return {
            name: path in [match.path for match in ask(library, make(picture, rng))]
            for name, make in makers.items()
        }

    return measure


def feedback(library, path, rng):
    """The first 20 are marked by their labels; the next 20 are what no feedback would show."""
    first = library.similar(path, 40)
    more = [match.id for match in first[:20] if label(match.path) == label(path)]
    less = [match.id for match in first[:20] if label(match.path) != label(path)]
    only_more = [m for m in library.find(path, 40, more=more) if m.id not in less + more]
    return {
        "no feedback": precision(first[20:], path),
        "more like these": precision(only_more[:20], path),
        "more like these, less like those": precision(
            library.find(path, 20, more=more, less=less), path
        ),
    }


def regions(library, path, rng):
    """The stored picture as an array stands for a photo whose drive is unplugged."""
    stored = library.picture(path)
    figures = {}
    for side in (0.7, 0.4):
        region = (0.5 - side / 2,) * 2 + (0.5 + side / 2,) * 2
        for name, source in (("original", path), ("stored picture", stored)):
            found = [m for m in library.find(source, 11, region=region) if m.path != path]
            figures[f"middle {side:.0%} of each side, from the {name}"] = precision(
                found[:10], path
            )
    return figures


def balance(library, path, rng):
    return {
        f"structure={weight}": precision(library.find(path, structure=weight), path)
        for weight in (0, 0.25, 0.5, 0.75, 1)
    }


MEASURES = {
    "colours": ("source in the first ten", finds_source(Library.find_colours, PALETTES)),
    "sketches": ("source in the first ten", finds_source(Library.find_sketch, SKETCHES)),
    "feedback": ("precision of the 20 best unmarked", feedback),
    "regions": ("P@10", regions),
    "balance": ("P@10", balance),
}


def main(names):
    with ExitStack() as stack:
        libraries = [stack.enter_context(Library(CACHE / f"asking-{name}")) for name in SETS]
        for library, name in zip(libraries, SETS, strict=True):
            library.index(shared_data() / name)
        for name in names or MEASURES:
            title, measure = MEASURES[name]
            columns = []
            for library, photos in zip(libraries, SETS, strict=True):
                rng = np.random.default_rng(1)
                paths = sorted(map(str, (shared_data() / photos).resolve().rglob("*.jpg")))
                chosen = rng.permutation(len(paths))[:QUERIES]
                columns.append([measure(library, paths[place], rng) for place in chosen])
            print_table(
                (f"{name}: {title}", *SETS),
                [
                    (row, *(f"{np.mean([one[row] for one in column]):.3f}" for column in columns))
                    for row in columns[0][0]
                ],
            )
            print(flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
