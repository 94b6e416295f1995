"""The pages on searching and comparing share one small folder of photos."""

import re
import shlex
from dataclasses import fields
from pathlib import Path

import pytest
from typer.main import get_command

from fixtures.photos import put
from imgsom import Match
from imgsom.cli import app, main
from imgsom.evaluate import Score

FILES = """photos/beach.jpg photos/dunes.jpg photos/pool.jpg photos/trips/alps.jpg
photos/trips/lake.jpg photos/home/cat.jpg outside.png sketch.png""".split()


def page(name):
    return (Path(__file__).parents[2] / "docs" / f"{name}.md").read_text(encoding="utf-8")


def blocks(name, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL))


@pytest.mark.parametrize("name", ["search", "compare"])
def test_the_examples_run(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IMGSOM_LIBRARY", "library")
    for seed, file in enumerate(FILES):
        put(file, seed)
    Path("labels.csv").write_text(blocks(name, "csv"))
    exec(blocks(name, "python"), {})
    assert capsys.readouterr().out
    for line in blocks(name, "sh").splitlines():
        assert main(shlex.split(line)[1:]) == 0, line


@pytest.mark.parametrize(
    ("name", "command", "result"), [("search", "similar", Match), ("compare", "compare", Score)]
)
def test_every_option_and_field_is_documented(name, command, result):
    options = {one.opts[0] for one in get_command(app).commands[command].params}
    words = {word for word in options if word.startswith("-")} - {"--library"}
    words |= {f"`{field.name}`" for field in fields(result) if field.name != "extractor"}
    assert {word for word in words if word not in page(name)} == set()
