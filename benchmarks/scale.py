"""Every feature through Python, the commands, HTTP and the browser, by the size of the library.

    python -m benchmarks.scale [COUNT...] [--only PATTERN]

A cell has the first time, and after it the best of up to three more. Python starts from a newly
opened library, and a command is a whole process, with its peak memory. The requests go to one
server in turn, and so do the pages to another. The libraries are those of `benchmarks.libraries`,
so copies and series have been searched for; "files" has those first searches, on real files.
"""

import argparse
import re
import shutil
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

import imgsom
from benchmarks import scale_rows
from benchmarks.crops import CACHE
from benchmarks.libraries import generated_library, plant_findings
from benchmarks.timing import command, duration, header, peak_megabytes, row, seconds
from fixtures.serving import Server, arranged, settle

MOST_REAL_FILES = 10_000
PATIENCE = 3
"""What takes more seconds than this is not repeated."""


def first_and_later(measure):
    first, later = measure(), []
    while len(later) < 3 and min([first, *later]) < PATIENCE and sum(later) < PATIENCE:
        later.append(measure())
    return duration(first) + (f", {duration(min(later))}" if later else "")


def in_python(folder, wanted):
    for name, use in wanted(scale_rows.PYTHON):
        with imgsom.Library(folder) as library:
            yield name, first_and_later(partial(seconds, partial(use, library)))


def as_commands(folder, wanted):
    with tempfile.TemporaryDirectory(dir=CACHE) as home:
        scratch, peaks = Path(home, "out"), []

        def run(arguments):
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            taken, peak = command(folder, *arguments)
            peaks.append(peak)
            return taken

        for name, arguments in wanted(scale_rows.commands(scratch)):
            yield name, f"{first_and_later(partial(run, arguments))}; {peaks[-1]:.0f} MB"


def over_http(folder, wanted):
    if not (asked := wanted(scale_rows.HTTP)):
        return
    with Server(folder, "--no-watch") as server:
        arranged(server.client)
        settle(server.client, 600)
        plant_findings(folder)
        for name, ask in asked:
            request = partial(ask, server.client, np.random.default_rng(0))
            yield name, first_and_later(partial(seconds, request))
        yield "the server's peak", f"{peak_megabytes(server.process.pid):.0f} MB"


def in_a_browser(folder, wanted):
    if not (asked := wanted(scale_rows.PAGES)):
        return
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, Server(folder, "--no-watch") as server:
        arranged(server.client)
        settle(server.client, 600)
        plant_findings(folder)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def visit(address, selector):
            with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
                page.goto(f"{server.url}{address}&token={server.token}", wait_until="commit")
                is_there = (
                    "(selector) => { const one = document.querySelector(selector);"
                    " return one && one.naturalWidth !== 0 && performance.now() }"
                )
                shown = page.wait_for_function(is_there, arg=selector, timeout=300_000)
                return shown.json_value() / 1e3

        for name, page in asked:
            yield name, first_and_later(partial(visit, *page))


def on_real_files(count, wanted):
    if count > MOST_REAL_FILES or not wanted({"all": None}):
        return
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        for name, arguments in scale_rows.on_real_files(count, Path(scratch)).items():
            yield name, duration(command(Path(scratch, "library"), *arguments)[0])


INTERFACES = {"Python": in_python, "command": as_commands, "HTTP": over_http, "page": in_a_browser}


def measure(count, only):
    def wanted(interface, rows):
        return [one for one in rows.items() if re.search(only, f"{interface} {one[0]}")]

    folder = generated_library(count)
    for interface, way in INTERFACES.items():
        plant_findings(folder)
        for name, cell in way(folder, partial(wanted, interface)):
            yield interface, name, cell
    for name, cell in on_real_files(count, partial(wanted, "files")):
        yield "files", name, cell


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[1000, 100_000, 1_000_000])
    parser.add_argument("--only", default="", help='as in "HTTP dupl|command (audit|split)"')
    options, table = parser.parse_args(), defaultdict(dict)
    for count in options.counts:
        for interface, name, cell in measure(count, options.only):
            print(f"{count:>9,}  {interface:8} {name:28} {cell}", flush=True)
            table[interface, name][count] = cell
    if len(options.counts) > 1:
        header("Through", "Feature", *(f"{count:,}" for count in options.counts))
        for feature, cells in table.items():
            row(*feature, *(cells.get(count, "") for count in options.counts))


if __name__ == "__main__":
    main()
