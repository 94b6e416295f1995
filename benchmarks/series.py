"""Series: pair precision and recall, the best shot, and the cost.

    IMGSOM_TEST_DATA=... python -m benchmarks.series [accuracy] [whole] [slider] [best] [speed] ...

`accuracy` is on the half of `series_sets` that nothing was tuned on, and `whole` on both halves.
`tuning` is on the other half. `grouping` times linking and joining alone, on made-up vectors.
"""

import shutil
import sys
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import cv2
import numpy as np

import imgsom
from benchmarks import photosets, series_sets
from benchmarks.crops import shared_data
from benchmarks.duplicates_speed import as_a_command
from benchmarks.timing import Stopwatch
from imgsom.images import decode
from imgsom.library.duplicates import focus, joining, links, shots
from imgsom.som.nearest import best_units
from imgsom.threads import single_blas_thread

SMALL_FOLDERS = 10
LONGEST = 5472  # of 20 megapixels
FRAMES = 3


@contextmanager
def library_of(groups):
    """A library of these photos alone, and their groups as it names them."""
    with tempfile.TemporaryDirectory() as folder:
        photos = Path(folder).resolve() / "photos"
        photos.mkdir()
        copied = [
            [shutil.copyfile(path, photos / f"{at}-{path.name}") for path in group]
            for at, group in enumerate(groups)
        ]
        with imgsom.Library(Path(folder) / "library", workers=2) as library:
            library.index(photos)
            yield library, copied


def counts_at(library, groups, **options):
    return series_sets.pair_counts(groups, [group.paths for group in library.series(**options)])


def accuracy(half=1, small_ones=SMALL_FOLDERS):
    totals = defaultdict(int)
    for name, groups in series_sets.collections(half, small_ones):
        with library_of(groups) as made:
            totals[name] += np.append(counts_at(*made), sum(map(len, groups)))
    print("| Collection | Photos | Precision at recall |\n|---|---|---|")
    for name, (*counts, photos) in totals.items():
        print(f"| {name} | {photos} | {series_sets.verdict(counts)} |")


def slider():
    with library_of(series_sets.half_of(series_sets.scenes(), 1)) as made:
        for looseness in (0, 0.25, 0.5, 0.75, 1):
            print(
                f"looseness {looseness}:",
                series_sets.verdict(counts_at(*made, looseness=looseness)),
            )


def spoilt(picture, pixels, rng):
    """Defocused to a disc that many pixels across, or shaken along a line a quarter longer."""
    side = 2 * int(pixels) + 5
    kernel, centre = np.zeros((8 * side, 8 * side), np.uint8), np.full(2, 4 * side)
    if rng.random() < 0.5:
        cv2.circle(kernel, centre, int(4 * pixels), 255, -1)
    else:
        reach = 5 * pixels * np.exp(1j * rng.uniform(0, np.pi))
        ends = [
            (centre + sign * np.array([reach.real, reach.imag])).astype(int) for sign in (-1, 1)
        ]
        cv2.line(kernel, *ends, 255, 3)
    kernel = cv2.resize(np.float32(kernel), (side, side), interpolation=cv2.INTER_AREA)
    return cv2.filter2D(picture, -1, kernel / kernel.sum())


def measured(picture, longest=None):
    data = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
    longest = longest or focus.judged_side(max(picture.shape))
    return focus.measure(decode(data, longest=longest).picture)


def is_first(bad, good):
    return focus.best_first(np.array([bad, *good]))[0] == 0


def best():
    rng, firsts = np.random.default_rng(1), defaultdict(list)
    for scene in series_sets.half_of(series_sets.scenes(), 1):
        pictures = [cv2.imread(str(path)) for path in scene]
        good = list(map(measured, pictures))
        for at, picture in enumerate(pictures):
            bad = {
                "blurred by 2.5 to 4 pixels": spoilt(picture, rng.uniform(2.5, 4), rng),
                "2 stops too dark": cv2.convertScaleAbs(picture, alpha=2 ** (-2 / 2.2)),
                "2 stops too bright": cv2.convertScaleAbs(picture, alpha=2 ** (2 / 2.2)),
            }
            for name, one in bad.items():
                firsts[f"holidays, {name}"] += [is_first(measured(one), good[:at] + good[at + 1 :])]
    for path in sorted((shared_data() / "camera").glob("*.jpg"))[1::2]:
        for name, result in camera_trials(cv2.imread(str(path)), rng):
            firsts[f"20 MP, {name}"].append(result)
    print("| The spoilt frame | Series | First in |\n|---|---|---|")
    for name, results in firsts.items():
        print(f"| {name} | {len(results)} | {np.mean(results):.1%} |")


