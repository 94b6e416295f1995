import re

from playwright.sync_api import expect

from fixtures.photos import fill
from fixtures.serving import photos_of, settle, until
from tests.browser.steps import add, card, excuse, paint_folder, press, turn_to, visit


def upload(page, folder):
    press(page, "Add photos")
    with page.expect_file_chooser() as chooser:
        page.locator("#picker").get_by_role("button", name="Upload a folder").click()
    chooser.value.set_files(folder)
    return page.locator(".upload").last


def arrive(page, server):
    visit(page, server)
    expect(page.locator("#welcome")).to_be_visible()


def test_each_file_is_accounted_for_by_name_and_uploads_can_be_taken_out(page, empty):
    folder = paint_folder(empty.home / "holiday", "red", range(6))
    (folder / '<b>"broken".jpg').write_bytes(b"no picture")
    (folder / "clip.MOV").write_bytes(b"a video")
    add(empty, paint_folder(empty.home / "card", "red", range(2)))
    visit(page, empty, path="/photos")
    expect(page.locator("#photos-count")).to_have_text("2 photos")
    parts = upload(page, folder).locator("details")
    expect(parts.locator("summary")).to_have_text(
        ["Added: 6", "Skipped: 1", "Passed over as no photos: 1"]
    )
    expect(parts).to_contain_text(
        ["holiday/red-05.jpg", '<b>"broken".jpgNot a picture', "clip.MOV"]
    )
    expect(page.locator("#photos-count")).to_have_text("8 photos")

    expect(upload(page, folder)).to_contain_text(re.compile("Added 0 photos.*Already there: 6"))
    page.reload()
    expect(page.locator(".upload strong")).to_have_text(["Added 6 photos", "Added 0 photos"])
    press(page, "Take those 2 out again")
    expect(page.locator("#photos-count")).to_have_text("6 photos")
    assert len(list((empty.home / "card").iterdir())) == 2
    for _ in range(2):
        page.locator(".upload").first.get_by_role("button", name="Close").click()

    card(page, "red-05.jpg").get_by_role("link").click()
    press(page, "Delete upload")
    press(page, "Delete")
    expect(page.locator("#viewer-title")).to_have_text("red-04.jpg")
    press(page, "Close the viewer")
    turn_to(page, "Library")
    press(page, "Remove holiday")
    expect(page.locator("#confirm")).to_contain_text(
        re.compile("deletes 3 .*3 of them have no other")
    )
    press(page, "Delete 3 photos")
    expect(page.locator("#uploaded")).to_have_text("Nothing has been uploaded.")
    assert photos_of(empty.client).keys() == {"red-00.jpg", "red-01.jpg"}
    excuse(page, "404")  # the viewer learns so that its photo is gone


def test_stop_stops_and_a_reload_tells_what_is_unfinished(page, empty):
    folder = empty.home / "many"
    fill(folder, 120)
    held = []
    page.route("**/api/uploads?*", lambda route: held.append(route))
    arrive(page, empty)
    report = upload(page, folder)
    expect(report).to_contain_text("Uploading 0 of 120 files")
    press(page, "Stop")
    expect(report).to_contain_text(re.compile("Stopped. Added 0 photos.*Not sent: 120"))
    assert settle(empty.client)["photos"] == 0

    held.clear()
    report = upload(page, folder)
    until(lambda: page.wait_for_timeout(10) or held)
    held[0].continue_()
    expect(report).to_contain_text("Uploading 50 of 120 files")
    turn_to(page, "Photos")
    expect(report).to_contain_text("Uploading 50 of 120 files")
    page.once("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(report).to_contain_text(re.compile("Interrupted. Added 50 photos.*Not sent: 70"))
    unsent = report.locator("details").last.locator("li").all_text_contents()
    assert {name.removeprefix("many/") for name in unsent} | photos_of(empty.client).keys() == {
        file.name for file in folder.iterdir()
    }


def test_a_dropped_folder_arrives_whole_over_a_connection_that_drops(page, empty):
    fill(empty.home / "dropped" / "inner", 130)  # a browser lists a hundred at a time
    arrive(page, empty)
    lose_a_reply = """() => {
        const plain = fetch;
        window.fetch = async (address, options) => {
            const reply = await plain(address, options);
            if (!address.startsWith("/api/uploads?")) return reply;
            window.fetch = plain;
            throw new TypeError("the connection dropped");
        };
    }"""
    page.evaluate(lose_a_reply)
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(empty.home / "dropped")], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 300, "data": data})
    turn_to(page, "Photos")
    expect(page.locator(".upload summary")).to_have_text(["Added: 130"])
    expect(page.locator("#photos-count")).to_have_text("130 photos")
    assert photos_of(empty.client)["0129.jpg"]["path"].endswith("dropped/inner/0129.jpg")
