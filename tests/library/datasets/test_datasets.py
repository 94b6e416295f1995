"""Outliers, samples and exports."""

import csv
import io
import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fixtures.light_edits import page, words
from imgsom import Library
from imgsom.cli import main
from imgsom.errors import InputError
from tests.systems import CAN_LINK, allowed, needs_links

THEMES = {"red": (200, 40, 40), "green": (40, 170, 60), "blue": (40, 60, 200)}
SIZES = {"red": 90, "green": 15, "blue": 15}
ODD_NAMES = ['=cmd|"x";=1+1,.png', "two\nlines.png", "café \udcff.png"]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("photos").resolve(), np.random.default_rng(0)

    def save(name, colour):
        pixels = rng.normal(colour + rng.normal(0, 4, 3), 25, (48, 48, 3))
        (root / name).parent.mkdir(exist_ok=True)
        Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8)).save(root / name)

    for theme, colour in THEMES.items():
        for number in range(SIZES[theme]):
            save(f"{theme}/{number}.png", colour)
    for name in ODD_NAMES:
        save(f"red/{allowed(name)}", THEMES["red"])
    save("odd/one.png", (250, 250, 90))
    (root / "twin").mkdir()
    (root / "twin/0.png").write_bytes((root / "red/0.png").read_bytes())
    with Library(tmp_path_factory.mktemp("library"), workers=1) as library:
        library.index(root, extractor="rgb")
        yield library


def run(library, *arguments):
    return main([*map(str, arguments), "--extractor", "rgb", "--library", str(library.folder)])


def themes(picks):
    return [Path(pick.path).parent.name for pick in picks]


def test_the_odd_photo_is_the_first_outlier_by_far(library):
    picks = library.outliers(10, "rgb")
    distances = [pick.distance for pick in picks]
    assert themes(picks)[0] == "odd"
    assert distances == sorted(distances, reverse=True)
    assert distances[0] > 1.5 * distances[1]


