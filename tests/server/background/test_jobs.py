import threading
import time
from types import SimpleNamespace

import pytest

from fixtures.serving import until
from imgsom.errors import InputError
from imgsom.library import IndexReport
from imgsom.server.background import jobs as module
from imgsom.server.background.jobs import Jobs, Stage


@pytest.fixture
def jobs(monkeypatch):
    """With a library whose preparation goes on until it is interrupted."""
    monkeypatch.setattr(module, "_QUIET_SECONDS", 0.05)
    jobs = Jobs()
    jobs.preparations = []

    def prepare_asking():
        jobs.preparations.append("begun")
        try:
            until(lambda: jobs.progress("Preparing", 0, 1))
        finally:
            jobs.preparations.append("left")

    library = SimpleNamespace(
        is_indexing=bool, refresh=bool, mapped=lambda: ["fusion"], prepare_asking=prepare_asking
    )
    jobs.start(library)
    yield jobs
    jobs.stop()
    jobs.join(10)


def test_waiting_jobs_of_one_name_run_once_and_busy_covers_them_all(jobs):
    release, ran = threading.Event(), []

    def slow():
        jobs.progress("Reading", 1, 2)
        release.wait(30)
        raise InputError("no such folder")

    jobs.submit("slow", slow)
    assert jobs.busy
    assert until(lambda: jobs.stage) == Stage("Reading", 1, 2)
    for _ in range(3):
        jobs.submit("uploads", lambda: ran.append(jobs.error) or IndexReport())
    release.set()
    until(lambda: not jobs.busy)
    assert (ran, jobs.stage, jobs.error) == (["no such folder"], None, None)


def test_spare_work_gives_way_to_a_request_and_comes_back(jobs):
    jobs.submit("index", lambda: IndexReport(added=1))
    until(lambda: jobs.preparations)
    assert not jobs.busy and jobs.stage is None
    jobs.used_at = time.monotonic() + 60
    until(lambda: jobs.preparations == ["begun", "left"])
    jobs.used_at = 0
    until(lambda: jobs.preparations == ["begun", "left", "begun"])


def test_of_adding_removing_and_adding_again_the_last_has_its_way(jobs):
    release, done = threading.Event(), []
    jobs.submit("slow", lambda: release.wait(30) and IndexReport())
    first = jobs.submit("samples", lambda: done.append("added") or IndexReport())
    jobs.submit_removal(lambda: done.append("removed"))
    assert jobs.submit("samples", IndexReport) is jobs.find(first.id)
    release.set()
    assert first.outcome.result(30) is None and done == ["removed", "added"]
