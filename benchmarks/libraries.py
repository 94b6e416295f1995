"""Generated libraries of any size, kept in the cache: `python -m benchmarks.libraries COUNT`.

Each vector and picture is a blend of two from a library of 10,000 real photos, and the stored
pictures are 32 pixels wide. The root is offline. One file in 50 is identical to another, one in
10 has a tag, and all have a date and one of 20 labels, of which one in 50 is wrong.
"""

import sys
from unittest import mock

import numpy as np

import imgsom
from benchmarks.crops import CACHE
from benchmarks.growth import real_library
from fixtures.generated import add_twins, generate
from imgsom.copies import Traits
from imgsom.features import DEFAULT_EXTRACTOR, get_extractor
from imgsom.images import pack, square, unpack
from imgsom.library.datasets import faults
from imgsom.library.duplicates import edited, scenes
from imgsom.library.storage import labels
from imgsom.library.storage.kinds import PICTURES, PREVIEW_SIDE, PREVIEWS, QUALITY, vectors_of

SOURCES = 10_000
LABELS = 20
TAG = "tenth"
EXTRACTOR = get_extractor(DEFAULT_EXTRACTOR)


def generated_library(count):
    """Its folder. An interrupted call is taken up by the next."""
    folder = CACHE / f"generated-{count}-{EXTRACTOR.version}"
    with imgsom.Library(folder) as library:
        if len(library) == count and library.mapped():
            return folder
    blobs, subjects = blends()
    with generate(folder, count - count // 50, blobs) as library:
        add_twins(library, count - len(library))
        library.tag(range(1, count, 10), TAG)
        label(library, subjects)
        library.train()
    return folder


def blends():
    """What `generate` needs, and a subject for each source."""
    with imgsom.Library(real_library(SOURCES)) as real:
        contents, photo_map = real._context.catalogue.live_contents(), real.map()
        vectors = real._context.derived.vectors(EXTRACTOR, contents)
        stored = real._context.derived.get(PICTURES, contents)
        placed = photo_map.vectors_of(contents)
    pictures = np.stack([square(unpack(packed, reduce=4), 32) for packed in stored])
    previews = np.stack([square(picture, PREVIEW_SIDE) for picture in pictures])

    def blend(table, rows):
        second = np.random.default_rng(rows[0]).integers(len(table), size=len(rows))
        return (0.75 * table[rows % len(table)] + 0.25 * table[second]).astype(table.dtype)

    blobs = {
        vectors_of(EXTRACTOR): lambda rows: map(bytes, blend(vectors, rows)),
        PICTURES: lambda rows: map(pack, blend(pictures, rows)),
        PREVIEWS: lambda rows: map(bytes, blend(previews, rows)),
    }
    return blobs, (placed @ placed[:LABELS].T).argmax(axis=1)


def label(library, subjects):
    database = library._context.catalogue.database
    ids, contents = np.array(database.rows("SELECT id, content FROM files")).T
    chosen = (subjects[(contents - 1) % len(subjects)] + (ids % 50 == 7)) % LABELS
    said = {id: f"subject {one}" for id, one in zip(ids.tolist(), chosen.tolist(), strict=True)}
    labels.adopt(database, said, "given", replace=True)


def plant_findings(folder):
    """Store what searches of real photos would have left, since the blends have nothing to find.

    One picture in 50 has a copy, one in 100 leads a series of three, and one in 100 is blurry.
    """
    with imgsom.Library(folder) as library:
        context, live = library._context, library.contents()
        if len(context.derived.store(QUALITY).lacking(live[-1:])):
            measures = [faults._STORED.pack(True, False, blur, -5, 200, 50) for blur in (-9, 5)]
            context.derived.keep(QUALITY, {id: measures[id % 100 == 5] for id in live.tolist()})
        pairs = live[: len(live) // 50 * 50].reshape(-1, 50)[:, 10:12].tolist()
        edited.keep_groups(context, live, [dict.fromkeys(pair, Traits()) for pair in pairs])
        joins = live[: len(live) // 100 * 100].reshape(-1, 100)[:, [20, 21, 21, 22]].reshape(-1, 2)
        found = scenes.Scenes(np.array(pairs), joins, np.zeros(len(joins)), joins)
        with mock.patch.object(scenes, "_search", return_value=found):
            library._scenes()


if __name__ == "__main__":
    print(generated_library(int(sys.argv[1])))
