import re
import shutil

import pytest

pytest.importorskip("playwright", reason="needs uv sync --group checks")

from playwright.sync_api import expect, sync_playwright

from fixtures.serving import Server, arranged, photos_of, settle, write_families

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def _window():
    """One for all tests, since a new window costs Chromium more than most tests do."""
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if path is None:
        pytest.skip("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=path).new_context(
            viewport={"width": 1280, "height": 800},
            locale="en-GB",
            permissions=["clipboard-read", "clipboard-write"],
        )
        yield context.new_page()  # a blank tab, which keeps the window open


@pytest.fixture
def page(_window):
    """A tab with nothing stored. An error in the console, or a request to another host, fails."""
    page = _window.context.new_page()
    page.set_default_timeout(30_000)
    page.faults = []
    origins = set()

    def on_console(line):
        if line.type == "error":
            page.faults.append(f"{line.location['url']} {line.text}")

    def on_request(request):
        if origin := re.match(r"http://127.0.0.1:\d+", request.url):
            origins.add(origin[0])
        elif not request.url.startswith(("blob:", "data:")):
            page.faults.append(request.url)

    page.on("console", on_console)
    page.on("pageerror", lambda error: page.faults.append(error.stack))
    page.on("request", on_request)
    yield page
    faults = list(page.faults)
    page.close()
    session = _window.context.new_cdp_session(_window)
    for origin in origins:
        stored = {"origin": origin, "storageTypes": "cookies,local_storage,indexeddb"}
        session.send("Storage.clearDataForOrigin", stored)
    assert faults == []


@pytest.fixture(scope="package")
def _spare_server(tmp_path_factory):
    home = tmp_path_factory.mktemp("home").resolve()
    settings = {"HOME": str(home), "USERPROFILE": str(home)}
    with Server(tmp_path_factory.mktemp("changed") / "library", env=settings) as server:
        server.home = home
        yield server


@pytest.fixture
def empty(_spare_server, page):
    """A server with no photos, and a `home` folder of its own. Both are emptied after the test."""
    server, client = _spare_server, _spare_server.client
    yield server
    page.goto("about:blank")  # or it would ask for photos that are going
    info = client.get("/api/library").json()
    for folder in [*(root["path"] for root in info["roots"]), info["uploads_folder"]]:
        client.post("/api/remove", json={"folder": folder})
    client.post("/api/prune")
    assert settle(client)["photos"] == 0
    for folder in server.home.iterdir():
        shutil.rmtree(folder)


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """Of a library with the families of photos. Tests leave its photos as they are."""
    home = tmp_path_factory.mktemp("browsed")
    with Server(home / "library", write_families(home / "photos")) as server:
        settle(server.client)
        server.mosaic = arranged(server.client)
        server.photos = photos_of(server.client)
        yield server
