import io
from pathlib import Path

import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.optimize import linprog

import imgsom
from fixtures.photos import draw, fill, put
from imgsom import ImageError, InputError, Library
from imgsom.features import palette, sketch
from imgsom.library import Filter
from imgsom.library.maps import scan_tables
from imgsom.library.search import ranking
from imgsom.library.search.inputs import read_canvas, read_colours

RED, GREEN, BLUE, WHITE = (221, 34, 34), (34, 170, 34), (34, 34, 221), (255, 255, 255)
STRIPES = {
    "red": [RED],
    "green": [GREEN],
    "mostly-red": [RED, RED, RED, BLUE],
    "mostly-blue": [BLUE, BLUE, BLUE, RED],
    "blue-over-green": [BLUE, GREEN],
    "green-over-blue": [GREEN, BLUE],
    "red-over-white": [RED, WHITE],
    "purple": [(128, 34, 128)],
}


def stripes(colours, width=96):
    return np.uint8(colours).repeat(64 // len(colours), axis=0)[:, None].repeat(width, axis=1)


def names(matches):
    return [Path(match.path).stem for match in matches]


@pytest.fixture(scope="module")
def flags(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flags")
    for name, colours in STRIPES.items():
        Image.fromarray(stripes(colours)).save(folder / f"{name}.png")
    with Library(tmp_path_factory.mktemp("library"), workers=1) as library:
        library.index(folder)
        yield library


@pytest.mark.parametrize(
    ("colours", "expected"),
    [
        ("#d22", ["red", "mostly-red", "red-over-white", "mostly-blue"]),
        (["#d22:75", "#22d:25"], ["mostly-red"]),
        (["#d22:25", "#22d"], ["mostly-blue"]),
        ([("#d22", 50), ("white", 50)], ["red-over-white"]),
        (["purple"], ["purple"]),
    ],
)
def test_colours_and_their_shares_decide(flags, colours, expected):
    assert names(flags.find_colours(colours, len(expected))) == expected


def test_what_the_shares_leave_may_be_any_colour(flags):
    matches = flags.find_colours(["#2a2:40"], 4)
    assert set(names(matches[:3])) == {"green", "blue-over-green", "green-over-blue"}
    assert matches[2].distance < 0.05 < 0.5 < matches[3].distance


def test_matches_lie_on_the_map_and_relate_to_the_best(flags):
    matches, photo_map = flags.find_colours("#d22", 100, extractor="rgb"), flags.map("rgb")
    contents = np.array([flags.photo(match.id).content for match in matches])
    assert [match.cell for match in matches] == photo_map.cells_of(contents).tolist()
    assert [m.relation == "same" for m in matches] == [m.cell == matches[0].cell for m in matches]
    assert len(matches) == len(STRIPES)


@pytest.mark.parametrize(
    "spelling",
    [
        ["#DD2222:60%", " #2222dd = 40 "],
        ["d22:0.6", "22d:.4"],
        ["rgb(221, 34, 34):60", "#22d"],
        [("#d22", 300), ["#22d", np.float32(200)]],
        [("#d22", None), ("#22d", 0.4)],
    ],
)
def test_spellings_of_one_wish(spelling):
    wanted = read_colours(spelling)
    assert wanted.shares == pytest.approx([0.6, 0.4])
    assert wanted.colours == pytest.approx(palette.to_lab(np.array([RED, BLUE])))


@pytest.mark.parametrize(
    ("colours", "cause"),
    [
        ([], "1 to 5"),
        (["red"] * 6, "1 to 5"),
        (["#12"], "not a colour"),
        (["rgb(999,0,0)"], "not a colour"),
        (["red:0"], "above 0"),
        (["red:nan"], "above 0"),
        (["red:33,3"], "33,3"),
        (["red:100", "blue"], "nothing for blue"),
        ([(1, 2, 3)], "a pair"),
    ],
)
def test_bad_colours_are_refused(flags, colours, cause):
    with pytest.raises(InputError, match=cause):
        flags.find_colours(colours)


@given(st.integers(0, 10**6), st.integers(1, 5), st.floats(0.2, 1))
def test_transport_is_close_to_the_linear_programme(seed, wanted, total):
    rng = np.random.default_rng(seed)
    supply, demand = rng.dirichlet(np.ones(16)), total * rng.dirichlet(np.ones(wanted))
    costs = rng.random((16, wanted))
    flows = palette._transport(supply[None], demand, costs[None])[0]
    best = linprog(
        costs.ravel(),
        np.kron(np.eye(16), np.ones(wanted)),
        supply + 1e-9,
        np.kron(np.ones(16), np.eye(wanted)),
        demand,
    )
    assert flows.sum(axis=0) == pytest.approx(demand, rel=1e-4)
    assert (flows * costs).sum() == pytest.approx(best.fun, abs=0.03)


def test_a_sketch_tells_layouts_of_the_same_colours_apart(flags):
    assert names(flags.find_sketch(stripes([BLUE, GREEN], 20), 1)) == ["blue-over-green"]
    assert names(flags.find_sketch(stripes([GREEN, BLUE], 300), 1)) == ["green-over-blue"]


@pytest.mark.parametrize("hidden", [WHITE, BLUE])
@pytest.mark.parametrize("as_file", [False, True])
def test_transparent_parts_do_not_count(flags, hidden, as_file):
    canvas = stripes([(*RED, 255), *[(*hidden, 0)] * 3])
    if as_file:
        Image.fromarray(canvas).save(canvas := io.BytesIO(), "PNG")
        canvas.seek(0)
    matches = flags.find_sketch(canvas, 4)
    assert set(names(matches[:3])) == {"red", "mostly-red", "red-over-white"}
    assert matches[2].distance < 0.03 < 0.2 < matches[3].distance


def test_a_files_thin_paint_keeps_its_colour(tmp_path):
    Image.fromarray(stripes([(*RED, 128), (*BLUE, 255)], 512)).save(tmp_path / "sketch.png")
    with imgsom.Library(tmp_path / "library", isolated=True) as library:
        canvas = read_canvas(library._context, tmp_path / "sketch.png").astype(int)
    assert np.abs(canvas[[0, -1], 0] - [(*RED, 128), (*BLUE, 255)]).max() <= 2


def test_a_full_sketch_is_measured_by_haar_coefficients():
    picture = np.asarray(draw(1, (64, 64)))
    painted = sketch.Sketch(np.dstack([picture, np.full((64, 64), 255, np.uint8)]))
    noise = np.random.default_rng(0).integers(-3, 6, (16, 16, 3))
    stored = np.uint8(sketch.describe_layout(picture) + noise)
    means = picture.reshape(16, 4, 16, 4, 3).mean(axis=(1, 3))
    gaps = palette.lab_from_bytes(stored) - palette.to_lab(means)
    expected = 0
    for weight in (0.25, 0.5, 1, 1):
        coarse, details = pywt.dwt2(gaps, "haar", axes=(0, 1))
        expected += weight * np.abs(pywt.idwt2((None, details), "haar", axes=(0, 1))).mean()
        gaps = coarse / 2
    expected += 0.6 * np.abs(gaps).mean()
    assert painted.distances(stored.reshape(1, -1)) == pytest.approx([expected * 0.03], rel=1e-3)


def test_the_rough_distance_is_what_palettes_lack_of_each_colour():
    wanted = read_colours(["#d22:50", "teal:20", "white:10"])
    stored = np.array([palette.describe_palette(np.asarray(draw(seed))) for seed in range(9)])

    def roots_of_amounts(colours, shares):
        apart = np.linalg.norm(wanted.colours[:, None] - colours, axis=2)
        return np.sqrt([(1 + (apart / reach) ** 2) ** -2 @ shares for reach in (10, 40)])

    ideal = roots_of_amounts(*wanted)
    found = [roots_of_amounts(palette.lab_from_bytes(p[:3].T), (p[3] / 255) ** 2) for p in stored]
    expected = np.square(np.maximum(ideal - found, 0)).sum(axis=(1, 2))
    expected -= [1e-3 * (close / loose).sum() for close, loose in found]
    rough = palette.RoughPaletteDistance(wanted)(stored.reshape(9, -1).T)
    assert rough == pytest.approx(expected, abs=1e-3)


def test_of_many_with_enough_of_a_colour_the_shortlist_prefers_the_closest_shade():
    pictures = [stripes([(221, 34 + off, 34), WHITE]) for off in (24, 0, 12)]
    columns = np.array([palette.describe_palette(one).ravel() for one in pictures]).T
    rough = palette.RoughPaletteDistance(read_colours("#d22:5"))(columns)
    assert rough[1] < rough[2] < rough[0]


def test_bad_sketches_are_refused(flags, tmp_path):
    with pytest.raises(InputError, match="a sketch is a path"):
        flags.find_sketch(7)
    with pytest.raises(InputError, match="empty"):
        flags.find_sketch(np.zeros((9, 9, 4), np.uint8))
    with pytest.raises(InputError, match="uint8"):
        flags.find_sketch(np.zeros((9, 9)))
    with pytest.raises(ImageError, match="not a picture"):
        flags.find_sketch(io.BytesIO(b"hello"))
    with pytest.raises(ImageError, match=r"absent\.png"):
        flags.find_sketch(tmp_path / "absent.png")


@pytest.mark.parametrize("spot", [(0, 0), (599, 599), (300, 2)])
def test_one_dot_is_a_sketch(flags, spot):
    canvas = np.zeros((600, 600, 4), np.uint8)
    canvas[spot] = (128, 34, 128, 255)
    assert names(flags.find_sketch(canvas, 1)) == ["purple"]


def test_an_empty_library_has_no_matches(library):
    library.prepare_asking()
    assert library.find_colours("red") == library.find_sketch(stripes([RED])) == []


def test_the_shortlist_follows_additions_removals_and_filters(library, photos, monkeypatch):
    monkeypatch.setattr(scan_tables, "_PAGE", 16)
    monkeypatch.setattr(ranking, "_SHORTLIST", 8)
    paths = fill(photos, 80)

    def best(seed, **options):
        picture = np.asarray(draw(seed))
        quarters = (
            picture.reshape(2, 32, 2, 48, 3).mean(axis=(1, 3)).astype(np.uint8).reshape(-1, 3)
        )
        colours = ["#" + bytes(colour).hex() for colour in quarters]
        found = (
            library.find_sketch(picture, 1, **options),
            library.find_colours(colours, 1, **options),
        )
        return {match.path for [match] in found}

    library.index(photos)
    paths[3].unlink()
    library.index()
    library.prune()  # before the first use, so the base holds a row that has no picture
    assert [best(seed) for seed in (0, 40, 79)] == [{str(paths[seed])} for seed in (0, 40, 79)]
    assert str(paths[3]) not in best(3)

    added = put(photos / "new.jpg", 100)
    library.index()
    assert len(library.map().blocks[1]) == 1
    assert best(100) == {str(added)}
    assert best(100, where=Filter(name="0017")) == {str(paths[17])}
    assert library.find_colours("red", where=Filter(name="nothing")) == []

    fill(photos, 10, first=200)
    library.index()
    assert best(205) == {str(photos / "0205.jpg")}
