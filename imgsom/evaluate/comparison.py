"""Scoring extractors side by side on one folder, in a library that is thrown away afterwards."""

import os
from collections import Counter
from collections.abc import Iterable
from tempfile import TemporaryDirectory

import numpy as np

from imgsom.errors import ExtractorError, InputError
from imgsom.evaluate import metrics
from imgsom.evaluate.edits import EDITS
from imgsom.evaluate.examples import Illustrator
from imgsom.evaluate.labels import Labels, LabelsFile, labels_from_subfolders
from imgsom.evaluate.results import Comparison
from imgsom.evaluate.scoring import Scored, score_extractor
from imgsom.evaluate.trials import Trial, edited_trial, labelled_trial
from imgsom.features import Extractor, checked_extract, extractor_names, get_extractor
from imgsom.library import Library, Photo, Progress, no_progress, root_path

AnyPath = str | os.PathLike[str]


def compare(
    folder: AnyPath,
    extractors: Iterable[str] | None = None,
    *,
    labels: AnyPath | None = None,
    edited_copies: bool = False,
    query: AnyPath | None = None,
    queries: int | None = None,
    workers: int | None = None,
    progress: Progress = no_progress,
) -> Comparison:
    """Score `extractors`, by default all that need no model, on the photos below `folder`.

    labels: a CSV file of photos and their labels. Without it subfolders are the labels, and
        without those, or with `edited_copies`, the task is to find the originals of edited copies.
    query: a picture whose answers are wanted as well.
    queries: the most queries to ask; by default large sets are sampled.
    """
    if labels is not None and edited_copies:
        raise InputError("score either by labels or by edited copies, not by both")
    if queries is not None and queries < 1:
        raise InputError(f"the number of queries must be 1 or more, not {queries}")
    notes: list[str] = []
    chosen = _default_extractors(notes) if extractors is None else _named_extractors(extractors)
    table = None if labels is None else LabelsFile.read(labels)
    root = os.fsdecode(root_path(folder))
    with (
        TemporaryDirectory(prefix="imgsom-compare-") as scratch,
        Library(scratch, workers=workers, progress=progress) as library,
    ):
        if query is not None:
            library.query(query)  # a bad picture is refused before the long work
        photos = _index(library, root, chosen[0], notes)
        paths = [photo.path for photo in photos]
        found = {} if edited_copies else _labels(root, paths, table, notes)
        trial = (
            labelled_trial(photos, found, queries)
            if found
            else edited_trial(library, photos, queries)
        )
        scored = []
        for extractor in chosen:
            try:
                scored.append(score_extractor(library, extractor, trial))
            except ExtractorError as error:
                if extractors is not None:
                    raise
                notes.append(f"Left out: {error}.")
        illustrator = Illustrator(library, [one.score.extractor for one in scored], found)
        return Comparison(
            folder=root,
            method="labels file" if table else "subfolders" if found else "edited copies",
            photos=len(photos),
            labels=len(set(found.values())),
            queries=len(trial.questions),
            summary=_summary(
                trial, found, len(photos), "the labels file" if table else "subfolders"
            ),
            verdict=_verdict(scored),
            notes=notes,
            extractors=[one.score for one in scored],
            query=None
            if query is None
            else illustrator.example(library.query(query), os.path.realpath(query)),
            examples=illustrator.examples(trial),
            pictures=illustrator.pictures,
        )


def _named_extractors(names: Iterable[str]) -> list[Extractor]:
    listed = names.replace(";", ",").split(",") if isinstance(names, str) else names
    chosen = list(dict.fromkeys(get_extractor(name) for name in listed if name.strip()))
    if not chosen:
        raise InputError(f"name at least one extractor of {', '.join(extractor_names())}")
    for extractor in chosen:
        if not extractor.available:
            # Its own error says what to install.
            checked_extract(extractor, np.zeros((8, 8, 3), np.uint8))
    return chosen


def _default_extractors(notes: list[str]) -> list[Extractor]:
    chosen = []
    for name in extractor_names():
        try:
            extractor = get_extractor(name)
        except ExtractorError as error:
            notes.append(f"Left out: {error}.")
            continue
        if extractor.available and not extractor.batched:
            chosen.append(extractor)
        elif extractor.available:
            notes.append(f"{name} runs a model, so it is compared only when you name it.")
    return chosen


def _index(library: Library, root: str, first: Extractor, notes: list[str]) -> list[Photo]:
    """The folder's photos, in an order that is as good as random and owes nothing to names."""
    skipped = library.index(root, extractor=first.name).skipped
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
    return library.photos(order="shuffled")


def _labels(root: str, paths: list[str], table: LabelsFile | None, notes: list[str]) -> Labels:
    """Empty if there is nothing to tell apart."""
    labels, remarks = table.labels(root, paths) if table else (labels_from_subfolders(paths), [])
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
    if unlabelled := len(paths) - len(labels):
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
    return (
        f"{len(labels):,} photos with {len(set(labels.values())):,} labels from {source};"
        f" {asked:,} of them were queries, each left out of its own results."
    )


def _verdict(scored: list[Scored]) -> str:
    if len(scored) < 2:
        return ""
    best, *others = sorted(scored, key=lambda one: -one.score.map)
    # Paired, since all answered the same queries: their own intervals may overlap all the same.
    leads = np.column_stack([best.precisions - other.precisions for other in others])
    lows = [low for low, _ in metrics.intervals(leads)]
    close = [other.score.extractor for other, low in zip(others, lows, strict=True) if low <= 0]
    if close:
        return (
            f"{best.score.extractor} has the highest mAP, but no clear lead on {', '.join(close)}."
        )
    return f"{best.score.extractor} has the highest mAP, clearly above {others[0].score.extractor}."
