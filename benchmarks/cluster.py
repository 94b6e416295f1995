"""What each photo costs the coordinator of a Dask cluster: `python -m benchmarks.cluster`.

Processor time, so that sharing the cores with the workers does not count.
"""

import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import psutil
from distributed import Client

import imgsom
from benchmarks import photosets
from benchmarks.crops import CACHE
from benchmarks.timing import seconds

COUNT = 10_000


def processor_seconds(processes):
    return sum(sum(psutil.Process(process.pid).cpu_times()[:2]) for process in processes)


def measure(scratch):
    file = scratch / "scheduler.json"
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *shared, "--scheduler-file", file]
        return subprocess.Popen(command, stderr=subprocess.DEVNULL)

    marks = {}

    def mark(stage, done, total):
        if stage == "Reading photos" and done == total:
            marks["read"] = time.process_time()

    photos = photosets.small_photos(COUNT)
    scheduler = start("scheduler", "--port", "0")
    workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        with Client(scheduler_file=file) as client:
            client.wait_for_workers(2)
        address = json.loads(file.read_text())["address"]
        for name, options in (("local", {"workers": 2}), ("Dask", {"scheduler": address})):
            with imgsom.Library(scratch / name, progress=mark) as library:
                own, scheduling = time.process_time(), processor_seconds([scheduler])
                wall = seconds(partial(library.index, photos, **options))
                costs = {
                    "scanning and recording": marks["read"] - own,
                    "the map": time.process_time() - marks["read"],
                    "the scheduler": processor_seconds([scheduler]) - scheduling,
                }
            print(f"{name}: {wall:.1f} s for {COUNT:,} photos")
            for part, taken in costs.items():
                print(f"  {part:24} {taken / COUNT * 1e3:.3f} ms a photo")
    finally:
        for process in (*workers, scheduler):
            process.kill()
            process.wait()


if __name__ == "__main__":
    CACHE.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        measure(Path(scratch))
