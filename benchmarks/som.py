"""SOM training beside fastersom, XPySom and MiniSom, with quality beside every time.

    pip install fastersom xpysom minisom
    python -m benchmarks.som [batch] [slow-peers] [online] [million]

Every map's errors are computed by the same code, from its weights.
"""

import sys

import numpy as np

from benchmarks.crops import crop_descriptors
from benchmarks.timing import allocated_megabytes, timed
from imgsom import SOM


def ours(X, side):
    return SOM((side, side)).fit(X).weights_


def fastersom(X, side):
    from fastersom import SOM

    return SOM(side, side, n_epochs=10, random_state=0, device="cpu").fit(X).weights_


def xpysom(X, side):
    from xpysom import XPySom

    som = XPySom(side, side, X.shape[1], random_seed=0, xp=np)
    som.train(X, 10)
    return som.get_weights()


def minisom(X, side, steps=None):
    from minisom import MiniSom

    som = MiniSom(side, side, X.shape[1], sigma=side / 4, random_seed=0)
    som.train(X, steps or len(X), random_order=True)
    return som.get_weights()


def compare(X, side, trainers, repeats):
    """Print a row for each of `trainers`, with its time as a multiple of the first one's."""
    first = None
    for name, train in trainers.items():
        train(X[:500], 2)  # imports and compilation are not timed
        seconds, weights = timed(lambda train=train: train(X, side), repeats)
        first = first or seconds
        som = SOM.from_weights(np.asarray(weights).reshape(side, side, -1))
        print(
            f"| {len(X):,} x {X.shape[1]} | {side} x {side} | {name} | {seconds:.3f} s "
            f"| {seconds / first:.1f} | {som.quantization_error(X):.4f} "
            f"| {som.topographic_error(X):.3f} |",
            flush=True,
        )


def batch():
    trainers = {"imgsom": ours, "fastersom": fastersom}
    compare(np.array(crop_descriptors(100_000)), 40, trainers, repeats=3)
    for dimensions in (128, 3, 48, 384):
        compare(np.array(crop_descriptors(10_000, dimensions)), 20, trainers, repeats=7)


def slow_peers():
    trainers = {"imgsom": ours, "XPySom": xpysom, "MiniSom, one pass": minisom}
    for count, side in (100_000, 40), (10_000, 20):
        compare(np.array(crop_descriptors(count)), side, trainers, repeats=1)


def online():
    def ours_online(X, side):
        return SOM((side, side), algorithm="online", samples_per_epoch=100).fit(X).weights_

    trainers = {
        "imgsom, 10,000 online steps": ours_online,
        "MiniSom, 10,000 steps": lambda X, side: minisom(X, side, 10_000),
    }
    for dimensions, side in (3, 16), (3, 32), (128, 20), (384, 20):
        compare(np.array(crop_descriptors(10_000, dimensions)), side, trainers, repeats=2)


def million():
    X = crop_descriptors(1_000_000)
    X.max()  # into the page cache
    seconds, som = timed(lambda: SOM((100, 100)).fit(X))
    one_pass, _ = timed(lambda: som.predict(X))
    memory = allocated_megabytes(lambda: SOM((100, 100)).fit(X))
    print(
        f"\n1,000,000 x 128 on 100 x 100, memory-mapped: {seconds:.1f} s, or "
        f"{seconds / one_pass:.2f} exact passes of {one_pass:.1f} s; peak {memory:.0f} MB; errors "
        f"{som.quantization_error(X[:50_000]):.4f} and {som.topographic_error(X[:50_000]):.3f} "
        "on the first 50,000"
    )


PARTS = {"batch": batch, "slow-peers": slow_peers, "online": online, "million": million}

if __name__ == "__main__":
    print("| Data | Map | Trainer | Time | Times imgsom's | Quantization | Topographic |")
    print("|---|---|---|---|---|---|---|")
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
