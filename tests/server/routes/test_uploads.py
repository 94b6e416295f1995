import io
import os
from pathlib import Path

import pytest
from PIL import Image

from fixtures.serving import finish, painted, photos_of, put, settle, until, upload
from imgsom.server.http import limits, multipart
from imgsom.server.routes import uploads
from tests.systems import WINDOWS

MULTIPART = {"Content-Type": "multipart/form-data; boundary=edge"}


def raw_part(name, data):
    header = b'--edge\r\nContent-Disposition: form-data; name="files"; filename="%s"\r\n\r\n'
    return header % name + data + b"\r\n"


def test_an_upload_is_on_disk_when_acknowledged_and_searchable_when_no_longer_busy(serve):
    client = serve()
    for number in range(6):
        name, data = f"trip/day {number}/photo.jpg", painted("red", number)
        [saved] = upload(client, [(name, data)]).json()["saved"]
        assert Path(saved["path"]).read_bytes() == data
        assert settle(client)["photos"] == number + 1
        [best] = client.post("/api/search?k=1", files={"file": data}).json()
        assert Path(best["path"]).match(name)


def test_a_first_upload_in_overlapping_batches_ends_with_a_map_trained_on_all_of_it(serve):
    client = serve()
    service = client.app.state.service

    def send(family, count):
        upload(client, [(f"{family}-{n}.jpg", painted(family, n)) for n in range(count)])
        settle(client)
        return service.library.map().training.pictures

    service.jobs.arriving += 1  # as while the page sends its next batch
    assert send("red", 40) == 40
    assert send("red", 44) == 40
    service.jobs.arriving -= 1
    until(lambda: service.library.map().training.pictures == 44)
    assert send("red", 48) == 44  # later photos join the map as it is


def test_over_a_thousand_parts_in_one_request(serve):
    client = serve()
    tiny = io.BytesIO()
    Image.new("RGB", (8, 8), "teal").save(tiny, "PNG")
    reply = upload(client, [(f"many/{number}.png", tiny.getvalue()) for number in range(1001)])
    assert len(reply.json()["saved"]) == settle(client)["photos"] == 1001


def test_bad_parts_do_not_fail_the_others(serve):
    client = serve()
    good = painted("red", 0)
    files = [
        ("x" * 5000 + ".jpg", good),
        ("..", good),
        ("broken.jpg", b"no picture"),
        ("clip.mov", b"a video"),
        ("good.jpg", good),
    ]
    receipt = upload(client, files).json()
    assert [one["name"] for one in receipt["saved"]] == ["broken.jpg", "good.jpg"]
    assert [one["name"] for one in receipt["skipped"]] == [files[0][0], ".."]
    assert receipt["ignored"] == ["clip.mov"]
    assert settle(client)["photos"] == 1
    [skipped] = client.get("/api/skipped?uploads=true").json()["files"]
    assert skipped["path"].endswith("broken.jpg") and "not a picture" in skipped["reason"]


def test_odd_names_survive_and_stay_inside_the_upload_folder(serve, tmp_path):
    client = serve()
    kept = [b"caf\xe9.jpg", b"<img src=x>.jpg", "写真/é.jpg".encode(), b"a%22b%0Ac.jpg"]
    names = [*kept, b"../../out.jpg", os.fsencode(tmp_path / "absolute.jpg")]
    body = b"".join(raw_part(name, painted("red", n)) for n, name in enumerate(names))
    client.post("/api/uploads", content=body + b"--edge--\r\n", headers=MULTIPART)
    assert settle(client)["photos"] == len(names)
    assert client.get("/api/images/1/similar").content.isascii()
    photos = photos_of(client)
    as_sent = {"caf\udce9.jpg", "<img src=x>.jpg", 'a"b\nc.jpg'}
    assert {"é.jpg", *({"_img src=x_.jpg", "a_b_c.jpg"} if WINDOWS else as_sent)} < photos.keys()
    home = tmp_path / "library" / "uploads"
    assert all(Path(photo["path"]).is_relative_to(home) for photo in photos.values())
    assert os.listdir(tmp_path) == ["library"]


