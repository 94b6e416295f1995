import os
import shutil

from fixtures.serving import finish, painted, photos_of, put, settle, upload


def cost(client, **what):
    return tuple(client.post("/api/remove", json=what | {"dry_run": True}).json().values())


def remove(client, **what):
    assert finish(client, client.post("/api/remove", json=what)) is None


def test_a_folder_leaves_the_library_but_not_the_disk(serve, tmp_path):
    original = put(tmp_path / "photos" / "a.jpg", "red", 0)
    folder = str(original.parent)
    client = serve(original.parent)
    assert cost(client, folder=folder) == (1, 0, 0) and len(photos_of(client)) == 1
    assert cost(client, ids=[1]) == (0, 0, 0)
    remove(client, ids=[1])
    remove(client, folder=folder)
    assert original.exists() and client.get("/api/library").json()["roots"] == []
    for other in (folder, str(tmp_path / "library" / "uploads" / ".."), str(tmp_path), "."):
        assert client.post("/api/remove", json={"folder": other}).status_code == 404
    assert client.post("/api/remove", json={}).status_code == 400


def test_an_uploaded_folder_is_counted_and_deleted_whole(serve, tmp_path):
    client = serve(put(tmp_path / "photos" / "twin.jpg", "red", 0).parent)
    names = {"trip/a.jpg": 0, "trip/b.jpg": 1, "trip/day/c.jpg": 1, "trip 2/d.jpg": 2}
    files = [(name, painted("red", number)) for name, number in names.items()]
    upload(client, [*files, ("trip/broken.jpg", b"no picture")])
    settle(client)
    summary = client.get("/api/library").json()
    trip, other = summary["upload_folders"]
    assert (trip["name"], trip["photos"], other["photos"]) == ("trip", 3, 1)
    assert cost(client, folder=trip["path"]) == (3, 3, 2)
    assert cost(client, folder=summary["uploads_folder"]) == (4, 4, 3)
    remove(client, folder=trip["path"])
    assert set(photos_of(client)) == {"twin.jpg", "d.jpg"}
    assert os.listdir(summary["uploads_folder"]) == ["trip 2"]
    assert client.get("/api/skipped").json()["total"] == 0


def test_a_spare_upload_stays_once_its_twin_is_gone_or_edited(serve, tmp_path):
    twins = [put(tmp_path / "card" / f"{number}.jpg", "red", number) for number in range(3)]
    client = serve(tmp_path / "card")
    upload(client, [(f"sent-{number}.jpg", painted("red", number)) for number in range(3)])
    settle(client)
    ids = [photo["id"] for photo in photos_of(client).values()]
    assert cost(client, ids=ids, spare_only=True) == (3, 3, 0)
    twins[0].unlink()
    put(twins[1], "blue", 0)
    remove(client, ids=ids, spare_only=True)
    assert sorted(os.listdir(tmp_path / "library" / "uploads")) == ["sent-0.jpg", "sent-1.jpg"]


def test_missing_and_skipped_files_can_be_seen_and_cleared(serve, tmp_path):
    gone, _ = (put(tmp_path / "photos" / f"{number}.jpg", "red", number) for number in range(2))
    broken = tmp_path / "photos" / "broken.jpg"
    broken.write_text("no picture")
    client = serve(tmp_path / "photos")
    upload(client, [("bad.jpg", b"no picture")])
    gone.unlink()
    finish(client, client.post("/api/rescan"))
    assert client.get("/api/missing").json() == {"total": 1, "files": [{"path": str(gone)}]}
    skipped = client.get("/api/skipped").json()
    assert (skipped["total"], skipped["uploads"]) == (2, 1)
    for method, path in [("POST", "prune"), ("DELETE", "skipped")]:
        before = settle(client)["revision"]
        assert finish(client, client.request(method, f"/api/{path}")) is None
        assert settle(client)["revision"] > before
    finish(client, client.post("/api/rescan"))
    summary = client.get("/api/library").json()
    assert (summary["photos"], summary["missing"], summary["skipped"]) == (1, 0, 0)
    assert broken.exists() and os.listdir(summary["uploads_folder"]) == []
    broken.write_text("still no picture")
    finish(client, client.post("/api/rescan"))
    assert client.get("/api/skipped").json()["total"] == 1


def test_a_folder_that_was_emptied_on_purpose_has_a_way_out(serve, tmp_path):
    folder = put(tmp_path / "photos" / "day" / "a.jpg", "red", 0).parents[1]
    client = serve(folder)
    before = settle(client)["revision"]
    shutil.rmtree(folder / "day")
    finish(client, client.post("/api/rescan"))
    assert settle(client)["revision"] > before
    [offline] = client.get("/api/library").json()["offline_folders"]
    assert (offline["path"], offline["photos"]) == (str(folder), 1)
    remove(client, folder=offline["path"])
    assert client.get("/api/library").json()["offline_folders"] == [] and not photos_of(client)
