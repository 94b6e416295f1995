import csv
import json
import os
import re
import tempfile
from html.parser import HTMLParser
from pathlib import Path

import pytest
from PIL import Image

from imgsom.cli import main
from tests.systems import WINDOWS, allowed

MARKUP = "&lt;img src=x" if WINDOWS else "<img src=x"
ODD_NAME = allowed(f'{MARKUP} onerror="a()">\udcff\n.png')
GREEN = allowed("<b>green")


@pytest.fixture
def compare(tmp_path, monkeypatch, capsys):
    """Reds and greens of equal lightness, which `rgb` tells apart and `grey` cannot."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", tempfile.mkdtemp(dir=tmp_path))
    for label, colour in (("red", (245, 0, 0)), (GREEN, (0, 125, 0))):
        Path("photos", label).mkdir(parents=True)
        for side, name in enumerate(("1.png", "2.png", ODD_NAME), 20):
            Image.new("RGB", (side, side), colour).save(Path("photos", label, name))

    def run(arguments, extractors="--extractors grey,RGB"):
        status = main(["compare", "--workers", "1", *extractors.split(), *arguments.split()])
        return status, *capsys.readouterr()

    return run


def test_the_table_json_and_csv_agree_and_nothing_is_left_behind(compare):
    _, table, _ = compare("photos --query photos/red/1.png")
    assert re.search(r"rgb +1\.000 \(1\.000-1\.000\) +1\.000 .* 0\.200", table)
    assert re.search(r"rank +grey +rgb\n1 .* red[/\\]", table)
    assert re.search(r"label +queries +grey +rgb\n.*green +3 +0\.\d+ +1\.000", table)
    assert re.search(r"Confusion of rgb.*\n.*\n#1 .*green +3 +\.\n#2 +red +\. +3\n", table)
    assert table.splitlines()[-1].startswith("rgb has the highest mAP, clearly above grey: by 0.")
    scores = json.loads(compare("photos --json")[1])["extractors"]
    assert scores[0]["confusion"]["red"] == pytest.approx({"red": 6 / 5, GREEN: 9 / 5})
    assert scores[1]["by_class"]["red"] == pytest.approx(
        {"queries": 3, "map": 1, "p_at_1": 1, "p_at_10": 0.2}
    )
    rows = list(csv.DictReader(compare("photos --csv")[1].splitlines()))
    for found in (scores, rows):
        assert {one["extractor"]: float(one["p_at_1"]) for one in found} == {
            "grey": pytest.approx(2 / 5),
            "rgb": 1,
        }
    assert not Path(os.environ["IMGSOM_LIBRARY"]).exists()
    assert not os.listdir(tempfile.gettempdir())


def test_a_labels_file_or_edited_copies_replace_the_subfolders(compare):
    Path("l.csv").write_text(f"red/1.png;a\n{GREEN}/1.png;a\nred/2.png;b\n{GREEN}/2.png;b\n")
    _, out, err = compare("photos --labels l.csv --json")
    result = json.loads(out)
    assert (result["method"], result["extractors"][1]["p_at_1"]) == ("labels file", 0)
    assert "without a label: 2" in err
    assert "16 edited copies" in compare("photos --edited-copies --queries 16")[1]


def test_splits_are_not_taken_for_classes(compare):
    for path in list(Path("photos").glob("*/*")):
        split = "test" if path.name == "1.png" else "train"
        os.renames(path, Path("photos", split, path.parent.name, path.name))
    assert f"2 labels from subfolders ({GREEN}, red)" in compare("photos", "--extractors rgb")[1]


@pytest.mark.parametrize("options", ["--query photos/red/1.png", "--edited-copies --queries 8"])
def test_the_report_is_one_page_in_which_names_stay_text(compare, options):
    for _ in range(2):  # it replaces its own report
        assert compare(f"photos --report r.html {options}")[0] == 0
    page = Path("r.html").read_text(encoding="utf-8")
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page)
    assert [tag for tag, _ in tags if tag in ("polyline", "img")] == ["polyline"] * 2 + ["img"] * 2
    assert [tag for tag, _ in tags].count("details") == (0 if "edited" in options else 2)
    links = [found[name] for _, found in tags for name in ("src", "href") if name in found]
    assert all(link.startswith("data:") for link in links)
    assert not re.findall(r"url\((?!data:)|<b>green", page)
    shown = [found for _, found in tags if "photo" in found.get("class", "").split()]
    assert any(MARKUP in found["title"] for found in shown)
    assert all(f".{found['class'].split()[1]} {{" in page for found in shown)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent", "no such folder"),
        ("photos --extractors nope", "choose from"),
        ("photos --extractors ,", "at least one"),
        ("photos --labels absent.csv", "cannot read the labels"),
        ("photos --labels mine.html", "two labels or more"),
        ("photos --labels photos/red/1.png", "1.png"),
        ("photos --query mine.html", "not a picture"),
        ("photos --report photos/red/1.png", "must end in .html"),
        ("photos --report mine.html", "choose another name"),
        ("photos --json --csv", "does not go with"),
        ("photos --queries 0", "1 or more"),
    ],
)
def test_errors_take_one_line_and_change_nothing(compare, arguments, cause):
    Path("mine.html").write_text("red/1.png,a\n")
    status, out, err = compare(arguments)
    assert (status, out) == (1, "")
    assert cause in err.splitlines()[-1]
    assert Path("mine.html").read_text() == "red/1.png,a\n"
