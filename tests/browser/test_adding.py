import re
import shutil

from playwright.sync_api import expect

from tests.browser.steps import map_is_drawn, names, nearest_are
from tests.serving import family_of, painted, photos_of, settle, until, write_families


def test_from_an_uploaded_folder_to_clusters_to_similar_photos(page, start, tmp_path):
    folder = write_families(tmp_path / "holiday")
    for number in range(12, 60):  # more than one batch
        (folder / "red" / f"red-{number}.jpg").write_bytes(painted("red", number))
    (folder / "<b>broken.jpg").write_bytes(b"no picture")
    (folder / "clip.MOV").write_bytes(b"a video")
    server = start()
    assert "token" not in page.url
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a folder").click()
    chooser.value.set_files(folder)
    expect(page.locator("#upload")).to_contain_text("Added 108 photos, skipped 1")
    expect(page.locator("#upload")).to_contain_text("1 other file")
    expect(page.locator("#upload-skipped")).to_contain_text("holiday/<b>broken.jpgNot a picture")
    page.locator("#upload").get_by_role("button", name="Close").click()
    map_is_drawn(page)

    page.get_by_role("link", name="Clusters").click()
    cells = page.get_by_role("link", name=re.compile(r"^Cell \d"))
    expect(cells.last.locator("img")).to_be_visible()
    assert sum(map(int, cells.all_inner_texts())) == 108
    count = int(cells.last.inner_text())
    cells.last.click()
    expect(page.locator("#group .card")).to_have_count(count)
    [family] = {family_of(name) for name in names(page, "#group")}
    page.locator("#group .card > a").first.click()
    nearest_are(page, {family}, 11)
    expect(page.locator("#path")).to_contain_text(f"holiday/{family}/")

    delete = page.get_by_role("button", name="Delete this upload")
    delete.click()
    page.get_by_role("button", name="Cancel").click()
    assert settle(server.client)["photos"] == 108
    delete.click()
    page.get_by_role("button", name="Delete", exact=True).click()
    expect(page.locator("#count")).to_have_text("107 photos")
    page.get_by_role("link", name="Library").click()
    expect(page.locator("#skipped")).to_contain_text("<b>broken.jpg")


def test_a_dropped_folder_loses_nothing_past_its_first_hundred_files(page, start, tmp_path):
    folder = tmp_path / "dropped" / "inner"
    folder.mkdir(parents=True)
    for number in range(130):
        (folder / f"{number}.jpg").write_bytes(painted("green", number % 3))
    server = start()
    expect(page.get_by_role("button", name="Choose a folder")).to_be_visible()
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(folder.parent)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 300, "data": data})
    expect(page.locator("#upload")).to_contain_text("Added 130 photos")
    assert photos_of(server.client)["129.jpg"]["path"].endswith("dropped/inner/129.jpg")


def test_sample_photos_come_and_go(page, start):
    server = start()
    page.get_by_role("button", name="Try sample photos").click()
    expect(page.locator("#count")).to_have_text("600 photos")
    settle(server.client)
    page.goto(f"{server.url}/?photo={photos_of(server.client)['rocket-01.jpg']['id']}")
    nearest_are(page, {"rocket"})
    page.get_by_role("link", name="Library").click()
    page.get_by_role("button", name="Remove sample photos").click()
    page.get_by_role("button", name="Remove", exact=True).click()
    expect(page.locator("#roots")).to_have_text("No folders yet.")
    until(lambda: not (server.library / "imgsom-samples").exists())


def test_odd_names_an_unplugged_drive_and_a_stopped_server(page, start, tmp_path):
    drive = tmp_path / "drive"
    drive.mkdir()
    (drive / "<img src=x>\nrm \udce9.jpg").write_bytes(painted("red", 0))
    (drive / "plain.jpg").write_bytes(painted("red", 1))
    server = start(drive)
    page.goto(f"{server.url}/?photo={photos_of(server.client)['plain.jpg']['id']}")
    page.get_by_role("checkbox", name="Select <img src=x>\ufffdrm \ufffd.jpg").check()
    page.get_by_role("button", name="Copy paths").click()
    expect(page.locator("#toast")).to_have_text("Copied 1 path.")
    assert (
        page.evaluate("navigator.clipboard.readText()") == f'"{drive}/<img src=x>\\nrm \\udce9.jpg"'
    )
    assert page.faults == []

    server.stop()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    shutil.rmtree(drive)
    with type(server)(server.library, port=server.port) as again:
        expect(page.locator("#trouble")).to_be_hidden()
        settle(again.client)
        assert all("ERR_" in fault for fault in page.faults)
        page.faults.clear()
        page.reload()
        expect(page.locator("#offline")).to_be_visible()
        expect(page.locator("#results .card")).to_contain_text("offline")
        map_is_drawn(page)
        page.goto("about:blank")
