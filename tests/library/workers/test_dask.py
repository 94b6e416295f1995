"""Indexing and training through a real Dask scheduler and workers on loopback."""

import json
import logging
import os
import pickle
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

import imgsom
from fixtures.photos import fill, ids_by_path, run
from fixtures.serving import until
from imgsom.features import get_extractor
from imgsom.images import DECODER_VERSION
from imgsom.library.workers.dask import Cluster
from tests.features.test_plug_ins import install

distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")


WORKER = ["worker", "--nthreads", "1", "--no-nanny"]
PLUG_IN = """
import imgsom

class Mean(imgsom.Extractor):
    version = {}

    def extract(self, picture):
        return picture.mean(axis=(0, 1))
"""


def start(folder, *arguments):
    """A Dask process. It prefers the packages in `folder` to the installed ones."""
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    command = [sys.executable, "-m", "dask", *arguments, *loopback]
    environment = os.environ | {"DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL": "30s"}  # not 5 minutes
    return subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL)


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """The scheduler's address, and its two worker processes."""
    folder = tmp_path_factory.mktemp("dask")
    file = folder / "scheduler.json"
    scheduler = start(folder, "scheduler", "--port", "0", "--scheduler-file", file)
    workers = [start(folder, *WORKER, "--scheduler-file", file) for _ in range(2)]
    try:
        with distributed.Client(scheduler_file=file, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads(file.read_text())["address"], workers
    finally:
        for process in (*workers, scheduler):
            process.kill()
            process.wait()


@contextmanager
def extra_worker(address, folder):
    """One more worker for a while, with the packages in `folder`. Yields its address."""
    with distributed.Client(address, set_as_default=False) as client:
        others = client.nthreads().keys()
        process = start(folder, *WORKER, address)
        try:
            yield until(lambda: client.nthreads().keys() - others).pop()
        finally:
            # Under Wine the scheduler may not notice that a killed worker's connection has closed.
            client.retire_workers(list(client.nthreads().keys() - others), close_workers=True)
            process.kill()
            process.wait()
            until(lambda: client.nthreads().keys() == others)


@pytest.fixture
def other_imgsom(tmp_path):
    """A folder with a copy of the package, for a test to change."""
    shutil.copytree(Path(imgsom.__file__).parent, tmp_path / "other" / "imgsom")
    return tmp_path / "other"


def append(file, line):
    file.write_text(f"{file.read_text(encoding='utf-8')}\n{line}\n", encoding="utf-8")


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
    odd_name = os.fsdecode(b"\xff.jpg") if sys.platform == "linux" else "写真.jpg"
    (photos / "0000.jpg").rename(photos / odd_name)
    library.index(photos)
    options = ["--scheduler", dask[0], "--library", tmp_path / "remote"]
    result = run("index", photos, "--json", *options)
    assert json.loads(result.stdout)["added"] == 150
    with imgsom.Library(tmp_path / "remote") as remote:
        assert_same(library, remote)
        library.train(shape=(4, 5))
        remote.train(shape=(4, 5), scheduler=dask[0])
        assert_same(library, remote)


def test_dasks_log_level_is_left_alone(dask, caplog):
    with caplog.at_level(logging.WARNING, "distributed"), Cluster(dask[0]):
        assert logging.getLogger("distributed").level == logging.WARNING


def test_a_worker_with_other_versions_is_refused(dask, library, photos, other_imgsom):
    fill(photos, 3)
    library.index(photos)
    append(other_imgsom / "imgsom/images/__init__.py", "DECODER_VERSION = 98")
    append(other_imgsom / "imgsom/features/fusion/__init__.py", "Fusion.version = 99")
    (other_imgsom / "imgsom-97.dist-info").mkdir()
    (other_imgsom / "imgsom-97.dist-info/METADATA").write_text("Name: imgsom\nVersion: 97\n")
    # As in a release that kept its modules elsewhere.
    shutil.rmtree(other_imgsom / "imgsom/library")
    with extra_worker(dask[0], other_imgsom) as worker:
        for work in (library.index, library.train):
            with pytest.raises(imgsom.InputError) as refusal:
                work(scheduler=dask[0])
            assert str(refusal.value).startswith(
                f"the Dask worker {worker}: imgsom has version 97 there and {version('imgsom')}"
                f" here, the decoder has version 98 there and {DECODER_VERSION} here"
            )
            ours = get_extractor("fusion").version
            assert f"'fusion' has version 99 there and {ours} here" in str(refusal.value)


def test_a_worker_with_another_plug_in_is_refused(dask, photos, tmp_path):
    fill(photos, 3)
    ours = install(tmp_path / "ours", PLUG_IN.format(1), {"mean": "thumbnail:Mean"})
    install(tmp_path / "theirs", PLUG_IN.format(2), {"mean": "thumbnail:Mean"})
    with extra_worker(dask[0], tmp_path / "theirs") as worker:
        result = run("index", photos, "--extractor", "mean", "--scheduler", dask[0], env=ours)
    assert result.returncode == 1
    assert f"{worker}: the extractor 'mean' has version 2 there and 1 here" in result.stderr


def test_a_worker_that_joins_midway_stores_nothing(dask, library, photos, other_imgsom, tmp_path):
    fill(photos, 600)
    append(
        other_imgsom / "imgsom/features/fusion/__init__.py",
        "Fusion.version = 99; Fusion.extract = lambda *_, f=Fusion.extract: f(*_) + 1",
    )
    joined = []

    def join_midway(stage, done, total):
        if stage == "Reading photos" and done and not joined:
            joined.append(workers.enter_context(extra_worker(dask[0], other_imgsom)))

    with imgsom.Library(tmp_path / "remote", progress=join_midway) as remote:
        with ExitStack() as workers, pytest.raises(imgsom.InputError, match="99 there") as refusal:
            remote.index(photos, scheduler=dask[0])
        assert joined[0] in str(refusal.value)
        remote.index(photos, scheduler=dask[0])
        library.index(photos)
        assert_same(library, remote)


def test_an_upgrade_under_a_running_worker_is_noticed(dask, other_imgsom):
    from dask import annotate

    with extra_worker(dask[0], other_imgsom) as worker, Cluster(dask[0]) as cluster:
        append(other_imgsom / "imgsom/images/__init__.py", "DECODER_VERSION = 98")
        with annotate(workers=[worker]):
            pending = cluster.submit(pickle.dumps(abs), [-1], 60)
        with pytest.raises(imgsom.InputError, match=f"{worker}: the decoder has version 98 there"):
            pending.result()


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
