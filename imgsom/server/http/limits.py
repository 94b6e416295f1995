"""What one request may ask for."""

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MEBIBYTE = 1 << 20
MAX_K = 1000
MAX_PAGE = 1000
MAX_SELECTION = 100_000
MAX_UPLOAD_FILES = 100_000
MAX_UPLOAD_BYTES = 8192 * MEBIBYTE
MAX_QUERY_BYTES = 256 * MEBIBYTE
MAX_OTHER_BYTES = 4 * MEBIBYTE

_LARGER_BODIES = {
    "/api/uploads": MAX_UPLOAD_BYTES,
    "/api/search": MAX_QUERY_BYTES,
    "/api/search/sketch": MAX_QUERY_BYTES,
    "/api/preview": MAX_QUERY_BYTES,
}


def too_large(what: str, limit: int) -> HTTPException:
    mebibytes = limit // MEBIBYTE
    size = f"{mebibytes} MiB" if mebibytes < 1024 else f"{mebibytes // 1024} GiB"
    return HTTPException(413, f"the {what} is over the limit of {size}")


class BodyLimit:
    """Refuses a body by its declared length before reading any, or else as it passes the limit."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        limit = _LARGER_BODIES.get(scope["path"], MAX_OTHER_BYTES)
        declared = int(Headers(scope=scope).get("content-length", 0))
        received = 0

        async def counted() -> Message:
            nonlocal received
            if declared <= limit:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= limit:
                    return message
            raise too_large("request", limit)

        return await self.app(scope, counted, send)
