import os
import subprocess

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from imgsom import Library
from tests.browser.steps import add, visit
from tests.copies.scenes import photo


def test_reviewing_changes_the_redundant_list_and_is_remembered(page, empty):
    folder = empty.home / "photos"
    (folder / "mail").mkdir(parents=True)
    for name in ("coffee", "rocket"):
        photo(name).save(folder / f"{name}.jpg")
        photo(name).reduce(2).save(folder / "mail" / f"{name} <b>small.jpg")
    for age, name in enumerate(("new.jpg", "old.jpg")):
        photo("chelsea").save(folder / name)
        os.utime(folder / name, (1e9 - age, 1e9 - age))
    add(empty, folder)
    visit(page, empty)

    def redundant():
        with Library(empty.library) as library:
            return sorted(map(os.path.basename, library.redundant().paths))

    page.get_by_role("link", name="Duplicates").click()
    groups = page.locator("#groups > li")
    coffee, rocket = groups.filter(has_text="coffee"), groups.filter(has_text="rocket")
    expect(coffee.get_by_label("Keep coffee.jpg")).to_be_checked()
    for fact in ("coffee <b>small.jpg", "400 × 267", "200 × 134", "kB", str(folder / "mail")):  # noqa: RUF001
        expect(coffee).to_contain_text(fact)
    assert Axe().run(page).violations_count == 0
    assert redundant() == []
    coffee.get_by_role("link").first.click()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#viewer-title")).to_have_text("coffee <b>small.jpg")
    page.go_back()

    coffee.get_by_label("Keep coffee <b>small.jpg").check()
    coffee.get_by_role("button", name="Confirm").click()
    expect(coffee.get_by_role("button", name="Undo")).to_be_focused()
    rocket.get_by_role("button", name="Dismiss").click()
    expect(rocket.get_by_role("button", name="Undo")).to_be_focused()
    assert redundant() == ["coffee.jpg"]

    page.get_by_role("button", name="Identical files").click()
    page.get_by_label("Keep new.jpg").click()
    assert redundant() == ["coffee.jpg"]
    groups.get_by_role("button", name="Confirm").click()
    expect(page.locator("#gain-open")).to_have_text("0 bytes")
    command = page.locator("#redundant-command").inner_text()
    listed = subprocess.check_output(command, shell=True, text=True).splitlines()
    assert sorted(map(os.path.basename, listed)) == ["coffee.jpg", "old.jpg"]

    page.get_by_role("button", name="Edited copies").click()
    page.reload()
    expect(page.locator("#groups-note")).to_have_text("No undecided groups of edited copies.")
    page.locator("#group-status").select_option("dismissed")
    rocket.get_by_role("button", name="Undo").click()
    expect(rocket.get_by_role("button", name="Confirm")).to_be_visible()
