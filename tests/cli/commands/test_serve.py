import json
import os
import re
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from PIL import Image

import imgsom
from fixtures.photos import fill
from fixtures.serving import Server, arranged, painted, settle, until
from imgsom.cli import main
from imgsom.server.http.listen import listen
from tests.systems import WINDOWS, press_ctrl_c, start_as_in_a_terminal


@pytest.mark.skipif(WINDOWS, reason="the stand-in browser is a shell script")
def test_it_opens_the_address_that_it_prints_with_a_new_token(tmp_path):
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{tmp_path}/opened"\n')
    browser.chmod(0o755)
    env = {"IMGSOM_TOKEN": "", "BROWSER": str(browser)}
    with Server(tmp_path / "library", "--browser", env=env) as server:
        opened = tmp_path / "opened"
        assert until(lambda: opened.exists() and opened.read_text()).strip() == server.link
        assert server.url.startswith("http://127.0.0.1:") and len(server.token) >= 32
        assert settle(server.client)["photos"] == 0


def test_a_missing_folder_and_a_busy_port_are_one_line_each(tmp_path, capsys):
    assert main(["serve", str(tmp_path / "nowhere"), "--no-browser"]) == 1
    assert capsys.readouterr() == ("", f"imgsom: no such folder: {tmp_path / 'nowhere'}\n")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["serve", "--port", str(port), "--no-browser"]) == 1
        [line] = capsys.readouterr().err.splitlines()
        assert f"port {port}" in line and ("in use" in line or WINDOWS)
        with listen("127.0.0.1", port, or_any=True) as other:
            assert other.getsockname()[1] != port


@pytest.mark.parametrize("stop", [press_ctrl_c] + [subprocess.Popen.terminate] * (not WINDOWS))
def test_it_stops_quietly_in_the_middle_of_an_index(tmp_path, stop):
    fill(tmp_path / "photos", 400)
    options = {"start": start_as_in_a_terminal, "stderr": subprocess.PIPE}
    with Server(tmp_path / "library", tmp_path / "photos", **options) as server:
        assert server.client.get("/api/status").json()["busy"]
        stop(server.process)
        assert server.process.communicate(timeout=60)[1] == "Press Ctrl-C to stop.\n"
        assert server.process.returncode == 0


def test_uploads_acknowledged_before_a_kill_are_indexed_at_the_next_start(tmp_path):
    files = [("files", (f"{number}.jpg", painted("red", number))) for number in range(5)]
    fill(tmp_path / "photos", 2)
    # Holding the index's lock keeps the server from getting to them before it is killed.
    with imgsom.Library(tmp_path / "library") as library, library._context.lock("index"):
        with Server(tmp_path / "library") as server:
            assert len(server.client.post("/api/uploads", files=files).json()["saved"]) == 5
            server.process.kill()
        assert len(library) == 0
    with Server(tmp_path / "library", tmp_path / "photos") as server:
        assert settle(server.client)["photos"] == 7


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_limits_hold_under_a_memory_cap_of_2_gb(tmp_path):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))

    fill(tmp_path / "photos", 30)
    Image.new("1", (20_000, 20_000)).save(tmp_path / "bomb.png")
    with open(tmp_path / "padded.jpg", "wb") as file:
        file.write(painted("red", 0))
        file.truncate(200 << 20)
    with Server(tmp_path / "library", tmp_path / "photos", preexec_fn=cap) as server:
        client = server.client
        settle(client)
        arranged(client)

        def search(name):
            with open(tmp_path / name, "rb") as file:
                return client.post("/api/search", files={"file": file})

        with ThreadPoolExecutor(20) as pool:
            names = ["bomb.png", "padded.jpg", "padded.jpg", *["photos/0001.jpg"] * 37]
            bomb, *others = pool.map(search, names)
            tiles = list(pool.map(client.get, [f"/api/map/tiles/9/{x}/1" for x in range(40)]))
        assert bomb.status_code == 400 and "250 million pixels" in bomb.json()["detail"]
        assert {reply.status_code for reply in [*others, *tiles]} == {200}
        endless = (b"x" * 2**20 for _ in range(300))
        head = b'--a\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
        reply = client.post(
            "/api/search",
            content=(piece for pieces in ([head], endless) for piece in pieces),
            headers={"Content-Type": "multipart/form-data; boundary=a"},
        )
        assert reply.status_code == 413 and "256 MiB" in reply.json()["detail"]
        assert client.get("/api/status").json()["photos"] == 30


@pytest.mark.skipif(WINDOWS, reason="Windows has no such limit")
def test_it_raises_the_limit_of_open_files_that_macos_starts_it_with(tmp_path):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 1024))

    with Server(tmp_path / "library", preexec_fn=limit) as server, ExitStack() as clients:
        for _ in range(300):
            clients.enter_context(socket.create_connection(("127.0.0.1", server.port)))
        assert server.client.get("/api/status", timeout=20).status_code == 200


@pytest.mark.skipif(not shutil.which("curl"), reason="there is no curl on PATH")
def test_the_example_in_the_docs(tmp_path):
    page = (Path(__file__).parents[3] / "docs" / "http.md").read_text("utf-8")
    example = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)[1]
    (tmp_path / "beach.jpg").write_bytes(painted("beach", 0))
    (tmp_path / "query.jpg").write_bytes(painted("beach", 1))
    with Server(tmp_path / "library") as server:
        env = os.environ | {"TOKEN": server.token, "API": f"{server.url}/api", "no_proxy": "*"}
        printed = subprocess.check_output(["sh", "-ec", example], cwd=tmp_path, env=env, timeout=60)
    [match] = json.loads(printed[printed.rindex(b"[") :])
    assert match["path"].endswith("/2024/beach.jpg")
