from playwright.sync_api import expect

from fixtures.serving import Server, settle
from tests.browser.steps import visit
from tests.features.tiny_models import use_tiny_model
from tests.library.search.test_words import write


def test_the_offer_names_the_download_and_starts_nothing(page, server):
    visit(page, server)
    page.click("#by-words")
    expect(page.locator("#confirm-text")).to_contain_text("1.5 GB")
    page.get_by_role("button", name="Cancel").click()
    assert server.client.get("/api/words").json()["stage"] is None


def test_words_are_agreed_to_searched_and_steer_a_photo(page, tmp_path, monkeypatch):
    use_tiny_model(monkeypatch, tmp_path / "models")
    with Server(tmp_path / "library", write(tmp_path / "photos", range(6))) as server:
        settle(server.client)
        visit(page, server)
        page.fill("#text", "<b>a dog")
        expect(page.locator("#results-note")).to_contain_text("press Words")
        page.click("#by-words")
        page.click("#confirm-yes")
        expect(page.locator("#results .card")).to_have_count(6)
        expect(page.locator("#panel-title")).to_have_text("“<b>a dog”")
        page.locator("#results .card a").first.click()
        with page.expect_response("**/api/search/words?*more=*"):
            page.fill("#steering", "at night")
            page.keyboard.press("Enter")
        expect(page.locator("#results .card")).to_have_count(5)
        page.goto("about:blank")
