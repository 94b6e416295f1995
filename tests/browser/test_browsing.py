import io
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from tests.browser.steps import drag, map_is_drawn, names, open_photo, slot_centre, visit
from tests.serving import FAMILIES, until


def zoom_of(page):
    found = page.evaluate("new URLSearchParams(location.search).get('at')")
    return float(found.partition(",")[0]) if found else None


def test_hover_names_a_photo_and_a_click_shows_it_with_its_matches_marked(page, server):
    photo = server.photos["green-04.jpg"]
    visit(page, server)
    map_is_drawn(page)
    x, y = slot_centre(page, server, *photo["place"])
    seen = Image.open(io.BytesIO(page.screenshot())).getpixel((x, y))[:3]
    assert np.abs(np.subtract(seen, FAMILIES["green"][0])).max() < 40
    page.mouse.move(x, y)
    expect(page.locator("#hover")).to_have_text("green-04.jpg")
    page.mouse.click(x, y)
    expect(page.locator("#path")).to_have_text(photo["path"])
    expect(page.locator("#facts")).to_contain_text(re.compile("360 . 240.*kB.*1 Jun 2004"))
    expect(page.locator(".mark i")).to_have_count(25)
    for match in server.client.get(f"/api/images/{photo['id']}/similar").json():
        one, relation = f'[data-id="{match["id"]}"]', f'[data-relation="{match["relation"]}"]'
        expect(page.locator(f"#results {relation} {one}, .mark {relation}{one}")).to_have_count(2)
    page.go_back()
    expect(page.locator("#panel")).to_be_hidden()
    expect(page.locator(".mark i")).to_have_count(0)


def test_a_result_leads_to_its_place_and_the_address_keeps_the_view(page, server):
    visit(page, server, "view=clusters&photo=1")
    card = page.locator("#results .card").nth(3)
    name = card.locator("img").get_attribute("alt")
    card.get_by_role("button", name="Show on the map").click()
    until(lambda: zoom_of(page) == 7.4)
    page.reload()
    map_is_drawn(page)
    page.locator("#map").press("Enter")
    expect(page.locator("#panel-title")).to_have_text(name)


def test_zooming_by_wheel_keyboard_and_pinch(new_page, server):
    page = new_page(has_touch=True)
    visit(page, server)
    map_is_drawn(page)
    page.mouse.move(600, 400)
    page.mouse.wheel(0, -60)
    wheeled = until(lambda: zoom_of(page))
    page.locator("#map").press("Equal")
    until(lambda: zoom_of(page) == pytest.approx(wheeled + 1, abs=0.02))
    session = page.context.new_cdp_session(page)
    for kind, gap in (("touchStart", 50), ("touchMove", 70), ("touchMove", 100), ("touchEnd", 0)):
        points = [{"x": 600 + side * gap, "y": 400} for side in (-1, 1) if gap]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    until(lambda: zoom_of(page) > wheeled + 1.5)
    page.get_by_role("button", name="Show the whole map").click()
    until(lambda: zoom_of(page) is None)


def test_an_area_and_picked_photos_can_be_taken_away(page, server):
    visit(page, server)
    map_is_drawn(page)
    page.get_by_role("button", name="Select area").click()
    drag(page, slot_centre(page, server, 1, 2), slot_centre(page, server, 2, 4))
    inside = {
        name: photo["path"]
        for name, photo in server.photos.items()
        if photo["place"][0] in (1, 2) and photo["place"][1] in (2, 3, 4)
    }
    expect(page.locator("#panel-title")).to_have_text(f"Selected area · {len(inside)} photos")
    assert set(names(page, "#group")) == inside.keys()
    page.locator("#group").get_by_role("button", name="Copy paths").click()
    expect(page.locator("#toast")).to_contain_text("Copied")
    assert set(page.evaluate("navigator.clipboard.readText()").split("\n")) == set(inside.values())

    picked = list(inside)[:2]
    for name in picked:
        page.get_by_role("checkbox", name=f"Select {name}").check()
    with page.expect_download() as download:
        page.locator("#picked").get_by_role("link", name="Download ZIP").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        got = {Path(name).name: archive.read(name) for name in archive.namelist()}
    assert got == {name: Path(inside[name]).read_bytes() for name in picked}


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
    expect(page.locator("#group .card").first).to_be_visible()
    tab_to(".card > a")
    page.keyboard.press("Enter")
    expect(page.locator("#results .card")).to_have_count(24)
    tab_to("#region")
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowUp")
    expect(page).to_have_url(re.compile("region=0.25,0.2,0.75,0.7"))
    page.keyboard.press("Escape")
    expect(page.locator("a.cell").nth(1)).to_be_focused()


def test_learn_shows_the_engine_step_by_step(page, server):
    from imgsom.som.demos import demo_steps

    def shown():
        read = "canvas => [...canvas.getContext('2d').getImageData(0, 0, 32, 32).data]"
        return np.reshape(page.locator("#colours").evaluate(read), (32, 32, 4))[..., :3] / 255

    visit(page, server, path="/learn")
    page.get_by_label("Schedule").select_option("two-phase")
    reading = page.locator("#colours-reading")
    steps = demo_steps("colours", "two-phase")
    first, second = next(steps).weights.copy(), next(steps).weights.copy()
    expect(reading).to_contain_text("Epoch 0 of 300")
    page.get_by_role("button", name="Step").click()
    expect(reading).to_contain_text("Epoch 1 of")
    assert np.abs(shown() - second).max() < 0.01
    page.get_by_role("button", name="Play").click()
    expect(reading).to_contain_text(re.compile(r"Epoch \d\d"))
    page.get_by_role("button", name="Reset").click()
    expect(reading).to_contain_text("Epoch 0 of")
    assert np.abs(shown() - first).max() < 0.01


VIEWS = [
    ("/", "photo=1&more=2&region=0,0,.5,.5", "#results .card"),
    ("/", "view=clusters&cell=0", "a.cell"),
    ("/", "view=regions&ask=colours&colours=d22b2b-60", "#results .card"),
    ("/", "view=u-matrix&ask=sketch", "a.cell"),
    ("/compare", "", "#choices img"),
    ("/learn", "", "text=Epoch 0"),
    ("/library", "", "#maps a"),
]


@pytest.mark.parametrize(("scheme", "width"), [("light", 360), ("dark", 1280)])
def test_every_view_fits_and_has_no_serious_accessibility_fault(new_page, server, scheme, width):
    page = new_page(color_scheme=scheme, viewport={"width": width, "height": 760})
    for path, query, sign in VIEWS:
        visit(page, server, query, path)
        expect(page.locator(sign).first).to_be_visible()
        for details in page.locator("summary:visible").all():
            details.click()
        found = Axe().run(page).response["violations"]
        serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
        assert [(fault["id"], fault["nodes"][0]["html"]) for fault in serious] == [], query or path
        widths = page.locator("html, main, #panel-body").evaluate_all(
            "all => all.map(one => one.scrollWidth)"
        )
        assert max(widths) <= width, query or path


def test_the_theme_can_be_switched_and_is_remembered(page, server):
    open_photo(page, server, "red-00.jpg")
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    expect(page.locator("#stage")).to_have_css("background-color", "rgb(16, 16, 16)")
    expect(page.locator(".leaflet-tile").first).to_have_attribute("src", re.compile("theme=dark"))
