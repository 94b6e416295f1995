"""Indexing and training through a real Dask scheduler and workers on loopback."""

import json
import os
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

import imgsom
from imgsom.library.workers.dask import Cluster
from tests.photos import fill, ids_by_path, run

distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """The scheduler's address, and its two worker processes."""
    folder = tmp_path_factory.mktemp("dask")
    file = folder / "scheduler.json"
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *shared, "--scheduler-file", file]
        return subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)

    scheduler = start("scheduler", "--port", "0")
    workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        with distributed.Client(scheduler_file=file, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads(file.read_text())["address"], workers
    finally:
        for process in (*workers, scheduler):
            process.kill()
            process.wait()


def assert_same(library, other):
    assert ids_by_path(library) == ids_by_path(other)
    assert library.skipped() == other.skipped()
    assert np.array_equal(library.map().weights, other.map().weights)
    assert np.array_equal(library.map().blocks[0].vectors, other.map().blocks[0].vectors)


def test_an_unreachable_scheduler_is_named(library, photos, monkeypatch):
    monkeypatch.setattr("imgsom.library.workers.dask._CONNECT_SECONDS", 1)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(imgsom.InputError, match=f"cannot reach a Dask scheduler at {address}"):
            library.index(photos, scheduler=address)


def test_a_worker_that_cannot_see_the_photos_is_named(dask, photos, monkeypatch):
    fill(photos, 1)
    monkeypatch.chdir(photos)  # the workers run in another folder
    with Cluster(dask[0]) as executor, pytest.raises(imgsom.InputError, match="cannot see"):
        executor.check_sees(["0000.jpg"])


def test_results_equal_a_local_runs(dask, library, photos, tmp_path):
    fill(photos, 150)
    (photos / "bad.jpg").write_text("no picture")
    (photos / "0000.jpg").rename(photos / os.fsdecode(b"\xff.jpg"))
    library.index(photos)
    options = ["--scheduler", dask[0], "--library", tmp_path / "remote"]
    result = run("index", photos, "--json", *options)
    assert json.loads(result.stdout)["added"] == 150
    with imgsom.Library(tmp_path / "remote") as remote:
        assert_same(library, remote)
        library.train(shape=(4, 5))
        remote.train(shape=(4, 5), scheduler=dask[0])
        assert_same(library, remote)


def test_killing_a_worker_midway_loses_nothing(dask, library, photos, tmp_path):
    address, workers = dask
    fill(photos, 1000)
    library.index(photos, workers=2)

    def kill_midway(stage, done, total):
        if stage == "Reading photos" and done == 100:
            workers[0].kill()
            time.sleep(0.1)

    with imgsom.Library(tmp_path / "remote", progress=kill_midway) as remote:
        assert remote.index(photos, scheduler=address).added == 1000
        assert workers[0].poll() is not None
        assert_same(library, remote)
