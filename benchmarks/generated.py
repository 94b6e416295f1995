"""Libraries of any size whose vectors are given, for timing everything but decoding."""

import os
from pathlib import Path

import numpy as np
from blake3 import blake3

import imgsom
from imgsom.features import get_extractor
from imgsom.images import DECODER_VERSION
from imgsom.library.storage.catalogue import NEW_TOKEN
from imgsom.library.storage.kinds import vectors_of

RUN = 10_000


def generate(folder, count, blobs):
    """An open library of `count` made-up files on an absent drive, with no map yet.

    `blobs` maps a kind of derived data to a function from row numbers to the bytes of each.
    """
    library = imgsom.Library(folder)
    if len(library) == count:
        return library
    root = os.fsencode(Path(folder).resolve().with_name("unplugged"))
    for start in range(0, count, RUN):
        rows = np.arange(start, min(start + RUN, count))
        ids = (rows + 1).tolist()
        hashes = {id: blake3(b"%d" % id).digest() for id in ids}
        made = {kind: dict(zip(ids, make(rows), strict=True)) for kind, make in blobs.items()}
        with library._context.catalogue.database.transaction() as connection:
            library._context.derived.add(hashes, made, connection.execute(NEW_TOKEN).fetchone()[0])
            connection.execute("INSERT OR IGNORE INTO roots VALUES (?, '[]', 0, 1)", [root])
            connection.executemany(
                "INSERT OR IGNORE INTO folders (id, path, identity, is_mount) VALUES (?, ?, '', 0)",
                [(id // 500, os.path.join(root, b"%d" % (id // 500))) for id in ids],
            )
            # Names, sizes and dates in no order, as real ones are.
            connection.executemany(
                "INSERT OR IGNORE INTO contents"
                " (id, hash, decoder, size, width, height, format, taken)"
                " VALUES (?, ?, ?, ?, 384, 256, 'JPEG', "
                " strftime('%Y-%m-%dT%H:%M:%S', 1e9 + ?4 * 50, 'unixepoch'))",
                [(id, h, DECODER_VERSION, int.from_bytes(h[:3])) for id, h in hashes.items()],
            )
            connection.executemany(
                "INSERT OR IGNORE INTO files"
                " SELECT id, ?2, CAST(?3 AS BLOB), size, 0, 0, id, id, 1,"
                " ?3, taken, 1 FROM contents WHERE id = ?1",
                [(id, id // 500, f"img_{id * 7919 % 10**7}.jpg") for id in ids],
            )
            connection.execute("UPDATE revision SET number = number + 1")
    return library


def map_of_vectors(folder, vectors):
    """The map that a library builds for these vectors. Row i is content i + 1."""
    # Filed under an extractor that learns no transform, so the map holds them unchanged.
    blobs = {vectors_of(get_extractor("lab")): lambda rows: map(bytes, vectors[rows])}
    with generate(folder, len(vectors), blobs) as library:
        return library.map("lab")
