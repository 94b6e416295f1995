import re

import pytest
from playwright.sync_api import expect

from tests.browser.steps import drag, map_is_drawn, press, slot_centres, visit


@pytest.fixture
def labels(page, server):
    """The names on the page, which is told that all photos are described and what they show."""

    def name(text, view, column, min_scale=0, max_scale=None):
        place = {"row": 2, "column": column, "side": 3}
        return {"text": text, "view": view, "min_scale": min_scale, "max_scale": max_scale} | place

    names = [
        name("plants", "mosaic", 4, max_scale=150),
        name("<b>roses", "mosaic", 5, min_scale=150),
        name("sky", "clusters", 1),
    ]
    words = server.client.get("/api/words").json() | {"photos": 60, "coarse": 60, "final": 60}
    reply = {"version": server.mosaic["version"], "names": names, "final": True}
    page.route("**/api/words", lambda route: route.fulfill(json=words))
    page.route("**/api/map/names*", lambda route: route.fulfill(json=reply))
    page.route("**/api/search/words*", lambda route: None)  # unanswered, as there is no model
    return page.locator(".map-name")


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_names_follow_the_zoom_and_the_view_search_and_switch_off(page, server, labels):
    visit(page, server)
    map_is_drawn(page)
    expect(labels).to_have_text(["plants"])
    slot = slot_centres(page, server)(2, 4)
    x, y = middle(labels)
    assert x == pytest.approx(slot[0], abs=2)
    assert slot_centres(page, server)(1.5, 4)[1] < y < slot[1]
    assert page.evaluate("([x, y]) => !document.elementFromPoint(x, y).closest('a')", slot)

    drag(page, (x, y), (x + 30, y + 10))
    press(page, "Zoom in")
    expect(labels).to_have_text(["<b>roses"])
    assert "words=" not in page.url
    labels.click()
    expect(page).to_have_url(re.compile("words=%3Cb%3Eroses"))
    assert "photo=" not in page.url

    page.get_by_role("link", name="Clusters").click()
    expect(labels).to_have_text(["sky"])
    columns = server.client.get("/api/map/cells").json()["shape"][1]
    cell = page.locator(".cell").nth(2 * columns + 1).bounding_box()
    x, y = middle(labels)
    assert x == pytest.approx(cell["x"] + cell["width"] / 2, abs=2)
    assert cell["y"] < y < cell["y"] + 20
    labels.click()
    expect(page).to_have_url(re.compile("words=sky"))

    press(page, "Names")
    expect(labels).to_have_count(0)
    page.reload()
    expect(page.locator("#show-names")).to_have_attribute("aria-pressed", "false")
    expect(page.locator("#show-names")).to_be_visible()
