"""The web app in Chromium, by library size: `python -m benchmarks.browser [LIBRARY...]`.

Without arguments it indexes 1,000 and 100,000 crops of the shared photos. Each round starts a new
server and a new browser profile. The mosaic is on disk from an earlier visit; the coarse tiles that
the server stores are removed for the first figure, and there for the last.

A second table scrolls through Photos, without arguments in generated libraries of 10,000 and
1,000,000. A jump is a drag of the scroll bar to a random place, and ends when every picture in view
is there. Memory is taken after 20 jumps and again after 200, each followed by some turns of the
wheel.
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
from benchmarks.libraries import generated_library
from fixtures.serving import Server, settle

ROUNDS = 3
CLICKS = 7
JUMPS = 20, 200
WINDOW = {"width": 1440, "height": 900}

# Runs before the page's own scripts, and notes the frame in which each thing is first on screen.
WATCH = """
window.frame = () => new Promise(requestAnimationFrame);
window.when = async (isDone) => { do await frame(); while (!isDone()); return performance.now(); };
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


# Scrolls Photos to a share of its length. Gives the time until it is shown, and the wheel's frames.
SCROLL = """async (share) => {
  const view = document.querySelector('#photos-scroll');
  const isShown = () => [...view.querySelectorAll('.card')].every(
    (card) => card.querySelector('img')?.naturalWidth);
  const started = performance.now();
  view.scrollTo(0, share * view.scrollHeight);
  const jump = (await when(isShown)) - started;
  const frames = [];
  for (let before = performance.now(); frames.length < 10; before = performance.now()) {
    view.scrollBy(0, 60);
    await frame();
    frames.push(performance.now() - before);
  }
  return [jump, frames];
}"""


def one_round(playwright, folder, seed):
    for tiles in Path(folder).glob("maps/*/*/tiles"):
        shutil.rmtree(tiles)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    with Server(folder) as server:
        photos = settle(server.client)["photos"]
        page = visit(browser, server)
        figures = {"photos": photos, "first screen, ms": page.evaluate("firstScreen")}
        clicks = []
        # Evenly across, since a second click on one photo would bring no new list.
        heights = np.random.default_rng(seed).uniform(250, 700, CLICKS + 1)
        for x, y in zip(np.linspace(250, 750, CLICKS + 1), heights, strict=True):
            page.mouse.click(x, y)
            clicks.append(page.evaluate("answered"))
            page.wait_for_timeout(150 if len(clicks) > 1 else 900)
        listed, pictured = np.median(clicks[1:], axis=0)
        figures["first click to results, ms"] = clicks[0][0]
        figures["click to results, ms"] = listed
        figures["click to their pictures, ms"] = pictured
        figures |= memory(browser, page)
        page.get_by_role("link", name="Clusters").click()
        page.wait_for_selector("a.cell")
        page.wait_for_timeout(1500)
        figures["the same, showing clusters, MB"] = process_megabytes(browser)
        figures["server, MB"] = megabytes(server.process.pid)
        page.close()
    with Server(folder) as server:
        settle(server.client)
        figures["first screen, next start, ms"] = visit(browser, server).evaluate("firstScreen")
        browser.close()
    return figures


def scrolling(playwright, folder):
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    with Server(folder) as server:
        figures = {"photos": settle(server.client, 1800)["photos"]}
        page = visit(browser, server, "/photos")
        first = "when(() => document.querySelector('#photos img')?.naturalWidth)"
        figures["first photos, ms"] = page.evaluate(first)
        jumps, frames = [], []
        for share in np.random.default_rng(0).random(JUMPS[-1]):
            jump, turns = page.evaluate(SCROLL, float(share))
            jumps.append(jump)
            frames += turns
            if len(jumps) in JUMPS:
                used = memory(browser, page).items()
                figures |= {f"after {len(jumps)}: {name}": value for name, value in used}
        figures["jump, ms"], figures["jump, 95th percentile"] = np.percentile(jumps, [50, 95])
        figures["frame, ms"], figures["frame, 95th percentile"] = np.percentile(frames, [50, 95])
        browser.close()
    return figures


def visit(browser, server, path="/"):
    page = browser.new_page(viewport=WINDOW)
    page.add_init_script(WATCH)
    page.goto(f"{server.url}/api/health")  # the browser's own start-up is not ours
    page.goto(f"{server.url}{path}?token={server.token}")
    return page


def memory(browser, page):
    session = page.context.new_cdp_session(page)
    session.send("HeapProfiler.collectGarbage")
    return {
        "script heap, MB": session.send("Runtime.getHeapUsage")["usedSize"] / 1e6,
        "elements": page.evaluate("document.querySelectorAll('*').length"),
        "page's process, MB": process_megabytes(browser),
    }


def process_megabytes(browser):
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return max(megabytes(one["id"]) for one in processes if one["type"] == "renderer")


def megabytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * mmap.PAGESIZE / 1e6


def main(given):
    folders = given or [real_library(1000), real_library(100_000)]
    scrolled = given or [generated_library(10_000), generated_library(1_000_000)]
    for folder in {*folders, *scrolled}:
        with imgsom.Library(folder) as library:
            library.mosaic(library.map())
    with sync_playwright() as playwright:
        show([[one_round(playwright, one, seed) for one in folders] for seed in range(ROUNDS)])
        print()
        show([[scrolling(playwright, one) for one in scrolled]])


def show(rounds):
    """A column for each library, and the last one's ratio to the first."""
    for name in rounds[0][0]:
        medians = [
            statistics.median(one[name] for one in runs) for runs in zip(*rounds, strict=True)
        ]
        figures = "".join(f"{median:12,.{1 if median < 10 else 0}f}" for median in medians)
        print(f"{name:32}{figures}{medians[-1] / medians[0]:10.2f}x")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
