"""Binding a port, and serving on it until told to stop."""

import ctypes
import logging
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

import uvicorn
from anyio import to_thread
from starlette.types import ASGIApp
from uvicorn.server import HANDLED_SIGNALS

from imgsom.errors import InputError
from imgsom.server.http.lanes import QUICK_THREADS

_GRACE_SECONDS = 2
_M_ARENA_MAX = -8
_OPEN_FILES = 10_240  # the most that macOS grants


def share_heaps() -> None:
    """Call before starting threads. glibc would give each a heap: a gigabyte or more in all."""
    if sys.platform == "linux":
        with suppress(AttributeError):
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)


def allow_open_files() -> None:
    """Each client is an open file, and macOS starts a program with a limit of 256."""
    if sys.platform != "win32":
        import resource

        now, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if most == resource.RLIM_INFINITY else min(most, _OPEN_FILES)
        if 0 <= now < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))


def listen(host: str, port: int, *, or_any: bool = False) -> socket.socket:
    """A listening socket. With `or_any`, a port in use or reserved gives way to a free one."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, TypeError) as error:
        if or_any:
            return listen(host, 0)
        # The error's own text: `os.strerror` knows none of Windows' numbers for sockets.
        cause = (getattr(error, "strerror", None) or "no such host").partition(" (while")[0]
        raise InputError(f"cannot listen on {host} port {port}: {cause}") from error
    # Connections inherit it. Without it, each reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(app: ASGIApp, listener: socket.socket, on_stop: Callable[[], None]) -> None:
    """Returns after Ctrl-C or SIGTERM. `on_stop` is called first, so that long requests can end."""

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            to_thread.current_default_thread_limiter().total_tokens = QUICK_THREADS
            await super().startup(sockets)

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
    logging.getLogger("asyncio").addFilter(_is_worth_printing)
    # uvicorn raises the signal again when it is done, and the library is still to be closed.
    for number in HANDLED_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        Server(config).run([listener])


def _is_worth_printing(record: logging.LogRecord) -> bool:
    """On Windows, asyncio prints a traceback whenever a browser drops a connection."""
    return not (record.exc_info and isinstance(record.exc_info[1], ConnectionError))
