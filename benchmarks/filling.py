"""Adding wang in pieces, against all at once: `python -m benchmarks.filling`.

The pieces are in the order of the classes, so that each brings photos of a new kind.
"""

import shutil
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

import imgsom
from benchmarks.crops import shared_data
from benchmarks.timing import header, row
from imgsom.evaluate.metrics import judge
from imgsom.library.maps import build

WAYS = {
    "all at once": ([1000], True),
    "10 folders": ([100] * 10, True),
    "a folder of 800, then two of 100": ([800, 100, 100], True),
    "40 folders": ([25] * 40, True),
    "9 batches into one folder": ([112] * 9, False),
}


def scores(library, classes):
    """mAP, P@1 and P@10 by exact distances, and the map's quantization error."""
    photos, photo_map = library.photos(), library.map()
    vectors = photo_map.vectors_of(np.array([photo.content for photo in photos]))
    labels = np.array([classes[Path(photo.path).name] for photo in photos])
    judged = []
    for vector, label in zip(vectors, labels, strict=True):
        distances = np.linalg.norm(vectors - vector, axis=1)
        order = np.argsort(distances)[1:]
        is_right = labels[order] == label
        judged.append(judge(distances[order], is_right, is_right.sum()).measures)
    return *np.mean(judged, axis=0), photo_map.column("errors").mean()


def filled(home, paths, sizes, in_new_folders):
    """The library, and how many pictures all its trainings covered."""
    library, train = imgsom.Library(home / "library"), build.MapMaker.train
    with mock.patch.object(build.MapMaker, "train", autospec=True, side_effect=train) as spy:
        for number, piece in enumerate(np.split(np.array(paths), np.cumsum(sizes)[:-1])):
            folder = home / f"photos-{number if in_new_folders else 0}"
            folder.mkdir(exist_ok=True)
            for path in piece:
                shutil.copy(path, folder)
            library.index(folder)
    return library, sum(len(call.args[1]) for call in spy.call_args_list)


if __name__ == "__main__":
    paths = sorted((shared_data() / "wang").rglob("*.jpg"))
    classes = {path.name: path.parent.name for path in paths}
    header("Added as", "mAP", "P@1", "P@10", "Quantization", "Last training", "All trainings")
    for name, way in WAYS.items():
        with tempfile.TemporaryDirectory() as home:
            library, spent = filled(Path(home), paths, *way)
            with library:
                figures = (f"{score:.3f}" for score in scores(library, classes))
                row(name, *figures, library.map().training.pictures, spent)
