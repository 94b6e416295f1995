"""Accuracy and cost of the extractors.

    python -m benchmarks.extractors scores [NAME...]   through `Library.similar`, on labelled sets
    python -m benchmarks.extractors speed [NAME...]    on one core, beside `imagehash.phash`

IMGSOM_TEST_DATA names the folder of the sets. Those with a model run only when they are named.
"""

import argparse
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

import imgsom
from benchmarks.crops import shared_data
from benchmarks.timing import best
from imgsom.features import extractor_names, get_extractor

SETS = ("wang", "holidays", "flowers17")


def score(library, folder, name):
    """mAP, P@1, P@10 and recall@10 against exact search. Every photo is a query in turn."""
    paths = sorted(folder.glob("*/*"))
    sizes = Counter(path.parent.name for path in paths)

    def right(path, matches):
        # Identical files come folded into one match, and count as many.
        return np.repeat(
            [Path(match.path).parent.name == path.parent.name for match in matches],
            [1 + match.copies for match in matches],
        )

    rows = []
    for path in paths:
        first = library.similar(path, k=10, extractor=name)
        whole = library.similar(path, k=len(paths), extractor=name, exact=True)
        ranks = np.flatnonzero(right(path, whole)) + 1
        average = (np.arange(1, len(ranks) + 1) / ranks).sum() / (sizes[path.parent.name] - 1)
        recall = np.mean([match.distance <= whole[9].distance + 1e-5 for match in first])
        hits = right(path, first)
        rows.append([average, hits[0], hits[:10].mean(), recall])
    return np.mean(rows, axis=0)


def scores(names, sets):
    print(f"{'set':10} {'extractor':10} {'mAP':>6} {'P@1':>6} {'P@10':>6} {'recall':>6}")
    for label in sets:
        folder = shared_data() / label
        with tempfile.TemporaryDirectory() as scratch, imgsom.Library(scratch) as library:
            library.index(folder)
            for name in names:
                figures = " ".join(f"{value:6.3f}" for value in score(library, folder, name))
                print(f"{label:10} {name:10} {figures}", flush=True)


def speed(names):
    cv2.setNumThreads(1)
    paths = sorted((shared_data() / "wang").glob("*/*"))
    pictures = [imgsom.load_image(path) for path in paths]
    print(f"{'':10} {'stored':>7} {'searched':>8} {'extract':>10} {'learn':>9} {'project':>10}")
    for name in names:
        extractor = get_extractor(name)
        some = pictures[:: 50 if extractor.batched else 5]
        each = best(partial(extractor.extract_batch, some)) / len(some)
        raw = extractor.extract_batch(pictures if name == "fusion" else some)
        learned = extractor.learn(raw)
        learning = best(partial(extractor.learn, raw))
        projecting = best(partial(extractor.project, raw, learned)) / len(raw)
        print(
            f"{name:10} {raw.shape[1]:7} {extractor.project(raw, learned).shape[1]:8} "
            f"{each * 1e3:7.2f} ms {learning * 1e3:6.0f} ms {projecting * 1e6:7.1f} us"
        )
    try:
        from imagehash import phash
    except ImportError:
        return
    images = [Image.fromarray(picture) for picture in pictures[::5]]
    each = best(lambda: [phash(image) for image in images]) / len(images)
    print(f"{'phash':27} {each * 1e3:7.2f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("scores", "speed"))
    parser.add_argument("names", nargs="*")
    parser.add_argument("--sets", nargs="+", default=SETS)
    options = parser.parse_args()
    names = options.names or [name for name in extractor_names() if not get_extractor(name).model]
    if options.what == "scores":
        scores(names, options.sets)
    else:
        with threadpool_limits(1):
            speed(names)


if __name__ == "__main__":
    main()
