"""What a newcomer does first, through the real command. `.ci/windows` runs this on Windows too."""

import csv
import io
import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import imgsom
from fixtures.photos import run
from fixtures.serving import FAMILIES, Server, arranged, family_of, painted, settle


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Four photos of each family, below a name with a space and letters of two alphabets."""
    folder = tmp_path_factory.mktemp("first") / "Été 写真"
    for family in FAMILIES:
        (folder / family).mkdir(parents=True)
        for number in range(4):
            (folder / family / f"{family}-{number}.jpg").write_bytes(painted(family, number))
    return folder


def answer(*arguments):
    result = run(*arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_serve_shows_a_folder_on_the_map(photos, tmp_path):
    with Server(tmp_path / "library", photos) as server:
        client = server.client
        status = settle(client)
        assert (status["photos"], status["error"]) == (20, None)

        # Browsers refuse a module or a style sheet of any other type.
        page = client.get("/").text
        for suffix, kind in (("js", "javascript"), ("css", "text/css"), ("svg", "image/svg+xml")):
            reply = client.get(re.search(rf'"(/static/[^"]+\.{suffix}[^"]*)"', page)[1])
            assert reply.status_code == 200
            assert kind in reply.headers["content-type"]

        mosaic = arranged(client)
        tile = Image.open(io.BytesIO(client.get("/api/map/tiles/5/0/0").content))
        side, shown = tile.width // 8, []
        for row, column in np.ndindex(mosaic["rows"], mosaic["columns"]):
            if photo := client.get(f"/api/map/slots/{row}/{column}").json():
                shown.append(Path(photo["path"]))
                colour = tile.getpixel((column * side + side // 2, row * side + side // 4))
                assert colour == pytest.approx(FAMILIES[family_of(photo["path"])][0], abs=40)
        assert sorted(shown) == sorted(photos.rglob("*.jpg"))


def test_the_commands_find_and_export_photos(photos, tmp_path):
    (tmp_path / "backup").mkdir()
    original = photos / "beach" / "beach-0.jpg"
    copy = shutil.copy(original, tmp_path / "backup")
    assert answer("index", photos, tmp_path / "backup")["added"] == 21
    assert answer("index")["unchanged"] == 21

    matches = answer("similar", photos / "red" / "red-0.jpg", "-k", "3")
    assert [family_of(match["path"]) for match in matches] == ["red"] * 3

    identical = [group for group in answer("duplicates") if group["kind"] == "identical"]
    assert [set(group["paths"]) for group in identical] == [{str(original), copy}]

    answer("export", tmp_path / "table.csv", "--vectors", tmp_path / "vectors.npy")
    with open(tmp_path / "table.csv", encoding="utf-8-sig", newline="") as table:
        paths = [row["path"] for row in csv.DictReader(table)]
    assert sorted(paths) == sorted([*map(str, photos.rglob("*.jpg")), copy])
    assert len(np.load(tmp_path / "vectors.npy")) == 21


def test_compare_scores_a_folder_and_removes_its_library(photos, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    scores = answer("compare", photos, "--extractors", "lab,fusion")["extractors"]
    assert [score["p_at_1"] > 0.5 for score in scores] == [True, True]  # chance gives 3 in 19
    assert os.listdir(tmp_path) == []


def test_a_closed_library_can_be_deleted(photos, tmp_path):
    """Windows deletes no file that is still open or mapped."""
    with imgsom.Library(tmp_path / "library", workers=1) as library:
        library.index(photos)
        library.train(shape=(2, 3))
        (match,) = library.similar(photos / "blue" / "blue-0.jpg", k=1)
    shutil.rmtree(tmp_path / "library")
    assert family_of(match.path) == "blue"
