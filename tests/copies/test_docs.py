import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from imgsom.cli import main
from tests.copies.scenes import NAMES, photo

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def examples(tmp_path, monkeypatch):
    """Runs a page's Python, which makes the library, then its commands; gives Python's names."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IMGSOM_LIBRARY", "library")
    os.mkdir("train"), os.mkdir("test")
    for name in NAMES:
        photo(name).save(f"train/{name}.jpg")
    photo("coffee").reduce(2).save("test/small.jpg")

    def run(page):
        text, names = (DOCS / page).read_text(encoding="utf-8"), {}
        exec("".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
        for line in re.findall(
            r"^imgsom .*", "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)), re.MULTILINE
        ):
            if "|" in line:
                path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
                subprocess.run(
                    ["bash", "-o", "pipefail", "-c", line],
                    env=os.environ | {"PATH": path},
                    check=True,
                )
            else:
                assert main(line.partition("#")[0].split()[1:]) == 0, line
        return names

    return run


def test_the_examples_for_duplicates_run(examples):
    names = examples("duplicates.md")
    assert (
        [group.kind for group in names["groups"]]
        == [leak.kind for leak in names["leaks"]]
        == ["copy"]
    )
    assert names["moved"].paths == names["spare"].paths == [os.path.realpath("test/small.jpg")]
    assert (len(os.listdir("train")), os.listdir("test")) == (len(NAMES), ["imgsom-set-aside"])


def test_the_examples_for_export_run(examples):
    names = examples("export.md")
    assert len(names["odd"]) == 5
    assert len(names["rows"]) == len(list(Path().glob("sorted/region-*/*"))) == len(NAMES)
    assert {"photos.csv", "photos.npy", "linked"} <= set(os.listdir())
