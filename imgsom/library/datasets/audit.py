"""Auditing a data set: every check, in one list of findings that filters can then use."""

import os
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any

import numpy as np

from imgsom.features import Extractor
from imgsom.library.datasets.faults import find_faults
from imgsom.library.datasets.findings import Audit, Finding
from imgsom.library.datasets.label_folders import folder_above, read_subfolders
from imgsom.library.datasets.members import Member, contents_of, members_of, summary_of
from imgsom.library.datasets.mislabelled import Checked, check_labels
from imgsom.library.datasets.oddness import ODD
from imgsom.library.datasets.repeats import find_repeats
from imgsom.library.datasets.sampling import oddness_of
from imgsom.library.duplicates.links import Watch
from imgsom.library.duplicates.scenes import Scenes
from imgsom.library.filters import FLAGS, Filter
from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.results import Photo
from imgsom.library.storage import flags
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import UnwritableError, distinct
from imgsom.library.storage.kinds import Added
from imgsom.threads import single_blas_thread

_FEWEST_FOR_OUTLIERS = 12
_LEAST_SOUND = 0.7
_SECONDS_BETWEEN_REPORTS = 0.2


def audit(
    context: Context,
    extractor: Extractor,
    photo_map: PhotoMap | None,
    where: Filter,
    scenes: Scenes | None,
) -> Audit:
    """The folder of `where` is the data set. Its other conditions pick among the findings."""
    whole = Filter(where.folder)
    members = members_of(context, whole)
    top = folder_above([one.path for one in members])
    if not any(one.split for one in members):
        splits = read_subfolders([one.path for one in members]).splits
        members = [one._replace(split=splits.get(one.path)) for one in members]
    findings, checked = _unreadable(context, whole), Checked([], [], [])
    if members and photo_map is not None:
        faults = _faults(context, members)
        is_mapped = photo_map.cells_of(contents_of(members)) >= 0
        mapped = [one for one, is_so in zip(members, is_mapped, strict=True) if is_so]
        # Vectors that were made elsewhere need not suffer from a picture's faults.
        explained = [] if isinstance(extractor, Added) else faults
        legible = _without(mapped, explained, "blank", "dark")
        # Each has long steps that use one core.
        checked, repeats = _side_by_side(
            context,
            partial(check_labels, context, extractor, photo_map, legible),
            partial(find_repeats, context, members, scenes, top),
        )
        if lacking := len(members) - len(mapped):
            checked.notes.append(
                f"Photos without a vector of {extractor.name}: {lacking:,}."
                " They are not checked for wrong labels or as outliers."
            )
        sound = _without(legible, explained, "blurry", "bright", "tiny")
        findings += faults + checked.findings + repeats
        findings += _outliers(context, extractor, photo_map, sound)
        _keep(context, members, findings)
    if where != whole:
        passing = context.query.passing(where)
        findings = [
            one
            for one in findings
            if (passing.has(one.id) if one.id else where == replace(whole, flag=one.kind))
            and where.flag in (None, one.kind)
        ]
    findings.sort(key=lambda one: (FLAGS.index(one.kind), -one.score, one.path))
    summary = summary_of(members)
    return Audit(len(members), extractor.name, summary, findings, checked.overlaps, checked.notes)


def kept_findings(context: Context, photo: Photo) -> list[Finding]:
    kept: dict[str, Any] = flags.of_file(context.catalogue.database, photo.id)
    return [Finding(kind, photo.id, photo.path, *rest) for kind, rest in kept.items()]


def _side_by_side(
    context: Context, labels: Callable[[Watch], Checked], repeats: Callable[[], list[Finding]]
) -> tuple[Checked, list[Finding]]:
    """Only this thread reports progress, and so learns that it is to stop. It tells the other."""
    is_over = Event()

    def watch() -> None:
        if is_over.is_set():
            raise CancelledError

    # From start to end, or the last digits of a score would depend on who was quicker.
    with single_blas_thread(), ThreadPoolExecutor(1) as thread:
        try:
            checking, found = thread.submit(labels, watch), repeats()
            while wait([checking], _SECONDS_BETWEEN_REPORTS).not_done:
                context.progress("Checking labels", 0, None)
            return checking.result(), found
        finally:
            is_over.set()


def _without(members: list[Member], faults: list[Finding], *kinds: str) -> list[Member]:
    """A few faulty pictures would crowd out the findings that lack a reason. Many are the norm."""
    faulty = {one.id for one in faults if one.kind in kinds}
    rest = [one for one in members if one.id not in faulty]
    return rest if len(rest) >= _LEAST_SOUND * len(members) else members


def _unreadable(context: Context, whole: Filter) -> list[Finding]:
    folders = context.query.folders(os.fspath(whole.folder)) if whole.folder else None
    skipped = context.catalogue.skipped(folders, dismissed=True)
    return [Finding("unreadable", None, path, 1.0, reason) for path, reason in skipped]


def _faults(context: Context, members: list[Member]) -> list[Finding]:
    contents = distinct(contents_of(members))
    found = find_faults(context, contents, contents)
    return [
        Finding(fault.kind, one.id, one.path, fault.score, fault.detail)
        for one in members
        for fault in found.get(one.content, ())
    ]


def _outliers(
    context: Context, extractor: Extractor, photo_map: PhotoMap, members: list[Member]
) -> list[Finding]:
    contents = distinct(contents_of(members))
    if len(contents) < _FEWEST_FOR_OUTLIERS:
        return []
    odd = oddness_of(context, extractor, photo_map, contents)
    rows = contents.searchsorted(contents_of(members))
    findings = []
    for place in np.flatnonzero(odd.scores[rows] >= ODD):
        one, score = members[place], float(odd.scores[rows[place]])
        reason = odd.reason(rows[place])
        findings.append(Finding("outlier", one.id, one.path, score / (score + ODD), reason))
    return findings


def _keep(context: Context, members: list[Member], findings: list[Finding]) -> None:
    contents = {one.id: one.content for one in members}
    found = [
        (one.id, contents[one.id], one.kind, [one.score, one.detail, one.suggestion, one.other])
        for one in findings
        if one.id
    ]
    with suppress(UnwritableError):  # a read-only library can still be audited
        flags.replace(context.catalogue.database, np.fromiter(contents, np.int64), found)