def test_a_request_that_is_cut_short_keeps_only_its_whole_files(serve):
    client = serve()
    body = raw_part(b"whole.jpg", painted("red", 0)) + raw_part(b"half.jpg", painted("red", 1))
    reply = client.post("/api/uploads", content=body[:-900], headers=MULTIPART)
    assert reply.status_code == 400 and "half.jpg" in reply.json()["detail"]
    settle(client)
    assert list(photos_of(client)) == ["whole.jpg"]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"json": {"files": ["/etc/hostname"]}},
        {"files": {"other": b"data"}},
        {"content": b"no boundary here", "headers": MULTIPART},
    ],
)
def test_a_request_without_files_is_told_what_to_send(client, options):
    reply = client.post("/api/uploads", **options)
    assert reply.status_code == 400 and "multipart" in reply.json()["detail"]


def test_a_file_over_the_limit_is_refused_and_its_neighbour_kept(serve, monkeypatch):
    for module in (multipart, uploads):
        monkeypatch.setattr(module, "MAX_FILE_BYTES", limits.MEBIBYTE)
    client = serve()
    huge = ("huge.jpg", painted("red", 0) + bytes(limits.MEBIBYTE))
    assert upload(client, [huge]).status_code == 413
    receipt = upload(client, [huge, ("fine.jpg", painted("red", 1))]).json()
    assert receipt["skipped"] == [
        {"name": "huge.jpg", "reason": "the file is over the limit of 1 MiB"}
    ]
    assert settle(client)["photos"] == 1


@pytest.mark.parametrize(("path", "limit"), [("uploads", "8 GiB"), ("search", "256 MiB")])
def test_a_request_over_the_limit_is_refused_by_its_declared_length(client, path, limit):
    headers = MULTIPART | {"Content-Length": str(10**11)}
    reply = client.post(f"/api/{path}", content=b"--edge", headers=headers)
    assert reply.status_code == 413 and limit in reply.json()["detail"]


def test_only_uploads_can_be_deleted(serve, tmp_path):
    original = tmp_path / "photos" / "mine.jpg"
    original.parent.mkdir()
    original.write_bytes(painted("blue", 0))
    client = serve(original.parent)
    upload(client, [("sent.jpg", painted("red", 0))])
    settle(client)
    mine, sent = map(photos_of(client).get, ["mine.jpg", "sent.jpg"])
    assert client.delete(f"/api/images/{mine['id']}").status_code == 400
    assert client.delete(f"/api/images/{sent['id']}").status_code == 204
    assert original.exists() and not Path(sent["path"]).exists()
    assert client.get(sent["thumbnail"]).status_code == 404
    assert client.get(f"/api/images/{mine['id']}/similar").json() == []


def test_a_report_tells_what_became_of_each_file_however_often_it_was_sent(serve, tmp_path):
    client = serve(put(tmp_path / "card" / "twin.jpg", "blue", 0).parent)
    upload(client, [("trip/old.jpg", painted("red", 0))])
    files = [
        ("trip/old.jpg", painted("red", 0)),
        ("trip/new.jpg", painted("red", 1)),
        ("trip/new again.jpg", painted("red", 1)),
        ("trip/from card.jpg", painted("blue", 0)),
        ("trip/broken.jpg", b"no picture"),
        ("trip/clip.mov", b"a video"),
        ("..", b"no name"),
    ]

    def report(id):
        return until(lambda: (now := client.get(f"/api/uploads/{id}").json())["settled"] and now)

    upload(client, files[:3], upload="first")
    upload(client, files, upload="first")  # as after a dropped connection
    upload(client, files, upload="second")
    first, second = report("first"), report("second")
    names = [name for name, _ in files]
    assert (first["already"], first["added"]) == (names[:1], names[1:4])
    assert (second["already"], second["added"], second["elsewhere"]) == (names[:4], [], [])
    for one in (first, second):
        assert [skip["name"] for skip in one["skipped"]] == ["..", "trip/broken.jpg"]
        assert one["ignored"] == ["trip/clip.mov"]
    assert first["elsewhere"] == [photos_of(client)["from card.jpg"]["id"]]
    finish(client, client.post("/api/remove", json={"ids": first["elsewhere"]}))
    assert report("first")["elsewhere"] == report("unknown")["added"] == []
