"""The ASGI application."""

import os
import time
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from starlette.requests import Request
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send
from xstatic.pkg import leaflet

from imgsom.server.background.jobs import Jobs
from imgsom.server.http.guard import Access, Guard
from imgsom.server.http.lanes import current_request
from imgsom.server.http.limits import BodyLimit
from imgsom.server.http.replies import WEB, Json, Problem, explain_errors
from imgsom.server.routes import ROUTERS
from imgsom.server.service import Service

# Windows' registry may give any of these another type, and browsers then refuse the file.
_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".png": "image/png",
    ".svg": "image/svg+xml",
}


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"  # kept, but checked: upgrades show at once
        if kind := _TYPES.get(os.path.splitext(path)[1]):
            response.headers["Content-Type"] = kind
        return response


class _Watched:
    """Makes a request known: its progress shows, spare work waits, and lanes see it leave."""

    def __init__(self, app: ASGIApp, jobs: Jobs) -> None:
        self.app = app
        self.jobs = jobs

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") not in ("/api/status", "/api/health"):
            self.jobs.used_at = time.monotonic()
        if scope["type"] == "http":
            current_request.set(Request(scope, receive))
        with self.jobs.watched():
            await self.app(scope, receive, send)


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """With the token, which `Guard` checks before any route is reached."""
        schema = super().openapi()
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"token": []}]
        return schema


def create_app(service: Service, access: Access) -> FastAPI:
    app = _App(
        title="imgsom",
        version=version("imgsom"),
        docs_url=None,  # both pages load their scripts from another host
        redoc_url=None,
        redirect_slashes=False,
        default_response_class=Json,
        responses={"4XX": {"model": Problem, "description": "Refused, with the cause"}},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service = service
    explain_errors(app)
    for router in ROUTERS:
        app.include_router(router)
    app.mount("/static/leaflet", _Assets(directory=leaflet.BASE_DIR))
    app.mount("/static", _Assets(directory=WEB / "static"))
    app.add_middleware(_Watched, jobs=service.jobs)
    app.add_middleware(BodyLimit)
    app.add_middleware(Guard, access=access)
    return app
