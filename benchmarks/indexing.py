"""Cold indexing beside imagehash and bare decoding: `python -m benchmarks.indexing [SET...]`.

Each is a whole process with 2 workers, and the files are in the page cache. They take turns, since
a machine's speed drifts, and times are the best of three.
"""

import subprocess
import sys
import tempfile
from functools import partial

import imgsom
from benchmarks import photosets, raw_files
from benchmarks.crops import CACHE, shared_data
from benchmarks.timing import header, row, seconds

WORKERS = "2"
RUNS = 3
SETS = {
    "camera": (lambda: photosets.camera_photos(600), "decode_at_an_eighth phash_reduced phash"),
    "small": (lambda: photosets.data_set(8677), "phash"),
    "wang": (lambda: shared_data() / "wang", "phash"),
    "png": (lambda: photosets.small_photos(2000, ".png"), "phash"),
    "heic": (lambda: photosets.heic_photos(48), "phash_reduced phash"),
    "raw": (lambda: raw_files.raw_photos(96), "phash_reduced"),
    "bare-raw": (lambda: raw_files.raw_photos_without_previews(48), "phash_reduced"),
}


def run(module, *arguments):
    subprocess.run([sys.executable, "-m", module, *arguments], check=True, capture_output=True)


def one_round(folder, library, peers):
    commands = [("imgsom", "index", folder, "--workers", WORKERS, "--library", library)]
    commands += [("benchmarks.indexing_peers", peer, folder, WORKERS) for peer in peers.split()]
    return [seconds(partial(run, *command)) for command in commands]


def compare(name):
    make, peers = SETS[name]
    folder = make()
    count = sum(bool(path.read_bytes()) for path in folder.rglob("*") if path.is_file())
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        rounds = [one_round(folder, f"{scratch}/{number}", peers) for number in range(RUNS)]
        with imgsom.Library(f"{scratch}/0") as library:
            assert len(library) == count
    ours, *others = map(min, zip(*rounds, strict=True))
    for peer, theirs in zip(peers.split(), others, strict=True):
        row(name, f"{count:,}", f"{ours:.2f} s", peer, f"{theirs:.2f} s", f"{ours / theirs:.2f}x")


if __name__ == "__main__":
    CACHE.mkdir(exist_ok=True)
    header("Set", "Files", "imgsom", "Peer", "Its time", "imgsom takes")
    for name in sys.argv[1:] or SETS:
        compare(name)
