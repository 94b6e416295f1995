"""20 clients searching, first alone and then during an upload: `python -m benchmarks.http_clients`.

The library holds wang. The upload is 1,000 further photos, in requests of 100 as the page sends
them. Each client asks in turn by id and with an outside picture, without a pause.
"""

import itertools
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import numpy as np

from benchmarks import photosets
from benchmarks.crops import shared_data
from benchmarks.timing import Stopwatch
from fixtures.serving import BEARER, Server, settle

CLIENTS = 20
UPLOADED = 1000
BATCH = 100
QUIET_SECONDS = 3


def search_until(done, url, pictures, seed):
    """Seconds and success of each request."""
    rng = np.random.default_rng(seed)
    outcomes = []
    with httpx2.Client(base_url=url, headers=BEARER, timeout=60, trust_env=False) as client:
        for turn in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            watch = Stopwatch()
            try:
                if turn % 2:
                    reply = client.post(
                        "/api/search", files={"file": pictures[turn % len(pictures)]}
                    )
                else:
                    reply = client.get(f"/api/images/{rng.integers(1, 1001)}/similar")
                is_right = reply.status_code == 200 and len(reply.json()) == 10
            except httpx2.HTTPError:
                is_right = False
            outcomes.append((watch.seconds, is_right))
    return outcomes


def measure(label, server, pictures, meanwhile):
    done = threading.Event()
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(search_until, done, server.url, pictures, n) for n in range(CLIENTS)]
        watch = Stopwatch()
        try:
            meanwhile()
        finally:
            done.set()
        seconds = watch.seconds
    waits, is_right = np.concatenate([client.result() for client in clients]).T
    errors = int((is_right == 0).sum())
    median, slow = np.percentile(waits * 1000, [50, 99])
    print(f"{label:16}{seconds:8.1f}{len(waits):10}{errors:8}{median:11.0f}{slow:9.0f}")
    return errors


def main():
    files = sorted(photosets.small_photos(UPLOADED).rglob("*.jpg"))
    outside = sorted((shared_data() / "flowers17").rglob("*.jpg"))[:51]
    pictures = [path.read_bytes() for path in outside]
    with tempfile.TemporaryDirectory() as folder, Server(folder, shared_data() / "wang") as server:
        before = settle(server.client)["photos"]

        def upload():
            for start in range(0, UPLOADED, BATCH):
                batch = [("files", (one.name, one.read_bytes())) for one in files[start:][:BATCH]]
                server.client.post("/api/uploads", files=batch).raise_for_status()
            assert settle(server.client, seconds=600)["photos"] == before + UPLOADED

        print(f"{'':16}{'seconds':>8}{'requests':>10}{'errors':>8}{'median ms':>11}{'99% ms':>9}")
        errors = measure("alone", server, pictures, lambda: time.sleep(QUIET_SECONDS))
        errors += measure("during an upload", server, pictures, upload)
    return errors > 0


if __name__ == "__main__":
    sys.exit(main())
