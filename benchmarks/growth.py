"""Indexing many real files, then changing a few: `python -m benchmarks.growth [COUNT]`.

The library stays in the cache, where other benchmarks use it.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import imgsom
from benchmarks import photosets
from benchmarks.crops import CACHE
from benchmarks.timing import best, peak_megabytes, seconds

WORKERS = 2


def walk_with_stat(folder):
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir():
                walk_with_stat(entry.path)
            else:
                entry.stat()


def index(library, photos):
    """As a new command would: no worker is running and no map is open."""
    with imgsom.Library(library, workers=WORKERS) as opened:
        return opened.index(photos)


def megabytes(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 1e6


def real_library(count):
    """The folder of a library of `count` real files."""
    folder = CACHE / f"library-{count}"
    index(folder, photosets.small_photos(count))
    return folder


def measure(count):
    photos, library = photosets.small_photos(count), CACHE / f"library-{count}"
    shutil.rmtree(library, ignore_errors=True)
    cold = seconds(lambda: index(library, photos))
    peak = peak_megabytes()
    print(f"{count:,} files: {cold:.1f} s, {peak:.0f} MB in the coordinator,", end=" ")
    print(f"{megabytes(library):.0f} MB on disk")

    walk = best(lambda: walk_with_stat(photos))
    rescan = best(lambda: index(library, photos))
    print(f"rescan {rescan:.3f} s, bare walk with stat {walk:.3f} s: {rescan / walk:.2f}x")

    added, alone = [], []
    ten = photos / "ten"
    try:
        for round in range(3):
            (ten / str(round)).mkdir(parents=True)
            for number in range(10):
                photosets.write_crop(count + 10 * round + number, ten / f"{round}/{number}.jpg")
            added.append(seconds(lambda: index(library, photos)))
            with tempfile.TemporaryDirectory(dir=CACHE) as empty:
                alone.append(seconds(lambda: index(empty, ten / str(round))))  # noqa: B023
    finally:
        shutil.rmtree(ten)
    print(
        f"adding 10: {min(added):.3f} s; the rescan and 10 into an empty library:"
        f" {rescan:.3f} + {min(alone):.3f} s; {min(added) / (rescan + min(alone)):.2f}x"
    )
    with imgsom.Library(library) as opened:
        opened.index()
        opened.prune()


if __name__ == "__main__":
    measure(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
