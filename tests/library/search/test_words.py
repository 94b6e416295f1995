import json

import numpy as np
import pytest
from PIL import Image

from imgsom import Filter, InputError, Library
from imgsom.cli import main
from imgsom.features import get_extractor
from imgsom.library import Described
from imgsom.library.search import describing, ranking, word_table
from imgsom.library.storage.kinds import vectors_of
from tests.features.tiny_models import use_tiny_model

SIGLIP = get_extractor("siglip")


def write(folder, numbers):
    folder.mkdir(exist_ok=True)
    for number in numbers:
        cells = np.random.default_rng(number).integers(256, size=(3, 3, 3), dtype=np.uint8)
        Image.fromarray(cells).resize((48, 48)).save(folder / f"{number}.png")
    return folder


@pytest.fixture(scope="module")
def _workers(tmp_path_factory):
    with Library(tmp_path_factory.mktemp("library"), workers=1) as library:
        yield library._context.pools


@pytest.fixture
def library(tmp_path, _workers):
    """Of 40 photos, with no model."""
    with Library(tmp_path / "library", workers=1) as library:
        own, library._context.pools = library._context.pools, _workers
        library.index(write(tmp_path / "photos", range(40)), extractor="grey")
        yield library
        library._context.pools = own


@pytest.fixture
def _model(monkeypatch, tmp_path):
    use_tiny_model(monkeypatch, tmp_path / "models")


def plainly(library, words):
    """Every photo's id, and its distance from the words, the nearest first."""
    photos = library.photos()
    vectors = SIGLIP.extract_batch([library.picture(photo.id) for photo in photos])
    distances = np.linalg.norm(vectors - SIGLIP.extract_texts([words]), axis=1)
    return [photos[row].id for row in distances.argsort()], np.sort(distances)


def test_nothing_is_downloaded_until_the_model_is_named(library, no_models):
    with pytest.raises(InputError, match=r"1,505 MB.*index --extractor siglip"):
        library.find_text("a dog")
    assert not no_models.exists()
    assert not library.is_describing()


def test_words_rank_as_the_plain_vectors_do(library, _model, monkeypatch):
    monkeypatch.setattr(ranking, "_SHORTLIST", 0)  # so that the table has to choose
    library.index(extractor="siglip")
    ids, distances = plainly(library, "red flowers")
    matches = library.find_text("Red  flowers", 5)
    assert [match.id for match in matches] == ids[:5]
    np.testing.assert_allclose([match.distance for match in matches], distances[:5], atol=1e-4)
    assert library.mapped() == ["grey", "siglip"]

    library.tag(ids[20:23], "some")
    assert [
        match.id for match in library.find_text("red flowers", where=Filter(tag="some"))
    ] == ids[20:23]
    monkeypatch.setattr(type(SIGLIP), "least_similarity", 1 - distances[2:4].mean() ** 2 / 2)
    assert [one.is_guess for one in library.find_text("red flowers", 5)] == [0, 0, 0, 1, 1]
    for bad in ("", " ", None, "a" * 1001):
        with pytest.raises(InputError):
            library.find_text(bad)


def test_a_picture_draws_the_words_its_way_and_is_left_out(library, _model):
    last = library.find_text("a dog", 40)[-1].id
    [twin] = library.similar(last, 1, "siglip")

    def place(**marks):
        ids = [match.id for match in library.find_text("a dog", 40, **marks)]
        assert len(ids) == 39 and last not in ids
        return ids.index(twin.id)

    assert place(more=last) < place(less=last)


def test_an_interrupted_run_is_searchable_and_goes_on(library, _model, monkeypatch):
    monkeypatch.setattr(describing, "_WORTH_TWO_PASSES", 0)
    monkeypatch.setattr(describing, "_PER_WORKER", 10)
    library.map()

    def describe_until(stop):
        def progress(stage, done, total):
            if (stage, done) == stop:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            library.describe(progress=progress)
        return library.described(), len(library.find_text("a dog", 40))

    assert describe_until((describing.DESCRIBING, 11)) == (Described(40, 10, 0), 10)
    assert describe_until((describing.REFINING, 21)) == (Described(40, 40, 20), 40)
    library.describe()
    assert [match.id for match in library.find_text("a dog", 40)] == plainly(library, "a dog")[0]
    assert not library._context.derived.store(vectors_of(SIGLIP.coarse)).database.path.exists()


def describe_coarsely(library, monkeypatch):
    monkeypatch.setattr(describing, "_WORTH_TWO_PASSES", 0)
    library.map()
    return library.find_text("a dog", 40)


def test_refining_gives_the_first_ten_their_final_distances(library, _model, monkeypatch):
    coarse = describe_coarsely(library, monkeypatch)
    assert coarse.described == Described(40, 40, 0)
    refined = library.find_text("a dog", 40, refine=True)
    assert refined.described == Described(40, 40, 10)
    final = dict(zip(*plainly(library, "a dog"), strict=True))
    expected = {m.id: m.distance for m in coarse} | {m.id: final[m.id] for m in coarse[:10]}
    assert {m.id: m.distance for m in refined} == pytest.approx(expected, abs=1e-4)


def test_a_table_that_is_saved_as_it_grows_finds_the_same(library, _model, monkeypatch):
    for name, value in {"_READ_AT_ONCE": 7, "_MOST_PATCHED": 14, "_ROWS_A_TASK": 16}.items():
        monkeypatch.setattr(word_table, name, value)
    monkeypatch.setattr(ranking, "_SHORTLIST", 0)
    every = describe_coarsely(library, monkeypatch)
    [(_, table)] = library._describer.tables.follow(SIGLIP, library.map())
    assert sum(len(patch.rows) for patch in table.patches) == 40 - 28
    with Library(library.folder) as other:
        assert library.find_text("a dog", 5) == other.find_text("a dog", 5) == every[:5]
    library.describe()
    assert [one.id for one in library.find_text("a dog", 5)] == plainly(library, "a dog")[0][:5]


def test_new_photos_follow_and_forgotten_ones_leave(library, _model, tmp_path, capsys):
    library.describe()
    first = library.find_text("a dog", 1)[0]
    write(tmp_path / "photos", [40])
    (tmp_path / "photos").joinpath(first.path).unlink()
    library.index()
    library.prune()
    assert library.described() == Described(40, 40, 40)
    assert main(["search", "a", "dog", "-k", "99", "--json", "--library", str(library.folder)]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [match["id"] for match in found] == plainly(library, "a dog")[0]
    assert library.check() == []


def test_a_library_whose_model_is_gone_downloads_nothing_by_itself(
    library, monkeypatch, tmp_path, no_models
):
    with monkeypatch.context() as patch:
        use_tiny_model(patch, tmp_path / "models")
        library.index(extractor="siglip")
    write(tmp_path / "photos", [40])
    with pytest.raises(InputError, match="To download it"):
        library.find_text("a dog")
    assert library.index().added == 1
    assert library.check(repair=True) == []
    assert not no_models.exists()
