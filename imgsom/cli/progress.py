"""Progress on standard error: a bar in a terminal, and an occasional line in a log."""

import sys
import time
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_START_SECONDS = 0.2
_BAR_SECONDS = 0.1
_LOG_SECONDS = 5.0


class ProgressBar:
    """A library's `progress` callback. Work that ends quickly shows nothing."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._started = time.monotonic()
        self._due = self._started + _QUIET_START_SECONDS
        self._bar: Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        now = time.monotonic()
        starts_a_stage = self._bar is not None and self._bar.tasks[0].description != stage
        if now < self._due and not starts_a_stage:
            return
        if not self._is_terminal and total is None and now < self._started + _LOG_SECONDS:
            return
        self._due = now + (_BAR_SECONDS if self._is_terminal else _LOG_SECONDS)
        count = f"{done:,} of {total:,}" if total else f"{done:,}" if done else ""
        if not self._is_terminal:
            print(f"{stage} {count}".rstrip(), file=sys.stderr)
            return
        if self._bar is None:
            self._bar = _start_bar()
        elif starts_a_stage:
            self._bar.remove_task(self._bar.task_ids[0])
        if not self._bar.task_ids:
            self._bar.add_task(stage, total=total, count=count)
        self._bar.update(self._bar.task_ids[0], completed=done, count=count)


def _start_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[count]}"),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    )
    bar.start()
    return bar
