"""Audits of sets with planted faults, beside cleanvision and cleanlab where those are installed.

python -m benchmarks.audit [PART [ARGUMENT...]]

The parts are quality [SIDE...], labels [EXTRACTOR [SET...]], outliers, repeats, split, and
speed [N [PYTHON]].
Only the half of each set that nothing was tuned on is used. SIDE 0 leaves photos as they are.
"""

import contextlib
import io
import sys
import tempfile
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import skimage.data

import imgsom
from benchmarks.photosets import SETS, data_set, half_of
from benchmarks.timing import command, whole_process
from fixtures.faults import FAULTS, SOUND, as_jpeg, drawing, page, read
from imgsom.library.datasets.faults import find_faults
from imgsom.library.datasets.members import members_of
from imgsom.library.datasets.mislabelled import check_labels

PLANTED = 150
CLEANVISION = {"blurry": "blurry", "dark": "dark", "bright": "light", "tiny": "odd_size"}


@contextlib.contextmanager
def library_of(files, extractor=None):
    """`files` are bytes by name."""
    with tempfile.TemporaryDirectory() as work:
        folder = Path(work).resolve() / "set"
        for name, data in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        with imgsom.Library(Path(work, "library")) as library:
            library.index(folder, extractor=extractor)
            yield library, folder


def quality(*sides):
    paths = [path for name in SETS for path in half_of(name, 1)]
    for side in map(int, sides or (0, 128, 64, 32)):
        rng, files = np.random.default_rng(side), {}
        for number, path in enumerate(paths):
            sound = as_jpeg(read(path, side), rng) if side else path.read_bytes()
            files[f"sound/{number}.jpg"] = sound
        for name, plant in ({name: one[1] for name, one in FAULTS.items()} | SOUND).items():
            for number in rng.choice(len(paths), PLANTED, replace=False):
                files[f"{name}/{number}.jpg"] = as_jpeg(plant(read(paths[number], side), rng), rng)
        with library_of(files, "grey") as (library, folder):
            faults = find_faults(library._context, library.contents(), library.contents())
            found = {p.path: {f.kind for f in faults.get(p.content, ())} for p in library.photos()}
            print_shares(f"{side or 'whole'}, imgsom", found)
            if find_spec("cleanvision"):
                print_shares(f"{side or 'whole'}, cleanvision", cleanvision_flags(folder))


def cleanvision_flags(folder):
    from cleanvision import Imagelab

    kinds = CLEANVISION | {"blank": "low_information"}
    with contextlib.redirect_stdout(io.StringIO()):
        lab = Imagelab(str(folder), verbose=False)
        lab.find_issues({name: {} for name in kinds.values()}, n_jobs=1, verbose=False)
    return {
        path: {kind for kind, name in kinds.items() if row[f"is_{name}_issue"]}
        for path, row in lab.issues.iterrows()
    }


def print_shares(title, found):
    """Of planted faults, the share with the right flag; of sound pictures, that with any."""
    hits, sizes = Counter(), Counter()
    for path, kinds in found.items():
        sizes[name := Path(path).parent.name] += 1
        hits[name] += FAULTS[name][0] in kinds if name in FAULTS else bool(kinds)
    shares = (f"{name} {hits[name] / sizes[name]:.1%}" for name in (*FAULTS, "sound", *SOUND))
    print(f"{title}: {', '.join(shares)}", flush=True)


