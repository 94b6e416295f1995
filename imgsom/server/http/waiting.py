"""Waiting for background work without a thread, and knowing when the client has given up."""

import asyncio
from concurrent.futures import Future
from typing import Any, Self

from starlette.requests import ClientDisconnect, Request
from starlette.types import Message

# More than a connection's buffers hold, in pieces of up to 320 KiB.
_PIECES_AHEAD = 48


def prefers_async(request: Request) -> bool:
    """Whether the client would rather ask again than wait (RFC 7240)."""
    return "respond-async" in request.headers.get("prefer", "").lower()


async def check_connected(request: Request) -> None:
    """Raises ClientDisconnect if the client has given up. Only once the body has been read."""
    if await request.is_disconnected():
        raise ClientDisconnect


async def ends(work: Future[Any], seconds: float | None = None) -> bool:
    """Wait for `work`; False if the time ran out first. The work goes on either way."""
    done, _ = await asyncio.wait([asyncio.wrap_future(work)], timeout=seconds)
    return bool(done)


class Sender:
    """Reads a request ahead of its route: only past the body does a closed connection show."""

    def __init__(self, request: Request) -> None:
        self.request = Request(request.scope, self._receive)
        """Gives the body in place of the original."""
        self._messages = asyncio.Queue[Message | Exception](_PIECES_AHEAD)
        self._reading = asyncio.create_task(self._read(request))
        self._has_left = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._reading.cancel()

    def check(self) -> None:
        """Raises ClientDisconnect if the client has given up."""
        if self._has_left:
            raise ClientDisconnect

    async def outcome_of(self, work: Future[Exception | None]) -> None:
        """Wait for work that gives its failure, and raise that. Giving up withdraws the work."""
        waiting: list[asyncio.Future[Any]] = [self._reading, asyncio.wrap_future(work)]
        try:
            await asyncio.wait(waiting, return_when=asyncio.FIRST_COMPLETED)
        finally:
            work.cancel()  # has no effect once it has begun
        if work.cancelled() or not work.done():
            raise ClientDisconnect
        if failure := work.result():
            raise failure

    async def _read(self, request: Request) -> None:
        try:
            while not self._has_left:
                message = await request.receive()
                self._has_left = message["type"] == "http.disconnect"
                await self._messages.put(message)
        except Exception as error:  # the body is over its limit
            await self._messages.put(error)

    async def _receive(self) -> Message:
        message = await self._messages.get()
        if isinstance(message, Exception):
            raise message
        return message
