import re
import shlex
from pathlib import Path

import pytest

from imgsom import SOM
from imgsom.cli import main
from tests.som.swatches import swatch_library

PAGE = (Path(__file__).parents[2] / "docs" / "som.md").read_text(encoding="utf-8")


def test_the_python_examples_run(tmp_path, monkeypatch, pyplot):
    pytest.importorskip("pandas")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)), names)
    assert names["picture"].shape == (50, 100, 3)


def test_the_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IMGSOM_LIBRARY", swatch_library(tmp_path))
    monkeypatch.setattr("imgsom.cli.commands.demo._FRAMES", 2)
    for line in re.findall(r"^imgsom (.*)", PAGE, re.MULTILINE):
        assert main(shlex.split(line, comments=True)) == 0, line
    written = {path.name for path in tmp_path.glob("*.*")}
    assert written == {"poster.jpg", "borders.png", "regions.png", "mesh.gif", "colours.gif"}


def test_every_option_is_documented():
    assert [name for name in SOM().get_params() if f"| `{name}` |" not in PAGE] == []
