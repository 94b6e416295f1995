import itertools
import os
import shutil
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
import watchfiles

from fixtures.serving import Server, painted, photos_of, put, settle, until
from imgsom.library import Library
from imgsom.server.background import lookout, watching
from imgsom.server.background.survey import Survey
from imgsom.server.drives import Drive
from tests.systems import needs_links


def test_a_survey_names_only_the_folders_that_changed(tmp_path):
    for name in ("a/1.jpg", "a/b/2.jpg", "c/d/3.jpg", "e/4.jpg", "own/5.jpg"):
        put(tmp_path / name, "red", 0)
    survey = Survey(str(tmp_path), [str(tmp_path / "own")])
    assert survey.begin(time.time() + 60) == []

    def changes():
        found = survey.look(survey.root, deep=True)
        return {Path(folder).relative_to(tmp_path).as_posix(): deep for folder, deep in found}

    for name in (".hidden/x.jpg", "a/.x.jpg", "a/catalogue.lrcat", "own/6.jpg", "@eaDir/x.jpg"):
        put(tmp_path / name, "red", 0)
    assert changes() == {}
    put(tmp_path / "a/1.jpg", "blue", 1)
    (tmp_path / "c").rename(tmp_path / "moved")
    (tmp_path / "e/4.jpg").unlink()
    assert changes() == {"a": False, "c": True, "moved": True, "e": False}
    assert changes() == {}


@needs_links
def test_a_survey_follows_links_only_if_the_root_does_and_never_in_circles(tmp_path):
    for name in ("root", "other"):
        (tmp_path / name).mkdir()
    (tmp_path / "root" / "out").symlink_to(tmp_path / "other")
    (tmp_path / "other" / "back").symlink_to(tmp_path)
    for follow_links, expected in [(False, {"root"}), (True, {"root", "out"})]:
        survey = Survey(str(tmp_path / "root"), follow_links=follow_links)
        survey.begin(0)
        assert set(map(os.path.basename, survey.folders)) == expected


@contextmanager
def looking_out(root):
    told = []
    one = lookout.Lookout(Survey(str(root)), 0, told.append)
    thread = threading.Thread(target=one.run)
    thread.start()
    try:
        assert until(lambda: told).pop() == (str(root), True)  # it changed after time 0
        yield told
    finally:
        one.stopping.set()
        thread.join()


@pytest.mark.parametrize("can_be_watched", [False, True])
def test_a_root_that_cannot_be_watched_is_polled(tmp_path, monkeypatch, can_be_watched):
    tried = []

    def watch(*_, **__):
        tried.append(True)
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watchfiles, "watch", watch)
    monkeypatch.setattr(lookout, "drives", lambda: [Drive(tmp_path, can_be_watched)])
    monkeypatch.setattr(lookout, "_TICK_SECONDS", 0.02)
    monkeypatch.setattr(lookout, "_LEAST_POLL_SECONDS", 0.05)
    with looking_out(tmp_path) as told:
        put(tmp_path / "new.jpg", "red", 0)
        assert until(lambda: told)[0] == (str(tmp_path), False)
    assert bool(tried) == can_be_watched


def test_a_file_that_never_stops_changing_is_not_read_and_leaves_the_library_idle(
    serve, tmp_path, monkeypatch
):
    monkeypatch.setattr(watching, "_STILL_SECONDS", 0.05)
    monkeypatch.setattr(watching, "_TICK_SECONDS", 0.02)
    client = serve(put(tmp_path / "photos" / "a.jpg", "red", 0).parent)
    service, sizes, stamp = client.app.state.service, itertools.count(), watching.size_and_mtime
    monkeypatch.setattr(
        watching, "size_and_mtime", lambda p: next(sizes) if "webcam" in p else stamp(p)
    )
    watcher = watching.Watching(service.library, service.jobs)
    watcher.start()
    try:
        put(tmp_path / "photos" / "webcam.jpg", "red", 1)
        until(lambda: any(rest > 0.3 for rest, _ in watcher._resting.copy().values()))
        put(tmp_path / "photos" / "day" / "b.jpg", "red", 2)
        until(lambda: settle(client)["photos"] > 1)
        assert photos_of(client).keys() == {"a.jpg", "b.jpg"}
    finally:
        watcher.stop()


def test_the_server_follows_its_folders(tmp_path):
    root, second = tmp_path / "drive" / "photos", tmp_path / "second"
    for number, name in enumerate(["edited.jpg", "deleted.jpg", "old/moved.jpg", "kept.jpg"]):
        put(root / name, "red", number)
    put(second / "first.jpg", "green", 0)
    with Server(tmp_path / "library", root) as server:
        client = server.client
        settle(client)
        before = photos_of(client)
        with Library(server.library) as other:
            other.index(second)
        put(second / "later.jpg", "green", 1)
        put(root / "edited.jpg", "blue", 0)
        put(root / "new" / "deep" / "added.jpg", "blue", 1)
        (root / "deleted.jpg").unlink()
        (root / "old").rename(root / "renamed")
        data = painted("beach", 0)
        with open(root / "slow.jpg", "wb", buffering=0) as slow:
            for start in range(0, len(data), len(data) // 16):
                assert "slow.jpg" not in photos_of(client)
                assert client.get("/api/skipped").json()["total"] == 0
                slow.write(data[start : start + len(data) // 16])
                time.sleep(0.25)
        names = {f"{name}.jpg" for name in "edited moved kept added slow first later".split()}
        until(lambda: settle(client) and photos_of(client).keys() == names)
        now = photos_of(client)
        assert now["edited.jpg"]["content"] != before["edited.jpg"]["content"]
        assert now["moved.jpg"]["id"] == before["moved.jpg"]["id"]
        assert "renamed" in now["moved.jpg"]["path"] and now["slow.jpg"]["size"] == len(data)

        def summary():
            return client.get("/api/library").json()

        with Library(server.library) as other:
            other.remove(second)
        put(second / "unwanted.jpg", "green", 2)
        shutil.move(root, tmp_path / "unplugged")
        until(lambda: summary()["offline"] == 5)
        shutil.move(tmp_path / "unplugged", root)
        until(lambda: summary()["offline"] == 0)
        (root / "kept.jpg").unlink()
        until(lambda: summary()["missing"] == 2)
        assert [one["path"] for one in summary()["roots"]] == [str(root)]
        helpers = psutil.Process(server.process.pid).children()
        server.process.kill()
    until(lambda: all(map(has_ended, helpers)))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
