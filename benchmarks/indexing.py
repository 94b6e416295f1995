"""Cold indexing beside imagehash and bare decoding: `python -m benchmarks.indexing [SET...]`.

Each is a whole process with 2 workers, and the files are in the page cache.
"""

import sys
import tempfile

import imgsom
from benchmarks import photosets, raw_files
from benchmarks.crops import CACHE, shared_data
from benchmarks.timing import command, header, row, whole_process

WORKERS = "2"
SETS = {
    "camera": (lambda: photosets.camera_photos(600), "decode_at_an_eighth phash_reduced phash"),
    "small": (lambda: photosets.data_set(8677), "phash"),
    "wang": (lambda: shared_data() / "wang", "phash"),
    "png": (lambda: photosets.small_photos(2000, ".png"), "phash"),
    "heic": (lambda: photosets.heic_photos(48), "phash_reduced phash"),
    "raw": (lambda: raw_files.raw_photos(96), "phash_reduced"),
    "bare-raw": (lambda: raw_files.raw_photos_without_previews(48), "phash_reduced"),
}


def compare(name):
    make, peers = SETS[name]
    folder = make()
    count = sum(bool(path.read_bytes()) for path in folder.rglob("*") if path.is_file())
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        ours, _ = command(scratch, "index", folder, "--workers", WORKERS)
        with imgsom.Library(scratch) as library:
            assert len(library) == count
    for peer in peers.split():
        arguments = "-m", "benchmarks.indexing_peers", peer, folder, WORKERS
        theirs, _ = whole_process(sys.executable, *arguments)
        row(name, f"{count:,}", f"{ours:.2f} s", peer, f"{theirs:.2f} s", f"{ours / theirs:.2f}x")


if __name__ == "__main__":
    CACHE.mkdir(exist_ok=True)
    header("Set", "Files", "imgsom", "Peer", "Its time", "imgsom takes")
    for name in sys.argv[1:] or SETS:
        compare(name)
