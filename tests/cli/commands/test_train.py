import json

import numpy as np
import pytest

from imgsom import Library
from imgsom.cli import main
from tests.som.swatches import swatch_library


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return swatch_library(tmp_path_factory.mktemp("train"))


@pytest.mark.parametrize("algorithm", ["batch", "online"])
def test_the_chosen_map_is_published_and_its_errors_are_true(library, capsys, algorithm):
    options = f"--size 4x3 --topology hex --algorithm {algorithm} --schedule two-phase --json"
    assert main(["train", "--library", library, *options.split()]) == 0
    report = json.loads(capsys.readouterr().out)
    with Library(library) as opened:
        photo_map = opened.map()
        distances = np.linalg.norm(photo_map.blocks[0].vectors[:, None] - photo_map.weights, axis=2)
    assert (photo_map.grid.shape, photo_map.grid.topology) == ((4, 3), "hex")
    assert photo_map.training.chosen["algorithm"] == algorithm
    assert report["quantization_error"] == pytest.approx(distances.min(axis=1).mean(), rel=1e-4)
    apart = [photo_map.grid.distances_from(a)[b] > 1.01 for a, b in distances.argsort()[:, :2]]
    assert report["topographic_error"] == pytest.approx(np.mean(apart))


@pytest.mark.parametrize("size", ["5", "5X5", " 5 x 5 ", "5\u00d75", "5,5"])
def test_sizes_as_people_type_them(library, capsys, size):
    assert main(["train", "--library", library, "--size", size]) == 0
    assert "5x5 rect map of 27 pictures" in capsys.readouterr().out


def test_a_wrapped_hexagonal_map_gets_even_rows_by_default(library, capsys):
    assert main(["train", "--library", library, "--topology", "hex", "--wrap"]) == 0
    assert "4x3 wrapped hex" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--size big", "such as 20x30"),
        ("--size 0x4", "above 0"),
        ("--size 9999x9999", "can have"),
        ("--size 3x4 --topology hex --wrap", "even number of rows"),
        ("--epochs 0", "epochs"),
    ],
)
def test_a_mistake_is_named_and_keeps_the_old_map(library, capsys, options, message):
    with Library(library) as opened:
        before = opened.map().version
        assert main(["train", "--library", library, *options.split()]) == 1
        assert opened.map().version == before
    assert message in capsys.readouterr().err
