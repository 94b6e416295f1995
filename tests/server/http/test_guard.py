import mimetypes
import re

import pytest
from starlette.testclient import TestClient

from fixtures.serving import BEARER, TOKEN
from imgsom.server.app import create_app
from imgsom.server.http.guard import Access
from imgsom.server.http.replies import WEB
from imgsom.server.routes import ROUTERS

HOME = "http://localhost:8765"
ROUTES = [
    (method, re.sub(r"{[\w:]+}", "1", route.path))
    for router in ROUTERS
    for route in router.routes
    for method in route.methods
]


@pytest.fixture
def stranger(client):
    return TestClient(client.app, HOME)


def test_every_route_but_health_needs_the_token(stranger):
    assert len(ROUTES) > 25
    for method, path in [*ROUTES, ("GET", "/openapi.json"), ("GET", "/nowhere")]:
        expected = 200 if path == "/api/health" else 401
        assert stranger.request(method, path).status_code == expected, path


@pytest.mark.parametrize("given", [b"", b"Bearer", b"Bearer wrong", b"Bearer \xe9", TOKEN.encode()])
def test_a_wrong_token_is_refused(stranger, given):
    reply = stranger.get("/api/status", headers={b"Authorization": given})
    assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer")


def test_assets_are_open_but_lead_nowhere_else(stranger):
    for path in ("leaflet/leaflet.js", "css/base.css"):
        assert stranger.get(f"/static/{path}").status_code == 200
    for path in ("%2e%2e/templates/base.html", "%2e%2e/api/status", "a%00b", "x" * 5000):
        assert stranger.get(f"/static/{path}").status_code == 404


def test_the_link_sets_a_cookie_for_this_port_which_is_not_the_token(stranger):
    assert stranger.get("/?token=wrong").status_code == 401
    reply = stranger.get(f"/?token={TOKEN}")
    cookie = reply.headers["set-cookie"]
    assert reply.status_code == 200
    assert cookie.startswith("imgsom-8765=") and "HttpOnly" in cookie and "SameSite" in cookie
    assert TOKEN not in cookie + reply.text
    assert stranger.get("/api/images/1/thumbnail").status_code == 200


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost", 200),
        ("LOCALHOST:9", 200),
        ("127.0.0.1:8765", 200),
        ("[::1]:8765", 200),
        ("other.example", 400),
        ("localhost.other.example", 400),
        ("other.example@localhost", 400),
        ("192.0.2.7", 400),
        ("[", 400),
        ("", 400),
    ],
)
def test_only_known_hosts_are_answered(client, host, status):
    assert client.get("/api/status", headers={"Host": host}).status_code == status


def test_a_proxy_and_numeric_addresses_can_be_allowed(client):
    access = Access(TOKEN, frozenset(["photos.example"]), any_address=True)
    proxied = TestClient(create_app(client.app.state.service, access), HOME, headers=BEARER)
    for host, status in {"photos.example": 200, "192.0.2.7:80": 200, "other.example": 400}.items():
        assert proxied.get("/api/status", headers={"Host": host}).status_code == status
    rewritten = {"Origin": "https://photos.example", "Sec-Fetch-Site": "same-origin"}
    assert proxied.delete("/api/images/9999", headers=rewritten).status_code == 404


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://localhost:9999"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"},
    ],
)
def test_other_sites_can_neither_write_nor_read(client, stranger, headers):
    stranger.get(f"/?token={TOKEN}")
    for asker in (client, stranger):
        assert asker.post("/api/rescan", headers=headers).status_code == 403
        assert asker.get("/api/images/1/thumbnail", headers=headers).status_code == 403


def test_a_link_from_another_site_opens_a_page(stranger):
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert stranger.get(f"/?token={TOKEN}", headers=headers).status_code == 200


def test_every_reply_has_a_strict_policy(client, stranger):
    for reply in (client.get("/"), client.get("/api/nowhere"), stranger.get("/")):
        policy = reply.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy and "http" not in policy
        assert reply.headers["x-content-type-options"] == "nosniff"
    assert client.get("/docs").status_code == 404


def test_the_cookie_alone_shows_photos_but_lists_no_folder_and_changes_nothing(stranger):
    stranger.get(f"/?token={TOKEN}")
    replies = {route: stranger.request(*route) for route in [*ROUTES, ("GET", "/api/folders%0A")]}
    let_in = {route for route, reply in replies.items() if reply.status_code != 401}
    searches = {"/api/search", "/api/search/sketch", "/api/preview"}
    assert {path for method, path in let_in if method != "GET"} == searches
    refused_reads = {path for method, path in replies.keys() - let_in if method == "GET"}
    assert refused_reads == {"/api/folders", "/api/folders%0A"}
    assert not any(TOKEN in f"{reply.headers}{reply.content}" for reply in replies.values())
    as_token = {"Authorization": f"Bearer {stranger.cookies['imgsom-8765']}"}
    assert stranger.post("/api/rescan", headers=as_token).status_code == 401


def test_a_wrong_token_is_named_so_even_beside_a_good_cookie(stranger):
    assert "not this server's token" in stranger.get("/api/status?token=old").json()["detail"]
    assert stranger.get(f"/?token=+{TOKEN}%0A").status_code == 200
    reply = stranger.get("/api/status", headers={"Authorization": "Bearer old"})
    assert reply.status_code == 401 and "not this server's token" in reply.json()["detail"]


@pytest.mark.parametrize("given", ["grün%41".encode(), b"gr\xfcn%41", b"gr%C3%BCn%2541 "])
def test_a_token_may_have_any_letters(client, given):
    access = Access("grün%41")
    assert access.is_bearer(given.decode("latin-1")) and not access.is_bearer("grunA")


def test_assets_have_their_types_whatever_the_system_thinks(stranger, monkeypatch):
    mimetypes.init()
    kinds = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
    for suffix in kinds:
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    fresh = TestClient(create_app(stranger.app.state.service, Access(TOKEN)), HOME)
    for file in (WEB / "static").rglob("*.*"):
        reply = fresh.get(f"/{file.relative_to(WEB).as_posix()}")
        assert reply.headers["content-type"].partition(";")[0] == kinds[file.suffix]
    assert {mimetypes.guess_type(f"a{suffix}")[0] for suffix in kinds} == {"text/plain"}
