"""The web app in Chromium, by library size: `python -m benchmarks.browser [LIBRARY...]`.

Without arguments it indexes 1,000 and 100,000 crops of the shared photos. Each round starts a new
server and a new browser profile. The mosaic is on disk from an earlier visit; the coarse tiles that
the server stores are removed for the first figure, and there for the last.
"""

import mmap
import shutil
import statistics
import sys
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import imgsom
from benchmarks.growth import real_library
from tests.serving import Server, settle

ROUNDS = 3
CLICKS = 7
WINDOW = {"width": 1440, "height": 900}

# Runs before the page's own scripts, and notes the frame in which each thing is first on screen.
WATCH = """
const frame = () => new Promise(requestAnimationFrame);
const when = async (isDone) => { do await frame(); while (!isDone()); return performance.now(); };
const isOnScreen = (image) => image.getBoundingClientRect().top < innerHeight;
const firstCard = () => document.querySelector('#results .card');
window.firstScreen = when(() => document.querySelector('#map[aria-busy=false]'));
addEventListener('click', async ({ timeStamp }) => {
  const before = firstCard();
  window.answered = (async () => {
    const listed = await when(() => ![null, before].includes(firstCard()));
    const images = [...document.querySelectorAll('#results img')].filter(isOnScreen);
    const pictured = await when(() => images.every((image) => image.naturalWidth));
    return [listed - timeStamp, pictured - timeStamp];
  })();
}, { capture: true });
"""


def one_round(playwright, folder, seed):
    for tiles in Path(folder).glob("maps/*/*/tiles"):
        shutil.rmtree(tiles)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    with Server(folder) as server:
        photos = settle(server.client)["photos"]
        page = visit(browser, server)
        figures = {"photos": photos, "first screen, ms": page.evaluate("firstScreen")}
        clicks = []
        for x, y in np.random.default_rng(seed).uniform((250, 250), (750, 700), (CLICKS + 1, 2)):
            page.mouse.click(x, y)
            clicks.append(page.evaluate("answered"))
            page.wait_for_timeout(150 if len(clicks) > 1 else 900)
        listed, pictured = np.median(clicks[1:], axis=0)
        figures["first click to results, ms"] = clicks[0][0]
        figures["click to results, ms"] = listed
        figures["click to their pictures, ms"] = pictured
        session = page.context.new_cdp_session(page)
        session.send("HeapProfiler.collectGarbage")
        figures["script heap, MB"] = session.send("Runtime.getHeapUsage")["usedSize"] / 1e6
        figures["elements"] = page.evaluate("document.querySelectorAll('*').length")
        processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")
        renderers = [one["id"] for one in processes["processInfo"] if one["type"] == "renderer"]
        figures["page's process, MB"] = max(map(megabytes, renderers))
        page.get_by_role("link", name="Clusters").click()
        page.wait_for_selector("a.cell")
        page.wait_for_timeout(1500)
        figures["the same, showing clusters, MB"] = max(map(megabytes, renderers))
        figures["server, MB"] = megabytes(server.process.pid)
        page.close()
    with Server(folder) as server:
        settle(server.client)
        figures["first screen, next start, ms"] = visit(browser, server).evaluate("firstScreen")
        browser.close()
    return figures


def visit(browser, server):
    page = browser.new_page(viewport=WINDOW)
    page.add_init_script(WATCH)
    page.goto(f"{server.url}/api/health")  # the browser's own start-up is not ours
    page.goto(server.link)
    return page


def megabytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * mmap.PAGESIZE / 1e6


def main(folders):
    folders = folders or [real_library(1000), real_library(100_000)]
    for folder in folders:
        with imgsom.Library(folder) as library:
            library.mosaic(library.map())
    with sync_playwright() as playwright:
        rounds = [[one_round(playwright, one, seed) for one in folders] for seed in range(ROUNDS)]
    for name in rounds[0][0]:
        medians = [
            statistics.median(one[name] for one in runs) for runs in zip(*rounds, strict=True)
        ]
        figures = "".join(f"{median:12,.{1 if median < 10 else 0}f}" for median in medians)
        print(f"{name:32}{figures}{medians[-1] / medians[0]:10.2f}x")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
