import io

import pytest

from imgsom import InputError
from imgsom.library.datasets import label_table
from imgsom.library.datasets.label_table import LabelsFile
from imgsom.library.datasets.tables import write_csv

FOLDER = "/data/Photos"
PATHS = [f"{FOLDER}/{name}" for name in ("a/1.jpg", "a/2.jpg", "b/Café.png", "b/3.jpg", "b/1.jpg")]
EXPECTED = dict(zip(PATHS, ["cat", "cat", "big, dog"], strict=False))
CLEAN = 'file,label\na/1.jpg,cat\na/2.jpg,cat\nb/Café.png,"big, dog"\n'


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        found = LabelsFile.read(tmp_path / "labels.csv").labelling(FOLDER, PATHS)
        return found.labels, found.notes

    return read


def test_a_table_that_imgsom_wrote_gives_its_labels_back(read):
    labels = dict(zip(PATHS, ["+ve", "-ve", "a;=b", "'tis", "-1"], strict=True))
    write_csv(labels.items(), table := io.StringIO(), ("path", "label"))
    assert read(table.getvalue()) == (labels, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(read, encoding, end):
    assert read(CLEAN.replace("\n", end), encoding) == (EXPECTED, [])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.partition("\n")[2],
        "My labels, June\n\n" + CLEAN + ",\n\n",
        CLEAN + CLEAN,
        "sep=;\nDatei;Klasse;;\na/1.jpg;cat;;\n;;;\na/2.jpg;cat;;\nb/Café.png;big, dog;;",
        "a/1.jpg cat\na/2.jpg   cat\nb/Café.png big, dog\n",
        'file label\na/1.jpg cat\na/2.jpg cat\nb/Café.png "big, dog"\n',
        "cat\ta/1.jpg\ncat\ta/2.jpg\nbig, dog\tb/Café.png",
        ',Path,Note,LABEL\n1,a/1.jpg,x,cat\n2,a/2.jpg,,cat\n3,b/Café.png,y,"big, dog"',
        ' A\\1.JPG , cat \n2.jpg, cat\ncafe\u0301, "big,  dog"\nb/3.jpg,',
        'C:\\old\\a\\1.jpg,cat\nPhotos/a/2.jpg,cat\nfile:///data/Photos/b/Caf%C3%A9.png,"big, dog"',
        './a/1.jpg,cat\n/data/Photos/a/2.jpg,cat\n"b/Café.png","big, dog"',
    ],
)
def test_layouts_that_people_save(read, text):
    assert read(text) == (EXPECTED, [])


def test_numeric_labels_are_not_taken_for_files(read):
    assert read("2,a/1.jpg\n3,a/2.jpg")[0] == {PATHS[0]: "2", PATHS[1]: "3"}


def test_spellings_of_one_label_are_joined_and_said_to_be(read):
    found, [note] = read(CLEAN.replace("2.jpg,cat", "2.jpg,CAT."))
    assert found == EXPECTED
    assert "'cat' and 'CAT.'" in note


def test_rows_without_a_photo_are_reported_and_take_no_other(read):
    found, [note] = read(CLEAN.replace("\n", "\nc/3.jpg,bird\n", 1) + "/data/Photos/c/b/3.jpg,bird")
    assert found == EXPECTED
    assert "2. The first is line 2, 'c/3.jpg'" in note


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no row"),
        ("a/1.jpg\na/2.jpg", "no row"),
        (CLEAN + "1.jpg,bird", "line 5: '1.jpg' may be"),
        (CLEAN + "a/2.jpg,bird", "line 5: .* 'cat' on line 3"),
        (CLEAN.replace('"', ""), "line 4: .* more cells"),
        ('a/1.jpg,"cat\na/2.jpg,cat\n', "quotation mark"),
        ("file,label,split\na/1.jpg,,train\na/2.jpg,,test", "none of labels"),
        ("a/1.jpg,cat,5\na/2.jpg,cat,4", "heading 'label'"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_file_over_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(label_table, "MOST_TABLE_BYTES", 10)
    with pytest.raises(InputError, match="over the limit"):
        read(CLEAN)


@pytest.mark.parametrize(
    "text", ["my cat.jpg 0\ndog.jpg 1\n", "0 my cat.jpg\n1 dog.jpg\n", '"my cat" 0\ndog 1\n']
)
def test_a_list_with_spaces_names_the_folder_that_it_is_named_after(tmp_path, text):
    paths = ["/p/val/my cat.jpg", "/p/val/dog.jpg", "/p/train/x.jpg"]
    paths += ["/p/train/dog.jpg"] if ".jpg" in text else []
    (tmp_path / "val.txt").write_text(text)
    found = LabelsFile.read(tmp_path / "val.txt").labelling("/p", paths)
    assert found.labels == {paths[0]: "0", paths[1]: "1"}


@pytest.mark.parametrize("header", ["", "image,subset,species\n"])
def test_a_column_of_splits_is_no_label(tmp_path, header):
    (tmp_path / "labels.csv").write_text(header + "a/1.jpg,Train,cat\na/2.jpg,test,dog\n")
    found = LabelsFile.read(tmp_path / "labels.csv").labelling(FOLDER, PATHS)
    assert found.labels == {PATHS[0]: "cat", PATHS[1]: "dog"}
    assert found.splits == {PATHS[0]: "train", PATHS[1]: "test"}
