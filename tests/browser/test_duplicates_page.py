import os
import shutil
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from fixtures.photos import fill, put
from fixtures.serving import until
from imgsom import Library
from tests.browser.steps import add, copied, excuse, names, press, read_all, visit
from tests.copies.scenes import photo
from tests.library.duplicates.bursts import frame, recorded, shoot


@pytest.fixture
def backed_up(empty):
    """Six photos in `main`, and newer copies of them in `backup`."""
    for path in fill(empty.home / "main", 6):
        os.utime(path, (1e9, 1e9))
    shutil.copytree(empty.home / "main", empty.home / "backup", copy_function=shutil.copy)
    put(empty.home / "backup" / "alone.jpg", 99)
    add(empty, empty.home / "main", empty.home / "backup")
    yield empty
    query = {"url": "/api/duplicates/bulk", "json": {"status": "open"}}
    query["json"]["plan"] = empty.client.post(**query).json()["plan"]
    empty.client.post(**query)


def listed(server):
    with Library(server.library) as library:
        paths = library.redundant().paths
    return sorted(Path(path).relative_to(server.home).as_posix() for path in paths)


def review(page, server, query=""):
    visit(page, server, query, "/duplicates")
    expect(page.locator("#group")).to_be_visible()


def type_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def decided(page, count):
    expect(page.locator("#groups-decided")).to_have_text(f"{count} of 6")


def test_fast_keys_decide_in_order_and_can_be_undone(page, backed_up):
    review(page, backed_up)
    order = page.locator("#review-strip span span:first-child").all_inner_texts()
    type_keys(page, "Enter", "2", "1", "Enter", "k", "ArrowRight", "Shift+Digit2", "Enter")
    type_keys(page, "Enter", "u")
    expect(page.locator("#group-place")).to_have_text("6 of 6")
    wanted = sorted([f"backup/{order[0]}", f"main/{order[1]}", f"main/{order[4]}"])
    until(lambda: listed(backed_up) == wanted)
    decided(page, 4)

    # A file that is marked Keep leaves the list without a further key.
    type_keys(page, "ArrowLeft", "1")
    decided(page, 3)
    assert f"main/{order[4]}" not in listed(backed_up)
    expect(page.locator(".file.kept")).to_have_count(2)

    key = page.locator("#group").get_attribute("data-key")
    page.wait_for_url(f"**group={key}*")
    page.reload()
    expect(page.locator("#group h3").first).to_have_text(order[4])
    type_keys(page, "u")
    decided(page, 4)
    assert listed(backed_up) == wanted


def test_nothing_unseen_is_decided(page, backed_up):
    held, lost = [], []
    # From the start, since a request can overtake a route that is added just before it.
    page.route("**/api/duplicates/*", lambda one: one.abort(lost.pop()) if lost else one.fallback())
    page.route("**/api/duplicates?*", lambda route: held.append(route), times=1)
    visit(page, backed_up, "", "/duplicates")
    until(lambda: page.wait_for_timeout(20) or held)
    type_keys(page, "Enter", "k")
    held[0].continue_()
    expect(page.locator("#group-place")).to_have_text("1 of 6")
    page.locator("#group-confirm").dblclick()
    expect(page.locator("#group-place")).to_have_text("2 of 6")
    page.keyboard.down("Enter")
    page.keyboard.down("Enter")  # repeats
    page.keyboard.up("Enter")
    decided(page, 2)

    name = page.locator("#group h3").first.inner_text()
    lost.append("failed")
    type_keys(page, "Enter")
    expect(page.locator("#toast")).to_contain_text("not saved")
    expect(page.locator("#group h3").first).to_have_text(name)
    excuse(page, "ERR_FAILED")

    shutil.copy(backed_up.home / "main" / name, backed_up.home / "backup" / "third.jpg")
    backed_up.client.post("/api/rescan")
    expect(page.locator("#group h3")).to_have_text([name, name, "third.jpg"])
    assert len(listed(backed_up)) == 2
    excuse(page, "404")  # the group as it was


def test_a_large_group_shows_all_its_files_before_it_is_decided(page, empty):
    for number in range(26):
        put(empty.home / "many" / f"{number}.jpg", 77)
    add(empty, empty.home / "many")
    review(page, empty)
    expect(page.locator(".file")).to_have_count(24)
    type_keys(page, "Enter", "Enter")
    expect(page.locator(".file")).to_have_count(26)
    assert listed(empty) == []
    until(lambda: type_keys(page, "Enter") or page.locator("#review-end").is_visible())
    until(lambda: len(listed(empty)) == 25)


