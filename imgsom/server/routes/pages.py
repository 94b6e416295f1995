"""The pages. Each is a shell that its script fills through the API."""

from fastapi import APIRouter
from starlette.responses import HTMLResponse

from imgsom.server.http.replies import page

router = APIRouter(include_in_schema=False)


@router.get("/")
async def explore() -> HTMLResponse:
    return page("explore")


@router.get("/compare")
async def compare() -> HTMLResponse:
    return page("compare")


@router.get("/learn")
async def learn() -> HTMLResponse:
    return page("learn")


@router.get("/library")
async def library() -> HTMLResponse:
    return page("library")
