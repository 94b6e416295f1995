"""What a worker process runs. It ends when its parent closes the pipe or dies."""

import os
import pickle
import signal
import sys
import traceback

from imgsom.errors import ImgsomError


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C stops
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
            reply = [function(item) for item in batch]
        except ImgsomError as error:
            reply = error
        except Exception:
            reply = RuntimeError(f"a worker failed:\n{traceback.format_exc()}")
        del batch
