"""The app: one shell at every page's address, which its scripts fill through the API."""

from dataclasses import dataclass

from fastapi import APIRouter
from starlette.responses import HTMLResponse

from imgsom.server.http.replies import page

router = APIRouter(include_in_schema=False)


@dataclass(frozen=True)
class Page:
    name: str
    """Of its template and of its script."""
    path: str
    label: str


PAGES = [
    Page("explore", "/", "Map"),
    Page("photos", "/photos", "Photos"),
    Page("compare", "/compare", "Compare"),
    Page("duplicates", "/duplicates", "Duplicates"),
    Page("learn", "/learn", "Learn"),
    Page("library", "/library", "Library"),
]


async def shell() -> HTMLResponse:
    return page("shell", pages=PAGES)


for _page in PAGES:
    router.add_api_route(_page.path, shell)
