import io
import os
import threading
import zipfile
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from fixtures.serving import (
    FAMILIES,
    arranged,
    family_of,
    painted,
    photos_of,
    settle,
    until,
    write_families,
)
from imgsom.library import Library
from imgsom.library.maps.drawing import BACKGROUND
from imgsom.server import tiles
from tests.systems import WINDOWS


def pixels(reply):
    assert reply.headers["content-type"] == "image/jpeg"
    return np.asarray(Image.open(io.BytesIO(reply.content)), float)


def mean_colour(photo):
    return np.asarray(Image.open(photo["path"])).mean(axis=(0, 1))


@pytest.mark.parametrize("zoom", [2, 3, 5, 7, 8, 9])
def test_a_tile_shows_each_photo_at_its_place(client, zoom):
    arranged(client)
    for photo in list(photos_of(client).values())[::7]:
        row, column = photo["place"]
        assert client.get(f"/api/map/slots/{row}/{column}").json() == photo
        # A point in the upper quarter of the slot, in CSS pixels.
        (y, top), (x, left) = (divmod(at * 2**zoom, 256) for at in (row + 0.25, column + 0.5))
        tile = pixels(client.get(f"/api/map/tiles/{zoom}/{x:.0f}/{y:.0f}"))
        seen = tile[int(top * len(tile) / 256), int(left * len(tile) / 256)]
        assert np.abs(seen - FAMILIES[family_of(photo["path"])][0]).max() < 40


@pytest.mark.parametrize("side", [1, 3, 8, 20, 100])
def test_slots_are_drawn_in_their_photos_colours(client, side):
    photos = photos_of(client)
    red, blue = photos["red-00.jpg"], photos["blue-00.jpg"]
    slots = np.array([[blue["content"], -1], [10**6, red["content"]]])
    picture = client.app.state.service.library.draw(slots, side)
    means = picture.reshape(2, side, 2, side, 3).mean(axis=(1, 3))
    expected = [[mean_colour(blue), BACKGROUND], [BACKGROUND, mean_colour(red)]]
    assert np.abs(means - expected).max() < 5


@pytest.mark.parametrize("gone", [[], [0], [60]])
def test_previews_read_in_one_piece_are_the_same(client, monkeypatch, gone):
    library = client.app.state.service.library
    slots = np.array([[*library.contents()[::-2], *gone]])
    expected = library.draw(slots, 2)
    monkeypatch.setattr("imgsom.library.maps.drawing._WORTH_ONE_PIECE", 1)
    np.testing.assert_array_equal(library.draw(slots, 2), expected)


def test_deep_tiles_and_large_views_read_the_original_and_do_without_it(serve, tmp_path):
    # Stripes too fine for the stored picture, in a format that browsers do not show.
    stripes = np.tile(np.repeat(np.array([0, 255], np.uint8), 2), (1024, 256))
    (tmp_path / "drive").mkdir()
    Image.fromarray(stripes).save(tmp_path / "drive" / "scan.tif")
    client = serve(tmp_path / "drive")
    tile = f"/api/map/tiles/9/0/0?version={arranged(client)['version']}"
    large = photos_of(client)["scan.tif"]["large"]
    (tmp_path / "drive").rename(tmp_path / "unplugged")
    for reply in map(client.get, (tile, large)):
        assert pixels(reply).std() < 20 and reply.headers["cache-control"] == "no-store"
    (tmp_path / "unplugged").rename(tmp_path / "drive")
    for reply in map(client.get, (tile, large)):
        assert pixels(reply).std() > 100 and "immutable" in reply.headers["cache-control"]


def test_a_browser_may_keep_a_picture_only_under_its_own_version(client):
    arranged(client)
    assert (
        "immutable"
        in client.get(photos_of(client)["red-00.jpg"]["thumbnail"]).headers["cache-control"]
    )
    for path in ("/api/images/1/thumbnail?v=other", "/api/map/tiles/4/0/0?version=other"):
        assert client.get(path).headers["cache-control"] == "no-store"


def test_coarse_tiles_outlast_the_server_unless_they_are_cut_short(client, monkeypatch):
    arranged(client)
    service = client.app.state.service
    mosaic = service.mosaics.kept("fusion")
    monkeypatch.setattr(tiles, "_SLOTS_WORTH_A_FILE", 10)

    def afresh():
        return tiles.Tiles(service.library).get(mosaic, 1, 0, 0, "dark").jpeg

    drawn = afresh()
    [file] = service.library.folder.glob("maps/*/*/tiles/*")
    file.write_bytes(drawn[:-10])
    assert afresh() == drawn
    monkeypatch.delattr(Library, "draw")
    assert afresh() == drawn


def test_requests_are_answered_while_the_mosaic_is_arranged(serve, tmp_path, monkeypatch):
    release, arrange = threading.Event(), Library.mosaic
    monkeypatch.setattr(Library, "mosaic", lambda *args: release.wait(60) and arrange(*args))
    client = serve()
    client.post("/api/uploads", files=[("files", (f"{n}.jpg", painted("red", n))) for n in (0, 1)])
    settle(client)
    waiting = client.get("/api/map").json()
    assert (waiting["version"], waiting["final"]) == (None, False)
    assert len(client.get("/api/images/1/similar").json()) == 1
    release.set()
    assert arranged(client)["version"]


