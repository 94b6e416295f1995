"""The time to find duplicates beside the time to index, both from cold with 2 workers.

    IMGSOM_TEST_DATA=... python -m benchmarks.duplicates_speed [crops] [diptychs]

Crops are random parts of the shared photos. The more there are, the more overlap, so there are near
misses to reject and ever more copies to find. A tenth of the diptychs are copies, at either size.
"""

import sys
import tempfile
import time
from itertools import product

import imgsom
from benchmarks import photosets

SETS = {"crops": photosets.small_photos, "diptychs": photosets.diptychs}


def timed(folder, job):
    """As a new command would run it: no worker is running."""
    started = time.perf_counter()
    with imgsom.Library(folder, workers=2) as library:
        result = job(library)
    return time.perf_counter() - started, result


def main():
    print("| Set | Photos | In groups | Index | Duplicates | Share of indexing | Again |")
    print("|---" * 7 + "|")
    for name, count in product(sys.argv[1:] or SETS, (10_000, 100_000)):
        photos = SETS[name](count)
        with tempfile.TemporaryDirectory() as folder:
            indexing, report = timed(folder, lambda library, photos=photos: library.index(photos))
            first, groups = timed(folder, imgsom.Library.duplicates)
            again, _ = timed(folder, imgsom.Library.duplicates)
        print(
            f"| {name} | {report.added:,} | {sum(len(group.paths) for group in groups):,}"
            f" | {indexing:.1f} s | {first:.1f} s | {first / indexing:.0%} | {again:.2f} s |",
            flush=True,
        )


if __name__ == "__main__":
    main()
