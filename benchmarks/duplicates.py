"""How many edited copies imgsom finds, beside imagehash, and what else it groups.

    IMGSOM_TEST_DATA=... python -m benchmarks.duplicates

Every second photo of wang, holidays and flowers17 gets two lightly edited copies and two reused
ones; imgsom's thresholds were chosen on the other half. All photos are indexed, so holidays' views
of one scene are there to be confused. Needs `imagehash`.
"""

import os
import tempfile
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import imagehash
import numpy as np
from PIL import Image

import imgsom
from fixtures import light_edits as edits
from fixtures import reuses as reuse

SETS = ("wang", "holidays", "flowers17")
HASHES = {"pHash": imagehash.phash, "dHash": imagehash.dhash}
SHARED_PARTS = {
    "one interface": reuse.screenshot,
    "one frame": reuse.in_a_frame,
    "one logo": reuse.stick,
}


def make_copies(originals, folder, kinds, rng):
    """Each copy's path, with its edit and its original."""
    made, names = {}, list(kinds.EDITS)
    for number, original in enumerate(originals[1::2]):
        image = Image.open(original).convert("RGB")
        for edit in (names[number % len(names)], names[(number + 3) % len(names)]):
            data, extension = kinds.edited_file(image, edit, rng)
            path = folder / f"{number}-{edit}.{extension}"
            path.write_bytes(data)
            made[str(path)] = edit, original
    return made


def make_look_alikes(originals, folder, rng):
    """Each kind's sets of paths, within which nothing is a copy."""
    kinds = defaultdict(list)
    for number, original in enumerate(originals[1::8]):
        burst = (edits.camera_moved, edits.subject_moved)[number % 2]
        kinds[burst.__name__.replace("_", " ")].append(
            burst(Image.open(original).convert("RGB"), rng)
        )
    lettering = np.random.default_rng(8)
    for original in originals[3::16]:
        kinds["two captions"].append(
            edits.captioned(Image.open(original).convert("RGB"), lettering)
        )
    for original in originals[5::16]:
        image = Image.open(original).convert("RGB")
        kinds["a part moved"].append(edits.part_moved(image, lettering))
    for name, edit in SHARED_PARTS.items():
        for seed in range(4):
            images = [Image.open(one).convert("RGB") for one in originals[7::16][seed::4]]
            kinds[name].append(reuse.alike_but_for_the_photo(edit, images, seed))
    kinds["pages of text"].append(
        [edits.page([edits.words(rng, 75) for _ in range(30)]) for _ in range(40)]
    )
    kinds["flat colours"].append(
        [Image.new("RGB", (300, 200), tuple(rng.integers(256, size=3))) for _ in range(40)]
    )
    kinds["shapes on transparency"].append(list(edits.shapes()))
    kinds["16-bit greys"].append(edits.deep_greys(rng))
    saved = defaultdict(list)
    for kind, sets in kinds.items():
        for number, images in enumerate(sets):
            extension = "jpg" if images[0].mode == "RGB" else "png"
            paths = [str(folder / f"{kind}-{number}-{n}.{extension}") for n in range(len(images))]
            for image, path in zip(images, paths, strict=True):
                image.save(path, quality=90)
            saved[kind].append(paths)
    return saved


def grouped_pairs(folders, library_folder):
    with imgsom.Library(library_folder) as library:
        library.index(folders)
        return {
            frozenset(p) for group in library.duplicates() for p in combinations(group.paths, 2)
        }


def hash_distances(function, paths):
    bits = np.array([function(Image.open(path)).hash.ravel() for path in paths], np.float32)
    return bits @ (1 - bits).T + (1 - bits) @ bits.T


def pairs_within(distances, paths, limit):
    rows, columns = np.nonzero(np.triu(distances <= limit, 1))
    return {frozenset((paths[a], paths[b])) for a, b in zip(rows, columns, strict=True)}


def precision(pairs, made):
    """flowers17 repeats some of its own photos and has no list of them, so those pairs are open."""
    sources = [{made.get(path, (None, path))[1] for path in pair} for pair in pairs]
    true = sum(len(pair) == 1 for pair in sources)
    false = sum(len(pair) == 2 and not all("flowers17" in p for p in pair) for pair in sources)
    return true / max(1, true + false)


def main():
    data = Path(os.environ["IMGSOM_TEST_DATA"]).resolve()
    originals = sorted(str(path) for name in SETS for path in (data / name).glob("*/*.jpg"))
    rng = np.random.default_rng(7)
    with tempfile.TemporaryDirectory() as scratch:
        copies, alike = Path(scratch).resolve() / "copies", Path(scratch).resolve() / "alike"
        copies.mkdir()
        alike.mkdir()
        made = make_copies(originals, copies, edits, rng)
        look_alikes = make_look_alikes(originals, alike, rng)
        made |= make_copies(originals, copies, reuse, rng)
        found = {"imgsom": grouped_pairs([copies, *(data / s for s in SETS)], f"{scratch}/a")}
        confused = {"imgsom": grouped_pairs([alike], f"{scratch}/b")}
        paths, others = [*originals, *made], sorted(map(str, alike.iterdir()))
        for name, function in HASHES.items():
            distances = hash_distances(function, paths)
            # The loosest threshold that is still 99% precise, chosen with the answers in hand.
            limit = 0
            while precision(pairs_within(distances, paths, limit + 1), made) >= 0.99:
                limit += 1
            found[f"{name} <= {limit}"] = pairs_within(distances, paths, limit)
            confused[name] = pairs_within(hash_distances(function, others), others, limit)

    def row(label, count, cells):
        print(f"| {label} | {count} | {' | '.join(cells)} |")

    row("Copies found", "Pairs", found)
    print("|---" * (len(found) + 2) + "|")
    for total, kinds in {"all light edits": edits.EDITS, "all reuses": reuse.EDITS}.items():
        for label in [*kinds, total]:
            chosen = kinds if label == total else [label]
            wanted = {frozenset((p, source)) for p, (e, source) in made.items() if e in chosen}
            row(
                label, len(wanted), [f"{len(wanted & p) / len(wanted):.1%}" for p in found.values()]
            )
    row("pair precision", "", [f"{precision(pairs, made):.2%}" for pairs in found.values()])
    print()
    row("False pairs", "Pairs", found)
    print("|---" * (len(found) + 2) + "|")
    scenes = [sorted(map(str, scene.glob("*.jpg"))) for scene in (data / "holidays").glob("*/")]
    for kind, sets in {"holidays' views of a scene": scenes, **look_alikes}.items():
        wrong = {frozenset(pair) for paths in sets for pair in combinations(paths, 2)}
        results = found if sets is scenes else confused
        row(kind, len(wrong), [str(len(wrong & pairs)) for pairs in results.values()])


if __name__ == "__main__":
    main()
