import io
import re
from pathlib import Path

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
    read_all,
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


def test_a_finer_mosaic_waits_for_its_tiles_and_the_pointer_and_keeps_the_view(page, server):
    # Another extractor's mosaic plays the rough one.
    fine, grey = server.mosaic, arranged(server.client, extractor="grey")
    rough = grey | {"version": f"{fine['version']}-rough", "rough": True, "final": False}
    offered, held, is_holding = [rough], [], True
    page.route(re.compile(r"/api/map(\?|$)"), lambda route: route.fulfill(json=offered[-1]))
    page.route(
        re.compile("-rough"),
        lambda route: route.continue_(
            url=route.request.url.replace(rough["version"], grey["version"])
        ),
    )
    page.route(
        re.compile(f"/tiles/.*version={fine['version']}&"),
        lambda route: held.append(route) if is_holding else route.continue_(),
    )

    def name_at(mosaic, slot):
        chosen = {key: mosaic[key] for key in ("extractor", "version")}
        photo = server.client.get("/api/map/slots/{}/{}".format(*slot), params=chosen).json()
        return Path(photo["path"]).name

    def shown():
        seen = read_all(page, ".leaflet-layer", "one.style.opacity !== '0' && one.innerHTML")
        return {"rough" if "-rough" in tiles else "fine" for tiles in seen if tiles}

    slot = next(at for at in np.ndindex(3, 3) if name_at(grey, at) != name_at(fine, at))
    at = f"7.4,{slot[0] + 0.5},{slot[1] + 0.5}"
    visit(page, server, f"at={at}")
    map_is_drawn(page)
    offered.append(fine)
    expect(page.locator("#map")).to_have_attribute("aria-busy", "true")
    page.locator("#map").click()
    expect(page.locator("#panel-title")).to_have_text(name_at(grey, slot))
    page.locator("#map").dispatch_event("pointerdown", {"button": 1})
    is_holding = False
    for route in held:
        route.continue_()
    until(lambda: all(read_all(page, ".leaflet-tile", "one.complete")))
    page.wait_for_timeout(250)
    assert shown() == {"rough"}
    page.locator("#map").dispatch_event("pointerup")
    page.mouse.move(0, 0)
    map_is_drawn(page)
    assert shown() == {"fine"}
    page.locator("#map").click()
    expect(page.locator("#panel-title")).to_have_text(name_at(fine, slot))
    assert zoom_of(page) == 7.4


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
