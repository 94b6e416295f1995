"""Recall@10 of the default search against `exact=True`: `python -m benchmarks.recall`.

On 10,000 photos, for each extractor that needs no model.
"""

import contextlib

import numpy as np
from PIL import Image

import imgsom
from benchmarks.crops import shared_data
from benchmarks.growth import real_library
from imgsom.library.maps.probe import probe

EXTRACTORS = ("grey", "rgb", "lab", "segments", "haar", "fusion")


def pictures(paths):
    for path in paths:
        with contextlib.suppress(imgsom.ImageError):
            yield imgsom.load_image(path)


def made_up(rng):
    """Flat colours, and noise of every coarseness."""
    for side in (1,) * 50 + tuple(range(2, 202, 2)):
        noise = Image.fromarray(rng.integers(0, 256, (side, side, 3), np.uint8))
        yield np.asarray(noise.resize((256, 192)))


def recall(library, extractor, queries):
    found = []
    for query in queries:
        limit = library.similar(query, extractor=extractor, exact=True)[-1].distance
        found += [m.distance <= limit for m in library.similar(query, extractor=extractor)]
    return np.mean(found)


if __name__ == "__main__":
    probe.compile()
    kinds = {
        "library photos": range(1, 10_001, 20),
        "other photos": list(pictures(sorted((shared_data() / "holidays").rglob("*.jpg"))[::3])),
        "format samples": list(pictures(sorted((shared_data() / "formats").glob("*/*")))),
        "flat and noise": list(made_up(np.random.default_rng(0))),
    }
    print(f"{'':10}", *(f"{kind:>15}" for kind in kinds))
    with imgsom.Library(real_library(10_000)) as library:
        for name in EXTRACTORS:
            print(f"{name:10}", *(f"{recall(library, name, q):15.4f}" for q in kinds.values()))
