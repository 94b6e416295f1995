"""What a user does and sees."""

import base64

from playwright.sync_api import expect

from tests.serving import family_of, until


def visit(page, server, query="", path="/"):
    page.goto(f"{server.url}{path}?token={server.token}&{query}")


def open_photo(page, server, name):
    visit(page, server, f"photo={server.photos[name]['id']}")
    expect(page.locator("#results .card").first).to_be_visible()


def map_is_drawn(page):
    expect(page.locator("#map")).to_have_attribute("aria-busy", "false")


def slot_centre(page, server, row, column):
    """Where a slot is on the screen while the whole mosaic is in view."""
    box, rows, columns = (
        page.locator("#map").bounding_box(),
        *(server.mosaic[key] for key in ("rows", "columns")),
    )
    side = min((box["width"] - 24) / columns, (box["height"] - 24) / rows)
    return (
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


def names(page, within="#results"):
    """The file names on show; of results, the nearest first."""
    cards = page.locator(f"{within} .card > a").evaluate_all(
        "links => links.map(link => [link.title, link.firstChild.alt])"
    )
    return [name for _, name in sorted(cards, key=lambda card: card[0].partition("Distance")[2])]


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
