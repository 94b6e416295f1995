"""What indexing is compared with: `python -m benchmarks.indexing_peers NAME FOLDER WORKERS`.

A process of its own, which imports only what its job needs. None of these stores anything.
"""

import io
import multiprocessing
import sys
from pathlib import Path

from PIL import Image


def opened(path):
    if path.suffix == ".dng":
        import rawpy

        with rawpy.RawPy() as raw:
            raw.open_file(str(path))
            try:
                return Image.open(io.BytesIO(raw.extract_thumb().data))
            except (rawpy.LibRawError, OSError):
                return Image.fromarray(raw.postprocess(half_size=True))
    if path.suffix == ".heic":
        from pillow_heif import register_heif_opener

        register_heif_opener(decode_threads=1)
    return Image.open(path)


def phash(path):
    import imagehash

    return imagehash.phash(opened(path))


def phash_reduced(path):
    import imagehash

    image = opened(path)
    image.draft("L", (32, 32))
    return imagehash.phash(image)


def decode_at_an_eighth(path):
    image = opened(path)
    image.draft("RGB", (image.width // 8, image.height // 8))
    image.load()


if __name__ == "__main__":
    name, folder, workers = sys.argv[1:]
    paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    with multiprocessing.Pool(int(workers)) as pool:
        pool.map(globals()[name], paths, max(1, min(32, len(paths) // 100)))
