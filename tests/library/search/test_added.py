"""Vectors, extractors and pictures that a notebook brings."""

import json
import os
import pickle
import sys

import numpy as np
import pytest
from PIL import Image

from imgsom import Extractor, InputError, Library, NotFoundError
from imgsom.cli import main
from tests import manual
from tests.library.search.test_words import write
from tests.systems import allowed

VECTORS = np.random.default_rng(0).normal(50, 9, (30, 7))


@pytest.fixture(scope="module")
def _library(tmp_path_factory):
    home = tmp_path_factory.mktemp("added").resolve()
    with Library(home / "library", workers=1) as library:
        library.index(write(home / "photos", range(30)), extractor="grey")
        library.paths = [str(home / "photos" / f"{number}.png") for number in range(30)]
        yield library


@pytest.fixture
def library(_library):
    yield _library
    if "mine" in _library.extractors():
        _library.remove_vectors("mine")
    assert "mine" not in _library.mapped()


def assert_ranked_by(library, vectors):
    matches = library.similar(library.paths[0], 99, "mine")
    distances = np.linalg.norm(vectors - vectors[0], axis=1)
    assert [match.path for match in matches] == [library.paths[n] for n in distances.argsort()[1:]]
    np.testing.assert_allclose([one.distance for one in matches], np.sort(distances)[1:], 1e-5)


def test_vectors_of_some_photos_are_searched_unchanged_extended_and_replaced(library):
    assert library.add_vectors("Mine", library.paths[:12], VECTORS[:12]) == 12
    assert_ranked_by(library, VECTORS[:12])
    with pytest.raises(InputError, match="only photos that were given a vector 'mine'"):
        library.similar(library.paths[20], extractor="mine")
    library.index(extractor="grey")
    assert library.check() == []
    assert library.add_vectors("mine", library.paths[8:], (-VECTORS[8:]).tolist()) == 30
    assert_ranked_by(library, np.vstack([VECTORS[:8], -VECTORS[8:]]))


def test_what_is_wrong_is_named_and_nothing_is_kept(library):
    paths, with_nan = library.paths[:3], VECTORS[:3] * [[1], [np.nan], [1]]
    for arguments, error, message in [
        ((paths, VECTORS), InputError, "30 vectors for 3 paths"),
        ((paths, with_nan), InputError, r"NaN or infinity in vector 1 \(.*1.png\)"),
        ((paths, [[1, 2], [1, 2], [1]]), InputError, r"2.png\) has 1 numbers"),
        ((paths, [["a"]] * 3), InputError, "real numbers"),
        (([*paths[:2], "gone.png"], VECTORS[:3]), NotFoundError, "no photo at gone.png"),
    ]:
        with pytest.raises(error, match=message):
            library.add_vectors("mine", *arguments)
        assert "mine" not in library.extractors()
    for name in ("fusion", "../up", ""):
        with pytest.raises(InputError, match="name"):
            library.add_vectors(name, paths, VECTORS[:3])
    library.add_vectors("mine", library.paths, VECTORS)
    with pytest.raises(InputError, match=r"have 2 numbers.*already 7"):
        library.add_vectors("mine", paths, VECTORS[:3, :2])
    assert_ranked_by(library, VECTORS)


@pytest.mark.parametrize(
    ("line", "before", "encoding"),
    [("{}.png\n", "", "utf-8"), ('"photos\\{}.png"\r\n\r\n', "path\r\n", "utf-16")],
)
def test_the_command_reads_a_list_as_people_save_it(library, tmp_path, line, before, encoding):
    np.save(tmp_path / "v.npy", VECTORS)
    (tmp_path / "p.txt").write_bytes(
        (before + "".join(map(line.format, range(30)))).encode(encoding)
    )
    files = [str(tmp_path / "v.npy"), str(tmp_path / "p.txt")]
    assert main(["add-vectors", "mine", *files, "--library", str(library.folder)]) == 0
    assert_ranked_by(library, VECTORS)


