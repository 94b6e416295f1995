"""Rescanning what changes in the user's folders while the server runs. It never prunes."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO

from imgsom.errors import ImgsomError
from imgsom.library import IndexReport, Library, size_and_mtime
from imgsom.server.background.jobs import Job, Jobs

_TICK_SECONDS = 0.5
_STILL_SECONDS = 2.0
_LONGEST_REST_SECONDS = 8.0
_RESTART_SECONDS = 5.0


class Watching:
    """Tells the lookout process which roots there are, and turns its reports into jobs."""

    def __init__(self, library: Library, jobs: Jobs) -> None:
        self._library = library
        self._jobs = jobs
        self._changed: dict[str, bool] = {}
        """Each folder to rescan, and whether with its subfolders."""
        self._resting: dict[str, tuple[float, float]] = {}
        """Folders in which no file had stopped changing: how long they rest, and until when."""
        self._job: Job | None = None
        self._guard = threading.Lock()
        self._stopping = threading.Event()
        self._since = time.time()
        """A root that the lookout does not have yet was last scanned after this."""
        self._thread = threading.Thread(target=self._run, name="imgsom-watching", daemon=True)

    def start(self) -> None:
        # Their drives may be back, and a start with named folders does not rescan the others.
        for folder in self._library.offline_folders():
            self._note(folder.path, is_deep=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(_STILL_SECONDS)

    def _run(self) -> None:
        while not self._stopping.is_set():
            with suppress(OSError, ImgsomError):  # the lookout died, or the library is in trouble
                self._lead()
            self._stopping.wait(_RESTART_SECONDS)

    def _lead(self) -> None:
        while not self._library.roots():
            self._since = time.time()
            if self._stopping.wait(_TICK_SECONDS):
                return
        with _start_lookout() as lookout:
            assert lookout.stdin and lookout.stdout
            listener = threading.Thread(target=self._listen, args=[lookout.stdout], daemon=True)
            listener.start()
            try:
                self._keep_informed(lookout.stdin, listener)
            finally:
                lookout.kill()
                lookout.stdin.close()  # ends it too, if what was killed was only a launcher
                listener.join()

    def _keep_informed(self, lookout: IO[str], listener: threading.Thread) -> None:
        told = None
        own = list(map(str, self._library.own_folders))
        while listener.is_alive():
            now, roots = time.time(), self._library.roots()
            if roots != told:
                print(json.dumps([roots, own, self._since]), file=lookout, flush=True)
            told, self._since = roots, now
            if self._job is not None:
                # A tick passes between two jobs, in which other programs get the library's lock.
                self._job = None if self._job.outcome.done() else self._job
            elif self._due():
                self._job = self._jobs.submit("changes", self._rescan)
            if self._stopping.wait(_TICK_SECONDS):
                return

    def _listen(self, reports: IO[str]) -> None:
        with suppress(ValueError):  # half a line, from a lookout that was killed
            for line in reports:
                self._note(*json.loads(line))

    def _note(self, folder: str, is_deep: bool) -> None:
        with self._guard:
            self._changed[folder] = is_deep or self._changed.get(folder, False)

    def _due(self) -> list[str]:
        now = time.monotonic()
        with self._guard:
            return [one for one in self._changed if self._resting.get(one, (0, 0))[1] <= now]

    def _rescan(self) -> IndexReport:
        due = self._due()
        with self._guard:
            changed = {folder: self._changed.pop(folder) for folder in due}
        deep = [folder for folder, is_deep in changed.items() if is_deep]
        return self._library.rescan(deep, shallow=changed.keys() - deep, choose=self._still)

    def _still(self, paths: list[str]) -> set[str]:
        """Those that have stopped changing. The others get another turn."""
        before = list(map(size_and_mtime, paths))
        if paths:
            self._jobs.progress("Waiting for files to be complete", 0, None)
            self._stopping.wait(_STILL_SECONDS)
        still = {
            path for path, stamp in zip(paths, before, strict=True) if size_and_mtime(path) == stamp
        }
        moving_on = set(map(os.path.dirname, still))
        for folder in moving_on:
            self._resting.pop(folder, None)
        for folder in set(map(os.path.dirname, set(paths) - still)):
            if folder not in moving_on:  # or one endless download would keep the library busy
                last, _ = self._resting.get(folder, (_TICK_SECONDS, 0))
                rest = min(2 * last, _LONGEST_REST_SECONDS)
                self._resting[folder] = rest, time.monotonic() + rest
            self._note(folder, is_deep=False)
        return still


def _start_lookout() -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "imgsom.server.background.lookout"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        # Out of reach of Ctrl-C, on POSIX and on Windows: the server decides what that stops.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