def camera_trials(source, rng):
    """Bursts of shifted frames, each with its own gain and grain."""
    scale = (LONGEST + 100) / max(source.shape)
    source = cv2.resize(source, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    height, width = np.array(source.shape[:2]) - 100
    grain = rng.standard_normal(source.shape, np.float32).round().astype(np.int8)

    def frame(change, noise):
        top, left = rng.integers(100, size=2)
        picture = change(source[top : top + height, left : left + width])
        speckle = grain[100 - top :, 100 - left :][:height, :width]
        return cv2.addWeighted(picture, rng.uniform(0.9, 1.1), speckle, noise, 0, dtype=cv2.CV_8U)

    def with_bokeh(picture):
        soft, subject = (
            cv2.blur(picture, (31, 31)),
            np.s_[height // 3 : -height // 3, width // 3 : -width // 3],
        )
        soft[subject] = picture[subject]
        return soft

    def missed(picture):
        return spoilt(picture, rng.uniform(5, 8), rng)

    for name, noise in {"blurred by 5 to 8 pixels": 2, "the same, with heavy grain": 8}.items():
        good, bad = frame(np.asarray, noise), [frame(missed, noise) for _ in range(FRAMES)]
        for suffix, longest in {"": None, ", by the stored picture": 256}.items():
            sharp = measured(good, longest)
            yield from ((name + suffix, is_first(measured(one, longest), [sharp])) for one in bad)
    portrait = measured(frame(with_bokeh, 2))
    for _ in range(FRAMES):
        yield (
            "blurred, against a blurred background",
            is_first(measured(frame(missed, 2)), [portrait]),
        )


def write_frame(number, path):
    """Of a slow pan, back and forth, in changing light and with a figure that walks through it."""
    source = photosets.small_sources()[0]
    source = cv2.resize(source, (1152, 300), interpolation=cv2.INTER_CUBIC)
    rng, left = np.random.default_rng(number), int(abs(number * 0.15 % 1500 - 750))
    frame = source[20:276, left : left + 384] * (0.85 + 0.15 * np.cos(number / 300))
    cv2.circle(frame, (number * 7 % 384, 200), 14, (30, 30, 200), -1)
    cv2.imwrite(str(path), np.clip(frame + rng.normal(0, 3, frame.shape), 0, 255).astype(np.uint8))


def write_shot(number, path):
    """Two photos side by side. Of every ten files, three are shifted frames of one such picture."""
    rng = np.random.default_rng(number - (number % 10 if number % 10 < 3 else 0))
    sources = photosets.small_sources()
    parts = [
        photosets.random_part(sources[at], (212, 290), rng)
        for at in rng.integers(len(sources), size=2)
    ]
    top, left = 15 * (number % 3), 20 * (number % 3)
    cv2.imwrite(str(path), np.hstack(parts)[top : top + 256, left : left + 384])


def speed():
    sets = {"timelapse": write_frame, "bursts": write_shot}
    print("| Set | Photos | Series | Largest | Index | Copies | Series | Again | Slider |")
    print("|---" * 9 + "|")
    for (name, write), count in product(sets.items(), (500, 5000)):
        photos = photosets.cached(name, count, write)
        jobs = [
            lambda library, photos=photos: library.index(photos),
            imgsom.Library.duplicates,
            imgsom.Library.series,
            imgsom.Library.series,
            lambda library: library.series(looseness=0.25),
        ]
        with tempfile.TemporaryDirectory() as folder:
            times, results = zip(*(as_a_command(folder, job) for job in jobs), strict=True)
        largest = max((len(group.paths) for group in results[2]), default=0)
        seconds = " | ".join(f"{one:.2f} s" for one in times)
        print(f"| {name} | {count:,} | {len(results[2]):,} | {largest} | {seconds} |", flush=True)


def grouping():
    """Two in five photos are in bursts of four. No keypoints are matched."""
    rng = np.random.default_rng(0)
    for count in (10_000, 100_000):
        hidden = rng.standard_normal((count, 16), np.float32)
        bursts = hidden[: count * 2 // 5].reshape(-1, 4, 16)
        bursts[:] = bursts[:, :1] + 0.1 * bursts
        vectors = hidden @ rng.standard_normal((16, 192), np.float32) / 55
        units = vectors[-int(5 * count**0.5) :]
        undated = np.array([(np.nan, 0, 0, np.nan)] * count, shots.EXPOSURES)
        short = vectors.astype(np.float16)
        looks = links.Looks(vectors, best_units(vectors, units), short, short, undated)
        with Stopwatch() as watch, single_blas_thread():
            found = links.find_links(looks, units, lambda pairs: 0 * pairs[:, 0], lambda: None)
            joins = joining.join(found, looks, lambda: None)
        print(f"{count:,} shots: {len(joins.pairs):,} joins in {watch.processor_seconds:.1f} s")


PARTS = {
    "accuracy": accuracy,
    "whole": lambda: accuracy(None, 0),
    "slider": slider,
    "best": best,
    "speed": speed,
    "grouping": grouping,
}
EXTRAS = {
    "tuning": lambda: accuracy(0, 0),
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        (PARTS | EXTRAS)[part]()
