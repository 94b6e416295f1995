"""How often the suggested keeper is the true original, when its copy is older and larger.

    IMGSOM_TEST_DATA=... python -m benchmarks.duplicates_keeper [--tuning] [PAIRS_OF_EACH_KIND]

Each photo of wang, holidays and flowers17 gets one copy. Thresholds were chosen on every second
photo (--tuning); the default is the others. These photos have no metadata, which is the hard case.
A copy is saved at JPEG quality 80 to 100, and padded if it is still the smaller file.
"""

import io
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageEnhance

import imgsom
from benchmarks import duplicates_edits as edits

SETS = ("wang", "holidays", "flowers17")


def enlarge(image, rng):
    size = np.multiply(image.size, edits.pick(rng, [1.25, 1.5, 2, 3])).astype(int).tolist()
    return image.resize(size, edits.pick(rng, [Image.LANCZOS, Image.BICUBIC, Image.BILINEAR]))


def boost(image, rng):
    return ImageEnhance.Contrast(image).enhance(rng.uniform(1.1, 1.3))


PIXEL_EDITS = edits.EDITS | {"enlarge": enlarge, "contrast": boost}
KINDS = [*PIXEL_EDITS, "cut short", "stripped", "HEIC export"]


def original_and_copy(data, kind, rng):
    """The bytes of both."""
    image = Image.open(io.BytesIO(data)).convert("RGB")
    quality = edits.pick(rng, [80, 90, 95, 95, 98, 100])
    if kind == "format":
        return data, edits.edited_file(image, kind, rng)[0]
    if kind == "cut short":
        return data, data[: int(len(data) * rng.uniform(0.8, 0.95))]
    if kind == "stripped":
        exif = Image.Exif()
        exif[ExifTags.Base.ImageDescription] = "By the lake"
        exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (48.0, 8.0, 1.0), 3: "E", 4: (11.0, 34.0, 2.0)}
        return edits.encode(image, exif=exif), edits.encode(image, quality=quality)
    if kind == "HEIC export":
        pillow_heif.from_pillow(image).save(heic := io.BytesIO(), quality=70, thumbnails=[256])
        shown = pillow_heif.open_heif(heic).to_pillow()
        return heic.getvalue(), edits.encode(shown, quality=quality)
    return data, edits.encode(PIXEL_EDITS[kind](image, rng), quality=quality)


def write_pairs(sources, folder, rng):
    """Each original's path, with its copy's and the kind of edit."""
    pairs = {}
    for number, source in enumerate(sources):
        kind = KINDS[number % len(KINDS)]
        original, copy = original_and_copy(source.read_bytes(), kind, rng)
        paths = folder / f"{number}-b.jpg", folder / f"{number}-a.jpg"
        paths[0].write_bytes(original)
        paths[1].write_bytes(
            copy if kind == "cut short" else copy.ljust(len(original) + 999, b"\0")
        )
        os.utime(paths[1], (1e9, 1e9))
        pairs[str(paths[0])] = str(paths[1]), kind
    return pairs


def main():
    data = Path(os.environ["IMGSOM_TEST_DATA"])
    each = int(next((word for word in sys.argv[1:] if word.isdigit()), 100))
    sources = sorted(path for name in SETS for path in (data / name).glob("*/*.jpg"))
    rng = np.random.default_rng(9)
    sources = rng.permutation(sources["--tuning" not in sys.argv :: 2])[: each * len(KINDS)]
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch).resolve() / "photos").mkdir()
        pairs = write_pairs(sources, folder, rng)
        with imgsom.Library(f"{scratch}/library", workers=1) as library:
            library.index(folder, extractor="grey")
            groups = {path: group for group in library.duplicates() for path in group.paths}
    made, found, right = Counter(), Counter(), Counter()
    for original, (copy, kind) in pairs.items():
        paths = groups[original].paths if original in groups else []
        made.update([kind, "all"])
        if copy in paths:
            found.update([kind, "all"])
            if paths.index(original) < paths.index(copy):
                right.update([kind, "all"])
            elif "--tuning" in sys.argv:
                print(f"{kind}: the copy won, as {groups[original].reason}")
    print("| Copy | Pairs | Grouped | Of those, the original is kept |\n|---|---|---|---|")
    for kind in [*KINDS, "all"]:
        print(
            f"| {kind} | {made[kind]} | {found[kind]} | {right[kind] / max(1, found[kind]):.1%} |"
        )


if __name__ == "__main__":
    main()
