"""Crashes, kills, full disks and other writers."""

import json
import os
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import imgsom
from fixtures.photos import COMMAND, fill, ids_by_path, put, run
from imgsom.library.indexing import run as indexing
from imgsom.library.indexing.read import read_photo
from imgsom.library.workers import pool as workers
from tests.systems import (
    KILLED,
    WINDOWS,
    press_ctrl_c,
    start_as_in_a_terminal,
    with_file_sizes_up_to,
)


def treacherous_read_photo(path, **options):
    if "crash" in os.path.basename(path):
        os.kill(os.getpid(), signal.SIGTERM if WINDOWS else signal.SIGKILL)
    if "hang" in os.path.basename(path):
        time.sleep(600)
    print("chatter that must not reach the parent's pipe", flush=True)
    return read_photo(path, **options)


def test_a_decoder_that_crashes_or_hangs_costs_that_one_file(library, photos, monkeypatch):
    fill(photos, 20)
    put(photos / "0003 crash.jpg", 100)
    put(photos / "0011 hang.jpg", 101)
    seconds = 24 if WINDOWS else 3  # a third of it must be enough to start a worker
    with monkeypatch.context() as patch:
        patch.setattr(indexing, "read_photo", treacherous_read_photo)
        patch.setattr(workers, "TIMEOUT_SECONDS", seconds)
        report = library.index(photos)
    assert report.added == 20
    assert [reason for _, reason in report.skipped] == [
        "the decoder crashed",
        f"the decoder took over {seconds} seconds",
    ]
    assert library.index().added == 2


def test_files_over_a_workers_memory_share_are_read_last(library, photos, monkeypatch, reads):
    fill(photos, 3)
    monkeypatch.setattr(indexing, "_LEAST_MEMORY", 10_000)
    monkeypatch.setattr(indexing, "_MEMORY_PER_WORKER", 10_000)
    assert library.index(photos).added == 3
    assert reads == [False] * 3 + [True] * 3


def test_a_worker_that_cannot_start_is_not_blamed_on_the_photos(library, photos, monkeypatch):
    fill(photos, 1)
    monkeypatch.setattr(workers, "_BOOT", "import absent_module")
    with pytest.raises(imgsom.LibraryError, match="cannot start a worker"):
        library.index(photos)


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    folder = tmp_path_factory.mktemp("many")
    fill(folder, 2000)
    return folder


def assert_whole(folder, photos):
    """A rerun finishes the job, decodes nothing twice, and every picture is the right one."""
    with imgsom.Library(folder) as library:
        kept = len(library)
        report = library.index(photos)
        paths = sorted(photos.rglob("*.jpg"))
        assert (report.unchanged, report.added) == (kept, len(paths) - kept)
        ids = ids_by_path(library)
        assert sorted(ids) == list(map(str, paths))
        assert len(library.map()) == len(paths)
        assert library._context.catalogue.database.value("PRAGMA integrity_check") == "ok"
        for path in paths[:: 1 + len(paths) // 60]:
            [match] = library.similar(imgsom.load_image(path), k=1, exact=True)
            assert match.id == ids[str(path)]
            assert match.distance < 1e-3


def test_kills_at_random_moments_lose_nothing(many, tmp_path):
    photos, folder = tmp_path / "photos", tmp_path / "library"
    photos.mkdir()
    sources = sorted(many.iterdir())
    moments = random.Random(0)

    def add(start):
        for source in sources[start : start + 90]:
            os.link(source, photos / source.name)

    # The kills spread over as long as one such run takes on this machine.
    add(0)
    started = time.monotonic()
    assert run("index", photos, "--library", tmp_path / "timing").returncode == 0
    duration, known, killed = time.monotonic() - started, {}, 0
    for round in range(1, 10):
        add(90 * round)
        process = subprocess.Popen([*COMMAND, "index", photos, "--library", folder])
        time.sleep(moments.uniform(0.3, 1.4) * duration)
        process.kill()
        killed += process.wait() == KILLED
        with imgsom.Library(folder) as library:
            now = ids_by_path(library)
            assert now.items() >= known.items()
            known = now
            if known and round % 4 == 0:
                assert len(library.similar(next(iter(known)), k=1)) == min(1, len(known) - 1)
    assert killed >= 2
    assert_whole(folder, photos)


def test_ctrl_c_stops_without_a_traceback_and_keeps_the_work(many, tmp_path):
    arguments = [*COMMAND, "index", many, "--library", tmp_path, "--workers", "1"]
    with imgsom.Library(tmp_path) as library:
        process = start_as_in_a_terminal(arguments, stderr=subprocess.PIPE, text=True)
        while not len(library) and process.poll() is None:
            time.sleep(0.01)
        press_ctrl_c(process)
        assert "Traceback" not in process.communicate()[1]
        assert process.returncode == 130
        assert 0 < len(library) < 2000
    assert_whole(tmp_path, many)


@pytest.mark.parametrize("room", [2_000, 60_000, 300_000])
def test_a_full_disk_gives_one_line_and_a_library_that_opens(photos, tmp_path, room):
    fill(photos, 200)
    result = run("index", photos, "--library", tmp_path / "full", **with_file_sizes_up_to(room))
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].startswith("imgsom: cannot ")
    assert "Traceback" not in result.stderr
    assert_whole(tmp_path / "full", photos)


def test_two_writers_and_a_reader_share_a_library(photos, tmp_path):
    first = fill(photos / "a", 150)[0]
    fill(photos / "b", 150, first=150)
    folder = tmp_path / "shared"
    with ThreadPoolExecutor() as threads:
        writers = [
            threads.submit(run, "index", root, "--library", folder, "--json")
            for root in (photos, photos / "b", photos)
        ]
        with imgsom.Library(folder) as reader:
            while not all(writer.done() for writer in writers):
                distances = [match.distance for match in reader.similar(first)]
                assert np.all(np.diff(distances) >= 0)
                time.sleep(0.05)
            assert len(reader.similar(first, k=1000)) == 299
    assert sum(json.loads(writer.result().stdout)["added"] for writer in writers) == 300
    assert_whole(folder, photos)


def test_a_lost_map_is_rebuilt(library, photos):
    paths = fill(photos, 10)
    library.index(photos)
    expected = library.similar(paths[0])
    (library.map().arrays.folder / "vectors.npy").write_bytes(b"")
    with imgsom.Library(library.folder) as reopened:
        assert reopened.similar(paths[0]) == expected
