"""How often the suggested keeper is the true original, when its copy is older and larger.

    IMGSOM_TEST_DATA=... python -m benchmarks.duplicates_keeper [--tuning] [PAIRS_OF_EACH_KIND]

Each photo of wang, holidays and flowers17 gets one copy. Thresholds were chosen on every second
photo (--tuning); the default is the others. These photos have no metadata, which is the hard case.
A copy is saved at JPEG quality 80 to 100, and padded if it is still the smaller file.
"""

import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import imgsom
from fixtures.pairs import KINDS, original_and_copy

SETS = ("wang", "holidays", "flowers17")


def write_pairs(sources, folder, rng):
    """Each original's path, with its copy's and the kind of edit."""
    pairs = {}
    for number, source in enumerate(sources):
        kind = KINDS[number % len(KINDS)]
        original, copy = original_and_copy(source.read_bytes(), kind, rng)
        paths = folder / f"{number}-b.jpg", folder / f"{number}-a.jpg"
        paths[0].write_bytes(original)
        paths[1].write_bytes(
            copy if kind == "cut short" else copy.ljust(len(original) + 999, b"\0")
        )
        os.utime(paths[1], (1e9, 1e9))
        pairs[str(paths[0])] = str(paths[1]), kind
    return pairs


def main():
    data = Path(os.environ["IMGSOM_TEST_DATA"])
    each = int(next((word for word in sys.argv[1:] if word.isdigit()), 100))
    sources = sorted(path for name in SETS for path in (data / name).glob("*/*.jpg"))
    rng = np.random.default_rng(9)
    sources = rng.permutation(sources["--tuning" not in sys.argv :: 2])[: each * len(KINDS)]
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch).resolve() / "photos").mkdir()
        pairs = write_pairs(sources, folder, rng)
        with imgsom.Library(f"{scratch}/library", workers=1) as library:
            library.index(folder, extractor="grey")
            groups = {path: group for group in library.duplicates() for path in group.paths}
    made, found, right = Counter(), Counter(), Counter()
    for original, (copy, kind) in pairs.items():
        paths = groups[original].paths if original in groups else []
        made.update([kind, "all"])
        if copy in paths:
            found.update([kind, "all"])
            if paths.index(original) < paths.index(copy):
                right.update([kind, "all"])
            elif "--tuning" in sys.argv:
                print(f"{kind}: the copy won, as {groups[original].reason}")
    print("| Copy | Pairs | Grouped | Of those, the original is kept |\n|---|---|---|---|")
    for kind in [*KINDS, "all"]:
        print(
            f"| {kind} | {made[kind]} | {found[kind]} | {right[kind] / max(1, found[kind]):.1%} |"
        )


if __name__ == "__main__":
    main()
