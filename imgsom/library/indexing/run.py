"""An index run: scan the planned folders, read what changed, and record it."""

from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from imgsom.features import Extractor
from imgsom.images import DECODER_VERSION
from imgsom.library.indexing.read import Heavy, Outcome, Refused, read_photo, with_vector
from imgsom.library.indexing.record import Recorder
from imgsom.library.indexing.roots import Plan, Target, save_roots
from imgsom.library.indexing.scan import Candidate, Scan, scan
from imgsom.library.indexing.volumes import record_exchange
from imgsom.library.results import IndexReport
from imgsom.library.storage.catalogue import NEW_REVISION, Catalogue
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import IN_LIST, id_list
from imgsom.library.storage.kinds import PICTURES, PREVIEWS, vectors_of
from imgsom.library.storage.schema import MISSING, OFFLINE
from imgsom.library.workers.pool import Executor, Lost, run_batches
from imgsom.library.workers.process import Stages

Choose = Callable[[list[str]], Collection[str]]
"""Given the paths of the new and changed files, returns those to read now."""

_MEBIBYTE = 1 << 20
_BATCH_FILES = 32
_BATCH_BYTES = 16 * _MEBIBYTE
_LEAST_MEMORY = 1024 * _MEBIBYTE
_MEMORY_PER_WORKER = 256 * _MEBIBYTE
_TIMEOUT_FACTOR_FOR_HEAVY_FILES = 5


def run_index(
    context: Context,
    plan: Plan,
    extractor: Extractor,
    executor: Executor,
    *,
    download: bool = False,
    choose: Choose | None = None,
) -> IndexReport:
    """Bring the catalogue up to date with the plan's targets. The caller is the one writer."""
    catalogue = context.catalogue
    save_roots(context, plan)
    while (found := scan(context, plan.targets, download=download)).exchanges:
        record_exchange(catalogue, found.exchanges[0])
    _save_absences(context, plan, found)
    if choose is not None:
        chosen = set(choose([file.path for file in found.candidates]))
        found.candidates = [file for file in found.candidates if file.path in chosen]
    vectors = None if extractor.batched else vectors_of(extractor)
    with ThreadPoolExecutor() as threads:
        recorder = Recorder(context, found, vectors, threads)
        recorder.begin()
        try:
            _read(context, found.candidates, executor, recorder)
        except KeyboardInterrupt:
            recorder.commit()
            raise
        recorder.finish()
    context.derived.mend_unreadable()
    if context.derived.refill(PICTURES, executor):
        catalogue.database.rows(NEW_REVISION)  # those photos may have been left off the maps
    context.derived.refill(PREVIEWS, executor)
    _count_absent(catalogue, plan.targets, found.report)
    found.report.skipped += plan.excluded
    return found.report


def _save_absences(context: Context, plan: Plan, found: Scan) -> None:
    for target in plan.targets:
        path = target.root.path
        if path in plan.roots and (
            path in found.offline_roots or target == Target(target.root, path)
        ):
            plan.roots[path] = replace(target.root, offline=path in found.offline_roots)
    save_roots(context, plan)
    database = context.catalogue.database
    before = dict(database.rows("SELECT * FROM offline_folders"))
    now = {
        path: reason
        for path, reason in before.items()
        if not any(target.covers(path) and not target.is_shallow for target in plan.targets)
    } | found.offline_folders
    if now != before:
        with database.transaction() as connection:
            connection.execute("DELETE FROM offline_folders")
            connection.executemany("INSERT INTO offline_folders VALUES (?, ?)", now.items())
            connection.execute(NEW_REVISION)
    found.report.offline_folders = [
        (context.catalogue.text_path(path), reason)
        for path, reason in sorted(found.offline_folders.items())
    ]


def _read(context: Context, files: list[Candidate], executor: Executor, recorder: Recorder) -> None:
    if not files:
        return
    executor.check_sees([file.path for file in files[:: 1 + len(files) // 200]])
    known = _hashes_of_like_size(context.catalogue, files)
    budget = max(_LEAST_MEMORY, _MEMORY_PER_WORKER * executor.size)
    heavy: list[tuple[Candidate, int]] = []
    done = 0

    def read(memory: int | None) -> Stages:
        return Stages(
            partial(read_photo, known=known, memory=memory),
            partial(with_vector, vectors=recorder.vectors),
        )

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
    outcomes = run_batches(executor, read(budget // executor.size), _batches(files, executor.size))
    for file, outcome in zip(files, outcomes, strict=True):
        record(file, outcome)
    if heavy:
        outcomes = run_batches(
            executor,
            read(None),
            ([file.path] for file, _ in heavy),
            at_once=max(1, budget // max(needed for _, needed in heavy)),
            timeout_factor=_TIMEOUT_FACTOR_FOR_HEAVY_FILES,
        )
        for (file, _), outcome in zip(heavy, outcomes, strict=True):
            record(file, outcome)


def _batches(files: list[Candidate], workers: int) -> Iterator[list[str]]:
    """Large enough to hide the cost of messages, and shrinking so that workers end together."""
    batch: list[str] = []
    size = 0
    for place, file in enumerate(files):
        batch.append(file.path)
        size += file.stamp[0]
        fair_share = (len(files) - place - 1) // (2 * workers)
        if len(batch) >= min(_BATCH_FILES, fair_share) or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0


def _hashes_of_like_size(catalogue: Catalogue, files: list[Candidate]) -> NDArray[np.bytes_]:
    """The only hashes that these files could have and that need no decoding, sorted."""
    rows = catalogue.database.rows(
        "SELECT hash FROM json_each(?) CROSS JOIN contents INDEXED BY contents_by_size"
        " WHERE size = value AND decoder >= ?",
        [id_list({file.stamp[0] for file in files}), DECODER_VERSION],
    )
    return np.sort(np.frombuffer(b"".join(digest for (digest,) in rows), "S32"))


def _count_absent(catalogue: Catalogue, targets: list[Target], report: IndexReport) -> None:
    folders = [
        row.id
        for target in targets
        for row in catalogue.folders_within(target.start)
        if target.covers(row.path)
    ]
    counts = dict(
        catalogue.database.rows(
            "SELECT state, count(*) FROM files INDEXED BY files_out_of_reach WHERE state > 0"
            f" AND folder {IN_LIST} GROUP BY state",
            [id_list(folders)],
        )
    )
    report.missing, report.offline = counts.get(MISSING, 0), counts.get(OFFLINE, 0)
    report.skipped = catalogue.skipped(folders)
