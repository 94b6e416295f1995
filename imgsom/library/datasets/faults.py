"""What is wrong with single pictures: damaged, blurry, dark, bright, blank or tiny."""

import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from imgsom.errors import ImageError
from imgsom.images import Picture, decode, read_file, unpack
from imgsom.images.readers.jpeg_markers import END, START, end_of_scans, read_header
from imgsom.library.datasets.quality import JUDGED_SIDE, Quality, measure
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids, id_list, runs
from imgsom.library.storage.kinds import PICTURES, QUALITY
from imgsom.library.storage.originals import digest_of, is_on_disk
from imgsom.library.workers.pool import run_batches
from imgsom.library.workers.process import Stages

_STORED = struct.Struct("<??4f")
"""Whether the original was read, whether it lacks its end, and the `Quality`."""
_BATCH, _COMMIT_EVERY = 16, 2048
_TIMEOUT_FACTOR = 3
_DARKEST_LIGHTS, _BLACK = 100, 40
_LEAST_CONTRAST = 8
_ODDS_SCALE = 5
_FEWEST_FOR_SOFTNESS, _USUAL_BLUR_RANGE, _MOST_LENIENCY = 50, 6, 2.5
# A tiny picture is under half as long as is usual in its set, or less where sizes vary much.
_LEAST_SHRUNK, _SPREADS = 1.98, 3
_NEVER_TINY_FROM, _ICON = 100, 64

Item = TypeVar("Item")
_Original = tuple[list[str], bytes | None]
"""The files that should have some bytes, and the hash of those."""


class Fault(NamedTuple):
    kind: str
    score: float
    detail: str


def find_faults(context: Context, contents: Ids, among: Ids) -> dict[int, list[Fault]]:
    """By content, for `contents` in the set `among`, both ascending. Originals are read once."""
    if not len(contents):
        return {}
    facts = np.concatenate([_facts(context, run) for run in runs(among, 50_000)])
    sides = np.minimum(np.sqrt(facts[:, 0] * facts[:, 1]), 2 * facts[:, :2].min(axis=1)).clip(1)
    usual, least = _usual_and_least(sides)
    stored = _measures(context, contents)
    blurs = [_STORED.unpack(one)[2] for one in stored if one]
    most_blur = _most_blur(np.clip(blurs, -100, 100))
    faults = {}
    for content, row, one in zip(
        contents.tolist(), among.searchsorted(contents), stored, strict=True
    ):
        width, height, is_truncated = facts[row]
        _, lacks_end, *quality = _STORED.unpack(one) if one else (False, False)
        found = list(_judged(Quality(*quality), most_blur)) if quality else []
        if is_truncated:
            found.append(("damaged", 1.0, "the file ends before its picture does"))
        elif lacks_end:
            found.append(("damaged", 0.5, "the JPEG lacks its end marker, which Pillow refuses"))
        if sides[row] < least:
            detail = f"{width} x {height} pixels, where about {usual:.0f} a side is usual"
            found.append(("tiny", float(1 - sides[row] / usual), detail))
        if found:
            faults[content] = [Fault(*one) for one in found]
    return faults


def _most_blur(blurs: NDArray[np.float64]) -> float:
    """Where even the sharper pictures are soft, as in an enlarged set, a little more is allowed."""
    if len(blurs) < _FEWEST_FOR_SOFTNESS:
        return 0
    return float(np.clip(np.quantile(blurs, 0.25) + _USUAL_BLUR_RANGE, 0, _MOST_LENIENCY))


def _judged(quality: Quality, most_blur: float) -> Iterator[tuple[str, float, str]]:
    is_blank = quality.contrast < _LEAST_CONTRAST
    is_dark = quality.peak < (_BLACK if is_blank else _DARKEST_LIGHTS)
    if is_blank:
        yield "blank", 1 - max(quality.contrast, 0) / (2 * _LEAST_CONTRAST), "one flat colour"
    if is_dark:
        yield "dark", 1 - quality.peak / 255, f"its lights reach only {quality.peak:.0f} of 255"
    if quality.glare > 0:
        yield "bright", _score(quality.glare), "blown out or washed out"
    # Little light leaves weak edges, however well they were focused.
    if quality.blur > most_blur and not (is_blank or is_dark):
        yield "blurry", _score(quality.blur), "out of focus or shaken"


def _facts(context: Context, contents: Ids) -> Ids:
    rows = context.catalogue.database.rows(
        "SELECT coalesce(width, 0), coalesce(height, 0), coalesce(truncated, 0)"
        " FROM json_each(?) LEFT JOIN contents ON contents.id = value",
        [id_list(contents)],
    )
    return np.array(rows, np.int64)


def _usual_and_least(sides: NDArray[np.float64]) -> tuple[float, float]:
    usual = float(np.median(sides))
    spread = 1.48 * np.median(np.abs(np.log(sides / usual)))
    least = min(
        usual / max(_LEAST_SHRUNK, np.exp(_SPREADS * spread)), max(_NEVER_TINY_FROM, usual / 10)
    )
    return usual, float(max(least, min(_ICON, usual / 6)))


def _measures(context: Context, contents: Ids) -> list[bytes | None]:
    """Those of a stored picture serve until the original can be read."""
    store = context.derived.store(QUALITY)
    known = store.get(contents)
    due = contents[[not (stored and stored[0]) for stored in known]]
    if not len(due):
        return known

    def originals(run: Ids) -> list[_Original]:
        files = context.catalogue.files_showing(run)
        paths = ([path for _, path in files.get(content, ())] for content in run.tolist())
        return list(zip(paths, context.catalogue.hashes(run), strict=True))

    _keep(context, due, Stages(_read, _of_original), originals)
    due = due[[stored is None for stored in store.get(due)]]
    _keep(context, due, _of_picture, partial(context.derived.get, PICTURES))
    return store.get(contents)


def _keep(
    context: Context,
    due: Ids,
    work: Callable[[Item], bytes | None],
    items_of: Callable[[Ids], list[Item]],
) -> None:
    with context.pools.executor() as pool:
        for done, run in enumerate(runs(due, _COMMIT_EVERY)):
            items, fresh = items_of(run), {}
            batches = (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))
            answers = run_batches(pool, work, batches, timeout_factor=_TIMEOUT_FACTOR)
            try:
                for place, (content, answer) in enumerate(zip(run.tolist(), answers, strict=True)):
                    if isinstance(answer, bytes):
                        fresh[content] = answer
                    context.progress(QUALITY.stage, done * _COMMIT_EVERY + place + 1, len(due))
            finally:
                context.derived.keep(QUALITY, fresh)


def _read(original: _Original) -> tuple[Picture, bool] | None:
    """Its picture, and whether it lacks its end."""
    paths, digest = original
    for path in filter(is_on_disk, paths):
        with suppress(ImageError):
            if digest_of(data := read_file(path)) == digest:
                return decode(data, path, longest=JUDGED_SIDE).picture, _lacks_end(data)
    return None


def _of_original(read: tuple[Picture, bool] | None) -> bytes | None:
    return read and _STORED.pack(True, read[1], *measure(read[0]))


def _of_picture(packed: bytes | None) -> bytes | None:
    return packed and _STORED.pack(False, False, *measure(unpack(packed)))


def _lacks_end(data: bytes) -> bool:
    if data.startswith(START) and not data.endswith(END):
        with suppress(SyntaxError):
            return end_of_scans(data, read_header(data))[0] >= len(data)
    return False


def _score(log_odds: float) -> float:
    """From 0 to 1, by the logistic function."""
    return float(1 + np.tanh(log_odds / _ODDS_SCALE / 2)) / 2
