"""What holds on every page."""

import re
from urllib.parse import quote

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from imgsom.server.http.replies import WEB
from tests.browser.steps import excuse, map_is_drawn, open_photo, press, read_all, turn_to, visit


def test_no_page_reloads_and_each_is_found_as_it_was_left(page, server):
    open_photo(page, server, "red-00.jpg")
    assert "token" not in page.url
    page.evaluate("window.isTheSameDocument = true")
    for name in ("Photos", "Compare", "Duplicates", "Learn", "Library"):
        turn_to(page, name)
        expect(page).to_have_title(f"{name} · imgsom")
        expect(page.get_by_role("heading", level=1)).to_have_count(1)
    turn_to(page, "Map")
    expect(page.locator("#panel-title")).to_have_text("red-00.jpg")
    map_is_drawn(page)
    page.go_back()
    expect(page.locator("#figures")).to_contain_text("Photos60")
    assert page.evaluate("window.isTheSameDocument")


def test_importing_a_module_does_nothing(page, server):
    scripts = WEB / "static/js"
    modules = [
        f"/static/js/{one.relative_to(scripts).as_posix()}" for one in scripts.glob("*/*.js")
    ]
    page.goto(f"{server.url}/static/icon.svg")
    watch = """async (modules) => {
        const done = [];
        const spy = (owner, ...names) =>
            names.forEach((name) => (owner[name] = () => done.push(name)));
        spy(window, "fetch", "setTimeout", "matchMedia", "addEventListener");
        spy(document, "getElementById", "querySelectorAll", "createElement");
        await Promise.all(modules.map((one) => import(one)));
        return done;
    }"""
    assert len(modules) > 30
    assert page.evaluate(watch, modules) == []
    excuse(page, "favicon")


def test_the_page_preloads_exactly_what_its_first_screen_imports(server):
    def imported(path):
        names = re.findall(r'from "(.*)";', path.read_text(encoding="utf-8"))
        return {(path.parent / name).resolve() for name in names}

    scripts = (WEB / "static/js").resolve()
    needed = {scripts / "main.js", scripts / "pages/explore.js"}
    while more := set().union(*map(imported, needed)) - needed:
        needed |= more
    named = re.findall(r'module.*"/static/js/(.*)"', server.client.get("/").text)
    assert {scripts / name for name in named} == needed


def test_the_token_form_says_what_is_wrong_and_returns_to_the_page_asked_for(page, server):
    def is_in():
        expect(page.locator("#photos-count")).to_have_text("12 photos")
        assert page.url == f"{server.url}/photos?text=blue"

    page.goto(f"{server.url}/photos?text=blue")
    field = page.get_by_label("Address or token")
    field.fill("wröng")
    field.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not the token")
    field.fill(f"  imgsom is at {server.link} ")
    field.press("Enter")
    is_in()

    page.context.clear_cookies()  # as when the browser is closed
    page.reload()
    is_in()
    page.context.clear_cookies()
    page.evaluate("localStorage.clear()")
    page.goto(f"{server.url}/photos?text=blue&token={quote(f' {server.token} ')}")
    is_in()

    page.evaluate("localStorage.clear()")  # the cookie alone lists no folder
    press(page, "Add photos")
    field.fill(f" {server.token} ")
    field.press("Enter")
    expect(page.locator("#locked")).to_be_hidden()
    excuse(page, "401")


def test_learn_shows_the_engine_step_by_step(page, server):
    from imgsom.som.demos import demo_steps

    def shown():
        read = "canvas => [...canvas.getContext('2d').getImageData(0, 0, 32, 32).data]"
        return np.reshape(page.locator("#colours-demo").evaluate(read), (32, 32, 4))[..., :3] / 255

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
    ("/", "photo=1&more=2&plus=3&region=0,0,.5,.5&folder=red", "#results .card"),
    ("/", "view=clusters&cell=0&wide=1", "#results-count"),
    ("/", "view=regions&ask=colours&colours=d22b2b-60", "#results .card"),
    ("/", "view=u-matrix&ask=sketch", "a.cell"),
    ("/photos", "show=1", "#viewer-facts a"),
    ("/compare", "photo=1&name=*-00.jpg", "#answers img"),
    ("/learn", "", "text=Epoch 0"),
    ("/library", "", "#maps a"),
    ("/photos", "", "#photos img"),
]


@pytest.mark.parametrize(("scheme", "width"), [("light", 360), ("dark", 1280)])
def test_every_view_fits_and_has_no_accessibility_fault(page, server, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 760})

    def check():
        expect(page.locator("#results")).not_to_have_attribute("aria-busy", "true")
        found = Axe().run(page).response["violations"]
        assert [(fault["id"], fault["nodes"][0]["html"]) for fault in found] == [], page.url
        widths = read_all(page, "html, main, .page, #panel-body, dialog", "one.scrollWidth")
        assert max(widths) <= width, page.url

    visit(page, server)
    for path, query, sign in VIEWS:
        go = "url => { history.pushState(null, '', url); dispatchEvent(new Event('popstate')) }"
        page.evaluate(go, f"{path}?{query}")
        expect(page.locator(sign).first).to_be_visible()
        for details in page.locator("summary:visible").all():
            details.click()
        check()
    press(page, "Select all")
    for button, sign in (
        ("Filter", "#filter-form"),
        ("Tag", "#tagging"),
        ("Add photos", "#picker"),
    ):
        press(page, button)
        expect(page.locator(sign)).to_be_visible()
        check()
        page.keyboard.press("Escape")


def test_the_theme_can_be_switched_and_is_remembered(page, server):
    open_photo(page, server, "red-00.jpg")
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    expect(page.locator("#stage")).to_have_css("background-color", "rgb(16, 16, 16)")
    expect(page.locator(".leaflet-tile").first).to_have_attribute("src", re.compile("theme=dark"))
