"""Use the installed wheel as a newcomer would, from outside the source tree."""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from PIL import Image

import imgsom

SOURCE = Path(__file__).resolve().parents[1]
INSTALLED = Path(imgsom.__file__).parent
COMMAND = str(Path(sys.executable).with_name("imgsom"))


def shipped(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in files if "__pycache__" not in path.parts}


def get(address, route):
    request = urllib.request.Request(address + route, headers={"Authorization": "Bearer wheel"})
    with urllib.request.urlopen(request, timeout=60) as response:
        return response.read()


assert not INSTALLED.is_relative_to(SOURCE)
expected = shipped(SOURCE / "imgsom") | {"web" / path for path in shipped(SOURCE / "web")}
assert not (lacking := expected - shipped(INSTALLED)), f"not in the wheel: {sorted(lacking)}"

with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    os.mkdir("photos")
    for colour in ("red", "darkred", "blue"):
        Image.new("RGB", (64, 48), colour).save(f"photos/{colour}.png")
    os.environ.update(IMGSOM_LIBRARY="library", IMGSOM_TOKEN="wheel")
    arguments = [COMMAND, "serve", "photos", "--port", "0", "--no-browser"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1].partition("/?")[0]
            deadline = time.monotonic() + 120
            while (status := json.loads(get(address, "/api/status")))["busy"]:
                assert time.monotonic() < deadline
                time.sleep(0.2)
            assert status["photos"] == 3
            assert b"<title>" in get(address, "/")
            assert b"Leaflet" in get(address, "/static/leaflet/leaflet.js")
        finally:
            server.terminate()
    output = subprocess.check_output([COMMAND, "similar", "photos/red.png", "--json"])
    assert Path(json.loads(output)[0]["path"]).name == "darkred.png"
print("The wheel works.")
