import os
import shutil
from types import SimpleNamespace

import pytest
from anyio.from_thread import start_blocking_portal

from fixtures.photos import fill
from fixtures.serving import settle
from imgsom import Library
from imgsom.library.storage.kinds import FOCUS
from imgsom.server.background.suggestions import Suggestions
from tests.copies.scenes import photo
from tests.library.duplicates.bursts import shoot
from tests.systems import allowed


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "photos"
    folder.mkdir()
    for number in range(30):
        photo("rocket").reduce(4).save(folder / f"rocket-{number}.jpg")
    photo("coffee").save(folder / "coffee.jpg")
    photo("coffee").reduce(2).save(folder / allowed("small \udcff.jpg"))
    return folder


def test_groups_are_paged_and_totalled(serve, folder):
    client = serve(folder)
    found = client.get("/api/duplicates").json()
    identical, copy = found["groups"]
    assert (identical["kind"], identical["count"], len(identical["files"])) == ("identical", 30, 24)
    assert [file["photo"]["width"] for file in copy["files"]] == [400, 200]
    assert {tally["kind"]: tally["gain"] for tally in found["tallies"]} == {
        "identical": 29 * os.path.getsize(folder / "rocket-0.jpg"),
        "copy": os.path.getsize(folder / allowed("small \udcff.jpg")),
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


@pytest.fixture
def backed_up(tmp_path):
    for top in ("main", "backup"):
        fill(tmp_path / "photos" / top, 4)
    (tmp_path / "photos/backup/0003.xmp").write_text("rating: 5")
    return (tmp_path / "photos").resolve()


def identical(client, **query):
    return client.get("/api/duplicates", params={"kind": "identical", **query}).json()


def run(client, path, **body):
    job = client.post(path, json=body).json()["job"]
    settle(client)
    assert client.get(f"/api/jobs/{job}").json()["error"] is None
    return client.get("/api/redundant").json()


def test_a_repeated_decision_is_one_and_undo_finds_its_group(serve, backed_up):
    client = serve(backed_up)
    groups = identical(client)["groups"]
    path, keep = f"/api/duplicates/{groups[1]['key']}", [groups[1]["files"][1]["photo"]["id"]]
    decision = {"status": "confirmed", "keep": keep, "seen": groups[1]["seen"]}
    first, again = (client.put(path, json=decision).json() for _ in range(2))
    assert first == again
    assert [(one["keep"], one["spare"]) for one in first["group"]["files"]] == [
        (True, False),
        (False, True),
    ]
    assert {one["status"]: one["groups"] for one in first["tallies"]} == {"open": 3, "confirmed": 1}
    assert identical(client, order="decided")["groups"][0] == first["group"]
    rest = identical(client, status="open", at=groups[1]["key"])
    assert (rest["offset"], rest["groups"]) == (1, groups[2:])
    later = client.put(path, json={"status": "dismissed"}).json()
    undone = [
        client.post("/api/duplicates/undo", json={"action": one["action"]})
        for one in (first, later, first, first)
    ]
    assert undone[0].status_code == 409
    assert [one.json()["key"] for one in undone[1:]] == [groups[1]["key"]] * 2 + [None]
    assert identical(client)["groups"] == groups


def test_companions_are_given_up_only_as_they_were_shown(serve, backed_up):
    client = serve(backed_up)
    [group] = identical(client, name="0003")["groups"]
    assert [file["companions"] for file in group["files"]] == [
        [{"name": "0003.xmp", "size": 9}],
        [],
    ]
    path = f"/api/duplicates/{group['key']}"
    decision = {"status": "confirmed", "keep": group["files"][1]["photo"]["id"]}
    client.put(path, json=decision)
    assert run(client, "/api/redundant")["list"]["held"] == 1
    (backed_up / "backup/0003.mov").write_text("a video")
    assert client.put(path, json=decision | {"seen": group["seen"]}).status_code == 409
    client.put(path, json=decision | {"seen": client.get(path).json()["seen"]})
    assert run(client, "/api/redundant")["list"]["total"] == 1


def test_one_folder_rule_then_set_aside_and_put_back(serve, backed_up):
    client = serve(backed_up)
    [pair] = client.get("/api/overlaps").json()
    assert (pair["first"]["shared"], pair["second"]["path"]) == (4, str(backed_up / "main"))
    rule = {"keep_folder": pair["second"]["path"]}
    preview = client.post("/api/duplicates/bulk", json=rule).json()
    assert (preview["files"], preview["with_companions"], preview["action"]) == (4, 1, None)
    stale = run(client, "/api/redundant")["list"]
    assert stale["total"] == 0
    rule["plan"] = preview["plan"]
    assert [client.post("/api/duplicates/bulk", json=rule).status_code for _ in "12"] == [200, 409]
    assert client.post("/api/set-aside", json={"key": stale["key"]}).status_code == 409
    listed = run(client, "/api/redundant")["list"]
    spare = [str(backed_up / f"backup/000{number}.jpg") for number in range(3)]
    download = client.get("/api/redundant/paths", params={"key": listed["key"]})
    assert sorted(download.text.splitlines()) == spare
    done = run(client, "/api/set-aside", key=listed["key"])
    assert (done["last"]["files"], done["aside"]["size"]) == (3, listed["size"])
    assert not any(map(os.path.exists, spare))
    assert run(client, "/api/put-back")["aside"]["files"] == 0
    assert all(map(os.path.exists, spare))


def test_bulk_decides_only_the_open_groups_that_pass(serve, backed_up):
    client = serve(backed_up)
    [dismissed] = identical(client, name="0000")["groups"]
    client.put(f"/api/duplicates/{dismissed['key']}", json={"status": "dismissed"})
    for query, groups in (("name=0001", 1), ("kind=copy", 0), ("", 2)):
        path, decision = f"/api/duplicates/bulk?{query}", {"status": "confirmed"}
        plan = client.post(path, json=decision).json()["plan"]
        assert client.post(path, json=decision | {"plan": plan}).json()["groups"] == groups
    assert client.post("/api/duplicates/bulk", json={}).status_code == 400


def test_the_cookie_alone_moves_and_decides_nothing(serve, backed_up):
    client = serve(backed_up)
    client.get("/", params={"token": client.headers.pop("Authorization").split()[1]})
    key = identical(client)["groups"][0]["key"]
    assert client.put(f"/api/duplicates/{key}", json={"status": "confirmed"}).status_code == 401
    for path in ("set-aside", "put-back", "redundant", "duplicates/bulk", "duplicates/undo"):
        assert client.post(f"/api/{path}", json={}).status_code == 401


def test_a_search_that_nobody_came_back_for_does_not_answer_for_a_changed_library(tmp_path):
    [first] = fill(tmp_path / "photos", 1)
    with Library(tmp_path / "library") as library:
        library.index(first.parent, extractor="grey")
        works = []

        async def need(request, name, doing, work):
            """The first call takes the outcome of an earlier search, as `Preparations` may."""
            if works:
                work()
            works.append(work)

        suggestions = Suggestions(library, SimpleNamespace(need=need))
        suggestions._lists[None] = library.revision(), []
        shutil.copy(first, first.with_name("twin.jpg"))
        library.index()
        with start_blocking_portal() as portal:  # Playwright may have a loop in this thread
            assert [one.kind for one in portal.call(suggestions.duplicates, None)] == ["identical"]


def test_only_the_series_that_are_shown_are_judged(serve, tmp_path):
    for scene in "coffee", "astronaut":
        shoot(tmp_path.resolve() / "photos", scene, 3, soft=(0, 1))
    client = serve(tmp_path / "photos")
    for limit in 1, 2:
        scope = {"kind": "series", "looseness": 0.25, "limit": limit}
        found = client.get("/api/duplicates", params=scope).json()
        assert [one["files"][0]["photo"]["path"][-5:] for one in found["groups"]] == [
            "2.jpg"
        ] * limit
        with Library(client.get("/api/library").json()["folder"]) as library:
            judged = library._context.derived.store(FOCUS).keys()
        assert (found["total"], len(judged)) == (2, 3 * limit)


def test_series_are_reviewed_like_duplicates_but_only_when_asked_for(serve, tmp_path):
    paths = shoot(tmp_path.resolve() / "photos", "coffee", 3, soft=(0, 1))
    client = serve(tmp_path / "photos")
    scope = {"kind": "series", "looseness": 0.25}
    [group] = client.get("/api/duplicates", params=scope).json()["groups"]
    assert (group["files"][0]["photo"]["path"], len(group["keep"])) == (paths[2], 3)
    bulk = client.post("/api/duplicates/bulk", params=scope, json={"status": "confirmed"})
    assert bulk.json()["groups"] == 0
    choice = {"status": "confirmed", "keep": group["keep"][0]}
    action = client.put(f"/api/duplicates/{group['key']}", params=scope, json=choice).json()[
        "action"
    ]
    others = client.get("/api/duplicates").json()
    assert others["groups"] == []
    assert [tally["gain"] for tally in others["tallies"]] == [sum(map(os.path.getsize, paths[:2]))]
    undone = client.post("/api/duplicates/undo", params=scope, json={"action": action}).json()
    assert (undone["key"], undone["tallies"][0]["status"]) == (group["key"], "open")
    assert client.get("/api/duplicates?kind=series&looseness=2").status_code == 422
