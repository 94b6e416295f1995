import os

import pytest

from tests.copies.scenes import photo
from tests.serving import settle


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "photos"
    folder.mkdir()
    for number in range(30):
        photo("rocket").reduce(4).save(folder / f"rocket-{number}.jpg")
    photo("coffee").save(folder / "coffee.jpg")
    photo("coffee").reduce(2).save(folder / "small \udcff.jpg")
    return folder


def test_groups_are_paged_and_totalled(serve, folder):
    client = serve(folder)
    found = client.get("/api/duplicates").json()
    identical, copy = found["groups"]
    assert (identical["kind"], identical["count"], len(identical["files"])) == ("identical", 30, 24)
    assert [file["photo"]["width"] for file in copy["files"]] == [400, 200]
    assert {tally["kind"]: tally["gain"] for tally in found["tallies"]} == {
        "identical": 29 * os.path.getsize(folder / "rocket-0.jpg"),
        "copy": os.path.getsize(folder / "small \udcff.jpg"),
    }
    rest = client.get(f"/api/duplicates/{identical['key']}?offset=24").json()["files"]
    assert len({file["photo"]["id"] for file in identical["files"] + rest}) == 30
    for query in ("kind=copy", "offset=1&limit=1"):
        assert client.get(f"/api/duplicates?{query}").json()["groups"] == [copy]


def test_a_group_cannot_be_confirmed_once_it_holds_what_the_user_did_not_see(serve, folder):
    client = serve(folder)
    [seen] = client.get("/api/duplicates?kind=copy").json()["groups"]
    path = f"/api/duplicates/{seen['key']}"
    assert client.put(path, json={"status": "confirmed", "keep": 10**30}).status_code == 404
    assert client.put(path, json={"status": "deleted"}).status_code == 422
    assert client.put(path, json={"status": "confirmed"}).json()["group"]["status"] == "confirmed"
    photo("coffee").convert("L").save(folder / "grey.jpg")
    client.post("/api/rescan")
    settle(client)
    assert client.put(path, json={"status": "confirmed"}).status_code == 404
    [now] = client.get("/api/duplicates?kind=copy&status=open").json()["groups"]
    assert now["count"] == 3
