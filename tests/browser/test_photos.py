"""The Photos view, and the grid and the viewer that every list shares."""

import io
from urllib.parse import parse_qs, urlsplit

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from fixtures.serving import until
from tests.browser.steps import (
    add,
    card,
    drag,
    names,
    nearest_are,
    press,
    read_all,
    touch,
    turn_to,
    visit,
)

MILLION = 1_000_000


def first_in_view(page):
    """Its position in the list, counted from 1, and how far its top is below the view's."""
    return page.evaluate(
        """async () => {
            for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
            const top = document.querySelector("#photos-scroll").getBoundingClientRect().top;
            const cards = [...document.querySelectorAll("#photos .card")];
            const card = cards.find((one) => one.getBoundingClientRect().bottom > top + 4);
            return [+card.ariaPosInSet, Math.round(card.getBoundingClientRect().top - top)];
        }"""
    )


def list_as_photos(page, server, ids):
    """Make the page see a library of these ids, which all show one picture."""

    def answer(route):
        query = parse_qs(urlsplit(route.request.url).query)
        offset, limit = (int(query[name][0]) for name in ("offset", "limit"))
        model = server.photos["red-00.jpg"]
        photos = [model | {"id": id, "path": f"/{id}.jpg"} for id in ids[offset : offset + limit]]
        route.fulfill(json={"total": len(ids), "photos": photos})

    page.route("**/api/photos?*", answer)


def test_a_photo_is_found_by_its_name_from_any_page(page, server):
    visit(page, server, path="/library")
    page.get_by_label("Search names, folders and tags").fill("GREEN 07")
    until(lambda: names(page, "#photos") == ["green-07.jpg"])
    turn_to(page, "Map")
    until(lambda: names(page) == ["green-07.jpg"])
    expect(page.locator("#count")).to_have_text("1 of 60 photos")
    card(page, "green-07.jpg").get_by_role("link").click()
    nearest_are(page, {"green"}, 11)
    page.keyboard.press("/")
    page.keyboard.type("no such photo")
    expect(page.locator("#results-note")).to_have_text(
        "No name, folder or tag has these words. To search what the photos show, press Words."
    )


def test_the_orders(page, server):
    visit(page, server, path="/photos")
    for label, field, is_reversed in (
        ("Newest first", "taken", True),
        ("Name, A to Z", "path", False),
        ("Largest first", "size", True),
    ):
        page.get_by_label("Order").select_option(label=label)
        expected = sorted((photo[field] for photo in server.photos.values()), reverse=is_reversed)

        def shown(field=field):
            return [server.photos[name][field] for name in names(page, "#photos")[:20]]

        until(lambda expected=expected: shown() == expected[:20])


def test_keys_and_shift_click_in_the_grid(page, server):
    ordered = sorted(server.photos)
    count = page.locator("#selection-count")
    visit(page, server, "order=name", "/photos")
    card(page, ordered[1]).get_by_role("checkbox").check()
    card(page, ordered[9]).get_by_role("link").click(modifiers=["Shift"])
    expect(count).to_have_text("9 selected")
    card(page, ordered[3]).get_by_role("link").click(modifiers=["ControlOrMeta"])
    expect(count).to_have_text("8 selected")

    page.keyboard.press("ArrowDown")
    above, below = (one.bounding_box() for one in (card(page, ordered[3]), page.locator(":focus")))
    assert below["x"] == above["x"] and 0 < below["y"] - above["y"] < 1.1 * above["height"]
    page.keyboard.press("End")
    expect(card(page, ordered[-1]).get_by_role("link")).to_be_in_viewport(ratio=0.9)
    expect(card(page, ordered[0])).to_have_count(0)
    for key in ("Space", "ArrowLeft", "ArrowLeft", "Shift+ArrowLeft"):
        page.keyboard.press(key)
    expect(count).to_have_text("11 selected")
    page.keyboard.press("ControlOrMeta+a")
    expect(count).to_have_text("60 selected")


