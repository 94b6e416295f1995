"""Binding a port, and serving on it until told to stop."""

import ctypes
import errno
import logging
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from imgsom.errors import InputError

_GRACE_SECONDS = 2
_M_ARENA_MAX = -8


def share_heaps() -> None:
    """Call before starting threads. glibc would give each a heap: a gigabyte or more in all."""
    if sys.platform == "linux":
        with suppress(AttributeError):
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)


def listen(host: str, port: int, *, or_any: bool = False) -> socket.socket:
    """A listening socket. With `or_any`, a port in use gives way to a free one."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        if number == errno.EADDRINUSE and or_any:
            return listen(host, 0)
        cause = os.strerror(number) if number > 0 else "no such host"
        raise InputError(f"cannot listen on {host} port {port}: {cause}") from error
    # Connections inherit it. Without it, each reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(app: ASGIApp, listener: socket.socket, on_stop: Callable[[], None]) -> None:
    """Returns after Ctrl-C or SIGTERM. `on_stop` is called first, so that long requests can end."""

    class Server(uvicorn.Server):
        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            on_stop()
            super().handle_exit(sig, frame)

    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,  # it would hold the token
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # the sender is told instead
    # uvicorn raises the signal again when it is done, and the library is still to be closed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        Server(config).run([listener])
