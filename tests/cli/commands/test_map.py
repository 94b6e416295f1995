from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fixtures.serving import write_families
from imgsom import SOM, Library
from imgsom.cli import main
from imgsom.library.maps.poster import u_matrix_poster
from imgsom.som.cells import category_colours
from tests.library.maps.subjects import describe, use_axes
from tests.som.swatches import COLOURS, swatch_library


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return swatch_library(tmp_path_factory.mktemp("map"))


def draw(library, out, *options):
    return main(["map", "--library", library, "--out", str(out), *options])


def test_the_mosaic_shows_every_photo_once(library, tmp_path):
    assert draw(library, tmp_path / "poster.png", "--size", "140") == 0
    poster = np.asarray(Image.open(tmp_path / "poster.png"), int)
    assert poster.shape == (80, 140, 3)
    tiles = poster[10::20, 10::20].reshape(-1, 1, 3)
    assert (np.abs(tiles - COLOURS).max(axis=2) < 6).sum(axis=0).tolist() == [1] * 27


@pytest.mark.parametrize("name", ["poster.JPG", "poster.png", "poster.webp"])
def test_a_poster_replaces_an_earlier_one(library, tmp_path, name):
    assert draw(library, tmp_path / name, "--size", "70") == 0
    assert draw(library, tmp_path / name, "--size", "90", "--view", "u-matrix") == 0
    assert Image.open(tmp_path / name).size == (90, 90)


def test_a_photo_is_never_replaced(library, capsys):
    photo = Path(library).parent / "photos" / "0.png"
    before = photo.read_bytes()
    assert draw(library, photo) == 1
    assert "did not draw it" in capsys.readouterr().err
    assert photo.read_bytes() == before


@pytest.mark.parametrize("size", ["3", "99999"])
def test_an_impossible_size_is_refused(library, tmp_path, capsys, size):
    assert draw(library, tmp_path / "poster.png", "--size", size) == 1
    assert "7 to 16000 pixels" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("sides", "topology"), [((8,), "rect"), ((4, 8), "rect"), ((4, 8), "hex"), ((1, 4, 8), "rect")]
)
def test_the_u_matrix_is_dark_along_a_border(sides, topology):
    weights = np.zeros((*sides, 1))
    weights[..., 4:, :] = 1
    poster = u_matrix_poster(SOM.from_weights(weights, topology=topology), 170)
    row = poster[len(poster) // 2 - 3].mean(axis=1)
    assert 160 <= len(row) <= 170
    assert row[len(row) // 2 + 3] < 100 < 200 < min(row[25], row[-25])


def test_names_say_what_they_need(library, tmp_path, capsys):
    assert draw(library, tmp_path / "poster.png", "--names") == 1
    assert "imgsom index --extractor siglip" in capsys.readouterr().err
    assert draw(library, tmp_path / "poster.png", "--names", "--view", "u-matrix") == 1
    assert "mosaic only" in capsys.readouterr().err


def test_names_are_written_on_their_slots(tmp_path, monkeypatch):
    use_axes(monkeypatch)
    folder, posters = str(tmp_path / "library"), []
    with Library(folder, workers=1) as library:
        library.index(write_families(tmp_path / "photos"))
        describe(library, library.photos())
        names, slots = library.names(), library.mosaic(library.map())
    for options in ([], ["--names"]):
        assert draw(folder, tmp_path / "a.png", "--size", str(100 * slots.shape[1]), *options) == 0
        posters.append(np.asarray(Image.open(tmp_path / "a.png")))
    changed = np.argwhere((posters[0] != posters[1]).any(axis=2)) // 100
    shown = {(n.row, n.column) for n in names if n.view == "mosaic" and n.is_shown(100)}
    assert shown
    assert set(map(tuple, changed.tolist())) == shown


def cell_colours(path, side):
    """Of a square map's cells in row order: at the rim, and of the photo in the middle."""
    poster = np.asarray(Image.open(path), int)
    step = len(poster) // side
    rims, middles = (poster[at::step, at::step][:side, :side] for at in (3, step // 2))
    return rims.reshape(-1, 3), middles.reshape(-1, 3), poster[:, side * step :].reshape(-1, 3)


def test_regions_are_those_of_the_export_and_each_is_in_the_legend(library, tmp_path):
    assert draw(library, tmp_path / "a.png", "--view", "regions", "--size", "400") == 0
    assert Image.open(tmp_path / "a.png").size == (400, 300)
    rims, _, legend = cell_colours(tmp_path / "a.png", 3)
    with Library(library, workers=1) as opened:
        places = opened.export().places
    for place in places:
        colour = category_colours(9)[place.region]
        assert (rims[place.cell] == colour).all()
        assert (legend == colour).all(axis=1).any()


def test_a_cell_has_its_commonest_label_and_a_photo_of_that(tmp_path, capsys):
    folder = swatch_library(tmp_path)
    options = tmp_path / "a.png", "--view", "labels", "--size", "400"
    assert draw(folder, *options) == 1
    assert "has a label" in capsys.readouterr().err
    with Library(folder, workers=1) as library:
        photo_map = library.map()
        fullest, second, third = np.argsort(-photo_map.counts)[:3]
        typical, *others = library.photos_showing(photo_map.members(fullest))
        lone = library.photos_showing(photo_map.members(second))[-1]
        library.set_labels({typical.path: "b", lone.path: "b"} | {one.path: "a" for one in others})
    assert draw(folder, *options) == 0
    rims, middles, _ = cell_colours(tmp_path / "a.png", 3)
    np.testing.assert_array_equal(rims[[fullest, second]], category_colours(2))
    assert np.ptp(rims[third]) < 10  # grey
    shown = [COLOURS[int(Path(photo.path).stem)] for photo in (others[0], lone)]
    np.testing.assert_allclose(middles[[fullest, second]], shown, atol=6)
