"""A curator's whole job, on a set with one of each fault."""

import csv
import json
import os
import re
import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

import imgsom
from imgsom import Filter, InputError, Library
from imgsom.cli import main
from tests import manual
from tests.data_sets import ODD_NAME, PLANTED, SWAPPED, shapes, write_data_set


@pytest.fixture(scope="module")
def _audited(tmp_path_factory):
    home = tmp_path_factory.mktemp("audit").resolve()
    data = write_data_set(home / "data")
    (home / "data too").mkdir()
    shutil.copyfile(data / "train/dog/2.jpg", home / "data too/twin.jpg")
    (home / "data too/text.jpg").write_text("not a picture")
    with Library(home / "library", workers=1) as library:
        library.index([data, home / "data too"])
        yield library, data


@pytest.fixture
def library(_audited, monkeypatch):
    """Labelled by its subfolders, with no correction. The set is at `data`."""
    library, data = _audited
    monkeypatch.chdir(data.parent)
    monkeypatch.setenv("IMGSOM_LIBRARY", "library")
    library.restore_labels()
    library.set_labels("data")
    return library


def short(path):
    return Path(path).relative_to(Path("data").resolve()).as_posix()


def label_of(library, name):
    return library.photo(f"data/{name}").label


def test_each_fault_is_found_and_nothing_outside_the_folder(library):
    findings, found = library.audit(Filter("data")), defaultdict(set)
    for one in findings:
        found[one.kind].add(short(one.path))
    assert {kind: found[kind] for kind in PLANTED} == PLANTED
    doubted = {short(one.path): one.suggestion for one in findings if one.kind == "mislabelled"}
    assert dict([*doubted.items()][:2]) == {SWAPPED: "dog", f"test/dog/{ODD_NAME}": "cat"}
    for kind in found.keys() - {"unreadable"}:
        listed = library.photos(Filter("data", flag=kind), order="-score")
        scores = [next(f.score for f in library.findings(one) if f.kind == kind) for one in listed]
        assert {short(one.path) for one in listed} == found[kind]
        assert scores == [one.score for one in findings if one.kind == kind]
    assert library.audit(Filter("data")) == findings
    picked = library.audit(Filter("data", label="CAT", flag="leak"))
    assert [short(one.path) for one in picked] == ["train/cat/1.jpg"]


def test_the_command_is_a_gate_and_keeps_corrections(library, capsys):
    for _ in range(2):  # as when a notebook's cell is run again
        library.set_labels({f"data/{SWAPPED}": "Dog", "data/train/cat/text.jpg": "cat"})
    library.correct_labels(f"data/test/dog/{ODD_NAME}", "dog")
    Path("mine.html").write_text("mine")
    assert main(["audit", "data", "--report", "mine.html"]) == 1
    assert main(["audit", "data", "--fail-on", "leaks"]) == 1
    capsys.readouterr()
    assert main(["audit", "data", "--json", "--fail-on", "Leak, tiny", "--report", "r.html"]) == 3
    printed = capsys.readouterr()
    doubted = [one["path"] for one in json.loads(printed.out) if one["kind"] == "mislabelled"]
    assert not {SWAPPED, f"test/dog/{ODD_NAME}"} & set(map(short, doubted))
    assert "3 labels: cat 18, dog 21, owl 19." in printed.err
    assert label_of(library, SWAPPED) == "dog"
    page = Path("r.html").read_text(encoding="utf-8")
    assert "&amp;lt;b&amp;gt; &#39;copy" in page and ODD_NAME not in page
    assert {link[:5] for link in re.findall(r'(?:src|href)="([^#].*?)"', page)} == {"data:"}
    assert main(["audit", "data", "--report", "r.html", "--fail-on", "tiny", "--label", "cat"]) == 0
    library.restore_labels(f"data/{SWAPPED}")
    assert label_of(library, SWAPPED) == "owl"


def test_a_table_outlasts_an_audit_but_not_another_source(library, tmp_path):
    (tmp_path / "val.txt").write_text("train/cat/2.jpg 7\ntrain/cat/3.jpg 7\n")
    assert library.set_labels(tmp_path / "val.txt").labels["7"] == 2
    library.set_labels("data", replace=False)
    library.set_labels("data/train/cat")  # one class, with no subfolders
    assert [label_of(library, f"train/cat/{n}.jpg") for n in (2, 4)] == ["7", "cat"]
    assert library.splits() == {"test": 11, "train": 47}
    assert "7" not in library.set_labels("data").labels
    with pytest.raises(InputError, match="one label"):
        library.set_labels({"data/train/cat/2.jpg": ["cat", "dog"]})


def test_the_export_has_labels_flags_and_groups(library, tmp_path):
    library.correct_labels("data/train/cat/2.jpg", "=1+1;@x")
    library.correct_labels("data/train/cat/3.jpg", -1.0)
    library.audit(Filter("data"))
    library.export(tmp_path / "t.csv", where=Filter("data"))
    with open(tmp_path / "t.csv", encoding="utf-8-sig", newline="") as file:
        rows = {short(row["path"]): row for row in csv.DictReader(file)}
    assert [rows[f"train/cat/{n}.jpg"]["label"] for n in (2, 3)] == ["'=1+1;'@x", "-1"]
    assert rows["test/owl/smaller.jpg"]["flags"].startswith("duplicate|leak")
    assert {name for name in rows if rows[name]["duplicate_group"]} == PLANTED["leak"]
    assert {row["duplicate_group"] for row in rows.values()} == {"", "1", "2"}
    assert all(row["split"] == name.partition("/")[0] for name, row in rows.items())


