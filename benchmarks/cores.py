"""How indexing small photos would scale to more cores: `python -m benchmarks.cores`.

What a photo costs a worker, and what the map costs on one thread and on two, are measured. Then
real worker processes sleep for that cost and answer with stored results, so that this machine's
coordinator records as fast as 8 or 16 cores would make it. Their sharing of memory is not imitated.
"""

import os
import pickle
import resource
import tempfile
import time
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

import imgsom
from benchmarks import photosets
from benchmarks.crops import CACHE
from benchmarks.timing import header, row, seconds
from imgsom.library.indexing import run
from imgsom.library.indexing.read import read_photo, with_vector
from imgsom.library.storage.kinds import vectors_of
from imgsom.library.storage.originals import digest_of

MEASURED, IMITATED = 2900, 50_000


@cache
def stored_results():
    return pickle.loads(Path(os.environ["STORED_RESULTS"]).read_bytes())


class Sleeper:
    """Stands in for `read_photo`. It sleeps in spells, since each wake-up comes a little late."""

    def __init__(self, cost):
        self.cost, self.owed = cost, 0.0

    def __call__(self, path, **_):
        started = time.perf_counter()
        self.owed += self.cost
        if self.owed > 0.01:
            time.sleep(self.owed)
        digest = digest_of(path.encode())
        result = replace(stored_results()[int.from_bytes(digest) % MEASURED], digest=digest)
        self.owed -= time.perf_counter() - started
        return result


def unchanged(outcome, **_):
    return outcome


def cost_in_a_worker(scratch):
    def children():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    costs = []
    for count in (100, MEASURED):  # the difference leaves out the start
        before = children()
        with imgsom.Library(scratch / str(count), workers=1) as library:
            library.index(photosets.data_set(count))
        costs.append(children() - before)
    return (costs[1] - costs[0]) / (MEASURED - 100)


def store_results(file):
    options = {"known": np.array([], "S32"), "memory": None}
    vectors = vectors_of(imgsom.features.get_extractor("fusion"))
    paths = sorted(photosets.data_set(MEASURED).rglob("*.jpg"))
    results = [with_vector(read_photo(str(path), **options), vectors=vectors) for path in paths]
    file.write_bytes(pickle.dumps(results))
    os.environ["STORED_RESULTS"] = str(file)


def imitate(folder, cores, cost):
    """Seconds a photo for the scan, and by the clock and the processor for recording."""
    from benchmarks import cores as importable  # workers cannot find what is in __main__

    marks, photos = {}, photosets.diptychs(IMITATED)

    def mark(stage, done, total):
        if stage == "Reading photos" and done in (0, IMITATED // 5, IMITATED):
            marks[done] = time.perf_counter(), time.process_time()

    stand_ins = {"read_photo": importable.Sleeper(cost), "with_vector": importable.unchanged}
    with patch.multiple(run, **stand_ins), imgsom.Library(folder, progress=mark) as library:
        started = time.perf_counter()
        library.index(photos, workers=cores)
    # From a fifth on, since two cores are slow to start sixteen processes.
    spans = zip(marks[IMITATED], marks[IMITATED // 5], strict=True)
    return (marks[0][0] - started) / IMITATED, *((b - a) / (0.8 * IMITATED) for b, a in spans)


def cost_of_the_map(folder):
    """Seconds a photo that stay on one core, and those that spread, by Amdahl's law."""
    times = []
    for threads in (1, 2):
        with threadpool_limits(threads), imgsom.Library(folder) as library:
            times.append(seconds(library.train) / IMITATED)
    return 2 * times[1] - times[0], 2 * (times[0] - times[1])


def measure(scratch):
    cost = cost_in_a_worker(scratch)
    store_results(scratch / "results")
    runs = {cores: imitate(scratch / f"cores-{cores}", cores, cost) for cores in (8, 16)}
    serial, parallel = cost_of_the_map(scratch / "cores-16")
    print(f"Milliseconds a photo. A worker: {cost * 1e3:.3f}.", end=" ")
    print(f"The map: {serial * 1e3:.3f} on one core, and {parallel * 1e3:.3f} shared.")
    header(
        "Cores", "Scan", "Recording, processor", "Reading, clock", "Photos a second", "Of linear"
    )
    for cores, (scan, clock, processor) in runs.items():
        # The coordinator takes its processor time from the workers.
        whole = scan + clock + processor / cores + serial + parallel / cores
        on_one_core = scan + cost + processor + serial + parallel
        costs = (f"{part * 1e3:.3f}" for part in (scan, processor, clock))
        row(cores, *costs, f"{1 / whole:,.0f}", f"{on_one_core / cores / whole:.0%}")


if __name__ == "__main__":
    CACHE.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        measure(Path(scratch))
