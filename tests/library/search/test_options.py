import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import imgsom
from fixtures import search_scores as benchmark
from fixtures.photos import draw, fill, ids_by_path
from imgsom import InputError, Library, NotFoundError
from imgsom.features.lab import Lab
from imgsom.images import unpack
from imgsom.library import Filter
from imgsom.library.maps import scan_tables
from imgsom.library.search import balance, space
from imgsom.library.search.inputs import read_region


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    paths = fill(tmp_path_factory.mktemp("photos"), 90)
    with Library(tmp_path_factory.mktemp("library"), workers=1) as library:
        library.index(paths[0].parent, extractor="lab")
        yield library, list(map(str, paths))


def paths_of(matches):
    return [match.path for match in matches]


def test_with_no_options_find_is_similar(filled):
    library, paths = filled
    assert library.find(paths[0], 7) == library.similar(paths[0], 7)


def test_each_quarter_of_a_collage_finds_its_photo(filled, tmp_path):
    library, paths = filled
    collage = np.vstack([np.hstack([draw(1), draw(2)]), np.hstack([draw(3), draw(4)])])
    Image.fromarray(collage).save(file := tmp_path / "collage.png")
    quarters = [(0, 0, 0.5, 0.5), (0.5, 0, 1, 0.5), (0, 0.5, 0.5, 1), (0.5, 0.5, 1, 1)]
    for region, expected in zip(quarters, paths[1:5], strict=True):
        with file.open("rb") as stream:
            for source in (collage, file, stream):
                assert paths_of(library.find(source, 1, region=region)) == [expected]


def test_a_region_is_cut_from_the_original_unless_that_is_gone_or_changed(library, photos):
    fill(photos, 3)
    draw(7, (1024, 768)).save(large := photos / "large.jpg")
    library.index(photos)
    id = ids_by_path(library)[str(large)]

    def cut():
        query = read_region(library._context, id, (0.25, 0.5, 0.5, 0.75))
        assert query.own == {id}
        return unpack(query.packed)

    sharp = cut()
    assert sharp.shape == (192, 256, 3)
    draw(8, (1024, 768)).save(large)
    assert cut().shape == (48, 64, 3)
    large.unlink()
    assert cut().mean(axis=(0, 1)) == pytest.approx(sharp.mean(axis=(0, 1)), abs=2)
    assert len(library.find(large, region=(0.5, 0.5, 0.5001, 0.5001))) == 3


@pytest.mark.parametrize(
    "region", [(0, 0, 0, 1), (0.6, 0, 0.4, 1), (0, 0, 50, 50), (0, 0, 1), "left", (0, 0, 1, np.nan)]
)
def test_a_bad_region_is_refused(filled, region):
    with pytest.raises(InputError, match="fractions from 0 to 1"):
        filled[0].find(filled[1][0], region=region)


def test_marks_pull_and_push_and_are_left_out(library, photos):
    for level in range(0, 256, 8):
        ramp = np.clip(level + np.arange(-48, 48), 0, 255).astype(np.uint8)
        Image.fromarray(np.tile(ramp, (64, 1))).save(photos / f"{level}.png")
    shutil.copy(photos / "144.png", photos / "144.copy.png")
    library.index(photos, extractor="lab")

    def levels(source, k, **marks):
        marks = {name: [photos / f"{n}.png" for n in ns] for name, ns in marks.items()}
        found = library.find(source and photos / f"{source}.png", k, extractor="lab", **marks)
        assert [m.distance for m in found] == sorted(m.distance for m in found)
        return [int(Path(match.path).name.split(".")[0]) for match in found]

    assert max(levels(128, 2, less=[144])) < 128 < min(levels(128, 2, less=[112]))
    assert 144 not in levels(128, 99, more=[144])
    assert len(levels(128, 99, more=[144], less=[0])) == 29
    # Two unlike favourites: the answers lie around each, and not halfway between them.
    around = levels(None, 6, more=[56, 200], less=[128])
    assert {level < 128 for level in around} == {True, False}
    assert all(abs(level - 128) > 48 for level in around)


def test_bad_marks_are_refused(filled):
    library, paths = filled
    with pytest.raises(InputError, match="start from"):
        library.find(less=[1])
    with pytest.raises(NotFoundError):
        library.find(paths[0], more=[10**6])
    with pytest.raises(InputError, match="at most 200"):
        library.find(more=[1] * 201)


