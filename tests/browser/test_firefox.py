"""The main paths in a stock Firefox, which Playwright cannot drive."""

import shutil
import zipfile

import pytest

from fixtures.serving import family_of, painted, until
from tests.browser.steps import paint_folder

marionette = pytest.importorskip("marionette_driver.marionette")
Keys = pytest.importorskip("marionette_driver.keys").Keys


@pytest.fixture
def firefox(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))  # it makes folders there
    path = next(filter(None, map(shutil.which, ("firefox-esr", "firefox"))), None)
    if path is None:
        pytest.skip("there is no Firefox on PATH")
    downloads = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    options = {"gecko_log": str(tmp_path / "log"), "workspace": str(tmp_path), "prefs": downloads}
    browser = marionette.Marionette(bin=path, headless=True, port=0, **options)
    try:
        browser.start_session()
        browser.set_window_rect(width=1280, height=900)
        browser.timeout.implicit = 30
        yield browser
    finally:
        browser.cleanup()


def test_add_find_gather_hand_over_and_remove(firefox, empty, tmp_path):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def read(selector, field="textContent"):
        script = "return [...document.querySelectorAll(arguments[0])].map(one => one[arguments[1]])"
        return firefox.execute_script(script, [selector, field])

    def says(selector, text):
        until(lambda: any(text in one for one in read(selector)))

    for family in ("red", "green"):
        paint_folder(empty.home / "photos", family, range(6))
    firefox.navigate(empty.link)
    find("#welcome:not([hidden]) [data-adds]").click()
    find("#picker-folders button")
    find("#picker-path").send_keys(str(empty.home / "photos"))
    find("#picker-add").click()
    says("#count", "12 photos")
    find("#map[aria-busy=false]").click()
    says("#results-count", "Nearest 11")
    [subject] = read("#panel-title")
    assert {family_of(name) for name in read("#results img", "alt")[:5]} == {family_of(subject)}

    (tmp_path / "blue-00.jpg").write_bytes(painted("blue", 0))
    firefox.execute_script("document.querySelector('#files-input').hidden = false")
    find("#files-input").send_keys(str(tmp_path / "blue-00.jpg"))
    says(".upload strong", "Added 1 photo")
    find(".upload .quiet").click()
    find('#tabs [data-page="photos"]').click()
    find("#text").send_keys("green-0")
    says("#photos-count", "6 photos")
    find("#photos .card > a").click()
    find("#viewer[open]").send_keys(Keys.ARROW_RIGHT)
    says("#viewer-title", "green-04.jpg")
    until(lambda: read("#viewer-image", "naturalWidth") == [360])
    find("#viewer-select").click()
    firefox.go_back()
    find("#selection-copy").click()
    says("#toast", "Copied 1 path.")
    find("#text").clear()
    find("#text").send_keys(Keys.CONTROL, "v")
    until(lambda: read("#text", "value") == [str(empty.home / "photos/green-04.jpg")])
    find("#selection-zip").click()
    until(lambda: zipfile.is_zipfile(tmp_path / "photos.zip"))
    with zipfile.ZipFile(tmp_path / "photos.zip") as archive:
        assert archive.read("green-04.jpg") == painted("green", 4)

    find('#tabs [data-page="library"]').click()
    find("#roots button").click()
    find("#confirm[open] #confirm-yes").click()
    says("#roots", "No folders yet.")
    firefox.navigate("about:blank")
