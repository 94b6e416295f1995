"""Search by words and by an outside picture in a running server, and as whole commands.

    IMGSOM_TEST_DATA=... python -m benchmarks.answering [COUNT...]

The libraries are generated and kept: blends of the shared photos' descriptors, random vectors for
words, and stored pictures of 96 pixels. The outside pictures have no source there and meet photos
without keypoints, which is the slowest case. It downloads the siglip model.
"""

import sys
from functools import cache

import numpy as np
import psutil

from benchmarks.asking_speed import blends, paths
from benchmarks.crops import CACHE, shared_data
from benchmarks.timing import command, seconds
from fixtures.generated import generate
from fixtures.serving import Server, settle
from imgsom.features import get_extractor
from imgsom.images import load_image, pack, shrink
from imgsom.library.storage.kinds import PICTURES, PREVIEWS, preview_of, vectors_of

WORDS = ["dog on a beach", "sunset", "a red bus in London", "Berge im Schnee", "flowers"] * 4


@cache
def stored(number):
    picture = shrink(load_image(paths()[number]), 96)
    return pack(picture), preview_of(picture)


def unit_vectors(rows):
    vectors = np.random.default_rng(rows[0]).standard_normal((len(rows), 768), np.float32)
    return map(bytes, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def generated_library(count):
    blobs = {
        vectors_of(get_extractor("fusion")): blends,
        vectors_of(get_extractor("siglip")): unit_vectors,
        PICTURES: lambda rows: (stored(row % 1000)[0] for row in rows),
        PREVIEWS: lambda rows: (stored(row % 1000)[1] for row in rows),
    }
    with generate(folder := CACHE / f"answering-{count}", count, blobs) as library:
        library.mosaic(library.map())
        library.describe()
    return folder


def milliseconds(ask, questions):
    times = [1000 * seconds(lambda one=one: ask(one).raise_for_status()) for one in questions]
    return f"{np.median(times[1:]):.0f} ms, at most {max(times[1:]):.0f}; the first {times[0]:.0f}"


def measure(count):
    library = generated_library(count)
    outside = sorted((shared_data() / "flowers17").rglob("*.jpg"))[:: 1360 // 20]
    print(f"{count:,} photos")
    for name, arguments in {
        "search": ["search", WORDS[0]],
        "similar": ["similar", outside[0]],
    }.items():
        print(f"  imgsom {name}: {min(command(library, *arguments)[0] for _ in range(3)):.2f} s")
    with Server(library, "--no-watch") as server:
        settle(client := server.client)
        client.get("/api/images/1/similar")
        memory = psutil.Process(server.process.pid).memory_info
        before = memory().rss
        words = milliseconds(
            lambda one: client.get("/api/search/words", params={"words": one}), WORDS
        )
        print(f"  words: {words}. The server grew by {(memory().rss - before) / 1e6:.0f} MB")
        pictures = milliseconds(
            lambda path: client.post("/api/search", files={"file": path.read_bytes()}), outside
        )
        print(f"  an outside picture: {pictures}", flush=True)


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or (1000, 100_000, 1_000_000)):
        measure(count)
