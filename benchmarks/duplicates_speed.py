"""The time to find duplicates beside the time to index, both from cold with 2 workers.

    IMGSOM_TEST_DATA=... python -m benchmarks.duplicates_speed [SET [COUNT...]]

A tenth of the photos and of the diptychs are copies, at any size, and many diptychs share a half.
Every frame of the time lapse looks like the others, and none has a date. "Later" is a run after 1%
more photos were added.
"""

import sys
import tempfile

import imgsom
from benchmarks import photosets
from benchmarks.timing import Stopwatch, duration, header, row

SETS = {
    "photos": (photosets.photos_with_copies, (350, 3_500)),
    "diptychs": (photosets.diptychs, (5_000, 50_000)),
    "time-lapse": (photosets.time_lapse, (500, 5_000)),
}


def as_a_command(folder, job):
    """As a new command would run it: no worker is running."""
    with Stopwatch() as watch, imgsom.Library(folder, workers=2) as library:
        result = job(library)
    return watch.seconds, result


def measure(name, count):
    photos, more = SETS[name][0](count), photosets.small_photos(count // 100)
    with tempfile.TemporaryDirectory() as folder:
        indexing, report = as_a_command(folder, lambda library: library.index(photos))
        first, groups = as_a_command(folder, imgsom.Library.duplicates)
        again, _ = as_a_command(folder, imgsom.Library.duplicates)
        as_a_command(folder, lambda library: library.index(more))
        later, _ = as_a_command(folder, imgsom.Library.duplicates)
    grouped = sum(len(group.paths) for group in groups)
    times = duration(indexing), duration(first), f"{first / indexing:.0%}", duration(again)
    row(name, f"{report.added:,}", f"{grouped:,}", *times, duration(later))


def main():
    header("Set", "Photos", "In groups", "Index", "Duplicates", "Of indexing", "Again", "Later")
    for name in sys.argv[1:2] or SETS:
        for count in [*map(int, sys.argv[2:])] or SETS[name][1]:
            measure(name, count)


if __name__ == "__main__":
    main()
