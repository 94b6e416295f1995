"""How often a search with an edited outside picture puts its source first, and how soon.

    IMGSOM_TEST_DATA=... python -m benchmarks.sources

The library holds wang, holidays and flowers17. The queries are edits of the half that no threshold
was chosen on. "First search" deletes the stored keypoints before each query; "later" is after
`duplicates`, which makes them all. A picture with the same source as another counts as right.
"""

import io
import tempfile

import numpy as np
from PIL import Image

import imgsom
from benchmarks.crops import shared_data
from benchmarks.timing import Stopwatch, header, row
from fixtures import reuses as reuse
from imgsom.library.storage.kinds import KEYPOINTS

SETS = ("wang", "holidays", "flowers17")
PER_EDIT = 80


def main():
    data, rng = shared_data().resolve(), np.random.default_rng(7)
    originals = sorted(str(path) for name in SETS for path in (data / name).glob("*/*.jpg"))
    queries = [
        (edit, source, reuse.edited_file(Image.open(source).convert("RGB"), edit, rng)[0])
        for edit in reuse.EDITS
        for source in rng.choice(originals[1::2], PER_EDIT, replace=False).tolist()
    ]
    with tempfile.TemporaryDirectory() as folder, imgsom.Library(folder) as library:
        library.index([data / name for name in SETS])
        # flowers17 repeats some of its own photos.
        same = {path: group.paths for group in library.duplicates() for path in group.paths}
        store = library._context.derived.store(KEYPOINTS)

        def ask(source, file, *, exact=False, forget=False):
            if forget:
                store.erase(store.keys())
            watch = Stopwatch()
            [first] = library.similar(io.BytesIO(file), k=1, exact=exact)
            is_right = first.path in same.get(source, [source])
            wrongly_marked = first.same_picture and not is_right
            return is_right, first.same_picture, wrongly_marked, watch.seconds

        ways = {"Fusion alone": {"exact": True}, "Later": {}, "First search": {"forget": True}}
        results = np.array([[ask(*query[1:], **how) for query in queries] for how in ways.values()])

    header("Source first", *ways)
    for edit, part in zip(reuse.EDITS, np.split(results, len(reuse.EDITS), axis=1), strict=True):
        row(edit, *[f"{share:.1%}" for share in part[..., 0].mean(axis=1)])
    for column, label in enumerate(("all", "marked as the same picture", "marked wrongly")):
        row(label, *[f"{share:.1%}" for share in results[..., column].mean(axis=1)])
    for label, share in {"median time": 50, "95% within": 95}.items():
        row(label, *[f"{1000 * t:.0f} ms" for t in np.percentile(results[..., 3], share, axis=1)])


if __name__ == "__main__":
    main()
