"""Listing, tags and the highlight. Photo n of a family was taken in the year 2000 + n."""

import base64
from pathlib import Path

import numpy as np
import pytest

from fixtures.serving import FAMILIES, PER_FAMILY, arranged, finish, photos_of, put


@pytest.mark.parametrize("order", ["path", "name", "-name", "date", "-size"])
def test_pages_and_ids_follow_one_order(client, order):
    pages = [
        client.get(f"/api/photos?order={order}&limit=25&offset={n}").json() for n in (0, 25, 50)
    ]
    photos = [photo for page in pages for photo in page["photos"]]
    ids = [photo["id"] for photo in photos]
    assert client.get(f"/api/photos/ids?order={order}").json() == {"total": 60, "ids": ids}
    field = {"date": "taken", "size": "size"}.get(order.strip("-"), "path")
    values = [photo[field] for photo in photos]
    assert len(set(ids)) == 60 and values == sorted(values, reverse=order[0] == "-")


def test_years_count_their_photos(client):
    years = [{"year": 2000 + number, "photos": len(FAMILIES)} for number in range(PER_FAMILY)]
    assert client.get("/api/years").json() == years


def test_one_filter_means_the_same_photos_everywhere(client):
    arranged(client)
    where = {"text": "GREEN jpg", "taken_from": "2003-01-01", "taken_to": "2006-12-31"}
    wanted = [photos_of(client)[f"green-{number:02}.jpg"] for number in (3, 4, 5, 6)]
    ids = sorted(photo["id"] for photo in wanted)

    def get(path, **more):
        return client.get(f"/api/{path}", params=where | more).json()

    assert get("photos") == {"total": 4, "photos": wanted}
    red = photos_of(client)["red-00.jpg"]["id"]
    for matches in (get(f"images/{red}/similar"), get("search/colours", colour="red")):
        assert sorted(match["id"] for match in matches) == ids
    assert sorted(get("selection/ids", area="0,0,99,99")["ids"]) == ids
    in_cells = []
    for cell in get("map/cells")["cells"]:
        found = get("selection/ids", cell=cell["cell"])
        assert found["total"] == cell["passing"] <= cell["count"]
        in_cells += found["ids"]
    assert sorted(in_cells) == ids
    lit = get("map/mask")
    bits = np.unpackbits(np.frombuffer(base64.b64decode(lit["mask"]), np.uint8))
    places = [list(divmod(int(slot), lit["columns"])) for slot in np.flatnonzero(bits)]
    assert places == sorted(photo["place"] for photo in wanted)


def test_tags_filter_follow_a_move_and_come_off_again(serve, tmp_path):
    paths = [put(tmp_path / "photos" / f"{number}.jpg", "red", number) for number in range(3)]
    client = serve(tmp_path / "photos")
    first, second, _ = (photo["id"] for photo in photos_of(client).values())
    before = client.get("/api/status").json()
    for _ in range(2):
        after = client.post("/api/tags/add", json={"name": "Best", "ids": [first, second, 999]})
    assert after.json()["tags"] > before["tags"] and after.json()["maps"] == before["maps"]
    assert client.get("/api/tags").json() == [{"name": "Best", "photos": 2}]
    paths[0].rename(tmp_path / "photos" / "moved.jpg")
    finish(client, client.post("/api/rescan"))
    tagged = client.get("/api/photos?tag=Best").json()["photos"]
    assert {Path(one["path"]).name: one["tags"] for one in tagged} == {
        "1.jpg": ["Best"],
        "moved.jpg": ["Best"],
    }
    client.post("/api/tags/remove", json={"name": "Best", "ids": [second, 999]})
    assert client.get("/api/photos/ids?tag=Best").json()["ids"] == [first]
    client.post("/api/tags/remove", json={"name": "Best", "ids": None})
    assert client.get("/api/tags").json() == []
    assert client.post("/api/tags/add", json={"name": " ", "ids": [first]}).status_code == 400
