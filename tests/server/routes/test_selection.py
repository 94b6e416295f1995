import io
import os
import shutil
import zipfile
from pathlib import PureWindowsPath
from types import SimpleNamespace

import pytest
from PIL import Image

from fixtures.serving import finish, painted, photos_of, put
from imgsom.library.storage import originals
from imgsom.server import archive


def unzipped(reply):
    with zipfile.ZipFile(io.BytesIO(reply.content)) as file:
        return {name: file.read(name) for name in file.namelist()}


@pytest.fixture
def card(tmp_path):
    """Three photos, of which the first has a backup."""
    for number in range(3):
        put(tmp_path / "photos" / "card" / f"{number}.jpg", "red", number)
    put(tmp_path / "photos" / "backup" / "copy.jpg", "red", 0)
    return tmp_path / "photos" / "card"


def test_a_twin_stands_in_and_what_is_out_of_reach_is_told_beforehand(serve, card):
    client = serve(card.parent)
    photos = photos_of(client)
    chosen = {"ids": [*(photos[f"{number}.jpg"]["id"] for number in (2, 0, 1)), 999]}
    (card / "0.jpg").unlink()
    (card / "1.jpg").unlink()
    told = client.post("/api/selection", json=chosen).json()
    assert (told["photos"], told["stand_ins"], told["out_of_reach"]) == (
        2,
        1,
        [str(card / "1.jpg")],
    )
    inside = unzipped(client.get("/api/selection/zip", params={"key": told["key"]}))
    assert b"1.jpg" in inside.pop("left-out.txt")
    assert inside == {"2.jpg": painted("red", 2), "0.jpg": painted("red", 0)}
    assert told["size"] == sum(map(len, inside.values()))
    paths = [photos[name]["path"] for name in ("2.jpg", "copy.jpg", "1.jpg")]
    expected = {"paths": paths, "stand_ins": 1, "out_of_reach": 1}
    assert client.post("/api/selection/paths", json=chosen).json() == expected
    assert Image.open(io.BytesIO(client.get(photos["0.jpg"]["full"]).content)).size == (360, 240)
    assert "out of reach" in client.get(photos["1.jpg"]["full"]).json()["detail"]
    assert client.get("/api/selection/zip?key=unknown").status_code == 404
    finish(client, client.post("/api/rescan"))
    assert client.post("/api/selection/ids", json=chosen).json()["ids"] == chosen["ids"][:1]


def test_a_twin_that_was_edited_since_is_no_stand_in(serve, card):
    client = serve(card.parent)
    chosen = {"ids": [photos_of(client)["0.jpg"]["id"]]}
    shutil.rmtree(card)
    put(card.parent / "backup" / "copy.jpg", "blue", 0)
    assert client.post("/api/selection", json=chosen).json()["photos"] == 0


def test_a_cloud_placeholder_is_not_downloaded(serve, card, monkeypatch):
    client = serve(card.parent)
    photo, evicted = photos_of(client)["1.jpg"], os.stat(card / "1.jpg")
    monkeypatch.setattr(originals, "is_placeholder", lambda one: os.path.samestat(one, evicted))
    assert list(unzipped(client.get(f"/api/selection/zip?ids={photo['id']}"))) == ["left-out.txt"]
    assert client.get(photo["full"]).status_code == 404
    assert client.get(photo["large"]).content == client.get(photo["thumbnail"]).content


def names_in_a_zip(*paths):
    return list(archive._names([SimpleNamespace(path=path) for path in paths]))


def test_names_in_a_zip_can_be_unpacked_on_any_system():
    paths = ["aux/con.jpg", "why?/end. /a.jpg", "caf\xe9.jpg", "cafe\u0301.jpg", "A", "a/b.jpg"]
    assert names_in_a_zip(*(f"/photos/{path}" for path in paths)) == [
        "_aux/_con.jpg",
        "why_/end._/a.jpg",
        "caf\xe9.jpg",
        "cafe\u0301 (2).jpg",
        "A (2)",
        "a/b.jpg",
    ]


def test_each_windows_drive_is_a_folder_in_a_zip(monkeypatch):
    monkeypatch.setattr(archive, "PurePath", PureWindowsPath)
    paths = r"C:\photos\a.jpg", r"E:\a.jpg", r"\\nas\share\a.jpg"
    assert names_in_a_zip(*paths) == ["C/photos/a.jpg", "E/a.jpg", "nas_share/a.jpg"]
