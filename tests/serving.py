"""A real `imgsom serve`, and a collection whose right answers are plain to see."""

import io
import os
import subprocess
import time
from pathlib import Path

import httpx2
import numpy as np
from PIL import Image

from tests.photos import COMMAND

TOKEN = "a-token-for-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
RED, GREEN, BLUE, SAND = (210, 43, 43), (76, 154, 63), (47, 111, 222), (212, 187, 144)
# The colours of a family's upper and lower halves. The last two differ only in layout.
FAMILIES = {
    "red": (RED, RED),
    "green": (GREEN, GREEN),
    "blue": (BLUE, BLUE),
    "beach": (BLUE, SAND),
    "upended": (SAND, BLUE),
}
PER_FAMILY = 12


def painted(family, number, kind="JPEG"):
    """A 360 x 240 photo, taken in the year 2000 + `number`."""
    rng = np.random.default_rng([list(FAMILIES).index(family), number])
    halves = np.repeat(np.array(FAMILIES[family], float), 4, axis=0)[:, None]
    patches = np.clip(halves + rng.normal(0, 7, (8, 12, 1)) + rng.normal(0, 5, 3), 0, 255)
    image = Image.fromarray(patches.astype(np.uint8)).resize((360, 240), Image.Resampling.BILINEAR)
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = f"{2000 + number}:06:01 12:00:00"
    file = io.BytesIO()
    image.save(file, kind, exif=exif)
    return file.getvalue()


def write_families(folder):
    for family in FAMILIES:
        (folder / family).mkdir(parents=True)
        for number in range(PER_FAMILY):
            (folder / family / f"{family}-{number:02}.jpg").write_bytes(painted(family, number))
    return folder


def family_of(path):
    return Path(path).name.partition("-")[0]


def until(condition, seconds=45):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return value


def settle(client, seconds=90):
    """The status once nothing is being indexed."""
    return until(
        lambda: not (status := client.get("/api/status").json())["busy"] and status, seconds
    )


def finish(client, reply):
    """Wait for the job that a request started, and return why it failed, or None."""
    assert reply.status_code == 200, reply.text
    path = f"/api/jobs/{reply.json()['job']}"
    return until(lambda: (job := client.get(path).json())["done"] and job)["error"]


def upload(client, files, **parameters):
    """Send pairs of a name and bytes."""
    return client.post("/api/uploads", files=[("files", one) for one in files], params=parameters)


def put(path, family, number):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(painted(family, number))
    return path


def arranged(client, **parameters):
    """The state of the mosaic once it is up to date."""
    return until(
        lambda: (now := client.get("/api/map", params=parameters).json())["final"] and now, 120
    )


def photos_of(client):
    """Every photo by its file name."""
    found = client.get("/api/photos?limit=1000").json()["photos"]
    return {Path(photo["path"]).name: photo for photo in found}


class Server:
    """The command in a process of its own, on a free port."""

    def __init__(self, library, *arguments, port=0, env=None, start=subprocess.Popen, **options):
        command = [*COMMAND, "serve", "--no-browser", "--port", str(port), "--library", library]
        self.library = Path(library)
        self.process = start(
            [*command, *arguments],
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"IMGSOM_TOKEN": TOKEN} | (env or {}),
            **options,
        )
        line = self.process.stdout.readline()
        assert "?token=" in line, "the server did not start"
        self.link = line.split()[-1]
        self.url, _, self.token = self.link.partition("/?token=")
        self.port = int(self.url.rpartition(":")[2])
        headers = {"Authorization": f"Bearer {self.token}"}
        self.client = httpx2.Client(
            base_url=self.url, headers=headers, timeout=120, trust_env=False
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.client.close()
        self.process.terminate()
        try:
            self.process.wait(60)
        finally:
            self.process.kill()
            self.process.stdout.close()
