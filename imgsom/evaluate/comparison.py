"""Scoring extractors side by side on one folder, in a library that is thrown away afterwards."""

import os
from collections import Counter
from collections.abc import Iterable
from tempfile import TemporaryDirectory

from imgsom.errors import ExtractorError, InputError
from imgsom.evaluate.contenders import Contenders, Lender, default_contenders, named_contenders
from imgsom.evaluate.edits import EDITS
from imgsom.evaluate.examples import Illustrator
from imgsom.evaluate.results import Comparison, Example
from imgsom.evaluate.scoring import score_extractor
from imgsom.evaluate.trials import Trial, edited_trial, labelled_trial
from imgsom.evaluate.verdict import verdict
from imgsom.features import Extractor
from imgsom.library import (
    Labels,
    LabelsFile,
    Library,
    Photo,
    Progress,
    no_progress,
    read_subfolders,
    root_path,
)

AnyPath = str | os.PathLike[str]

_CHEAPEST = "grey"
_LABELS_NAMED = 5


def compare(
    folder: AnyPath,
    extractors: Iterable[str | Extractor] | None = None,
    *,
    labels: AnyPath | None = None,
    edited_copies: bool = False,
    query: AnyPath | None = None,
    queries: int | None = None,
    library: Lender | None = None,
    workers: int | None = None,
    progress: Progress = no_progress,
) -> Comparison:
    """Score `extractors`, by default all that need no model, on the photos below `folder`.

    labels: a CSV file of photos and their labels. Without it subfolders are the labels, and
        without those, or with `edited_copies`, the task is to find the originals of edited copies.
    query: a picture whose answers are wanted as well.
    queries: the most queries to ask; by default large sets are sampled.
    library: a library, or its folder, whose added vectors may be named among `extractors`.
    """
    if labels is not None and edited_copies:
        raise InputError("score either by labels or by edited copies, not by both")
    if queries is not None and queries < 1:
        raise InputError(f"the number of queries must be 1 or more, not {queries}")
    notes: list[str] = []
    table = None if labels is None else LabelsFile.read(labels)
    root = os.fsdecode(root_path(folder))
    with (
        TemporaryDirectory(prefix="imgsom-compare-") as place,
        Library(place, workers=workers, progress=progress) as scratch,
    ):
        contenders = (
            default_contenders(notes)
            if extractors is None
            else named_contenders(extractors, scratch, library, root)
        )
        if query is not None:
            scratch.query(query)  # a bad picture is refused before the long work
        photos = _index(scratch, root, contenders, notes)
        paths = [photo.path for photo in photos]
        found = {} if edited_copies else _labels(root, paths, table, contenders, notes)
        if contenders.added and not found:
            raise InputError(
                f"scoring the vectors {next(iter(contenders.added))!r} takes labels on their"
                " photos, since an edited copy has no such vector"
            )
        trial = (
            labelled_trial(photos, found, queries)
            if found
            else edited_trial(scratch, photos, queries)
        )
        scored = []
        for name in contenders.names:
            try:
                extractor, timed = scratch.extractor(name), name not in contenders.added
                scored.append(score_extractor(scratch, extractor, trial, timed=timed))
            except ExtractorError as error:
                if extractors is not None:
                    raise
                notes.append(f"Left out: {error}.")
        illustrator = Illustrator(scratch, [one.score.extractor for one in scored], found)
        leader, text = verdict(scored)
        return Comparison(
            folder=root,
            method="labels file" if table else "subfolders" if found else "edited copies",
            photos=len(photos),
            labels=len(set(found.values())),
            queries=len(trial.questions),
            summary=_summary(
                trial, found, len(photos), "the labels file" if table else "subfolders"
            ),
            leader=leader,
            verdict=text,
            notes=notes,
            extractors=[one.score for one in scored],
            query=None if query is None else _answers(illustrator, query, contenders, notes),
            examples=illustrator.examples(trial),
            pictures=illustrator.pictures,
        )


def _index(library: Library, root: str, contenders: Contenders, notes: list[str]) -> list[Photo]:
    """The folder's photos, in an order that is as good as random and owes nothing to names."""
    first = next((name for name in contenders.names if name not in contenders.added), _CHEAPEST)
    skipped = library.index(root, extractor=first).skipped
    if skipped:
        path, reason = skipped[0]
        notes.append(
            f"Files that could not be read: {len(skipped):,}. The first is {path}: {reason}."
        )
    if len(library) < 2:
        cause = f" ({skipped[0][0]}: {skipped[0][1]})" if skipped else ""
        raise InputError(f"a comparison needs two photos or more; {root} has {len(library)}{cause}")
    if copies := len(library) - len(library.contents()):
        notes.append(
            f"Files identical to another: {copies:,}. As in search, identical files make one"
            " result, and a query's own twin comes first whatever the extractor."
        )
    photos = list(library.photos(order="shuffled"))
    for name, vectors in contenders.added.items():
        if having := [photo for photo in photos if photo.path in vectors]:
            library.add_vectors(name, having, [vectors[photo.path] for photo in having])
    return photos


def _labels(
    root: str, paths: list[str], table: LabelsFile | None, contenders: Contenders, notes: list[str]
) -> Labels:
    """Empty if there is nothing to tell apart."""
    read = table.labelling(root, paths) if table else read_subfolders(paths, root)
    labels, remarks = read.labels, list(read.notes)
    unlabelled = len(paths) - len(labels)
    covered = {path: label for path, label in labels.items() if contenders.covers(path)}
    if lacking := len(labels) - len(covered):
        remarks.append(
            f"Labelled photos that lack a vector of {' or '.join(contenders.added)}: {lacking:,}."
            " They are left out of every extractor's scores."
        )
    labels = covered
    sizes = Counter(labels.values())
    if len(sizes) < 2 or max(sizes.values()) < 2:
        need = "two labels or more, and one of them on two photos or more"
        if table:
            found = f"labels: {len(sizes):,}; labelled photos: {len(labels):,}"
            raise InputError(" ".join([f"{table.path} must give {need} ({found}).", *remarks]))
        if labels:
            notes.append(f"The subfolders cannot serve as labels, which takes {need}.")
        return {}
    notes += remarks
    if unlabelled:
        notes.append(f"Photos without a label: {unlabelled:,}. They are left out of the scores.")
    if single := sorted(label for label, size in sizes.items() if size == 1):
        notes.append(
            f"Labels with one photo, such as {single[0]!r}: {len(single):,}."
            " Such a photo can be a result but no query."
        )
    return labels


def _summary(trial: Trial, labels: Labels, photos: int, source: str) -> str:
    asked = len(trial.questions)
    if not labels:
        return (
            f"With no labels to go by, the task was to find the originals of {asked:,} edited"
            f" copies ({', '.join(EDITS)}) among {photos:,} photos."
            " Each has one right answer, so P@10 is at most 0.1."
        )
    names = sorted(set(labels.values()))
    listed = ", ".join(names[:_LABELS_NAMED]) + (", ..." if len(names) > _LABELS_NAMED else "")
    return (
        f"{len(labels):,} photos with {len(names):,} labels from {source} ({listed});"
        f" {asked:,} of them were queries, each left out of its own results."
    )


def _answers(
    illustrator: Illustrator, query: AnyPath, contenders: Contenders, notes: list[str]
) -> Example:
    path = os.path.realpath(query)
    if without := [name for name, vectors in contenders.added.items() if path not in vectors]:
        notes.append(f"The query has no vector of {', '.join(without)}, so no answers either.")
    return illustrator.example(illustrator.library.query(query), path, without=without)
