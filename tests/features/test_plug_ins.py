"""The documented plug-in, installed as a package would be, used through the real commands."""

import json
import os
import shlex
import sys
import tomllib

import pytest

import imgsom
from fixtures.photos import fill, run
from imgsom.features import registry
from tests import manual
from tests.features.pictures import CLASSICAL, drawn

SECTION = "python", "Your own extractor"


def install(folder, source, entry_points):
    """The environment of a process that sees the module `thumbnail` and these entry points."""
    metadata = folder / "thumbnail-1.0.dist-info"
    metadata.mkdir(parents=True)
    (folder / "thumbnail.py").write_text(source)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: thumbnail\nVersion: 1.0\n")
    lines = [f"{name} = {target}" for name, target in entry_points.items()]
    (metadata / "entry_points.txt").write_text("\n".join(["[imgsom.extractors]", *lines]))
    return {**os.environ, "PYTHONPATH": str(folder)}


def test_the_documented_plug_in_works_in_the_documented_commands(tmp_path):
    source = manual.blocks("python", *SECTION)[0]
    assert len(source.splitlines()) <= 20
    project = tomllib.loads(manual.blocks("toml", *SECTION)[0])["project"]
    env = install(tmp_path / "site", source, project["entry-points"]["imgsom.extractors"])
    photos = fill(tmp_path / "photos" / "a", 4) + fill(tmp_path / "photos" / "b", 4, first=4)
    (tmp_path / "beach.jpg").write_bytes(photos[2].read_bytes() + b"edited")
    assert run("index", "photos", env=env, cwd=tmp_path).returncode == 0

    similar, compare = (
        run(*shlex.split(line)[1:], "--json", env=env, cwd=tmp_path)
        for line in manual.commands(*SECTION)
    )
    assert json.loads(similar.stdout)[0]["path"] == str(photos[2])
    assert compare.returncode == 0
    assert '"thumbnail"' in compare.stdout


BROKEN = """
import imgsom

class Fine(imgsom.Extractor):
    def extract(self, picture):
        return [float("nan")]

class Stranger:
    pass
"""


@pytest.fixture
def broken_plug_ins(tmp_path, monkeypatch):
    targets = {"Missing": "Missing", "stranger": "Stranger", "nan": "Fine", "lab": "Fine"}
    install(tmp_path, BROKEN, {name: f"thumbnail:{target}" for name, target in targets.items()})
    monkeypatch.syspath_prepend(tmp_path)
    registry._plug_ins.cache_clear()
    yield
    registry._plug_ins.cache_clear()
    sys.modules.pop("thumbnail", None)


@pytest.mark.usefixtures("broken_plug_ins")
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("missing", "cannot load the extractor 'missing' from thumbnail:Missing"),
        ("stranger", "must subclass imgsom.Extractor"),
        ("nan", "'nan' failed in extract.*NaN"),
        ("other", f"choose from {', '.join(CLASSICAL)}, dino, siglip, missing, nan, stranger$"),
    ],
)
def test_a_broken_plug_in_is_named_and_harms_no_other_extractor(name, message):
    with pytest.raises(imgsom.ExtractorError, match=message):
        imgsom.extract(drawn("green"), name)
    assert imgsom.extract(drawn("green"), "lab").shape == (48,)


def test_the_page_gives_each_extractors_dimensions():
    for name in CLASSICAL:
        assert f"| `{name}` | {len(imgsom.extract(drawn('green'), name))}" in manual.page(
            "extractors"
        )