@pytest.fixture
def lab_in_parts(monkeypatch):
    """Hue as the colour and lightness as the structure, which a test can work out alone."""
    monkeypatch.setattr(Lab, "colour_and_structure", lambda _, raw, __: (raw[:, 16:], raw[:, :16]))
    monkeypatch.setattr(balance, "_SPARE", 3)
    monkeypatch.setattr(scan_tables, "_PAGE", 32)


@pytest.mark.parametrize("structure", [0, 0.3, 0.5, 0.9, 1])
def test_balance_ranks_by_the_weighted_distance(filled, lab_in_parts, structure):
    library, paths = filled
    raw = np.array([imgsom.extract(library.picture(p), "lab") for p in paths])
    part, lean = slice(16) if structure > 0.5 else slice(16, 48), abs(2 * structure - 1)
    scale = raw.var(axis=0).sum() / raw[:, part].var(axis=0).sum()
    for query in range(0, 90, 15):
        squares = np.square(raw - raw[query])
        expected = np.sqrt((1 - lean) * squares.sum(1) + lean * scale * squares[:, part].sum(1))
        matches = library.find(paths[query], 5, structure=structure, extractor="lab")
        assert paths_of(matches) == [paths[row] for row in expected.argsort()[1:6]]
        assert [m.distance for m in matches] == pytest.approx(np.sort(expected)[1:6], abs=1e-5)


@pytest.mark.parametrize("options", [{"structure": 0.2}, {"more": [5], "less": [6]}])
def test_rings_and_filters_hold_for_balance_and_marks(filled, lab_in_parts, options):
    library, paths = filled
    marked = {library.photo(id).path for id in (5, 6) if "more" in options}
    for limit in ({"rings": 1}, {"where": Filter(name="00?7.jpg")}):
        plain = library.similar(paths[0], 99, "lab", **limit)
        found = library.find(paths[0], 99, extractor="lab", **limit, **options)
        assert 0 < len(plain) < 89
        assert {(m.path, m.cell, m.relation) for m in found} == {
            (m.path, m.cell, m.relation) for m in plain if m.path not in marked
        }


@pytest.mark.parametrize("name", ["*.jpg", "*1*", "000?.jpg", "0080.jpg"])
def test_a_filter_gives_the_same_whether_or_not_the_map_is_probed_first(filled, monkeypatch, name):
    library, paths = filled
    monkeypatch.setattr(space, "_SCANNED_PER_PROBED", 0)
    for path in paths[::9]:
        options = {"extractor": "lab", "where": Filter(name=name)}
        assert library.find(path, 2, **options) == library.find(path, 2, exact=True, **options)


def test_fusion_can_lean_to_the_same_colours_or_to_the_same_pattern(library, photos):
    fill(photos, 12)
    rows, columns = np.indices((192, 192, 1))[:2]
    patterns = {"stripes": columns // 6 % 2, "halves": rows // 96}
    inks = {"red": [(220, 40, 40), (90, 0, 0)], "blue": [(60, 110, 230), (0, 20, 100)]}
    for pattern, mask in patterns.items():
        for ink, (light, dark) in inks.items():
            Image.fromarray(np.uint8(np.where(mask, light, dark))).save(
                photos / f"{ink} {pattern}.png"
            )
    library.index(photos)
    query = photos / "red stripes.png"
    assert library.can_balance()
    assert paths_of(library.find(query, 1, structure=0)) == [str(photos / "red halves.png")]
    assert paths_of(library.find(query, 1, structure=1)) == [str(photos / "blue stripes.png")]
    outside = library.picture(query)
    assert paths_of(library.find(outside, 1, structure=0.7)) == [str(query)]


def test_balance_needs_an_extractor_with_parts_and_a_weight_in_range(filled):
    library, paths = filled
    assert not library.can_balance("lab")
    with pytest.raises(InputError, match="use fusion"):
        library.find(paths[0], structure=0.5, extractor="lab")
    with pytest.raises(InputError, match="from 0"):
        library.find(paths[0], structure=50)


def test_the_targets_hold_on_wang(shared_data, library):
    library.index(shared_data / "wang")
    paths = sorted(ids_by_path(library))[::34]
    rng = np.random.default_rng(0)

    def means(name):
        rows = [benchmark.MEASURES[name][1](library, path, rng) for path in paths]
        return {key: np.mean([row[key] for row in rows]) for key in rows[0]}

    assert np.mean(list(means("colours").values())) >= 0.85
    assert min(means("sketches").values()) >= 0.9
    feedback = means("feedback")
    assert feedback["more like these, less like those"] > feedback["no feedback"] + 0.05
