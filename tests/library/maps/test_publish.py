"""Searches beside writers, after stopped runs, and where nothing can be written."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import imgsom
from fixtures.photos import fill
from imgsom.library.maps import build, publish
from imgsom.library.storage import arrays
from imgsom.threads import single_blas_thread
from tests.systems import WINDOWS, with_file_sizes_up_to


def index_without_publishing(library, photos, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(publish.Maps, "update_all", lambda *_: None)
        library.index(photos)


def test_a_search_covers_what_a_stopped_run_left_and_neither_trains_nor_writes(
    library, photos, monkeypatch
):
    paths = fill(photos, 20)
    library.index(photos)
    fill(photos, 30, first=20)
    index_without_publishing(library, photos, monkeypatch)
    folders = sorted(library.folder.glob("maps/*/*"))
    with monkeypatch.context() as patch:
        patch.delattr(build.MapMaker, "train")
        assert len(library.similar(paths[0], 99)) == 49
        assert len(library.find_colours("teal", 99)) == 50
    assert sorted(library.folder.glob("maps/*/*")) == folders
    library.index()
    assert library.map().training.pictures == 50


def test_a_search_does_not_wait_for_a_writer(library, photos, monkeypatch):
    paths = fill(photos, 10)
    library.index(photos)
    fill(photos, 10, first=10)
    index_without_publishing(library, photos, monkeypatch)
    context = library._context
    with ThreadPoolExecutor(1) as thread, context.lock("index"), context.lock("map-fusion"):
        assert len(thread.submit(library.similar, paths[0], 99).result(30)) == 9
        assert len(thread.submit(library.find_colours, "teal", 99).result(30)) == 10


def test_a_photo_that_was_away_comes_back_to_balance_searches(library, photos, tmp_path):
    paths = fill(photos, 60)
    library.index(photos)
    expected = [match.path for match in library.find(paths[0], 99, structure=0.8)]
    shutil.rmtree(library.folder / "maps")
    with imgsom.Library(library.folder, workers=1) as fresh:
        fresh.map()
        paths[5].rename(tmp_path / "away.jpg")
        fresh.index()
        assert len(fresh.find(paths[0], 99, structure=0.8)) == 58
        (tmp_path / "away.jpg").rename(paths[5])
        fresh.index()
        assert {match.path for match in fresh.find(paths[0], 99, structure=0.8)} == set(expected)
        assert fresh.find(imgsom.load_image(paths[5]), 1, structure=0.8)[0].path == str(paths[5])


def test_an_exact_balance_search_does_without_the_rough_table(library, photos, monkeypatch):
    paths = fill(photos, 30)
    library.index(photos)
    expected = library.find(paths[0], 5, structure=0.1)
    monkeypatch.delattr("imgsom.library.maps.scan_tables.Table.best")
    assert library.find(paths[0], 5, structure=0.1, exact=True) == expected
    with open(paths[1], "rb") as file:
        marks = [paths[1], 2, file, [str(paths[1])]]
        assert len({tuple(library.find(paths[0], more=mark)) for mark in marks}) == 1


SEARCH_EVERYTHING = """
import sys, imgsom
with imgsom.Library(sys.argv[1], workers=1) as library:
    found = [
        library.similar(1, 999), library.similar(1, 999, "lab"), library.find(1, 999, structure=0),
        library.find_colours("teal", 999)[1:], library.photos()[1:],
    ]
    slots = library.mosaic(library.map())
    print(*{len(one) for one in found}, (slots >= 0).sum(), len(library.duplicates()))
"""


@pytest.mark.parametrize("leaves_a_log", [False, True])
def test_a_library_on_a_full_disk_opens_and_searches(photos, tmp_path, monkeypatch, leaves_a_log):
    full_disk = with_file_sizes_up_to(0)
    fill(photos, 30)
    with imgsom.Library(tmp_path / "library", workers=1) as library:
        library.index(photos)
        fill(photos, 10, first=30)
        index_without_publishing(library, photos, monkeypatch)
        if leaves_a_log:  # as a killed process does
            shutil.copytree(
                library.folder, tmp_path / "full", ignore=shutil.ignore_patterns("*-shm")
            )
    if not leaves_a_log:
        shutil.copytree(library.folder, tmp_path / "full")
    printed = subprocess.check_output(
        [sys.executable, "-c", SEARCH_EVERYTHING, tmp_path / "full"], **full_disk
    )
    assert printed.split() == [b"39", b"40", b"0"]
    assert len(list(tmp_path.glob("full/maps/*/*"))) == 1
    with imgsom.Library(tmp_path / "full", workers=1) as library:
        assert (library.index().unchanged, library.check()) == (40, [])


def test_another_files_error_is_not_blamed_on_the_library(photos, tmp_path):
    def progress(*_):
        raise BrokenPipeError

    fill(photos, 1)
    library = imgsom.Library(tmp_path / "library", workers=1, progress=progress)
    with library, pytest.raises(BrokenPipeError):
        library.index(photos)


def test_finding_copies_beside_a_training_leaves_blas_as_it_was(library, photos, monkeypatch):
    def counts():
        return {one["filepath"]: one["num_threads"] for one in threadpool_info()}

    fill(photos, 3)
    library.index(photos)
    inside, done, propose = threading.Event(), threading.Event(), imgsom.copies.propose
    monkeypatch.setattr(
        imgsom.copies, "propose", lambda *given: inside.set() or (done.wait(30) and propose(*given))
    )
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as thread:
        before = counts()
        with single_blas_thread():
            groups = thread.submit(library.duplicates)
            inside.wait(30)
        done.set()
        assert groups.result() == []
        assert counts().items() >= before.items()


@pytest.mark.skipif(WINDOWS, reason="Windows has no fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_library_works_after_a_fork(library, photos):
    paths = fill(photos, 5)
    library.index(photos)
    library.view(library.photo(1))

    def child():
        fill(photos, 3, first=5)
        assert library.index().added == 3
        assert library.view(library.photo(1)) and len(library.similar(paths[0])) == 7
        library.close()

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(60)
    assert process.exitcode == 0
    fill(photos, 1, first=8)
    assert (library.index().added, library.check()) == (1, [])


@pytest.mark.skipif(sys.platform != "linux", reason="counts open files through /proc")
def test_few_files_stay_open_and_none_after_closing(photos, tmp_path, monkeypatch):
    def open_files():
        links = (os.path.realpath(f"/proc/self/fd/{fd}") for fd in os.listdir("/proc/self/fd"))
        return [link for link in links if link.startswith(str(tmp_path))]

    monkeypatch.setattr(arrays, "_LARGEST_READ", 4000)
    fill(photos, 30)
    with imgsom.Library(tmp_path / "library", workers=1) as library:
        library.index(photos)
        held = [library.map(name) for name in ("fusion", "grey", "rgb", "lab", "segments", "haar")]
        library.prepare_asking()
        library.duplicates()
        assert any(path.endswith(".npy") for path in open_files())
        assert len(open_files()) < 90  # macOS allows 256
    assert open_files() == []
    assert held[0].som().codebook().shape == held[0].weights.shape
