"""How well the further ways to ask answer, on the labelled photo sets.

Run `python -m benchmarks.asking [colours] [sketches] [feedback] [regions] [balance]`.
"""

import sys
from contextlib import ExitStack

import numpy as np

from benchmarks.crops import CACHE, shared_data
from fixtures.search_scores import MEASURES
from imgsom import Library
from imgsom.cli.output import print_table

SETS = ("wang", "holidays", "flowers17")
QUERIES = 300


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