def test_a_large_library_shows_a_rough_mosaic_until_the_fine_one_is_there(
    serve, tmp_path, monkeypatch
):
    release, arrange = threading.Event(), Library.mosaic
    monkeypatch.setattr(Library, "mosaic", lambda *args: release.wait(60) and arrange(*args))
    monkeypatch.setattr("imgsom.library.maps.mosaic._ARRANGED_AT_ONCE", 0)
    client = serve(write_families(tmp_path / "photos"))

    def contents(state):
        slots = np.ndindex(state["rows"], state["columns"])
        asked = (f"/api/map/slots/{row}/{col}?version={state['version']}" for row, col in slots)
        return [(client.get(path).json() or {}).get("content", 0) for path in asked]

    rough = until(lambda: (now := client.get("/api/map").json())["version"] and now)
    before = contents(rough)
    assert rough["rough"] and not rough["final"]
    assert set(before) - {0} == {photo["content"] for photo in photos_of(client).values()}
    release.set()
    fine = arranged(client)
    after = contents(fine)
    assert not fine["rough"] and after != before and sorted(after) == sorted(before)
    assert contents(rough) == before  # for a page that still shows it
    assert client.get("/api/map/slots/0/0?version=long-gone").json() is None
    library = client.app.state.service.library
    assert library.rough_mosaic(library.map()) is None


def test_cells_hold_every_photo_once_and_no_two_families(client):
    cells = [cell for cell in client.get("/api/map/cells").json()["cells"] if cell["count"]]
    seen = Counter()
    for cell in cells:
        page = client.get("/api/selection", params={"cell": cell["cell"]}).json()
        assert page["total"] == cell["count"] and page["photos"][0]["id"] == cell["typical"]
        assert len({family_of(photo["path"]) for photo in page["photos"]}) == 1
        seen.update(photo["id"] for photo in page["photos"])
    assert seen == Counter(range(1, 61))


def test_an_area_holds_the_photos_placed_in_it(client):
    arranged(client)
    photos = photos_of(client).values()
    inside = {p["path"] for p in photos if 1 <= p["place"][0] < 4 and 2 <= p["place"][1] < 5}
    assert set(client.get("/api/selection/paths?area=1,2,4,5").json()) == inside
    pages = [client.get(f"/api/selection?area=1,2,4,5&limit=5&offset={n}").json() for n in (0, 5)]
    assert {photo["path"] for page in pages for photo in page["photos"]} == inside
    assert len(inside) > 5
    assert client.get("/api/selection/paths?area=1,2,4,5&version=old").status_code == 404


@pytest.mark.skipif(WINDOWS, reason="needs links, and names that Windows forbids")
def test_a_zip_holds_the_originals_under_safe_names_and_lists_what_it_lacks(serve, tmp_path):
    names = ["a/x.jpg", "a/X.jpg", "b/c\\..\\up\n\udce9.jpg", "b/gone.jpg", "b/swapped.jpg"]
    for number, name in enumerate(names):
        path = tmp_path / "photos" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(painted("red", number))
        os.utime(path, (0, 0))
    client = serve(tmp_path / "photos")
    (tmp_path / "photos/b/gone.jpg").unlink()
    (tmp_path / "photos/b/swapped.jpg").unlink()
    (tmp_path / "private.txt").write_text("not a photo")
    (tmp_path / "photos/b/swapped.jpg").symlink_to(tmp_path / "private.txt")
    archive = zipfile.ZipFile(io.BytesIO(client.get("/api/selection/zip?ids=1,2,3,4,5").content))
    *inside, note = archive.namelist()
    assert sorted(map(str.lower, inside)) == ["a/x (2).jpg", "a/x.jpg", "b/c_.._up__.jpg"]
    assert set(map(archive.read, inside)) == {painted("red", number) for number in range(3)}
    assert b"gone.jpg" in archive.read(note) and b"swapped.jpg" in archive.read(note)


def test_the_server_picks_up_what_another_writer_indexes(serve, tmp_path):
    client = serve()
    (tmp_path / "photos").mkdir()
    for number in range(3):
        (tmp_path / "photos" / f"{number}.jpg").write_bytes(painted("blue", number))
        with Library(tmp_path / "library") as other:
            other.index(tmp_path / "photos")
        assert settle(client)["photos"] == number + 1
        arranged(client)
        assert all(photo["place"] for photo in photos_of(client).values())


def test_what_a_long_index_has_read_can_be_browsed(serve, tmp_path):
    client = serve()
    photos = tmp_path / "photos"
    photos.mkdir()
    for number in range(20):
        (photos / f"{number}.jpg").write_bytes(painted("blue", number))
    seen = []

    def dawdle(stage, done, total):
        if stage == "Reading photos" and done == 5:
            threading.Event().wait(0.7)  # long enough for the next photo to cause a commit
        if stage == "Reading photos" and done == 10:
            until(lambda: client.get("/api/map").json()["version"])
            seen.extend(
                [client.get("/api/status").json(), client.get("/api/images/1/similar").json()]
            )

    with Library(tmp_path / "library", progress=dawdle) as other:
        other.index(photos)
    status, matches = seen
    assert status["busy"] and 0 < status["photos"] < 20 and matches
    assert settle(client)["photos"] == 20
