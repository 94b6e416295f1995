"""The mosaic beside vc-flas with its defaults. imgsom's time includes training its map.

pip install vc-flas
python -m benchmarks.mosaic [peers] [million]
"""

import sys

import numpy as np
from PIL import Image

import imgsom
from benchmarks.crops import crop_descriptors, shared_data
from benchmarks.timing import allocated_megabytes, timed
from fixtures.mosaic_quality import dpq


def flas(X):
    import vc_flas

    return vc_flas.flas(vc_flas.Grid.from_features(X), seed=0).sorting


def quality(X, slots):
    """vc-flas's own DPQ16 where its all-pairs tables fit, and a sample of 300 queries beyond."""
    from vc_flas.metrics import distance_preservation_quality

    if len(X) > 2000:
        return dpq(X, slots, queries=300)
    return distance_preservation_quality(X[slots], slots >= 0, p=16)


def peers():
    colours = np.asarray(Image.open(shared_data() / "colours_1024.png").convert("RGB"))
    wang = sorted((shared_data() / "wang").rglob("*.jpg"))
    sets = {
        "1,024 colours": colours.reshape(-1, 3),
        "wang, lab": [imgsom.extract(imgsom.load_image(photo), "lab") for photo in wang],
        "1,000 crops x 384": crop_descriptors(10_000, 384)[:1000],
        "10,000 crops x 128": crop_descriptors(10_000),
        "100,000 crops x 128": crop_descriptors(100_000),
    }
    print("| Vectors | imgsom | DPQ16 | vc-flas | DPQ16 | Times imgsom's |")
    print("|---|---|---|---|---|---|")
    for name, vectors in sets.items():
        X = np.array(vectors, np.float32)
        repeats = 3 if len(X) <= 10_000 else 1
        our_time, our_slots = timed(lambda X=X: imgsom.mosaic(X), repeats)
        flas_time, flas_slots = timed(lambda X=X: flas(X), repeats)
        print(
            f"| {name} | {our_time:.3f} s | {quality(X, our_slots):.3f} | {flas_time:.3f} s "
            f"| {quality(X, flas_slots):.3f} | {flas_time / our_time:.1f} |",
            flush=True,
        )


def million():
    X = crop_descriptors(1_000_000)
    seconds, memory = timed(lambda: allocated_megabytes(lambda: imgsom.mosaic(X)))
    print(f"\n1,000,000 crops x 128, memory-mapped: {seconds:.0f} s, peak {memory:.0f} MB")


PARTS = {"peers": peers, "million": million}

if __name__ == "__main__":
    imgsom.mosaic(np.eye(9))  # imports are not timed
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
