"""How soon `imgsom serve` shows a map: `python -m benchmarks.first_visit [PART [COUNT]]`.

indexed: a library that has no mosaic yet. empty: a new library, and a folder to index.
Every figure runs from the start of the process, with nothing compiled, in a Chromium that is
already open. Figures over HTTP come from rounds of their own, without the browser.
"""

import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks import photosets
from benchmarks.growth import real_library
from benchmarks.libraries import generated_library
from benchmarks.timing import Stopwatch, row
from fixtures.serving import Server

MOST_REAL = 10_000
# Resolves when the tiles in view are there, of any mosaic or of the one with this version.
DRAWN = """async (version) => {
  const { state } = await import('/static/js/shared/store.js');
  const isDrawn = () => state.isMosaicDrawn && [null, state.mosaic?.version].includes(version);
  while (!isDrawn()) await new Promise((resolve) => setTimeout(resolve, 10));
}"""


def mosaic_when(client, key):
    while not (state := client.get("/api/map").json())["version"] or not state[key]:
        time.sleep(0.05)
    return state


def one_round(library, arguments, browser):
    page = browser and browser.new_page(viewport={"width": 1440, "height": 900})
    with tempfile.TemporaryDirectory() as nothing_compiled:
        watch = Stopwatch()
        with Server(library, *arguments, env={"NUMBA_CACHE_DIR": nothing_compiled}) as server:
            server.client.get("/api/status")
            if not page:
                figures = {"the server answers": watch.seconds}
                mosaic_when(server.client, "version")
                figures["a first mosaic over HTTP"] = watch.seconds
                mosaic_when(server.client, "final")
                return figures | {"the final mosaic over HTTP": watch.seconds}
            with page:
                page.goto(server.link)
                page.evaluate(DRAWN, None)
                figures = {"a full screen of tiles": watch.seconds}
                page.evaluate(DRAWN, mosaic_when(server.client, "final")["version"])
                return figures | {"a full screen of the final mosaic": watch.seconds}


def indexed(count, browser):
    library = real_library(count) if count <= MOST_REAL else generated_library(count)
    for base in library.glob("maps/*/*"):
        (base / "mosaic.npy").unlink(missing_ok=True)
        shutil.rmtree(base / "tiles", ignore_errors=True)
    return one_round(library, [], browser)


def empty(count, browser):
    with tempfile.TemporaryDirectory() as home:
        return one_round(Path(home, "library"), [os.fspath(photosets.small_photos(count))], browser)


def main(parts, count):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for part in parts:
            print(f"\n{part.__name__}, {count:,} photos")
            repeats = 3 if part is indexed and count <= MOST_REAL else 1
            for driver in None, browser:
                rounds = [part(count, driver) for _ in range(repeats)]
                for name in rounds[0]:
                    row(name, f"{statistics.median(one[name] for one in rounds):.2f} s")


if __name__ == "__main__":
    parts = {"indexed": indexed, "empty": empty}
    main([parts[name] for name in sys.argv[1:2] or parts], int([*sys.argv[2:], 3000][0]))
