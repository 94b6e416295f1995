"""Cold indexing beside imagehash and bare decoding: `python -m benchmarks.indexing [SET...]`.

Everything runs on 2 processes, with the files in the page cache. Start-up is set aside for all:
a peer's pool and our workers have each done a few other files before the clock starts.
"""

import multiprocessing
import shutil
import sys
import tempfile
import time
from pathlib import Path

import imagehash
import pillow_heif
from PIL import Image

import imgsom
from benchmarks import photosets
from benchmarks.crops import CACHE, shared_data
from benchmarks.timing import Stopwatch

WORKERS = 2
SETS = {
    "wang": lambda: shared_data() / "wang",
    "small": lambda: photosets.small_photos(10_000),
    "camera": lambda: photosets.camera_photos(1008),
    "png": lambda: photosets.small_photos(2000, ".png"),
    "heic": lambda: photosets.heic_photos(48),
}
pillow_heif.register_heif_opener(decode_threads=1)


def phash(path):
    return imagehash.phash(Image.open(path))


def phash_reduced(path):
    image = Image.open(path)
    image.draft("L", (32, 32))
    return imagehash.phash(image)


def decode_at_an_eighth(path):
    image = Image.open(path)
    image.draft("RGB", (image.width // 8, image.height // 8))
    image.load()


PEERS = {
    "wang": [phash],
    "small": [phash],
    "camera": [decode_at_an_eighth, phash_reduced, phash],
    "png": [phash],
    "heic": [phash_reduced, phash],
}


def time_peer(function, paths):
    with multiprocessing.get_context("spawn").Pool(WORKERS) as pool:
        pool.map(function, paths[: 4 * WORKERS], 1)
        time.sleep(0.5)  # until the slower process has finished importing too
        with Stopwatch() as watch:
            pool.map(function, paths, max(1, min(32, len(paths) // 100)))
        return watch.seconds


def time_imgsom(folder, paths):
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        warm_up = Path(scratch) / "warm-up"
        warm_up.mkdir()
        for number, path in enumerate(paths[: 4 * WORKERS]):
            shutil.copy(path, warm_up / f"{number}{path.suffix}")
        with imgsom.Library(Path(scratch) / "library", workers=WORKERS) as library:
            library.index(warm_up)
            library.remove(warm_up)
            with Stopwatch() as watch:
                report = library.index(folder)
                library.similar(paths[0])
    assert report.added == len(paths)
    return watch.seconds


def compare(name):
    folder = SETS[name]()
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    for path in paths:
        path.read_bytes()
    peers = {peer.__name__: time_peer(peer, paths) for peer in PEERS[name]}
    ours = time_imgsom(folder, paths)
    print(f"{name}: {len(paths):,} files, imgsom {ours:.2f} s")
    for peer, seconds in peers.items():
        print(f"  {peer:20} {seconds:6.2f} s   imgsom takes {ours / seconds:.2f}x that")


if __name__ == "__main__":
    CACHE.mkdir(exist_ok=True)
    for name in sys.argv[1:] or SETS:
        compare(name)
