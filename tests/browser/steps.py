"""What a user does and sees."""

import base64
import zipfile
from pathlib import Path

from playwright.sync_api import expect

from fixtures.serving import family_of, painted, settle, until


def visit(page, server, query="", path="/"):
    page.goto(f"{server.url}{path}?token={server.token}&{query}")


def open_photo(page, server, name):
    visit(page, server, f"photo={server.photos[name]['id']}")
    expect(page.locator("#results .card").first).to_be_visible()


def map_is_drawn(page):
    expect(page.locator("#map")).to_have_attribute("aria-busy", "false")


def slot_centres(page, server):
    """A function that says where a slot is on the screen while the whole mosaic is in view."""
    box, rows, columns = (
        page.locator("#map").bounding_box(),
        *(server.mosaic[key] for key in ("rows", "columns")),
    )
    side = min((box["width"] - 24) / columns, (box["height"] - 24) / rows)
    return lambda row, column: (
        box["x"] + box["width"] / 2 + (column + 0.5 - columns / 2) * side,
        box["y"] + box["height"] / 2 + (row + 0.5 - rows / 2) * side,
    )


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def drag_on(page, selector, start, end):
    """Between two points given as shares of an element's size."""
    box = page.locator(selector).bounding_box()
    drag(
        page,
        *((box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end)),
    )


def read_all(page, selector, expression):
    """`expression` of each element `one`, all at one moment.

    A locator finds its elements in one step and reads them in the next, by when the page may have
    replaced them.
    """
    script = f"selector => [...document.querySelectorAll(selector)].map(one => {expression})"
    return page.evaluate(script, selector)


def names(page, within="#results"):
    """The file names of the cards that a grid holds, in order."""
    return read_all(page, f"{within} .card img", "one.alt")


def card(page, name):
    return page.locator(".card:visible", has=page.get_by_alt_text(name, exact=True))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def turn_to(page, name):
    page.locator("#tabs").get_by_role("link", name=name).click()


def copied(page):
    expect(page.locator("#toast")).to_contain_text("Copied")
    return page.evaluate("navigator.clipboard.readText()").splitlines()


def downloaded(page, button):
    """What the ZIP holds that pressing `button` gives, by file name."""
    with page.expect_download() as download:
        press(page, button)
    with zipfile.ZipFile(download.value.path()) as archive:
        return {Path(name).name: archive.read(name) for name in archive.namelist()}


def touch(page, *moves):
    """Each move has a point for each finger."""
    session = page.context.new_cdp_session(page)
    session.send("Emulation.setTouchEmulationEnabled", {"enabled": True, "maxTouchPoints": 2})
    kinds = ["touchStart", *["touchMove"] * (len(moves) - 1), "touchEnd"]
    for kind, fingers in zip(kinds, [*moves, []], strict=True):
        points = [{"x": x, "y": y} for x, y in fingers]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def excuse(page, *signs):
    """The console's lines about requests that the test meant to fail."""
    page.faults[:] = [line for line in page.faults if not any(sign in line for sign in signs)]


def paint_folder(folder, family, numbers):
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        (folder / f"{family}-{number:02}.jpg").write_bytes(painted(family, number))
    return folder


def add(server, *folders):
    for folder in folders:
        server.client.post("/api/roots", json={"path": str(folder)}).raise_for_status()
    settle(server.client)


def nearest_are(page, families, count=5):
    until(lambda: {family_of(name) for name in names(page)[:count]} == families)


def hand_over(page, event, name, data):
    """Drop or paste a file."""
    page.evaluate(
        """([event, name, text]) => {
            const data = new DataTransfer();
            data.items.add(new File([Uint8Array.from(atob(text), (c) => c.charCodeAt(0))], name));
            const options = { bubbles: true, dataTransfer: data, clipboardData: data };
            const Kind = event === "drop" ? DragEvent : ClipboardEvent;
            document.body.dispatchEvent(new Kind(event, options));
        }""",
        [event, name, base64.b64encode(data).decode()],
    )