def test_things_that_are_no_photos_lead_the_outliers_of_wang(shared_data, tmp_path):
    rng = np.random.default_rng(0)
    squares = (np.indices((200, 300)) // 20).sum(axis=0) % 2 * 255
    oddities = [
        page([words(rng, 70) for _ in range(25)]),
        Image.fromarray(rng.integers(256, size=(200, 300, 3), dtype=np.uint8)),
        Image.fromarray(squares.astype(np.uint8)),
        Image.new("RGB", (300, 200), "magenta"),
    ]
    (tmp_path / "odd").mkdir()
    for number, image in enumerate(oddities):
        image.save(tmp_path / f"odd/{number}.png")
    with Library(tmp_path / "library") as library:
        library.index([shared_data / "wang", tmp_path / "odd"])
        assert themes(library.outliers(10)).count("odd") == len(oddities)


def test_a_small_sample_shows_every_theme_however_rare(library):
    assert set(themes(library.sample(4, "rgb"))) >= set(THEMES)


@pytest.mark.parametrize("n", [1, 12, 70, 124, 10**30])
def test_a_sample_has_n_different_pictures_from_as_many_cells_as_possible(library, n):
    picks, photo_map = library.sample(n, "rgb"), library.map("rgb")
    assert len({library.photo(pick.id).content for pick in picks}) == len(picks) == min(n, 124)
    assert len({pick.cell for pick in picks}) == min(n, np.count_nonzero(photo_map.counts))


def test_the_commands_print_picks(library, capfdbinary):
    assert run(library, "outliers", "-n", 2, "--json") == 0
    assert json.loads(capfdbinary.readouterr().out)[0]["path"].endswith(f"odd{os.sep}one.png")
    assert run(library, "sample", "-n", 124, "--print0") == 0
    paths = capfdbinary.readouterr().out.split(b"\0")
    assert (len(paths), sum(map(os.path.isfile, paths))) == (125, 124)
    assert run(library, "sample", "-n", 0) == 1
    assert b"1 or more" in capfdbinary.readouterr().err


def test_the_table_and_the_vectors_agree_with_the_map(library, tmp_path):
    assert run(library, "export", tmp_path / "t.JSON", "--vectors", tmp_path / "v.npy") == 0
    rows, vectors = json.loads((tmp_path / "t.JSON").read_text()), np.load(tmp_path / "v.npy")
    photo_map = library.map("rgb")
    slots, regions = library.mosaic(photo_map), {}
    assert len(rows) == len(vectors) == len(library) == 125
    for row, vector in zip(rows, vectors, strict=True):
        photo = library.photo(row["id"])
        assert row["path"] == photo.path
        assert slots[row["mosaic_row"], row["mosaic_column"]] == photo.content
        assert np.array_equal(vector, photo_map.vectors_of(np.array([photo.content]))[0])
        assert photo.content in photo_map.members(row["cell"])
        regions.setdefault(Path(photo.path).parent.name, set()).add(row["region"])
    assert regions["red"].isdisjoint(regions["blue"])


def test_names_stay_text_in_a_spreadsheet(library, tmp_path, capfdbinary):
    places = library.export(tmp_path / "t.csv", extractor="rgb").places
    assert run(library, "export") == 0
    # Excel needs the byte-order mark, and a program that reads a pipe does not expect one.
    assert b"\xef\xbb\xbf" + capfdbinary.readouterr().out == (tmp_path / "t.csv").read_bytes()
    text = (tmp_path / "t.csv").read_bytes().decode("utf-8-sig")
    read = [row["path"] for row in csv.DictReader(io.StringIO(text, newline=""))]
    assert read == [place.path.replace("\udcff", "\\xff") for place in places]
    for delimiter in ",;":
        cells = [
            cell
            for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
            for cell in row
        ]
        assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


@pytest.mark.parametrize("option", ["copy_to", pytest.param("link_to", marks=needs_links)])
def test_photos_go_into_one_new_folder_for_each_region(library, tmp_path, option):
    places = library.export(**{option: tmp_path / "out"}, extractor="rgb").places
    made = list(tmp_path.glob("out/*/*"))
    expected = [(f"region-{place.region:02}", Path(place.path).read_bytes()) for place in places]
    assert sorted((path.parent.name, path.read_bytes()) for path in made) == sorted(expected)
    assert {path.is_symlink() for path in made} == {option == "link_to"}
    assert {path.stat().st_nlink for path in made} == {1}
    with pytest.raises(InputError, match="exists already"):
        library.export(tmp_path / "t.csv", **{option: tmp_path / "out"}, extractor="rgb")
    assert not (tmp_path / "t.csv").exists()


def test_a_photo_out_of_reach_is_reported_and_the_rest_copied(library, tmp_path):
    gone = Path(library.outliers(1, "rgb")[0].path)
    gone.rename(tmp_path / "aside")
    try:
        exported = library.export(copy_to=tmp_path / "out", extractor="rgb")
    finally:
        (tmp_path / "aside").rename(gone)
    assert [path for path, _ in exported.skipped] == [str(gone)]
    assert len(list(tmp_path.glob("out/*/*"))) == 124


def test_nothing_is_overwritten_or_written_through_a_link(library, tmp_path):
    (tmp_path / "old.csv").write_text("mine")
    if CAN_LINK:
        (tmp_path / "taken.npy").symlink_to(tmp_path / "target")
    else:
        (tmp_path / "taken.npy").touch()
    refusals = [
        ({"table": tmp_path / "old.csv"}, "exists already"),
        ({"table": tmp_path / "new.csv", "vectors": tmp_path / "taken.npy"}, "exists already"),
        ({"table": tmp_path / "photo.jpg"}, "must end in"),
        ({"table": tmp_path / "nowhere/t.csv"}, "no folder"),
        ({"copy_to": tmp_path / "old.csv"}, "not a folder"),
        ({"copy_to": library.folder / "maps/out"}, "library's own"),
        ({"copy_to": tmp_path / "a", "link_to": tmp_path / "b"}, "not both"),
    ]
    for options, message in refusals:
        with pytest.raises(InputError, match=message):
            library.export(**options, extractor="rgb")
    assert sorted(os.listdir(tmp_path)) == ["old.csv", "taken.npy"]
    assert (tmp_path / "old.csv").read_text() == "mine"
