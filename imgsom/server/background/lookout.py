"""The process that looks out for changes in the roots. It ends when the server does.

It reads lines of JSON, each with all the roots, and writes a line for each folder that changed.
In the server's own process, setting up a watch would hold Python's lock for as long as it takes to
walk the folders, and polling would slow every search.
"""

import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from pathlib import Path

import watchfiles

from imgsom.server.background.survey import Change, Survey
from imgsom.server.drives import Drive, drives

_TICK_SECONDS = 1.0
_LEAST_POLL_SECONDS = 2.0
# A poll is followed by a pause this many times as long.
_PAUSE_FACTOR = 20
# Linux gives all of a user's programs 128 watchers between them. Further roots are polled.
_watchers = threading.Semaphore(32)


class Lookout:
    """Follows one root: by the system's notices where there are any, or else by polling."""

    def __init__(self, survey: Survey, since: float, tell: Callable[[Change], None]) -> None:
        self.stopping = threading.Event()
        self._survey = survey
        self._since: float | None = since
        self._tell = tell
        self._mounts: list[Drive] = []

    def run(self) -> None:
        while not self.stopping.is_set():
            self._mounts = self._mounts_now()
            can_watch = all(drive.can_be_watched for drive in self._mounts)
            if can_watch and not self._survey.follow_links and _watchers.acquire(blocking=False):
                try:
                    # It fails without the root, past the system's limit of watched folders, on
                    # a folder that it may not read, and on a name that is not UTF-8.
                    with suppress(OSError, RuntimeError):
                        self._watch()
                        continue
                finally:
                    _watchers.release()
            self._poll()

    def _watch(self) -> None:
        notices = watchfiles.watch(
            self._survey.root,
            watch_filter=None,
            debounce=round(1000 * _TICK_SECONDS),
            rust_timeout=round(1000 * _TICK_SECONDS),
            yield_on_timeout=True,
            stop_event=self.stopping,
            force_polling=False,
            ignore_permission_denied=False,  # or it would hide every other failure too
        )
        with closing(notices):
            next(notices, None)  # the watch is in place now, so nothing slips by the first look
            self._look_at_all()
            for changes in notices:
                if self._is_moved():
                    return
                moved = {path for kind, path in changes if kind != watchfiles.Change.modified}
                if self._survey.root in moved:
                    return
                folders = {os.path.dirname(path) for _, path in changes} | moved
                for folder in sorted(folders):
                    if folder in self._survey.folders:
                        self._report(self._survey.look(folder, deep=folder in moved))

    def _poll(self) -> None:
        """Until the root's drive changes, which shows at once however slow the polls are."""
        due = 0.0
        while True:
            if (started := time.monotonic()) >= due:
                self._look_at_all()
                took = time.monotonic() - started
                due = started + max(_LEAST_POLL_SECONDS, _PAUSE_FACTOR * took)
            if self.stopping.wait(_TICK_SECONDS) or self._is_moved():
                return

    def _look_at_all(self) -> None:
        survey, since, self._since = self._survey, self._since, None
        self._report(survey.look(survey.root, deep=True) if since is None else survey.begin(since))

    def _report(self, changes: Iterable[Change]) -> None:
        for change in changes:
            self._tell(change)

    def _is_moved(self) -> bool:
        return self._survey.is_replaced() or self._mounts != self._mounts_now()

    def _mounts_now(self) -> list[Drive]:
        """The root's own drive, and any that are mounted below it."""
        root, mounted = Path(self._survey.root), drives()
        above = [drive for drive in mounted if root.is_relative_to(drive.path)]
        below = [drive for drive in mounted if root in drive.path.parents]
        return [above[-1] if above else Drive(Path(root.anchor), can_be_watched=False), *below]


def main() -> None:
    if sys.platform != "win32":
        os.nice(10)
    writing = threading.Lock()

    def tell(change: Change) -> None:
        with writing:
            print(json.dumps(change), flush=True)

    lookouts: dict[tuple[str, bool], Lookout] = {}
    for line in sys.stdin:
        roots, own, since = json.loads(line)
        for gone in lookouts.keys() - roots.items():
            lookouts.pop(gone).stopping.set()
        for root, follow_links in roots.items() - lookouts.keys():
            survey = Survey(root, own, follow_links=follow_links)
            lookout = lookouts[root, follow_links] = Lookout(survey, since, tell)
            threading.Thread(target=lookout.run, daemon=True).start()
    os._exit(0)  # without waiting for a thread that a dead network drive holds


if __name__ == "__main__":
    main()
