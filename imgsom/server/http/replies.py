"""JSON, pictures, pages, and every failure as one readable line."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from jinja2 import Environment, FileSystemLoader
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from imgsom.errors import ImgsomError, LibraryError, NotFoundError
from imgsom.filetypes import SIDECAR_EXTENSIONS, VIDEO_EXTENSIONS
from imgsom.images import MAX_FILE_BYTES

WEB = Path(str(files("imgsom.web")))
JPEG: dict[int | str, dict[str, Any]] = {200: {"content": {"image/jpeg": {}}}}
"""For a route's `responses`."""

_templates = Environment(loader=FileSystemLoader(WEB / "templates"), autoescape=True)
_templates.globals["uploading"] = {
    "most_bytes": MAX_FILE_BYTES,
    "not_photos": " ".join(sorted(VIDEO_EXTENSIONS | SIDECAR_EXTENSIONS)),
}


@dataclass(frozen=True)
class Problem:
    detail: str


LATER: dict[int | str, dict[str, Any]] = {
    202: {"model": Problem, "description": "With `Prefer: respond-async`: not ready, ask again"}
}
"""For the `responses` of a route that may need long work first."""


class Json(JSONResponse):
    """Pure ASCII, so that a file name that is not UTF-8 survives. Takes dataclasses."""

    def render(self, content: object) -> bytes:
        return json.dumps(content, default=asdict, separators=(",", ":")).encode()


def jpeg(data: bytes, *, lasting: bool = False) -> Response:
    """`lasting` is for a URL that names its version, and so never shows anything else."""
    headers = {"Cache-Control": "private, max-age=604800, immutable"} if lasting else None
    return Response(data, media_type="image/jpeg", headers=headers)


def page(name: str, status: int = 200, **values: object) -> HTMLResponse:
    """The template `name`.html."""
    text = _templates.get_template(f"{name}.html").render(page=name, **values)
    return HTMLResponse(text.encode(errors="replace"), status)


def problem(
    request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    """A page for a person in a browser, JSON for everybody else."""
    is_person = "text/html" in request.headers.get("accept", "")
    if is_person and not request.scope["path"].startswith("/api/"):
        reply: Response = page("problem", status, code=status, detail=detail)
    else:
        reply = Json(Problem(detail), status)
    reply.headers.update(headers or ({"WWW-Authenticate": "Bearer"} if status == 401 else {}))
    return reply


def explain_errors(app: FastAPI) -> None:
    kinds = ImgsomError, HTTPException, RequestValidationError, ClientDisconnect, MemoryError
    for kind in (*kinds, Exception):
        app.add_exception_handler(kind, _explained)


async def _explained(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            return problem(request, error.status_code, error.detail, error.headers)
        case RequestValidationError():
            faults = (
                f"{'.'.join(map(str, fault['loc'][1:] or fault['loc']))}: {fault['msg']}"
                for fault in error.errors()[:5]
            )
            return problem(request, 422, "; ".join(faults))
        case NotFoundError():
            return problem(request, 404, str(error))
        case LibraryError():
            return problem(request, 503, str(error))
        case ImgsomError():
            return problem(request, 400, str(error))
        case ClientDisconnect():
            return problem(request, 400, "the request was cut short")
        case MemoryError():
            return problem(request, 503, "not enough memory")
    return problem(request, 500, "something went wrong; the server's terminal has the details")
