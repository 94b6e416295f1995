"""The time to find duplicates beside the time to index, for folders of growing size.

python -m benchmarks.duplicates_speed FOLDER...
"""

import sys
import tempfile
import time

import imgsom


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def main():
    print("| Photos | In groups | Index | Duplicates | Share of indexing | Again |")
    print("|---" * 6 + "|")
    for folder in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch, imgsom.Library(scratch) as library:
            indexing = seconds(library.index, folder)
            first, again = seconds(library.duplicates), seconds(library.duplicates)
            grouped = sum(len(group.paths) for group in library.duplicates())
            print(
                f"| {len(library):,} | {grouped:,} | {indexing:.1f} s | {first:.1f} s"
                f" | {first / indexing:.0%} | {again:.2f} s |",
                flush=True,
            )


if __name__ == "__main__":
    main()