def test_an_extractor_object_works_and_may_be_redefined(library):
    for channel in (0, 2):

        class Level(Extractor):
            def extract(self, picture, channel=channel):
                return picture[..., channel].mean(keepdims=True)[0]

        levels = np.array([library.picture(path)[..., channel].mean() for path in library.paths])
        [match] = library.similar(library.paths[0], 1, Level())
        assert match.path == library.paths[np.abs(levels - levels[0]).argsort()[1]]
        assert library.similar(library.paths[0], 1, "level") == [match]


def test_an_extractor_whose_projection_is_edited_gets_a_new_map(library):
    distances = []
    for factor in (1, 2):
        cell = f"""class Scaled(Extractor):
            def extract(self, picture): return picture.mean(axis=(0, 1))
            def project(self, raw, learned): return raw * {factor}"""
        exec(cell, names := {"Extractor": Extractor})
        distances.append(library.similar(library.paths[0], 1, names["Scaled"]())[0].distance)
    assert distances[1] == pytest.approx(2 * distances[0], rel=0.01)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "L", "1", "CMYK", "I;16", "LA"])
def test_a_pillow_image_is_read_as_its_file_is(library, tmp_path, mode):
    exif = Image.Exif()
    exif[274] = 6
    image = Image.open(library.paths[3]).crop((0, 0, 48, 30))
    image = (image.convert("L") if mode == "I;16" else image).convert(mode)
    image.save(path := tmp_path / ("a.jpg" if mode == "CMYK" else "a.png"), exif=exif)
    with Image.open(path) as opened:
        np.testing.assert_allclose(library.picture(opened), library.picture(path), atol=6)


def test_results_stay_plain_lists(library):
    matches = library.similar(library.photo(library.paths[0]), 3, "grey")
    assert type(pickle.loads(pickle.dumps(matches))) is list
    assert matches == list(matches) == library.similar(library.paths[0], 3, "grey")
    assert matches[:2]._repr_html_().count("<img") == 2


def test_a_notebook_shows_thumbnails_and_keeps_names_as_text(tmp_path, monkeypatch):
    nbclient, nbformat = map(pytest.importorskip, ("nbclient", "nbformat"))
    pytest.importorskip("pandas")
    photos, name = write(tmp_path / "photos", range(3)), allowed("<img src=x onerror=f()>&.png")
    (photos / name).write_bytes((photos / "0.png").read_bytes())
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    cells = [
        "import imgsom, pandas\nlibrary = imgsom.Library('library', workers=1)\n"
        "class Corner(imgsom.Extractor):\n    def extract(self, picture): return picture[0, 0]\n"
        "library.index('photos', extractor=Corner());",
        "(matches := library.similar('photos/1.png', extractor='corner'))",
        "(groups := library.duplicates())",
        "print([pandas.DataFrame(one).shape[0] for one in (matches, groups)])",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.execute(notebook, cwd=tmp_path, timeout=60)
    matches, groups, shapes = (cell.outputs[-1] for cell in notebook.cells[1:])
    assert matches.data["text/html"].count("<img") == groups.data["text/html"].count("<img") == 2
    assert "&amp;.png" in groups.data["text/html"]
    assert json.loads(shapes.text) == [2, 1]


def test_the_examples_for_notebooks_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IMGSOM_LIBRARY", "library")
    Image.open(write(tmp_path / "photos", range(9)) / "0.png").rotate(90).save("photos/beach.jpg")
    names = manual.run_python("Searching", "Vectors made elsewhere", "Your own extractor")
    assert [len(names[name]) for name in ("matches", "alike", "nearest")] == [5, 9, 9]
    np.save("vectors.npy", VECTORS[:10])
    (tmp_path / "paths.txt").write_text("\n".join(names["paths"]))
    manual.run_commands("python", "Vectors made elsewhere")