def test_a_million_photos_scroll_smoothly_to_the_last_and_keep_their_place(page, server):
    list_as_photos(page, server, range(1, MILLION + 1))
    visit(page, server, path="/photos")
    expect(page.locator("#photos-count")).to_have_text("1,000,000 photos")
    scroller = page.locator("#photos-scroll")
    scroller.evaluate("view => view.scrollTo(0, view.scrollHeight / 2)")
    position, top = first_in_view(page)
    assert abs(position - MILLION / 2) < 1000
    tops = read_all(page, "#photos .card", "one.offsetTop")
    columns, pitch = tops.count(tops[0]), sorted(set(tops))[1] - tops[0]
    assert len(tops) < 60
    scroller.evaluate("(view, by) => view.scrollBy(0, by)", 2 * pitch)
    place = [position + 2 * columns, top]
    assert first_in_view(page) == place

    expect(card(page, f"{place[0]}.jpg")).to_be_visible()
    turn_to(page, "Learn")
    page.go_back()
    until(lambda: first_in_view(page) == place)
    page.reload()
    expect(card(page, f"{place[0]}.jpg")).to_be_visible()
    assert first_in_view(page) == place
    scroller.evaluate("view => view.scrollTo(0, view.scrollHeight)")
    expect(card(page, f"{MILLION}.jpg")).to_be_in_viewport(ratio=0.9)
    press(page, "Select all")
    expect(page.locator("#toast")).to_contain_text("limit of 100,000")


def test_the_same_photos_stay_in_view_when_others_arrive_above_them(page, server):
    ids = list(range(1000, 2000))
    list_as_photos(page, server, ids)
    visit(page, server, path="/photos")
    expect(page.locator("#photos-count")).to_have_text("1,000 photos")
    page.locator("#photos-scroll").evaluate("view => view.scrollTo(0, 9000)")
    watched = card(page, f"{ids[first_in_view(page)[0] - 1]}.jpg")
    top = watched.bounding_box()["y"]
    ids[:0] = range(500)
    page.evaluate("import('/static/js/shared/store.js').then((store) => store.refresh())")
    expect(page.locator("#photos-count")).to_have_text("1,500 photos")
    assert watched.bounding_box()["y"] == top


def test_the_viewer_steps_by_key_and_swipe_and_back_closes_it(page, server):
    ordered, title = sorted(server.photos), page.locator("#viewer-title")
    visit(page, server, "order=name", "/photos")
    card(page, ordered[0]).get_by_role("link").click()
    expect(page.locator("#viewer-facts")).to_contain_text("Taken 1 Jun 2000")
    for _ in range(45):
        page.keyboard.press("ArrowRight")
    expect(page.locator("#viewer-position")).to_have_text("46 of 60")
    touch(page, *([(300 + 60 * step, 400)] for step in range(4)))
    expect(title).to_have_text(ordered[44])
    page.reload()
    press(page, "Next photo")
    expect(title).to_have_text(ordered[45])
    page.get_by_label("Select", exact=True).check()
    page.go_back()
    expect(page.locator("#viewer")).to_be_hidden()
    expect(card(page, ordered[45]).get_by_role("link")).to_be_focused()
    expect(card(page, ordered[45]).get_by_role("checkbox")).to_be_checked()

    page.keyboard.press("Enter")
    page.locator("#viewer").get_by_role("button", name="Find similar").click()
    nearest_are(page, {"red"})
    press(page, "Enlarge")
    page.keyboard.press("ArrowRight")
    expect(title).to_have_text(names(page)[0])
    page.keyboard.press("Escape")
    expect(page.locator("#viewer")).to_be_hidden()
    expect(page.locator("#panel-title")).to_have_text(ordered[45])


def test_at_100_percent_the_viewer_shows_the_originals_own_pixels(page, empty):
    stripes = np.zeros((2000, 3000), np.uint8)
    stripes[:, ::2] = 255  # any smaller picture of them is grey
    stripes[:, :1000] = 0
    (empty.home / "large").mkdir()
    Image.fromarray(stripes).save(empty.home / "large/stripes.png")
    add(empty, empty.home / "large")
    visit(page, empty, path="/photos")
    card(page, "stripes.png").get_by_role("link").click()

    def middle():
        seen = page.screenshot(clip={"x": 480, "y": 400, "width": 40, "height": 1})
        return np.asarray(Image.open(io.BytesIO(seen)).convert("L"), int)[0]

    press(page, "100%")
    expect(page.locator("#viewer-scale")).to_have_text("100%")
    until(lambda: np.abs(np.diff(middle())).min() > 200)
    drag(page, (100, 400), (900, 400))
    assert middle().max() < 20
