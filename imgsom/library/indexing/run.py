"""An index run: settle the roots, scan them, read what changed, and record it."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from imgsom.errors import InputError
from imgsom.features import Extractor
from imgsom.images import DECODER_VERSION
from imgsom.library.indexing.read import Heavy, Outcome, Refused, ingest
from imgsom.library.indexing.record import Recorder
from imgsom.library.indexing.scan import Candidate, scan
from imgsom.library.results import IndexReport
from imgsom.library.storage.catalogue import Catalogue, RootSettings, is_within
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import id_list
from imgsom.library.storage.derived import store_name
from imgsom.library.storage.schema import MISSING, OFFLINE
from imgsom.library.workers.pool import Executor, Lost, run_batches

_MEBIBYTE = 1 << 20
_BATCH_FILES = 32
_BATCH_BYTES = 16 * _MEBIBYTE
_LEAST_MEMORY = 1024 * _MEBIBYTE
_MEMORY_PER_WORKER = 256 * _MEBIBYTE
_PATIENCE_WITH_HEAVY_FILES = 5


def root_path(folder: str | os.PathLike[str]) -> bytes:
    """The one spelling under which a folder is known."""
    text = os.fsdecode(folder)
    if not text or "\0" in text:
        raise InputError(f"{text!r} is not a folder's name")
    return os.fsencode(
        os.path.realpath(text if os.path.lexists(text) else os.path.expanduser(text))
    )


def choose_roots(
    context: Context,
    folders: Sequence[str | os.PathLike[str]],
    exclude: Sequence[str] | None,
    follow_links: bool | None,
) -> list[RootSettings]:
    """The roots to scan for these folders, with their settings. No folders means all."""
    catalogue = context.catalogue
    known = {root.path: root for root in catalogue.roots()}
    own = [os.fsencode(folder) for folder in context.storage.own_folders]
    chosen = {}
    for path in [root_path(folder) for folder in folders] or [*known, catalogue.uploads]:
        if is_within(path, catalogue.uploads):
            chosen[catalogue.uploads] = RootSettings(catalogue.uploads)
            continue
        name = os.fsdecode(path)
        if any(is_within(path, folder) for folder in own):
            raise InputError(f"{name} is part of the library itself")
        outer = max((other for other in known if is_within(path, other)), key=len, default=None)
        if path not in known and not os.path.isdir(path):
            if outer is None or not catalogue.folders_within(path):
                is_file = os.path.exists(path)
                raise InputError(
                    f"{name} is not a folder" if is_file else f"no such folder: {name}"
                )
            # As a root of its own it would be offline for ever; its root can tell if it is gone.
            chosen.setdefault(outer, known[outer])
            continue
        # A subfolder of a root starts with that root's settings.
        root = replace(known[outer], path=path) if outer else RootSettings(path)
        if exclude is not None:
            root = replace(root, exclude=tuple(pattern for pattern in exclude if pattern.strip()))
        if follow_links is not None:
            root = replace(root, follow_links=follow_links)
        chosen[path] = root
    inner = {path: root for path, root in known.items() if any(is_within(path, c) for c in chosen)}
    return [root for _, root in sorted((inner | chosen).items())]


def index_roots(
    context: Context, roots: list[RootSettings], extractor: Extractor, executor: Executor
) -> IndexReport:
    """Bring the catalogue up to date with `roots`. The caller holds the index lock."""
    catalogue = context.catalogue
    _save_roots(catalogue, roots)
    own = [os.fsencode(folder) for folder in (context.storage.folder, *context.storage.own_folders)]
    found = scan(catalogue, roots, own, context.progress)
    _save_roots(catalogue, [replace(r, offline=r.path in found.offline_roots) for r in roots])
    recorder = Recorder(context, found, None if extractor.batched else store_name(extractor))
    recorder.begin()
    try:
        _read(context, found.candidates, extractor, executor, recorder)
    except KeyboardInterrupt:
        recorder.commit()
        raise
    recorder.finish()
    _count_absent(catalogue, roots, found.report)
    return found.report


def _save_roots(catalogue: Catalogue, roots: list[RootSettings]) -> None:
    changed = set(roots) - set(catalogue.roots())
    rows = [
        (root.path, json.dumps(root.exclude), root.follow_links, root.offline)
        for root in changed
        if root.path != catalogue.uploads
    ]
    if rows:
        with catalogue.database.transaction() as connection:
            connection.executemany("INSERT OR REPLACE INTO roots VALUES (?, ?, ?, ?)", rows)


def _read(
    context: Context,
    files: list[Candidate],
    extractor: Extractor,
    executor: Executor,
    recorder: Recorder,
) -> None:
    if not files:
        return
    executor.check_sees([_path(file) for file in files[:: 1 + len(files) // 200]])
    read = partial(
        ingest,
        known=_hashes_of_like_size(context.catalogue, files),
        extractor=None if extractor.batched else extractor.name,
    )
    budget = max(_LEAST_MEMORY, _MEMORY_PER_WORKER * executor.size)
    heavy: list[tuple[Candidate, int]] = []
    done = 0

    def record(file: Candidate, outcome: Outcome | Lost) -> None:
        nonlocal done
        if isinstance(outcome, Heavy):
            heavy.append((file, outcome.needed))
            return
        if isinstance(outcome, Lost):
            outcome = Refused(f"the decoder {outcome.reason}", final=False)
        recorder.add(file, outcome)
        done += 1
        context.progress("Reading photos", done, len(files))

    context.progress("Reading photos", 0, len(files))
    light = partial(read, memory=budget // executor.size)
    outcomes = run_batches(executor, light, _batches(files, executor.size))
    for file, outcome in zip(files, outcomes, strict=True):
        record(file, outcome)
    if heavy:
        outcomes = run_batches(
            executor,
            partial(read, memory=None),
            ([_path(file)] for file, _ in heavy),
            at_once=max(1, budget // max(needed for _, needed in heavy)),
            patience=_PATIENCE_WITH_HEAVY_FILES,
        )
        for (file, _), outcome in zip(heavy, outcomes, strict=True):
            record(file, outcome)


def _path(file: Candidate) -> str:
    return os.fsdecode(os.path.join(file.folder, file.name))


def _batches(files: list[Candidate], workers: int) -> Iterator[list[str]]:
    """Large enough to hide the cost of messages, and shrinking so that workers end together."""
    batch: list[str] = []
    size = 0
    for place, file in enumerate(files):
        batch.append(_path(file))
        size += file.stamp[0]
        fair_share = (len(files) - place - 1) // (2 * workers)
        if len(batch) >= min(_BATCH_FILES, fair_share) or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0


def _hashes_of_like_size(catalogue: Catalogue, files: list[Candidate]) -> NDArray[np.bytes_]:
    """The only known hashes that these files could have, sorted."""
    rows = catalogue.database.rows(
        "SELECT hash FROM json_each(?) CROSS JOIN contents INDEXED BY contents_by_size"
        " WHERE size = value AND decoder = ?",
        [id_list({file.stamp[0] for file in files}), DECODER_VERSION],
    )
    return np.sort(np.frombuffer(b"".join(digest for (digest,) in rows), "S32"))


def _count_absent(catalogue: Catalogue, roots: list[RootSettings], report: IndexReport) -> None:
    folders = [id for root in roots for id, _, _ in catalogue.folders_within(root.path).values()]
    counts = dict(
        catalogue.database.rows(
            "SELECT state, count(*) FROM files INDEXED BY files_out_of_reach WHERE state > 0"
            " AND folder IN (SELECT value FROM json_each(?)) GROUP BY state",
            [id_list(folders)],
        )
    )
    report.missing, report.offline = counts.get(MISSING, 0), counts.get(OFFLINE, 0)
    report.skipped = catalogue.skipped(folders)
