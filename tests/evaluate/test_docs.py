"""The pages on searching and comparing share one small folder of photos."""

from dataclasses import fields
from pathlib import Path

import pytest
from typer.main import get_command

from fixtures.photos import put
from imgsom import Match
from imgsom.cli import app
from imgsom.evaluate import Score
from tests import manual
from tests.features.tiny_models import use_tiny_model

FILES = """photos/beach.jpg photos/dunes.jpg photos/pool.jpg photos/trips/alps.jpg
photos/trips/lake.jpg photos/home/cat.jpg outside.png sketch.png""".split()


@pytest.mark.parametrize(
    ("name", "sections"), [("search", ["Searching", "Words"]), ("extractors", ["Comparison"])]
)
def test_the_examples_run(name, sections, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IMGSOM_LIBRARY", "library")
    use_tiny_model(monkeypatch, tmp_path / "models")
    for seed, file in enumerate(FILES):
        put(file, seed)
    Path("labels.csv").write_text(*manual.blocks("csv", "datasets"))
    manual.run_python(*sections)
    assert capsys.readouterr().out.count("\n") > 1
    manual.run_commands(name)


@pytest.mark.parametrize(
    ("pages", "command", "result"),
    [(["search", "lists"], "similar", Match), (["extractors"], "compare", Score)],
)
def test_every_option_and_field_is_documented(pages, command, result):
    options = {one.opts[0] for one in get_command(app).commands[command].params}
    words = {word for word in options if word.startswith("-")} - {"--library"}
    words |= {f"`{field.name}`" for field in fields(result) if field.name != "extractor"}
    text = "".join(map(manual.page, pages))
    assert {word for word in words if word not in text} == set()
