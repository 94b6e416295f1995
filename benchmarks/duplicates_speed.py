"""The time to find duplicates beside the time to index, both from cold with 2 workers.

    IMGSOM_TEST_DATA=... python -m benchmarks.duplicates_speed [COUNT | FOLDER]...

A count stands for that many random parts of the shared photos. Many of them overlap, so there are
near misses to reject as well as crops to find.
"""

import sys
import tempfile
import time

import imgsom
from benchmarks import photosets


def timed(folder, job):
    """As a new command would run it: no worker is running."""
    started = time.perf_counter()
    with imgsom.Library(folder, workers=2) as library:
        result = job(library)
    return time.perf_counter() - started, result


def main():
    print("| Photos | In groups | Index | Duplicates | Share of indexing | Again |")
    print("|---" * 6 + "|")
    for name in sys.argv[1:] or ["10000", "100000"]:
        photos = photosets.small_photos(int(name)) if name.isdigit() else name
        with tempfile.TemporaryDirectory() as folder:
            indexing, report = timed(folder, lambda library, photos=photos: library.index(photos))
            first, groups = timed(folder, imgsom.Library.duplicates)
            again, _ = timed(folder, imgsom.Library.duplicates)
        print(
            f"| {report.added:,} | {sum(len(group.paths) for group in groups):,} | {indexing:.1f} s"
            f" | {first:.1f} s | {first / indexing:.0%} | {again:.2f} s |",
            flush=True,
        )


if __name__ == "__main__":
    main()