def labels(extractor="fusion", *names):
    """With 5% of the labels swapped, the share of those among as many first findings."""
    for name, side in [(name, side) for name in names or SETS[:2] for side in (0, 32)]:
        rng, paths = np.random.default_rng(0), half_of(name, 1)
        files = {f"{p.parent.name}/{p.name}": as_jpeg(read(p, side), rng) for p in paths}
        with library_of(files, extractor) as (library, _):
            members, photo_map = members_of(library._context, None), library.map(extractor)
            true = np.unique([Path(m.path).parent.name for m in members], return_inverse=True)[1]
            vectors = photo_map.vectors_of(np.array([one.content for one in members]))
            scores = []
            for _ in range(20):
                wrong, given = rng.choice(len(true), len(true) // 20, replace=False), true.copy()
                given[wrong] += rng.integers(1, true.max() + 1, len(wrong))
                given %= true.max() + 1
                swapped = [m._replace(label=str(n)) for m, n in zip(members, given, strict=True)]
                checked = check_labels(
                    library._context, library.extractor(extractor), photo_map, swapped
                )
                ranked = [one.id for one in sorted(checked.findings, key=lambda one: -one.score)]
                hits = np.isin(ranked, [members[row].id for row in wrong])
                ours = hits[: len(wrong)].sum() / len(wrong), hits.sum() / len(wrong)
                scores.append([*ours, len(hits) / len(true), cleanlab_share(vectors, given, wrong)])
            first, listed, length, peer = np.mean(scores, axis=0)
            print(
                f"{name}, {side or 'whole'}: first {first:.1%}, cleanlab {peer:.1%};"
                f" listed {listed:.1%}, in a list of {length:.1%} of the photos",
                flush=True,
            )


def cleanlab_share(vectors, given, wrong):
    if not find_spec("cleanlab"):
        return np.nan
    from cleanlab.rank import get_label_quality_scores
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    model = LogisticRegression(max_iter=1000)
    chances = cross_val_predict(model, vectors, given, cv=5, method="predict_proba")
    return np.isin(np.argsort(get_label_quality_scores(given, chances))[: len(wrong)], wrong).mean()


def outliers():
    rng, frame = np.random.default_rng(1), np.zeros((256, 384, 3), np.uint8)

    def part_of(picture):
        top, left = (rng.integers(length // 2) for length in picture.shape[:2])
        part = picture[top : top + len(picture) // 2, left : left + picture.shape[1] // 2]
        return np.dstack([part] * 3) if part.ndim == 2 else part

    makers = {
        "page": lambda: page(frame, rng),
        "drawing": lambda: drawing(frame, rng),
        "gravel": lambda: part_of(skimage.data.gravel()),
        "galaxies": lambda: part_of(skimage.data.hubble_deep_field()),
        "noise": lambda: rng.integers(256, size=frame.shape, dtype=np.uint8),
    }
    for name, size in [(name, size) for name in SETS[:2] for size in (1, 8)]:
        files = {f"sound/{n}.jpg": path.read_bytes() for n, path in enumerate(half_of(name, 1))}
        sound = len(files)
        for kind, make in makers.items():
            files |= {f"odd/{kind}{n}.jpg": as_jpeg(make(), rng) for n in range(size)}
        with library_of(files) as (library, _):
            found = Counter(
                Path(f.path).parent.name for f in library.audit() if f.kind == "outlier"
            )
            planted = len(files) - sound
            first = sum(Path(one.path).parent.name == "odd" for one in library.outliers(planted))
        print(
            f"{name}, five kinds in clumps of {size}: the audit lists {found['odd']} of {planted}"
            f" and {found['sound'] / sound:.1%} of the rest; `outliers` has {first} first"
        )


def repeats():
    """Copies of training photos in the test split, under another label; then a fresh split."""
    edits = {
        "identical": None,
        "saved again": lambda picture: picture,
        "smaller": lambda picture: cv2.resize(picture, None, None, 0.75, 0.75, cv2.INTER_AREA),
        "mirrored": lambda picture: picture[:, ::-1],
    }
    for side in 0, 64, 32:
        rng, paths = np.random.default_rng(side), half_of("wang", 1)
        files = {f"train/{p.parent.name}/{p.name}": as_jpeg(read(p, side), rng) for p in paths}
        sources = {}
        for number, name in enumerate(rng.choice([*files], 25 * len(edits), replace=False)):
            edit = [*edits][number % len(edits)]
            picture = cv2.imdecode(np.frombuffer(files[name], np.uint8), cv2.IMREAD_COLOR_RGB)
            sources[copy := f"test/{edit}/{number}.jpg"] = name
            files[copy] = as_jpeg(edits[edit](picture), rng) if edits[edit] else files[name]
        with library_of(files) as (library, folder):
            library.set_labels(folder)
            leaks = {f.path.removeprefix(f"{folder}/") for f in library.audit() if f.kind == "leak"}
            sides = {one.path.removeprefix(f"{folder}/"): one.split for one in library.split()}
        found = Counter(Path(name).parent.name for name in leaks & sources.keys())
        crossing = sum(sides[copy] != sides[name] for copy, name in sources.items())
        false = len(leaks - {*sources, *sources.values()})
        shares = ", ".join(f"{edit} {found[edit]}" for edit in edits)
        print(f"{side or 'whole'}: of 25 leaks each, {shares}; {false} false; {crossing} cross")


def split():
    """How many pairs of photos of one scene end on two sides, and how even the classes are."""
    for name in SETS[1:]:
        paths = half_of(name, 1)
        files = {f"{path.parent.name}/{path.name}": path.read_bytes() for path in paths}
        with library_of(files) as (library, folder):
            if name != "holidays":
                library.set_labels(folder)
            assigned = library.split()
        groups = np.array([Path(one.path).parent.name for one in assigned])
        sides = np.array([one.split for one in assigned])
        if name == "holidays":
            pairs = np.triu(groups[:, None] == groups, 1)
            shuffled = np.random.default_rng(0).permutation(sides)
            ours, chance = ((one[:, None] != one)[pairs].mean() for one in (sides, shuffled))
            print(f"{name}: {ours:.1%} of the pairs cross, and {chance:.1%} at random")
        else:
            shares = [np.mean(sides[groups == group] == "train") for group in set(groups)]
            print(f"{name}: each class has {min(shares):.1%} to {max(shares):.1%} in train")


def speed(count=8677, python=sys.executable):
    """Whole processes, from cold. `python` has cleanvision, which runs with its defaults."""
    folder = data_set(int(count))
    with tempfile.TemporaryDirectory() as library:
        first, again = (command(library, "audit", folder)[0] for _ in range(2))
    print(f"imgsom audit: {first:.1f} s, and {again:.1f} s again", flush=True)
    script = "import sys, cleanvision; cleanvision.Imagelab(sys.argv[1]).find_issues()"
    peer = whole_process(python, "-c", script, folder)[0]
    print(f"cleanvision: {peer:.1f} s; imgsom takes {first / peer:.2f}x that")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (quality, labels, outliers, repeats, split, speed)}
    for name in sys.argv[1:2] or parts:
        parts[name](*sys.argv[2:])
