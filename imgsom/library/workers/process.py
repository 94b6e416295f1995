"""What a worker process runs. It ends when its parent closes the pipe or dies."""

import gc
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable
from typing import Any

from imgsom.errors import ImgsomError


class Stages:
    """Functions applied one after another. A worker takes its whole batch through each in turn,
    which keeps that stage's code and tables in the processor's caches.
    """

    def __init__(self, *functions: Callable[[Any], Any]) -> None:
        self.functions = functions

    def __call__(self, item: object) -> Any:
        for function in self.functions:
            item = function(item)
        return item


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C stops
    gc.set_threshold(50_000)  # or it keeps sweeping the modules, to free nothing
    # Replies get a descriptor of their own, out of reach of a plug-in that prints.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    reply: object = True
    while True:
        pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()
        try:
            task, batch = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            if task is not None:
                function = pickle.loads(task)
            reply = _applied(function, batch)
        except ImgsomError as error:
            reply = error
        except Exception:
            reply = RuntimeError(f"a worker failed:\n{traceback.format_exc()}")
        del batch


def _applied(function: Callable[[Any], Any], batch: list[Any]) -> list[Any]:
    for stage in function.functions if isinstance(function, Stages) else [function]:
        batch = [_on_one_thread(stage, item) for item in batch]
    return batch


def _on_one_thread(function: Callable[[object], object], item: object) -> object:
    """Each core has a worker already. These two heed no variable for it, or not everywhere."""
    if opencv := sys.modules.get("cv2"):
        opencv.setNumThreads(0)
    if heif := sys.modules.get("pillow_heif"):  # which the first HEIC file loads
        heif.options.DECODE_THREADS = 1
    return function(item)
