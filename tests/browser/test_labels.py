"""An audit in the app: from the Library page to a corrected label on the map."""

from playwright.sync_api import expect

from tests.browser.steps import add, card, press, turn_to, visit
from tests.data_sets import write_data_set


def test_a_wrong_label_is_found_corrected_and_shown_on_the_map(page, empty):
    add(empty, write_data_set(empty.home / "data"))
    visit(page, empty, path="/library")
    page.get_by_label("Folder to audit").select_option(label="data")
    page.get_by_label("Subfolders are labels").check()
    press(page, "Look for faults")
    page.locator("#flags").get_by_role("link", name="mislabelled").click()
    card(page, "really a dog.jpg").locator("a").click()
    press(page, "Make it dog")
    expect(page.locator("#viewer-facts")).to_contain_text("Labeldog")
    expect(page.locator("#viewer-findings")).to_be_empty()
    press(page, "Label")
    page.locator("#label-name").fill("<b>wolf")
    page.keyboard.press("Enter")
    expect(page.locator("#viewer-facts")).to_contain_text("Label<b>wolf")
    press(page, "Close the viewer")
    press(page, "Remove the filter Finding: mislabelled")
    turn_to(page, "Map")
    page.locator("#colour-by").select_option("label")
    expect(page.locator(".wash canvas").first).to_be_attached()
    page.locator("#colour-key").get_by_role("button", name="<b>wolf").click()
    expect(page.locator("#count")).to_have_text("1 of 58 photos")
