"""Adding and removing folders, and following what happens in them."""

import re
import shutil

from playwright.sync_api import expect

from fixtures.serving import Server, painted, photos_of, settle, until
from tests.browser.steps import (
    add,
    card,
    copied,
    downloaded,
    excuse,
    map_is_drawn,
    names,
    nearest_are,
    paint_folder,
    press,
    turn_to,
    visit,
)


def test_a_folder_is_added_where_it_lies_looked_after_and_removed(page, empty):
    folder = paint_folder(empty.home / "Pictures" / "<b>2019", "red", range(6))
    (folder / "broken.jpg").write_bytes(b"no picture")
    visit(page, empty)
    press(page, "Choose a folder")
    path = page.get_by_label("Path of the folder")
    expect(page.locator("#picker-folders button").first).to_be_visible()
    path.fill(str(empty.home / "nowhere"))
    press(page, "Add this folder")
    expect(page.locator("#picker-error")).to_be_visible()
    excuse(page, "404")
    path.fill(" ~/Pictures ")
    path.press("Enter")
    press(page, "<b>2019")
    expect(page.locator("#picker-note")).to_have_text("7 pictures here.")
    press(page, "Add this folder")
    expect(page.locator("#toast")).to_have_text("The library has 6 photos from <b>2019.")
    map_is_drawn(page)

    turn_to(page, "Library")
    expect(page.locator("#skipped")).to_contain_text("broken.jpg")
    press(page, "Clear the list…")
    press(page, "Clear")
    expect(page.locator("#skipped")).to_have_text("Nothing was skipped.")
    (folder / "red-00.jpg").unlink()
    press(page, "Rescan")
    expect(page.locator("#missing")).to_have_text(str(folder / "red-00.jpg"))
    press(page, "Forget them…")
    press(page, "Forget")
    expect(page.locator("#missing")).to_have_text("Nothing is missing.")

    press(page, "Remove <b>2019")
    press(page, "Cancel")
    assert settle(empty.client)["photos"] == 5
    press(page, "Remove <b>2019")
    press(page, "Remove 5 photos")
    expect(page.locator("#roots")).to_have_text("No folders yet.")
    assert len(list(folder.iterdir())) == 6


def test_an_open_cell_and_the_selection_follow_the_library(page, empty):
    folder = paint_folder(empty.home / "photos", "red", range(4))
    paint_folder(folder, "blue", range(4))
    add(empty, folder)
    visit(page, empty, "view=clusters")
    page.locator("a.cell").first.click()
    press(page, "Select all")
    expect(page.locator("#selection")).to_be_visible()
    before = names(page)

    (folder / before[0]).unlink()
    for family in ("red", "blue"):
        paint_folder(folder, family, range(4, 14))
    expect(page.locator("#count")).to_have_text("27 photos")  # nobody pressed Rescan
    until(lambda: sum(map(int, page.locator(".cell b").all_inner_texts())) == 27)
    assert page.evaluate("document.querySelectorAll('.pick :checked').length") < len(before)
    expect(page.locator("#selection-count")).to_have_text(f"{len(before) - 1} selected")
    settle(empty.client)
    page.locator("a.cell").first.click()
    badge = page.locator(".cell[aria-current] b")
    until(lambda: len(names(page)) == int(badge.inner_text()))
    assert downloaded(page, "Download all as a ZIP").keys() == set(names(page))


def test_an_unplugged_drive_is_told_of_beforehand_and_a_twin_stands_in(page, empty):
    drive = paint_folder(empty.home / "drive", "green", range(2))
    disk = paint_folder(empty.home / "disk", "green", [1])
    (disk / "<img src=x>\nrm \udce9.jpg").write_bytes(painted("red", 0))
    add(empty, drive, disk)
    visit(page, empty, "text=rm+src", "/photos")
    page.get_by_role("checkbox", name="Select <img src=x>\ufffdrm \ufffd.jpg").check()
    press(page, "Copy paths")
    assert copied(page) == [f'"{disk}/<img src=x>\\nrm \\udce9.jpg"']

    turn_to(page, "Library")
    page.get_by_role("link", name=str(drive)).click()
    expect(page.locator("#photos-count")).to_have_text("2 photos")
    for file in drive.iterdir():  # as a mount point is left
        file.unlink()
    press(page, "Download all as a ZIP")
    expect(page.locator("#confirm")).to_contain_text(
        re.compile("1 photo out.*green-00.*stands in", re.S)
    )
    got = downloaded(page, "Download 1")
    assert got["green-01.jpg"] == painted("green", 1) and "green-00.jpg" not in got
    expect(card(page, "green-00.jpg")).to_contain_text("offline")

    turn_to(page, "Library")
    expect(page.locator("#roots")).to_contain_text("Offline")
    press(page, "Remove drive")
    press(page, "Remove 2 photos")
    expect(page.locator("#figures")).to_contain_text("Photos2")


def test_the_page_recovers_from_an_outage_and_a_new_token(page, tmp_path):
    folder = paint_folder(tmp_path / "photos", "red", range(3))
    with Server(tmp_path / "library", folder) as server:
        settle(server.client)
        visit(page, server, f"photo={photos_of(server.client)['red-00.jpg']['id']}")
        nearest_are(page, {"red"})
    expect(page.locator("#trouble")).to_contain_text("cannot be reached")
    card(page, "red-01.jpg").get_by_role("link").click()
    expect(page.locator("#results-note")).to_contain_text("cannot be reached")

    shutil.copy(folder / "red-02.jpg", folder / "again.jpg")
    paint_folder(folder, "red", [3])
    with Server(
        server.library, port=server.port, env={"IMGSOM_TOKEN": "another-token-now"}
    ) as again:
        page.get_by_label("Address or token").fill(again.link)
        press(page, "Open")
        expect(page.locator("#panel-title")).to_have_text("red-01.jpg")
        expect(page.locator("#results-count")).to_have_text("Nearest 3")
        expect(page.locator("#count")).to_have_text("5 photos")
        expect(page.locator("#trouble")).to_be_hidden()
        broken = (
            "() => [...document.querySelectorAll('main img[src]')].some(one => !one.naturalWidth)"
        )
        until(lambda: not page.evaluate(broken))
        page.goto("about:blank")
    excuse(page, "ERR_", "401")


def test_sample_photos_come_and_go(page, empty):
    visit(page, empty)
    press(page, "Try sample photos")
    expect(page.locator("#count")).to_have_text("600 photos")
    turn_to(page, "Library")
    press(page, "Remove Sample photos")
    press(page, "Remove 600 photos")
    expect(page.locator("#roots")).to_have_text("No folders yet.")
    until(lambda: not (empty.library / "imgsom-samples").exists())
