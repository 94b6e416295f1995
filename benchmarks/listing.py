"""The photo query on large catalogues: `python -m benchmarks.listing [COUNT...]`."""

import subprocess
import sys
from datetime import date
from functools import partial

import imgsom
from benchmarks.crops import CACHE
from benchmarks.timing import seconds
from fixtures.generated import generate
from imgsom import Filter
from imgsom.cli.output import print_table

QUERIES = {
    "by path": (None, "path"),
    "by name": (None, "name"),
    "by date": (None, "-date"),
    "by size": (None, "-size"),
    "a folder": (Filter(folder="unplugged/1"), "path"),
    "a name": (Filter(name="IMG_77"), "-date"),
    "a year": (Filter(taken_from=date(2019, 1, 1), taken_to=date(2019, 12, 31)), "-date"),
    "a tag": (Filter(tag="tenth"), "-date"),
    "two words": (Filter(text="img 77"), "-date"),
}


def page(library, where, order, offset):
    return library.count(where), library.photos(where, order=order, offset=offset, limit=100)


def rows(count):
    folder = CACHE / f"listing-{count}"
    with generate(folder, count, {}) as library:
        library.tag(range(1, count, 10), "tenth")
    for name, (where, order) in QUERIES.items():
        with imgsom.Library(folder) as library:  # anew, so that nothing is cached
            first = seconds(partial(page, library, where, order, 0))
            later = seconds(partial(page, library, where, order, library.count(where) // 2))
        yield name, f"{first * 1e3:.0f} ms", f"{later * 1e3:.0f} ms"
    command = [sys.executable, "-m", "imgsom", "list", "--library", folder]
    for name, options in {"imgsom list -n 100": ["-n", "100"], "imgsom list": []}.items():
        run = partial(subprocess.run, command + options, stdout=subprocess.DEVNULL, check=True)
        yield name, f"{seconds(run):.2f} s", ""


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or (1000, 100_000, 1_000_000)):
        print_table((f"{count:,} photos", "first page", "a page halfway"), list(rows(count)))
