import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from fixtures.serving import FAMILIES, arranged, family_of, until
from tests.browser.steps import (
    card,
    map_is_drawn,
    names,
    press,
    slot_centres,
    touch,
    turn_to,
    visit,
)


def lit(page, server):
    """The photos whose upper halves are on the screen in their own colour."""
    screen = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    points = slot_centres(page, server)

    def shows(name, row, column):
        seen = screen.getpixel(points(row - 0.25, column))
        return np.abs(np.subtract(seen, FAMILIES[family_of(name)][0])).max() < 40

    return {name for name, photo in server.photos.items() if shows(name, *photo["place"])}


def zoom_of(page):
    found = page.evaluate("new URLSearchParams(location.search).get('at')")
    return float(found.partition(",")[0]) if found else None


def test_hover_names_a_photo_and_a_click_shows_it_with_its_matches_marked(page, server):
    photo = server.photos["green-04.jpg"]
    visit(page, server)
    map_is_drawn(page)
    x, y = slot_centres(page, server)(*photo["place"])
    assert lit(page, server) == server.photos.keys()
    page.mouse.move(x, y)
    expect(page.locator("#hover")).to_have_text("green-04.jpg")
    page.mouse.click(x, y)
    expect(page.locator("#path")).to_have_text(photo["path"])
    expect(page.locator("#facts")).to_contain_text(re.compile(r"360 . 240.*kB\s+.*1 Jun 2004"))
    expect(page.locator(".mark i")).to_have_count(25)
    for match in server.client.get(f"/api/images/{photo['id']}/similar").json():
        one, relation = f'[data-id="{match["id"]}"]', f'[data-relation="{match["relation"]}"]'
        expect(page.locator(f":is(#results, .mark) {relation}{one}")).to_have_count(2)
    page.go_back()
    expect(page.locator("#panel")).to_be_hidden()
    expect(page.locator(".mark i")).to_have_count(0)


def test_on_map_leads_to_the_place_on_the_extractor_now_chosen(page, server):
    visit(page, server, "photo=1")
    map_is_drawn(page)
    page.get_by_role("link", name="Clusters").click()
    page.get_by_label("Extractor").select_option("grey")
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
    arranged(server.client, extractor="grey")
    moved = [
        name
        for name in names(page)
        if server.client.get(f"/api/images/{server.photos[name]['id']}?extractor=grey").json()[
            "place"
        ]
        != server.photos[name]["place"]
    ]
    card(page, moved[0]).get_by_role("button", name="Show on the map").click()
    until(lambda: zoom_of(page) == 7.4)
    page.reload()
    map_is_drawn(page)
    page.locator("#map").press("Enter")
    expect(page.locator("#panel-title")).to_have_text(moved[0])


def test_a_year_lights_up_its_photos_with_one_click_and_narrows_every_search(page, server):
    of_2003 = {f"{family}-03.jpg" for family in FAMILIES}
    visit(page, server)
    map_is_drawn(page)
    press(page, "2003")
    expect(page.locator("#count")).to_have_text("5 of 60 photos")
    until(lambda: lit(page, server) == of_2003)

    page.get_by_role("link", name="Clusters").click()
    counts = page.locator(".cell b")
    until(lambda: sum(map(int, counts.all_inner_texts())) == 5)
    count = int(counts.first.inner_text())
    counts.first.click()
    until(lambda: len(names(page)) == count and set(names(page)) <= of_2003)
    page.get_by_role("link", name="Colours").click()
    press(page, "Red")
    until(lambda: set(names(page)) == of_2003 and names(page)[0] == "red-03.jpg")
    turn_to(page, "Photos")
    until(lambda: set(names(page, "#photos")) == of_2003)
    press(page, "Remove the filter 2003")
    expect(page.locator("#photos-count")).to_have_text("60 photos")


def test_zooming_by_wheel_keyboard_and_pinch(page, server):
    visit(page, server)
    map_is_drawn(page)
    page.mouse.move(600, 400)
    page.mouse.wheel(0, -60)
    wheeled = until(lambda: zoom_of(page))
    page.locator("#map").press("Equal")
    until(lambda: zoom_of(page) == pytest.approx(wheeled + 1, abs=0.02))
    touch(page, *([(600 - gap, 400), (600 + gap, 400)] for gap in (50, 70, 100)))
    until(lambda: zoom_of(page) > wheeled + 1.5)
    page.get_by_role("button", name="Show the whole map").click()
    until(lambda: zoom_of(page) is None)


def test_by_keyboard_alone(page, server):
    def tab_to(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("wanted => document.activeElement.matches(wanted)", selector):
                return
        raise AssertionError(f"Tab never reaches {selector}")

    visit(page, server)
    map_is_drawn(page)
    tab_to('a[data-view="clusters"]')
    page.keyboard.press("Enter")
    expect(page.locator("a.cell").first).to_be_visible()
    tab_to(".cell")
    page.keyboard.press("ArrowRight")
    expect(page.locator("a.cell").nth(1)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#results .card").first).to_be_visible()
    tab_to(".card > a")
    page.keyboard.press("Enter")
    expect(page.locator("#results-count")).to_have_text("Nearest 24")
    tab_to("#region")
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowUp")
    expect(page).to_have_url(re.compile("region=0.25,0.2,0.75,0.7"))
    page.keyboard.press("Escape")
    expect(page.locator("a.cell").nth(1)).to_be_focused()