def test_no_copy_crosses_a_border_and_the_lists_can_be_read_back(library, tmp_path):
    seen = set()
    for seed in range(6):
        sides = {
            short(a.path): a.split
            for a in library.split((1, 1, 1), seed=seed, where=Filter("data"))
        }
        assert sides["train/cat/1.jpg"] == sides[f"test/dog/{ODD_NAME}"]
        assert sides["train/owl/1.jpg"] == sides["test/owl/smaller.jpg"]
        seen.add(tuple(sides.values()))
    assert len(seen) > 1
    assigned = library.split((1, 1), where=Filter("data"), write_to=tmp_path)
    assert assigned == library.split((1, 0, 1), where=Filter("data"))
    with pytest.raises(InputError, match="exists already"):
        library.split(write_to=tmp_path)
    for name in os.listdir(tmp_path):
        library.set_labels(tmp_path / name)
    assert [(one.label, one.split) for one in library.photos(Filter("data"))] == [
        (one.label, one.split) for one in assigned
    ]


def test_a_sample_by_label_is_even(library):
    library.correct_labels(["data/train/cat/2.jpg"], "rare")
    labels = [pick.label for pick in library.sample(10, by_label=True)]
    assert labels == ["cat", "dog", "owl", "rare", *["cat", "dog", "owl"] * 2]


def test_added_vectors_may_cover_only_some_photos(library):
    photos, rng = library.photos(Filter("data/train")), np.random.default_rng(0)
    kinds = ["dog" if short(one.path) == SWAPPED else one.label for one in photos]
    vectors = 1e4 + np.eye(8)[np.unique(kinds, return_inverse=True)[1]]
    vectors += rng.normal(0, 0.1, vectors.shape)
    vectors[5, 7] += 3
    library.add_vectors("mine", photos, vectors)
    audit = library.full_audit(Filter("data"), extractor="mine")
    doubted = {short(one.path) for one in audit.findings if one.kind == "mislabelled"}
    assert doubted == {SWAPPED, f"test/dog/{ODD_NAME}"}  # a twin shares its vector
    assert next(one.path for one in audit.findings if one.kind == "outlier") == photos[5].path
    assert "without a vector of mine: 10" in audit.notes[-1]


def test_labels_follow_a_move_and_an_edit_voids_a_flag(library):
    library.audit(Filter("data"))
    library.correct_labels("data/train/dog/5.jpg", "puppy")
    soft = Path("data/train/dog/soft.jpg").read_bytes()
    os.rename("data/train/dog/5.jpg", "data/train/dog/moved.jpg")
    shapes("dog", 22).save("data/train/dog/soft.jpg")
    try:
        library.index("data")
        assert label_of(library, "train/dog/moved.jpg") == "puppy"
        assert label_of(library, "train/dog/soft.jpg") == "dog"
        assert library.photo("data/train/dog/soft.jpg").flags == ()
        assert library.count(Filter(flag="blurry")) == 0
    finally:
        Path("data/train/dog/soft.jpg").write_bytes(soft)
        library.index("data")


@pytest.mark.parametrize(
    ("folders", "are_classes"),
    [
        (("2019", "2020", "backup", "shared"), False),
        (("2019-06-01 Rome", "20200301"), False),
        (("100CANON", "101_PANA"), False),
        (("1000", "1001"), True),
        (("2012 Tesla", "2007 Audi"), True),
    ],
)
def test_an_archive_sorted_by_date_has_no_labels_to_doubt(library, tmp_path, folders, are_classes):
    for number, folder in enumerate(folders):
        (tmp_path / folder).mkdir()
        shapes("dog", number + 30).save(tmp_path / folder / "a.jpg")
    library.index(tmp_path)
    try:
        assert bool(library.set_labels(tmp_path, replace=False).labels) == are_classes
        assert set(library.set_labels(tmp_path).labels) == set(folders)
    finally:
        library.remove(tmp_path)


def test_the_manual_runs(library):
    lines = manual.commands("datasets", "Audit", "Split")
    statuses = [manual.status_of(line) for line in lines]
    assert statuses == [3 if "--fail-on" in line else 0 for line in lines]
    names = {"imgsom": imgsom, "library": library}
    exec(*manual.blocks("python", "python", "Data sets"), names)
    assert [short(one.path) for one in names["blurry"]] == [*PLANTED["blurry"]]
    assert label_of(library, short(names["worst"].path)) == names["worst"].suggestion
    assert not PLANTED["damaged"] & {short(a.path) for a in names["lists"] if "too" not in a.path}


def test_no_flag_names_a_forgotten_file(library):
    twin = Path("data too/twin.jpg").resolve()
    library.audit()
    assert "duplicate" in {one.kind for one in library.findings(twin)}
    library.remove("data")
    try:
        assert not any(one.other for one in library.findings(twin))
    finally:
        library.index("data")
