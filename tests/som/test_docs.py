import pytest

from imgsom import SOM
from tests import manual
from tests.som.swatches import swatch_library


def test_the_python_examples_run(tmp_path, monkeypatch, pyplot):
    pytest.importorskip("pandas")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("".join(manual.blocks("python", "som")), names)
    assert names["picture"].shape == (50, 100, 3)


def test_the_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IMGSOM_LIBRARY", swatch_library(tmp_path))
    monkeypatch.setattr("imgsom.cli.commands.demo._FRAMES", 2)
    manual.run_commands("som")
    written = {path.name for path in tmp_path.glob("*.*")}
    assert written == {"poster.jpg", "borders.png", "regions.png", "mesh.gif", "colours.gif"}


def test_every_option_is_documented():
    page = manual.page("som")
    assert [name for name in SOM().get_params() if f"| `{name}` |" not in page] == []
