"""Requests that wait, and clients that give up, against a real server."""

import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from fixtures.serving import TOKEN, Server, finish, painted, photos_of, put, settle, until, upload
from imgsom.errors import InputError
from imgsom.library import Library
from imgsom.server.background import preparations

SOON = {"Prefer": "respond-async"}


@contextmanager
def index_held_up(folder, photos):
    """Another program is in the middle of an index."""
    begun, release = threading.Event(), threading.Event()

    def dawdle(*_):
        begun.set()
        release.wait(120)

    with Library(folder, progress=dawdle) as other, ThreadPoolExecutor(1) as pool:
        pool.submit(other.index, photos)
        try:
            assert begun.wait(60)
            yield
        finally:
            release.set()


def sent(server, request, headers="", body=b""):
    """A connection with a request on it, whose reply nobody reads yet."""
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=120)
    head = (
        f"{request} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n{headers}\r\n"
    )
    connection.sendall(head.encode() + body)
    return connection


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("waiting")
    with Server(home / "library", put(home / "photos" / "a.jpg", "blue", 0).parent) as server:
        server.photos = home / "photos"
        yield server


def test_waiting_deletions_starve_nothing_and_an_aborted_one_does_not_run(server):
    client = server.client
    upload(client, [(f"{number}.jpg", painted("red", number)) for number in range(50)])
    settle(client)
    photos = [photo for photo in photos_of(client).values() if photo["uploaded"]]
    with ExitStack() as stack:
        with index_held_up(server.library, server.photos):
            *aborted, patient = (
                stack.enter_context(sent(server, f"DELETE /api/images/{photo['id']}"))
                for photo in photos
            )
            until(lambda: client.get("/api/status").json()["stage"])
            for path in ("/api/health", photos[0]["thumbnail"], "/api/images/1/similar"):
                assert client.get(path).status_code == 200
            tagged = client.post("/api/tags/add", json={"name": "meanwhile", "ids": [1]})
            assert tagged.json()["busy"]
            for connection in aborted:
                connection.shutdown(socket.SHUT_WR)
                assert connection.recv(100) == b""  # the server has seen it go
            client.get("/api/status")
        assert patient.recv(100).startswith(b"HTTP/1.1 204")
    settle(client)
    assert [os.path.exists(photo["path"]) for photo in photos] == [True] * 49 + [False]


def test_an_upload_that_comes_after_a_removal_was_confirmed_is_kept(server):
    client = server.client
    upload(client, [("trip/before.jpg", painted("green", 0))])
    settle(client)
    with index_held_up(server.library, server.photos):
        folder = server.library / "uploads" / "trip"
        removal = client.post("/api/remove", json={"folder": str(folder)})
        upload(client, [("trip/after.jpg", painted("green", 1))])
    assert finish(client, removal) is None and os.listdir(folder) == ["after.jpg"]


def test_a_stopped_upload_saves_no_more_and_is_reported_truly(server):
    header = (
        b'--edge\r\nContent-Disposition: form-data; name="files"; filename="stop/%d.jpg"\r\n\r\n'
    )
    picture = painted("green", 2)
    body = b"".join(header % number + picture + b"\r\n" for number in range(200)) + b"--edge--\r\n"
    headers = f"Content-Type: multipart/form-data; boundary=edge\r\nContent-Length: {len(body)}\r\n"
    with sent(server, "POST /api/uploads?upload=stopped", headers, body[:10_000]) as connection:
        until(lambda: server.client.get("/api/uploads/stopped").json()["added"])
        connection.sendall(body[10_000:])
    report = until(lambda: (r := server.client.get("/api/uploads/stopped").json())["settled"] and r)
    assert len(report["added"]) == len(os.listdir(server.library / "uploads" / "stop")) < 100


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("map", "images/1/similar?extractor=lab"),
        ("map", "map/cells?extractor=lab"),
        ("prepare_asking", "search/colours?colour=red"),
        ("suggested_reviews", "duplicates"),
    ],
)
def test_long_work_is_done_once_while_other_requests_are_answered(
    serve, tmp_path, monkeypatch, method, path
):
    for number in range(3):
        put(tmp_path / "photos" / f"{number}.jpg", "red", number)
    client = serve(tmp_path / "photos")
    release, begun, work = threading.Event(), [], getattr(Library, method)

    def slow(library, *arguments):
        if (not release.is_set() and arguments[:1] != ("fusion",)) or method == "prepare_asking":
            begun.append(True)
            release.wait(60)
        return work(library, *arguments)

    monkeypatch.setattr(Library, method, slow)
    monkeypatch.setattr(preparations, "_PATIENCE_SECONDS", 0.01)
    with ThreadPoolExecutor(50) as pool:
        try:
            waiting = [pool.submit(client.get, f"/api/{path}") for _ in range(50)]
            until(lambda: begun)
            assert client.get(f"/api/{path}", headers=SOON).status_code == 202
            assert client.get("/api/status").json()["stage"]
            for quick in ("images/1/thumbnail", "images/1/similar", "photos"):
                assert client.get(f"/api/{quick}").status_code == 200
            assert len(begun) == 1
        finally:
            release.set()
        assert {one.result().status_code for one in waiting} == {200}
    assert client.get(f"/api/{path}", headers=SOON).status_code == 200


def test_a_repeat_gets_the_failure_and_the_next_request_tries_again(serve, tmp_path, monkeypatch):
    client = serve(put(tmp_path / "photos" / "a.jpg", "red", 0).parent)
    release = threading.Event()

    def fail(_):
        release.wait(60)
        raise InputError("no luck")

    with monkeypatch.context() as patch:
        patch.setattr(Library, "suggested_reviews", fail)
        patch.setattr(preparations, "_PATIENCE_SECONDS", 0.01)
        assert client.get("/api/duplicates", headers=SOON).status_code == 202
    release.set()
    assert client.get("/api/duplicates", headers=SOON).json() == {"detail": "no luck"}
    assert client.get("/api/duplicates").status_code == 200
