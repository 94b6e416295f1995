"""Key presses to review 300 groups on the real page: `python -m benchmarks.review [GROUPS]`.

A main folder has a backup of each photo. In one group of ten the backup is the older file and so
the suggested keeper, and the user overrules that. The same job is then done by one folder rule.
Either way, the list must hold exactly the backup's files.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from fixtures.photos import fill
from fixtures.serving import Server, settle
from imgsom import Library

OVERRULED_EVERY = 10


def write_folders(home, groups):
    for number, path in enumerate(fill(home / "main", groups)):
        os.utime(path, (1e9, 1e9))
        (home / "backup").mkdir(exist_ok=True)
        age = -1000 if number % OVERRULED_EVERY == 0 else 1000
        os.utime(shutil.copy(path, home / "backup"), (1e9 + age, 1e9 + age))


def by_keys(page, home):
    presses = []
    while page.locator("#group").is_visible():
        key = page.locator("#group").get_attribute("data-key")
        folders = page.locator(".file .path").all_inner_texts()
        place = folders.index(str(home / "main"))
        for press in [f"Shift+Digit{place + 1}"] * (place > 0) + ["Enter"]:
            page.keyboard.press(press)
            presses.append(press)
        expect(page.locator(f'#group[data-key="{key}"]')).to_be_hidden()
    return f"{len(presses)} key presses"


def by_folder(page, home):
    steps = [
        page.get_by_role("link", name="Merge folders"),
        page.locator(f'[data-folder$="{(home / "main").name}"]'),
        page.locator("#confirm-yes"),
    ]
    for step in steps:
        step.click()
    return f"{len(steps)} clicks"


def main(groups):
    expect.set_options(timeout=60_000)
    with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
        home = Path(temporary).resolve()
        write_folders(home, groups)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for way in (by_keys, by_folder):
            with Server(home / way.__name__, home / "main", home / "backup") as server:
                settle(server.client)
                page = browser.new_page()
                page.goto(f"{server.url}/duplicates?token={server.token}&kind=identical")
                page.wait_for_selector("#group")
                cost = way(page, home)
                expect(page.locator("#groups-decided")).to_contain_text(f"{groups:,} of")
                page.close()
                with Library(server.library) as library:
                    listed = set(library.redundant().paths)
            if listed != set(map(str, (home / "backup").iterdir())):
                sys.exit(f"{way.__name__}: the list is not the backup's files")
            print(f"{groups:,} groups {way.__name__.replace('_', ' ')}: {cost}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 300)
