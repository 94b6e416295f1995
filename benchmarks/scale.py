"""Time, memory and disk of commands and pages: `python -m benchmarks.scale [COUNT...]`.

These libraries are generated: each vector and picture is a blend of two from a library of 10,000
real photos, and the stored pictures are 32 pixels wide. Memory is the peak resident size, which
includes the mapped files that a process has touched.
"""

import statistics
import sys
import tempfile

import numpy as np

import imgsom
from benchmarks.crops import CACHE, shared_data
from benchmarks.growth import megabytes
from benchmarks.libraries import generated_library
from benchmarks.timing import command, peak_megabytes, seconds
from fixtures.serving import Server, arranged


def commands(library):
    query = shared_data() / "wang/buses/300.jpg"
    results = {"train": command(library, "train")}
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        for name, *arguments in (
            ("similar", "similar", query),
            ("similar --exact", "similar", query, "--exact"),
            ("info", "info"),
            ("index (offline root)", "index"),
            ("prune", "prune", "--yes"),
            ("outliers", "outliers"),
            ("sample -n 100", "sample", "-n", "100"),
        ):
            results[name] = min(command(library, *arguments) for _ in range(3))
        results["map, with the first mosaic"] = command(library, "map", "--out", f"{scratch}/m.jpg")
        results["export"] = command(library, "export", f"{scratch}/table.csv")
    return {name: f"{taken:.2f} s, {peak:.0f} MB" for name, (taken, peak) in results.items()}


def pages(library, count):
    with imgsom.Library(library) as opened:  # so that the server has to arrange it
        (opened.map().arrays.folder / "mosaic.npy").unlink(missing_ok=True)
    with Server(library) as server:
        results = time_routes(server.client, count)
        results["server's peak memory"] = f"{peak_megabytes(server.process.pid):.0f} MB"
    return results


def time_routes(client, count):
    def get(route):
        client.get(route, timeout=1800).raise_for_status()

    state = arranged(client)
    rng = np.random.default_rng(0)

    def tile(zoom):
        across, down = ((state[side] << zoom) // 256 + 1 for side in ("columns", "rows"))
        return f"/api/map/tiles/{zoom}/{rng.integers(across)}/{rng.integers(down)}"

    def similar(options=""):
        return f"/api/images/{rng.integers(1, count)}/similar?k=30{options}"

    routes = {
        "status": lambda: "/api/status",
        "library page": lambda: "/api/library",
        "cells": lambda: "/api/map/cells",
        "a cell's photos": lambda: f"/api/selection?cell={rng.integers(100)}",
        "tile, 2 px a photo": lambda: tile(1),
        "tile, 32 px a photo": lambda: tile(5),
        "similar": similar,
        "similar, by name": lambda: similar("&name=7"),
        "similar, balanced": lambda: similar("&structure=0.8"),
        "similar, with feedback": lambda: similar("&more=1,2,3&less=4,5"),
        "colours": lambda: f"/api/search/colours?colour=%23{rng.integers(1 << 24):06x}",
    }
    results = {}
    for name, route in routes.items():
        first, *later = (seconds(lambda: get(route())) for _ in range(10))  # noqa: B023
        results[f"HTTP {name}"] = f"{statistics.median(later) * 1e3:.0f} ms (first {first:.2f} s)"
    return results


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or (1000, 10_000, 100_000, 1_000_000)):
        library = generated_library(count)
        results = commands(library) | pages(library, count)
        print(f"\n{count:,} photos, {megabytes(library):.0f} MB on disk")
        for name, result in results.items():
            print(f"  {name:30} {result}", flush=True)
