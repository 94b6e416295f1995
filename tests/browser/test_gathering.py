"""Selecting, tagging and handing over."""

from pathlib import Path

from playwright.sync_api import expect

from fixtures.serving import until
from imgsom import Filter, Library
from tests.browser.steps import (
    card,
    copied,
    downloaded,
    drag,
    map_is_drawn,
    names,
    open_photo,
    press,
    slot_centres,
    turn_to,
    visit,
)

# Safari takes a write only while the click's own handler runs.
SAFARI = """
const write = navigator.clipboard.write.bind(navigator.clipboard);
const refuse = () => Promise.reject(new DOMException("no gesture", "NotAllowedError"));
navigator.clipboard.write = (items) => (window.event?.type === "click" ? write(items) : refuse());
navigator.clipboard.writeText = refuse;
document.execCommand = () => false;
"""


def test_an_area_is_handed_over_as_shown_also_by_safaris_rules(page, server):
    page.add_init_script(SAFARI)
    visit(page, server)
    map_is_drawn(page)
    press(page, "Select area")
    centre = slot_centres(page, server)
    drag(page, centre(1, 2), centre(2, 4))
    inside = {
        name: Path(photo["path"])
        for name, photo in server.photos.items()
        if photo["place"][0] in (1, 2) and photo["place"][1] in (2, 3, 4)
    }
    expect(page.locator("#results-count")).to_have_text(f"{len(inside)} photos")
    assert set(names(page)) == inside.keys()
    press(page, "Copy the paths of all")
    assert copied(page) == [str(inside[name]) for name in names(page)]
    expected = {name: path.read_bytes() for name, path in inside.items()}
    assert downloaded(page, "Download all as a ZIP") == expected


def test_paths_are_copied_where_the_browser_offers_no_clipboard(page, server):
    hide = "window.board = navigator.clipboard; delete Navigator.prototype.clipboard"
    page.add_init_script(hide)
    visit(page, server, "text=red-04", "/photos")
    press(page, "Copy the paths of all")
    expect(page.locator("#toast")).to_have_text("Copied 1 path.")
    assert page.evaluate("board.readText()") == server.photos["red-04.jpg"]["path"]


def test_a_selection_lasts_can_be_opened_and_becomes_a_tag(page, server):
    count = page.locator("#selection-count")
    open_photo(page, server, "red-00.jpg")
    page.get_by_label("Select this photo").check()
    turn_to(page, "Photos")
    page.get_by_label("Search names, folders and tags").fill("green-1")
    expect(page.locator("#photos-count")).to_have_text("2 photos")
    press(page, "Select all")
    expect(count).to_have_text("3 selected")
    gathered = ["red-00.jpg", *names(page, "#photos")]
    page.reload()
    count.click()
    until(lambda: names(page, "#photos") == gathered)
    assert downloaded(page, "Download ZIP").keys() == set(gathered)

    other = page.context.new_page()
    other.goto(f"{server.url}/learn")
    press(other, "Clear the selection")
    expect(page.locator("#photos-note")).to_have_text("Nothing is selected.")
    press(other, "Undo")
    other.close()
    press(page, "Tag")
    page.keyboard.type("<b>Best</b> & more")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Tagged 3 photos")
    with Library(server.library) as library:
        tagged = library.photos(Filter(tag="<b>Best</b> & more"))
    assert {Path(photo.path).name for photo in tagged} == set(gathered)

    page.get_by_role("link", name="All photos").click()
    press(page, "<b>Best</b> & more")
    until(lambda: sorted(names(page, "#photos")) == sorted(gathered))
    card(page, "red-00.jpg").get_by_role("link").click()
    press(page, "Take off the tag <b>Best</b> & more")
    expect(page.locator("#viewer-facts .chip")).to_have_count(0)
    expect(page.locator("#viewer-title")).to_have_text("red-00.jpg")
    press(page, "Close the viewer")
    expect(page.locator("#photos-count")).to_have_text("2 photos")

    turn_to(page, "Library")
    press(page, "Remove the tag <b>Best</b> & more")
    expect(page.locator("#confirm")).to_contain_text("2 photos")
    press(page, "Remove the tag")
    expect(page.locator("#tags")).to_contain_text("to make one")
