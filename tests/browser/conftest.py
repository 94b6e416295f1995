import shutil

import pytest

pytest.importorskip("playwright", reason="needs uv sync --group checks")

from playwright.sync_api import expect, sync_playwright

from tests.serving import Server, arranged, photos_of, settle, write_families

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if path is None:
        pytest.skip("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def new_page(chromium):
    """Makes pages. An error in the console, or a request to another host, fails the test."""
    pages = []

    def make(**options):
        options = {"viewport": {"width": 1280, "height": 800}, "locale": "en-GB"} | options
        context = chromium.new_context(permissions=["clipboard-read", "clipboard-write"], **options)
        page = context.new_page()
        page.set_default_timeout(30_000)
        page.faults = []

        def on_console(line):
            if line.type == "error":
                page.faults.append(f"{line.location['url']} {line.text}")

        page.on("console", on_console)
        page.on("pageerror", lambda error: page.faults.append(error.stack))
        home = ("http://127.0.0.1:", "blob:", "data:")
        page.on("request", lambda one: one.url.startswith(home) or page.faults.append(one.url))
        pages.append(page)
        return page

    yield make
    faults = [fault for page in pages for fault in page.faults]
    for page in pages:
        page.context.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()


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
    for one in page.context.pages:
        one.goto("about:blank")  # or it would ask for photos that are going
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
