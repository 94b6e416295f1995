"""The server's memory while it retrains: `python -m benchmarks.server_memory [COUNT | LIBRARY]`.

Searches of every kind but words go on throughout. One upload has the map trained again, and then
its mosaic arranged. A COUNT is measured in a copy of the generated library; a LIBRARY is changed.
"""

import shutil
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

import imgsom
from benchmarks.crops import CACHE
from benchmarks.libraries import TAG, generated_library
from benchmarks.timing import Stopwatch, duration, header, peak_megabytes, row
from fixtures.serving import Server, painted, settle, until, upload

PAUSE_SECONDS = 0.05


def requests(count, rng):
    similar = f"/api/images/{rng.integers(count) + 1}/similar"
    return [
        *(f"/api/images/{id}/similar" for id in rng.integers(count, size=8) + 1),
        f"{similar}?tag={TAG}",
        f"{similar}?structure=0.8&quick=true",
        f"/api/search/colours?colour=%23{rng.integers(1 << 24):06x}&quick=true",
        f"/api/map/tiles/3/{rng.integers(8)}/{rng.integers(8)}",
        f"/api/photos?offset={rng.integers(count)}",
    ]


def keep_asking(server, count, stop, answers):
    rng, process = np.random.default_rng(0), psutil.Process(server.process.pid)
    while not stop.is_set():
        for path in requests(count, rng):
            watch = Stopwatch()
            server.client.get(path).raise_for_status()
            memory = process.memory_info()
            answers.append((watch.seconds, (memory.rss - memory.shared) / 1e6))
            time.sleep(PAUSE_SECONDS)


def measure(folder):
    with imgsom.Library(folder) as library:
        count, photo_map = len(library), library.map()
        replace(photo_map.training, churn=count).save(photo_map.arrays)  # worn out
    stop, answers = threading.Event(), []
    with Server(folder) as server, ThreadPoolExecutor(1) as thread:
        client = server.client

        def mosaic(key):
            return until(lambda: time.sleep(0.5) or client.get("/api/map").json()[key], 1800)

        def retrain():
            upload(client, [("new.jpg", painted("red", time.time_ns() % 10**6))])
            settle(client, 1800)

        mosaic("version")
        asking = thread.submit(keep_asking, server, count, stop, answers)
        header("Phase", "Time", "Peak so far", "Most unmapped", "Requests", "Median", "Slowest")
        try:
            for name, phase in {
                "the first mosaic": lambda: mosaic("final"),
                "retraining": retrain,
                "arranging again": lambda: mosaic("final"),
            }.items():
                answers.clear()
                watch = Stopwatch()
                phase()
                times, private = np.transpose(answers or [(0, 0)])
                memory = (
                    f"{one:.0f} MB" for one in (peak_megabytes(server.process.pid), max(private))
                )
                waits = map(duration, (np.median(times), max(times)))
                row(name, duration(watch.seconds), *memory, len(answers), *waits)
        finally:
            stop.set()
        asking.result()


if __name__ == "__main__":
    [given] = sys.argv[1:] or ["1000000"]
    if given.isdigit():
        with tempfile.TemporaryDirectory(dir=CACHE) as home:
            measure(shutil.copytree(generated_library(int(given)), Path(home, "library")))
    else:
        measure(Path(given))
