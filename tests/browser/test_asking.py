"""Each way to ask, by what it finds."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from fixtures.serving import family_of, painted, until
from tests.browser.steps import (
    card,
    drag_on,
    hand_over,
    names,
    nearest_are,
    open_photo,
    press,
    read_all,
    touch,
    visit,
)


def answered(server, path, **parameters):
    matches = server.client.get(f"/api/{path}", params={"k": 24, **parameters}).json()
    return [Path(match["path"]).name for match in matches]


def shows(page, expected):
    """The grid holds only the first of a long list."""
    until(
        lambda: (
            len(found := names(page)) >= min(12, len(expected)) and found == expected[: len(found)]
        )
    )


@pytest.mark.parametrize(("width", "height", "rows"), [(1280, 800, 4), (360, 740, 2)])
def test_results_come_in_rank_order_and_get_the_room(page, server, width, height, rows):
    page.set_viewport_size({"width": width, "height": height})
    similar = f"images/{server.photos['beach-00.jpg']['id']}/similar"
    open_photo(page, server, "beach-00.jpg")
    shows(page, answered(server, similar))

    def in_view():
        """For each card that is nine tenths in view, its top."""
        boxes = read_all(page, "#results .card", "one.getBoundingClientRect().toJSON()")
        return [box["top"] for box in boxes if box["top"] + 0.9 * box["height"] < height]

    narrow = in_view()
    assert len(set(narrow)) >= rows
    press(page, "Widen to a full grid")
    expect(page.locator("#map")).to_be_hidden()
    until(lambda: len(in_view()) > len(narrow))
    shows(page, answered(server, similar, k=96))


@pytest.mark.parametrize(("event", "path"), [("drop", "/"), ("paste", "/library")])
def test_an_outside_picture_in_any_format_anywhere(page, server, event, path):
    visit(page, server, path=path)
    hand_over(page, event, "outside.tif", painted("green", 99, "TIFF"))
    expect(page.locator("#facts")).to_contain_text("not added")
    nearest_are(page, {"green"}, 12)
    page.reload()
    expect(page.locator("#picture-image")).to_have_js_property("naturalWidth", 360)
    nearest_are(page, {"green"}, 12)
    assert server.client.get("/api/status").json()["photos"] == 60


def test_a_region_by_mouse_and_by_a_tall_drag_of_a_finger(page, server):
    open_photo(page, server, "beach-00.jpg")
    nearest_are(page, {"beach"})
    drag_on(page, "#picture", (0.05, 0.02), (0.95, 0.38))
    nearest_are(page, {"blue"})
    page.go_back()
    nearest_are(page, {"beach"})
    expect(page.locator("#region-box")).to_be_hidden()
    box = page.locator("#picture").bounding_box()
    touch(page, *([(box["x"] + 80 + 5 * step, box["y"] + 5 + 14 * step)] for step in range(5)))
    assert page.locator("#region-box").bounding_box()["height"] == pytest.approx(56, abs=2)


def test_colours_and_their_shares(page, server):
    visit(page, server)
    page.get_by_role("link", name="Colours").click()
    page.get_by_role("button", name="Blue", exact=True).click()
    page.get_by_label("Share of colour 1").fill("100")
    nearest_are(page, {"blue"}, 12)
    page.get_by_label("Share of colour 1").fill("55")
    page.get_by_role("button", name="Sand").click()
    nearest_are(page, {"beach", "upended"}, 24)
    page.reload()
    expect(page.locator("#colour-rows output")).to_have_text(["55%", "40%"])
    nearest_are(page, {"beach", "upended"}, 24)


def test_a_quick_answer_says_so_and_gives_way_to_the_final_one(page, server):
    held, is_released = [], False

    def answer(route):
        if "quick=true" not in route.request.url:
            return route.continue_() if is_released else held.append(route)
        reds = server.client.get("/api/search/colours?colour=red&k=3").json()
        counts = {"Imgsom-Described": "photos=9000, coarse=9000, final=1500"}
        return route.fulfill(json=reds, headers=counts)

    page.route("**/api/search/colours?*", answer)
    visit(page, server, "ask=colours&colours=2f6fde-100")
    expect(page.locator("#results-note")).to_contain_text("best of the 1,500 likeliest")
    nearest_are(page, {"red"}, 3)
    is_released = True
    for route in held:
        route.continue_()
    nearest_are(page, {"blue"}, 12)
    expect(page.locator("#results-note")).to_have_text("")


def test_a_sketch(page, server):
    visit(page, server)
    page.get_by_role("link", name="Sketch").click()
    page.get_by_label("Brush", exact=True).fill("150")
    for colour, height in (("Sand", 0.2), ("Blue", 0.8)):
        page.get_by_role("button", name=colour, exact=True).click()
        drag_on(page, "#canvas", (0.02, height), (0.98, height))
    nearest_are(page, {"upended"}, 10)
    page.get_by_role("button", name="Clear", exact=True).click()
    expect(page.locator("#results .card")).to_have_count(0)
    page.go_back()
    nearest_are(page, {"upended"}, 10)


def test_many_strokes_do_not_push_out_an_outside_picture(page, server):
    visit(page, server)
    hand_over(page, "drop", "outside.jpg", painted("green", 99))
    nearest_are(page, {"green"})
    strokes = """async () => {
        const { keep } = await import("/static/js/shared/pictures.js");
        for (const _ of Array(60)) await keep("sketch", new File([], "sketch.png"));
    }"""
    page.evaluate(strokes)
    page.reload()
    nearest_are(page, {"green"})


def mark(page, name, label):
    card(page, name).get_by_role("button", name=f"{label} like this").click()


def test_marks_refine_the_results_and_belong_to_one_search(page, server):
    visit(page, server, "ask=colours&colours=2f6fde-50,d4bb90-50&wide=1")
    nearest_are(page, {"beach", "upended"}, 24)
    for name, label in {"upended-01": "More", "upended-02": "More", "beach-01": "Less"}.items():
        mark(page, f"{name}.jpg", label)
    card(page, "beach-02.jpg").get_by_role("link").click()
    expect(page.locator("#panel-title")).to_have_text("beach-02.jpg")
    expect(
        page.locator("#refine, #results [aria-pressed=true]").locator("visible=true")
    ).to_have_count(0)
    page.go_back()
    expect(page.locator("#results [aria-pressed=true]")).to_have_count(3)
    page.locator("#panel-body").evaluate("body => body.scrollTo(0, 500)")
    press(page, "Refine with 3 marks")
    expect(page.locator("#marked img")).to_have_count(3)
    until(lambda: "upended-01.jpg" not in names(page))
    nearest_are(page, {"upended"}, 10)
    expect(page.locator("#panel-body")).to_have_js_property("scrollTop", 0)


def test_one_less_like_alone_counts(page, server):
    visit(page, server, "ask=colours&colours=2f6fde-50,d4bb90-50&wide=1")
    mark(page, "beach-01.jpg", "Less")
    press(page, "Refine with 1 mark")
    nearest_are(page, {"upended"}, 10)

    photo = server.photos["beach-00.jpg"]
    open_photo(page, server, "beach-00.jpg")
    disliked = names(page)[0]
    mark(page, disliked, "Less")
    press(page, "Refine with 1 mark")
    shows(
        page, answered(server, f"images/{photo['id']}/similar", less=server.photos[disliked]["id"])
    )


def test_extractor_rings_balance_and_filters(page, server):
    similar = f"images/{server.photos['beach-00.jpg']['id']}/similar"
    open_photo(page, server, "beach-00.jpg")
    page.get_by_label("This cell and its neighbours only").check()
    shows(page, answered(server, similar, rings=1))
    expect(page.locator('#results-key [data-relation="far"]')).to_have_count(0)
    page.get_by_label("This cell and its neighbours only").uncheck()
    expect(page.locator('#results-key [data-relation="far"]')).to_have_count(1)

    page.locator("#options summary").click()
    page.get_by_label("Balance between").fill("0")
    shows(page, answered(server, similar, structure=0))
    page.get_by_label("Rings of cells").press("Escape")
    press(page, "Filter")
    page.get_by_label("Folder", exact=True).fill("red")
    page.get_by_label("File name").fill("*-0?.jpg")
    page.get_by_label("Taken from").fill("2008-01-01")
    until(lambda: sorted(names(page)) == ["red-08.jpg", "red-09.jpg"])
    expect(page.locator("#chips .chip")).to_have_text(
        ["Folder: red", "Name: *-0?.jpg", "From 1 Jan 2008"]
    )
    press(page, "Clear all")
    page.keyboard.press("Escape")  # neither this nor the one in a field closed the panel

    page.get_by_label("Alike by").select_option("rgb")
    until(lambda: "upended" in map(family_of, names(page)[:11]))  # a histogram sees no layout
    expect(page.get_by_label("Extractor")).to_have_value("rgb")


def test_compare_answers_with_every_extractor(page, server):
    open_photo(page, server, "red-00.jpg")
    page.locator("#panel").get_by_role("link", name="Compare").click()
    for name in ("grey", "rgb", "lab", "segments", "haar", "fusion"):
        row = f'[data-extractor="{name}"]'
        page.locator(row).scroll_into_view_if_needed()
        expect(page.locator(f"{row} img")).to_have_count(10)
        similar = f"images/{server.photos['red-00.jpg']['id']}/similar"
        assert names(page, row) == answered(server, similar, extractor=name, k=10)


def test_a_long_build_or_a_download_waits_to_be_asked_for(page, server):
    states = server.client.get("/api/extractors").json()
    listed = [one | {"available": True} for one in states if one["name"] in ("fusion", "dino")]
    page.route("**/api/extractors", lambda route: route.fulfill(json=listed))
    asked = []
    page.on("request", lambda request: "/api/" in request.url and asked.append(request.url))
    visit(page, server, "photo=1", "/compare")
    expect(page.locator('[data-extractor="fusion"] img')).to_have_count(10)
    expect(page.get_by_role("button", name="Build the dino map")).to_be_visible()
    visit(page, server, "photo=1&extractor=dino")
    page.get_by_role("button", name="Build it").click()
    expect(page.get_by_role("dialog")).to_contain_text("downloads")
    page.get_by_role("button", name="Cancel").click()
    assert asked and not [url for url in asked if "dino" in url]
