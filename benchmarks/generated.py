"""Libraries of any size whose vectors are given, for timing everything but decoding."""

import os
from pathlib import Path

import numpy as np
from blake3 import blake3

import imgsom
from imgsom.features import get_extractor
from imgsom.images import DECODER_VERSION
from imgsom.library.storage.derived import store_name

RUN = 10_000


def generate(folder, count, blobs):
    """An open library of `count` made-up files on an absent drive, with no map yet.

    `blobs` maps a store's name to a function from row numbers to the bytes of each.
    """
    library = imgsom.Library(folder)
    if len(library) == count:
        return library
    root = os.fsencode(Path(folder).resolve().with_name("unplugged"))
    for start in range(0, count, RUN):
        rows = np.arange(start, min(start + RUN, count))
        ids = (rows + 1).tolist()
        for name, make in blobs.items():
            library.context.storage.store(name).put(zip(ids, make(rows), strict=True))
        with library.context.catalogue.database.transaction() as connection:
            connection.execute("INSERT OR IGNORE INTO roots VALUES (?, '[]', 0, 1)", [root])
            connection.executemany(
                "INSERT OR IGNORE INTO folders VALUES (?, ?, '', 0)",
                [(id // 500, root + b"/%d" % (id // 500)) for id in ids],
            )
            connection.executemany(
                "INSERT OR IGNORE INTO contents VALUES (?1, ?2, ?3, ?1, 384, 256, 'JPEG', NULL)",
                [(id, blake3(b"%d" % id).digest(), DECODER_VERSION) for id in ids],
            )
            connection.executemany(
                "INSERT OR IGNORE INTO files VALUES (?1, ?2, ?3, ?1, 0, 0, ?1, ?1, 1)",
                [(id, id // 500, b"%d.jpg" % id) for id in ids],
            )
            connection.execute("UPDATE revision SET number = number + 1")
    return library


def map_of_vectors(folder, vectors):
    """The map that a library builds for these vectors. Row i is content i + 1."""
    # Filed under an extractor that learns no transform, so the map holds them unchanged.
    blobs = {store_name(get_extractor("lab")): lambda rows: map(bytes, vectors[rows])}
    with generate(folder, len(vectors), blobs) as library:
        return library.map("lab")
