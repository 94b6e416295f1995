"""Answers before the tables are made."""

import json
import shutil

import numpy as np
import pytest

from fixtures.photos import draw, fill
from imgsom import Filter, Library
from imgsom.cli import main
from imgsom.library import Described
from imgsom.library.search import balance, colour_sketch, ranking
from imgsom.library.storage.kinds import COLOURS, PREVIEWS
from tests.server.conftest import served

COUNT, FEW = 80, 16
PICTURE = np.asarray(draw(33))
QUARTERS = PICTURE.reshape(2, 32, 2, 48, 3).mean(axis=(1, 3)).astype(np.uint8).reshape(-1, 3)
COLOUR_NAMES = ["#" + bytes(colour).hex() for colour in QUARTERS]
WAYS = {
    "colours": lambda library, k, **options: library.find_colours(COLOUR_NAMES, k, **options),
    "sketch": lambda library, k, **options: library.find_sketch(PICTURE, k, **options),
    "balance": lambda library, k, **options: library.find(PICTURE, k, structure=0.3, **options),
}


@pytest.fixture(scope="module")
def _indexed(tmp_path_factory):
    home = tmp_path_factory.mktemp("quick")
    fill(home / "photos", COUNT)
    with Library(home / "library", workers=1) as library:
        library.index(home / "photos")
    return home / "library"


@pytest.fixture
def library(_indexed, tmp_path, monkeypatch):
    """With no table, and too large to make one at once."""
    monkeypatch.setattr(colour_sketch, "_DESCRIBED_AT_ONCE", FEW)
    monkeypatch.setattr(colour_sketch, "_IDS_A_TASK", 32)
    monkeypatch.setattr(balance, "_READ_AT_ONCE", FEW)
    monkeypatch.setattr(balance, "_SPARE", 3)
    monkeypatch.setattr(ranking, "_SHORTLIST", 8)
    with Library(shutil.copytree(_indexed, tmp_path / "library"), workers=1) as library:
        yield library


def described_count(library):
    return len(library._context.derived.store(COLOURS).keys())


@pytest.mark.parametrize("ask", WAYS.values(), ids=WAYS)
def test_a_quick_answer_has_true_distances_and_says_what_it_covers(library, ask):
    quick = ask(library, 3, quick=True)
    assert quick.described == Described(COUNT, COUNT, FEW)
    assert described_count(library) <= FEW and not library.is_prepared(asking=True)
    assert quick[0].path.endswith("0033.jpg")

    whole = ask(library, COUNT)
    assert whole.described == Described(COUNT, COUNT, COUNT)
    distances = {match.id: match.distance for match in whole}
    assert [m.distance for m in quick] == pytest.approx([distances[m.id] for m in quick], abs=1e-5)
    assert ask(library, 3, quick=True).described == whole.described


@pytest.mark.parametrize("ask", WAYS.values(), ids=WAYS)
def test_filters_hold_and_a_narrow_one_needs_no_table(library, ask):
    narrow = ask(library, 99, where=Filter(name="001?.jpg"))
    assert len(narrow) == 10 and narrow.described.final == COUNT
    assert described_count(library) <= 10 and not library.is_prepared(asking=True)
    wide = ask(library, 3, where=Filter(name="*1*"), quick=True)
    assert len(wide) == 3 and all("1" in match.path[-8:] for match in wide)
    assert wide.described.final < COUNT


def test_marks_with_a_balance_are_quick_too(library):
    found = library.find(more=[5], less=[6], k=2, structure=0.8, quick=True)
    assert len(found) == 2 and found.described.final < COUNT


def test_lost_previews_cost_only_the_guess(library):
    library._context.derived.store(PREVIEWS).delete()
    assert len(library.find_colours("red", 3, quick=True)) == 3


def test_the_command_is_complete_or_says_that_it_is_not(library, capsys):
    command = ["similar", "--colour=red", "-k3", "--json", "--library", str(library.folder)]
    for options, note in ((["--quick"], f"the likeliest {FEW} of {COUNT} photos"), ([], "")):
        assert main(command + options) == 0
        out, err = capsys.readouterr()
        assert len(json.loads(out)) == 3
        assert note in err and ("likeliest" in err) == bool(note)


def test_a_request_is_complete_or_says_that_it_is_not(library):
    with served(library.folder) as client:

        def final(path):
            counts = client.get(f"/api/{path}&k=2").headers["Imgsom-Described"]
            return int(counts.removeprefix(f"photos={COUNT}, coarse={COUNT}, final="))

        assert final("images/1/similar?structure=0.8&quick=true") == FEW
        assert final("images/1/similar?structure=0.8") == COUNT
        assert described_count(library) == 0  # a balance does not wait for the colours
        assert final("search/colours?colour=red&quick=true") == FEW
        assert final("search/colours?colour=red") == COUNT
        assert final("search/colours?colour=red&quick=true") == COUNT
