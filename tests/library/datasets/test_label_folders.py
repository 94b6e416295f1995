import pytest

from imgsom.library.datasets.label_folders import read_subfolders

# Each folder below /p, then its label and its split.
LAYOUTS = {
    "classes": ["cat cat -", "cat/old cat -", "car car -", ". - -"],
    "one folder": ["only - -"],
    "splits": ["train/cat cat train", "train/dog dog train", "Val/cat cat val", "test - test"],
    "one split": ["train/cat cat train", "train/dog dog train"],
    "splits alone": ["train - train", "test - test"],
    "a class named train": ["car car -", "train train -", "boat boat -"],
    "both": ["train/train train train", "train/car car train", "test/train train test"],
    "classes first": ["cat/train cat train", "cat/test cat test", "dog/train dog train"],
    "further down": [
        "seg_train/seg_train/sea sea seg_train",
        "seg_train/seg_train/street street seg_train",
        "seg_test/seg_test/sea sea seg_test",
        "val/images - val",
    ],
    "beside the splits": ["train/a a train", "train/b b train", "valid/a a valid", "extra - -"],
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts_of_public_data_sets(layout):
    rows = [row.split() for row in layout]
    paths = [f"/p/{folder}/1.jpg".replace("/./", "/") for folder, _, _ in rows]
    found = read_subfolders(paths, "/p")
    said = [[found.labels.get(path, "-"), found.splits.get(path, "-")] for path in paths]
    assert said == [row[1:] for row in rows]


def test_only_the_folder_itself_and_what_is_in_it_can_be_a_split():
    paths = ["/test/p/cat/1.jpg", "/test/p/dog/1.jpg"]
    assert read_subfolders(paths, "/test/p").splits == {}
    assert set(read_subfolders(paths, "/test").splits.values()) == {"test"}