def test_copies_show_their_differences_and_zoom_together(page, empty):
    (empty.home / "mail").mkdir()
    photo("coffee").resize((1600, 1068)).save(empty.home / "mail" / "coffee.jpg")
    photo("coffee").reduce(2).save(empty.home / "mail" / "a&amp;b.jpg")
    (empty.home / "mail" / "a&amp;b.xmp").write_text("edits")
    add(empty, empty.home / "mail")
    review(page, empty)
    expect(page.locator("#group h3")).to_have_text(["coffee.jpg", "a&amp;b.jpg"])
    expect(page.locator(".file.kept .reason")).to_contain_text("most pixels")
    expect(page.locator(".edits")).to_contain_text("smaller")
    expect(page.locator(".file mark").first).to_contain_text("200")
    expect(page.locator("#group-companions")).to_have_text("With a&amp;b.xmp")
    assert Axe().run(page).violations_count == 0
    type_keys(page, "z")
    expect(page.locator(".scale").first).to_have_text("100%")
    widths = read_all(page, ".pane img", "one.width")
    assert widths[0] == 1600
    assert widths[1] > 1000
    type_keys(page, "f", "f")
    expect(page.locator(".pane img:visible")).to_have_attribute("alt", "a&amp;b.jpg")
    page.set_viewport_size({"width": 375, "height": 700})
    expect(page.locator("#group-confirm")).to_be_in_viewport(ratio=1)
    expect(page.locator("#group-companions")).to_be_in_viewport(ratio=1)


def test_a_backup_is_merged_set_aside_and_put_back(page, backed_up):
    backup = backed_up.home / "backup"
    (backup / "0000.xmp").write_text("edits")
    review(page, backed_up)
    press(page, "Decide all…")
    press(page, "Keep all the files")
    press(page, "Keep them all")
    decided(page, 6)
    type_keys(page, "u")
    decided(page, 0)

    page.get_by_role("link", name="Merge folders").click()
    page.get_by_role("link", name="See the 1 photo that the other lacks").click()
    until(lambda: names(page, "#photos") == ["alone.jpg"])
    page.go_back()
    page.locator('[data-folder$="main"]').click()
    expect(page.locator("#confirm-text")).to_contain_text("gives up 6 files")
    press(page, "Keep its files")
    decided(page, 6)

    page.get_by_role("link", name="Finish").click()
    expect(page.locator("#held-files")).to_contain_text("0000.xmp")
    before = sorted(backup.iterdir())
    spare = [str(backup / f"000{number}.jpg") for number in range(1, 6)]
    expect(page.locator("#toast")).to_contain_text("Changed")
    press(page, "Copy")
    assert sorted(copied(page)) == spare
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert sorted(download.value.path().read_text().splitlines()) == spare
    press(page, "Set aside…")
    press(page, "Set aside 5 files")
    expect(page.locator("#moved")).to_have_text("5 files were set aside.")
    assert not any(map(os.path.exists, spare))
    press(page, "Put back")
    expect(page.locator("#moved")).to_have_text("5 files were put back.")
    assert sorted(backup.iterdir()) == before


def test_a_series_is_thinned_by_choice_and_follows_the_slider(page, empty):
    shoot(empty.home / "trip", "coffee", 3, soft=(0, 2))
    frame("coffee", 4, blur=1).save(empty.home / "trip/later.jpg", exif=recorded(54_400))
    add(empty, empty.home / "trip")
    visit(page, empty, "", "/duplicates")
    page.get_by_role("button", name="Series").click()
    expect(page.locator(".file.kept")).to_have_count(4)
    page.locator("#looseness").fill("0")
    expect(page.locator(".file.kept")).to_have_count(3)
    assert Axe().run(page).violations_count == 0
    page.locator("#group-best").click()
    type_keys(page, "Enter")
    until(lambda: listed(empty) == ["trip/coffee-0.jpg", "trip/coffee-2.jpg"])
    expect(page.locator("#groups-decided")).to_have_text("1 of 1")
    type_keys(page, "u")
    until(lambda: listed(empty) == [])
