import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fixtures.photos import draw, fill, ids_by_path, put
from imgsom import Extractor, ExtractorError, InputError, Library
from imgsom.evaluate import compare, scoring, trials
from imgsom.evaluate.edits import EDITS
from imgsom.features import get_extractor
from imgsom.features.grey import Grey
from imgsom.features.haar import Haar
from imgsom.library.maps import nearest as search


def label(path):
    return Path(path).parent.name


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Labels that follow brightness loosely, a twin, a label with one photo, and loose photos."""
    folder = tmp_path_factory.mktemp("mixed")
    for seed in range(60):
        put(
            folder / f"level{np.searchsorted([110, 145], np.mean(draw(seed)))}" / f"{seed}.jpg",
            seed,
        )
    first = min(folder.glob("level2/*"))
    shutil.copy(first, first.with_name("twin.jpg"))
    put(folder / "single/100.jpg", 100)
    fill(folder, 4, first=200)
    return folder


def test_scores_are_those_of_the_rankings_that_similar_gives(mixed, tmp_path):
    result = compare(mixed, ["lab"], workers=1)
    [score] = result.extractors
    with Library(tmp_path / "library", workers=1) as library:
        library.index(mixed, extractor="lab")
        asking = [path for path in ids_by_path(library) if label(path).startswith("level")]

        def rights(path, rings=None):
            found = [label(match.path) for match in library.similar(path, 99, "lab", rings)]
            return np.array([name == label(path) for name in found if name != mixed.name], bool)

        for retrieval, rings in ((score, None), (score.strict, 1)):
            rows = []
            for path in asking:
                hits = rights(path, rings)
                precisions = hits.cumsum() / np.arange(1, len(hits) + 1)
                average = precisions[hits].sum() / rights(path).sum()
                rows.append((average, hits[:1].sum(), hits[:10].sum() / 10))
            found = retrieval.map, retrieval.p_at_1, retrieval.p_at_10
            # Far down a ranking, two distances can tie in float32.
            assert found == pytest.approx(tuple(np.mean(rows, axis=0)), abs=1e-4)
        firsts = Counter()
        for path in asking:
            found = (label(match.path) for match in library.similar(path, 9, "lab"))
            firsts[label(path), next(name for name in found if name != mixed.name)] += 1
        assert {(a, b): n for a, row in score.confusion.items() for b, n in row.items()} == firsts
        assert list(score.by_class) == ["level0", "level1", "level2"]
        for name, own in score.by_class.items():
            assert own.p_at_1 == pytest.approx(firsts[name, name] / own.queries)
        total = sum(own.map * own.queries for own in score.by_class.values())
        assert total / len(asking) == pytest.approx(score.map)
        photo_map = library.map("lab")
        assert score.quantization_error == pytest.approx(photo_map.column("errors").mean(), 1e-3)
    assert score.strict.map < score.map < 1
    assert score.map_interval[0] < score.map < score.map_interval[1]
    assert (result.method, result.photos, result.queries) == ("subfolders", 66, 61)
    assert score.dimensions == 48
    for remark in ("identical to another: 1", "without a label: 4", "such as 'single': 1"):
        assert any(remark in note for note in result.notes)


def test_what_the_default_search_misses_costs_its_score(mixed, monkeypatch):
    def missing_the_best(photo_map, vector, k, **options):
        found = search.nearest(photo_map, vector, k if options else k + 20, **options)
        return found if options else search.Nearest(*(c[20:] for c in found))

    whole = compare(mixed, "lab", workers=1).extractors[0]
    monkeypatch.setattr(scoring, "nearest", missing_the_best)
    assert compare(mixed, "lab", workers=1).extractors[0].p_at_10 < whole.p_at_10 - 0.05


@pytest.mark.parametrize("distinct_bytes", [True, False])
def test_pictures_that_all_look_the_same_score_as_chance(tmp_path, distinct_bytes):
    for number in range(8):
        path = put(tmp_path / "p" / "ab"[number // 4] / f"{number}.jpg", 0)
        path.write_bytes(path.read_bytes() + bytes(number * distinct_bytes))
    [score] = compare(tmp_path / "p", "rgb", workers=1).extractors
    assert score.p_at_1 == pytest.approx(3 / 7 if distinct_bytes else 1 / 2)
    assert score.purity == 0.5
    assert score.confusion["a"] == pytest.approx({"a": 4 * score.p_at_1, "b": 4 - 4 * score.p_at_1})


def test_a_sample_of_queries_owes_nothing_to_names(mixed, tmp_path, monkeypatch):
    monkeypatch.setattr(trials, "_MOST_PAIRS", 66 * 20)
    monkeypatch.setattr(trials, "_LEAST_QUERIES", 1)
    for path in mixed.rglob("*.jpg"):
        target = tmp_path / "p" / path.parent.relative_to(mixed) / f"{path.stem[::-1]}x.jpg"
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target)
    first, second = (compare(folder, "grey", workers=1) for folder in (mixed, tmp_path / "p"))
    assert first.queries == 20
    assert first.extractors[0].map_interval == second.extractors[0].map_interval


def test_without_labels_it_looks_for_edited_copies_and_says_so(tmp_path):
    fill(tmp_path / "p/only", 30)
    result = compare(tmp_path / "p", "grey,lab", queries=120, workers=1)
    grey, lab = result.extractors
    assert (result.method, result.queries, lab.purity) == ("edited copies", 120, None)
    assert "edited copies" in result.summary
    assert list(lab.p_at_1_by_edit) == list(EDITS)
    assert lab.by_class == lab.confusion == {}
    assert grey.p_at_1_by_edit["screenshot"] < 0.5 < 0.9 < lab.p_at_1_by_edit["thumbnail"]
    assert lab.map < 0.9
    assert lab.p_at_1 == pytest.approx(np.mean(list(lab.p_at_1_by_edit.values())))
    assert result.leader == "lab"
    for example in result.examples:
        assert [a.is_right for a in example.answers["lab"]] == [
            answer.path == example.query.path for answer in example.answers["lab"]
        ]


def test_two_photos_of_one_pixel_are_enough_and_one_is_not(tmp_path):
    (tmp_path / "p").mkdir()
    Image.new("RGB", (1, 1), "red").save(tmp_path / "p/red.png")
    (tmp_path / "p/broken.jpg").write_text("no")
    with pytest.raises(InputError, match=r"two photos or more.*broken\.jpg"):
        compare(tmp_path / "p", "rgb", workers=1)
    Image.new("RGB", (1, 1), "blue").save(tmp_path / "p/blue.png")
    result = compare(tmp_path / "p", "rgb", workers=1)
    assert result.extractors[0].p_at_1_by_edit["crop"] == 1
    assert "could not be read: 1" in result.notes[0]


def test_one_that_fails_or_needs_a_model_is_left_out_unless_it_was_named(tmp_path, monkeypatch):
    fill(tmp_path / "p", 3)
    monkeypatch.setattr(Haar, "learn", lambda *_: 1 / 0)
    monkeypatch.setattr(Grey, "model", get_extractor("dino").model)
    monkeypatch.setenv("IMGSOM_MODELS", str(tmp_path / "models"))
    result = compare(tmp_path / "p", queries=8, workers=1)
    compared = {score.extractor for score in result.extractors}
    assert compared >= {"rgb", "lab", "segments"}
    assert not compared & {"haar", "grey", "dino", "siglip"}
    assert not (tmp_path / "models").exists()
    assert any("'haar' failed" in note for note in result.notes)
    with pytest.raises(ExtractorError, match="'haar' failed"):
        compare(tmp_path / "p", "rgb,haar", workers=1)


def test_added_vectors_and_an_object_are_scored_on_the_photos_that_all_cover(tmp_path):
    class Constant(Extractor):
        def extract(self, picture):
            return np.ones(2, np.float32)

    paths = [put(tmp_path / "p" / "ab"[seed % 2] / f"{seed}.jpg", seed) for seed in range(12)]
    with Library(tmp_path / "library", workers=1) as library:
        library.index(tmp_path / "p", extractor="grey")
        library.add_vectors("mine", paths[:8], [[seed % 2, seed / 100] for seed in range(8)])
        with pytest.raises(InputError, match="takes labels"):
            compare(tmp_path / "p", "mine", edited_copies=True, library=library, workers=1)
    result = compare(
        tmp_path / "p", ["Mine", Constant()], query=paths[9], library=library.folder, workers=1
    )
    mine, constant = result.extractors
    assert (result.queries, mine.map, mine.milliseconds, result.leader) == (8, 1, None, "mine")
    assert constant.p_at_1 == pytest.approx(3 / 7)
    assert list(result.query.answers) == ["constant"]
    assert any("lack a vector of mine: 4" in note for note in result.notes)
