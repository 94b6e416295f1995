"""Each way to ask, by what it finds."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import drag_on, hand_over, names, nearest_are, open_photo, visit
from tests.serving import family_of, painted, until


def answered(server, path, **parameters):
    matches = server.client.get(f"/api/{path}", params={"k": 24, **parameters}).json()
    return {match["path"].rpartition("/")[2] for match in matches}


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


def test_a_region_and_back(page, server):
    open_photo(page, server, "beach-00.jpg")
    nearest_are(page, {"beach"})
    drag_on(page, "#picture", (0.05, 0.02), (0.95, 0.38))
    nearest_are(page, {"blue"})
    page.go_back()
    nearest_are(page, {"beach"})
    expect(page.locator("#region-box")).to_be_hidden()


def test_colours_and_their_shares(page, server):
    visit(page, server)
    page.get_by_role("link", name="Colours").click()
    page.get_by_role("button", name="Blue", exact=True).click()
    page.get_by_label("Share of colour 1").fill("100")
    nearest_are(page, {"blue"}, 12)
    page.get_by_role("button", name="Sand").click()
    nearest_are(page, {"beach", "upended"}, 24)
    page.reload()
    expect(page.locator("#colour-rows li")).to_have_count(2)
    nearest_are(page, {"beach", "upended"}, 24)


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


def test_marks_refine_the_results(page, server):
    visit(page, server, "ask=colours&colours=2f6fde-50,d4bb90-50")
    nearest_are(page, {"beach", "upended"}, 24)
    for name, label in {"upended-01": "More", "upended-02": "More", "beach-01": "Less"}.items():
        card = page.locator(".card", has=page.get_by_alt_text(name))
        card.get_by_role("button", name=f"{label} like this").click()
    page.get_by_role("button", name="Refine with 3 marks").click()
    expect(page.locator("#marked img")).to_have_count(3)
    until(lambda: "upended-01.jpg" not in names(page))
    nearest_are(page, {"upended"}, 10)


def test_extractor_rings_balance_and_filters(page, server):
    similar = f"images/{server.photos['beach-00.jpg']['id']}/similar"
    open_photo(page, server, "beach-00.jpg")
    everywhere = set(names(page))
    page.get_by_label("This cell and its neighbours only").check()
    until(lambda: set(names(page)) == answered(server, similar, rings=1) != everywhere)
    expect(page.get_by_role("heading", name="Farther off")).to_have_count(0)
    page.get_by_label("This cell and its neighbours only").uncheck()

    page.get_by_text("Filters and balance").click()
    with page.expect_response("**structure=0*"):
        page.get_by_label("Balance between").fill("0")
    until(lambda: set(names(page)) == answered(server, similar, structure=0))
    page.get_by_label("Folder", exact=True).fill("red")
    page.get_by_label("File name").fill("*-0?.jpg")
    page.get_by_label("Taken from").fill("2008-01-01")
    until(lambda: sorted(names(page)) == ["red-08.jpg", "red-09.jpg"])
    page.get_by_role("button", name="Clear filters").click()

    page.get_by_label("Alike by").select_option("rgb")
    until(lambda: "upended" in map(family_of, names(page)[:11]))  # a histogram sees no layout
    expect(page.get_by_label("Extractor")).to_have_value("rgb")


def test_compare_answers_with_every_extractor(page, server):
    open_photo(page, server, "red-00.jpg")
    page.locator("#panel").get_by_role("link", name="Compare").click()
    for name in ("grey", "rgb", "lab", "segments", "haar", "fusion"):
        row = page.locator(f'[data-extractor="{name}"] img')
        expect(row).to_have_count(10)
        similar = f"images/{server.photos['red-00.jpg']['id']}/similar"
        expected = answered(server, similar, extractor=name, k=10)
        assert set(row.evaluate_all("images => images.map(image => image.alt)")) == expected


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
