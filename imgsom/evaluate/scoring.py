"""Putting a trial's questions to one extractor's map."""

import time
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from imgsom.evaluate import classes, metrics
from imgsom.evaluate.metrics import Judged, Reals
from imgsom.evaluate.results import Score
from imgsom.evaluate.trials import Question, Trial
from imgsom.features import Extractor, Floats, checked_extract, checked_extract_batch
from imgsom.library import Ids, Library, Nearest, PhotoMap, nearest

_FIRST_PAGE = 10
_TIMED_PICTURES = 32


class Scored(NamedTuple):
    score: Score
    precisions: Reals
    """The average precision of each photo that asked, for pairing with another extractor's."""


class _Answered(NamedTuple):
    judged: Judged
    firsts: Ids
    """The label of the first result, or of all that tie for that place."""


def score_extractor(library: Library, extractor: Extractor, trial: Trial, *, timed: bool) -> Scored:
    photo_map = library.map(extractor.name)
    usual, strict = [], []
    for done, question in enumerate(trial.questions):
        library.progress(f"Scoring {extractor.name}", done, len(trial.questions))
        vector = library.vector(question.query, extractor.name)
        usual.append(_answered(trial, question, _usual_ranking(photo_map, vector, question)))
        around = photo_map.around(photo_map.best_unit(vector), 1)
        found = nearest(photo_map, vector, len(photo_map), among=around)
        strict.append(_answered(trial, question, found))

    def by_photo(results: list[_Answered]) -> Reals:
        return np.array([one.judged.measures for one in results]).reshape(-1, trial.per_photo, 3)

    edits = [question.edit for question in trial.questions[: trial.per_photo]]
    firsts = zip(edits, by_photo(usual)[..., 1].mean(axis=0).tolist(), strict=True)
    # A photo's edited copies succeed and fail together, so they are resampled together.
    measures = by_photo(usual).mean(axis=1)
    som, vectors = photo_map.som(), photo_map.blocks[0].vectors
    cells = photo_map.cells_of(trial.contents)
    score = Score(
        **asdict(metrics.summarise(measures)),
        extractor=extractor.name,
        summary=extractor.summary,
        strict=metrics.summarise(by_photo(strict).mean(axis=1)),
        quantization_error=som.quantization_error(vectors),
        topographic_error=som.topographic_error(vectors),
        purity=None if edits[0] else metrics.purity(cells, trial.labels),
        dimensions=vectors.shape[1],
        milliseconds=_milliseconds(library, extractor, trial) if timed else None,
        precision_at_recall=np.mean([one.judged.curve for one in usual], axis=0).tolist(),
        p_at_1_by_edit={edit: share for edit, share in firsts if edit},
        by_class=classes.scores_by_class(trial, by_photo(usual).reshape(-1, 3)),
        confusion=classes.confusion(trial, [one.firsts for one in usual]),
    )
    return Scored(score, measures[:, 0])


def _usual_ranking(photo_map: PhotoMap, vector: Floats, question: Question) -> Nearest:
    """The default search's first page, then everything else by distance."""
    page = nearest(photo_map, vector, _FIRST_PAGE + len(question.query.own))
    everything = nearest(photo_map, vector, len(photo_map), exact=True)
    last = page.distances[-1]
    is_missed = (everything.distances < last) & ~np.isin(everything.contents, page.contents)
    distances = np.where(is_missed, np.nextafter(last, np.inf), everything.distances)
    return everything._replace(distances=distances)


def _answered(trial: Trial, question: Question, found: Nearest) -> _Answered:
    # Entries that were not found, and results without a label, drop out here.
    by_content = np.full(max(trial.contents[-1], found.contents.max(initial=0)) + 1, np.inf)
    by_content[found.contents] = found.distances
    if question.query.content is not None:
        by_content[question.query.content] = -1  # a file with the same bytes comes first
    distances = by_content[trial.contents]
    is_right = trial.labels == question.label
    if question.has_left:
        is_own = is_right & (trial.contents == question.photo.content)
        distances[is_own], is_right[is_own] = np.inf, False
    returned = np.flatnonzero(distances < np.inf)
    order = returned[np.argsort(distances[returned])]
    judged = metrics.judge(distances[order], is_right[order], int(is_right.sum()))
    return _Answered(judged, trial.labels[order[distances[order] == distances.min()]])


def _milliseconds(library: Library, extractor: Extractor, trial: Trial) -> float:
    asking = trial.questions[:: trial.per_photo][:_TIMED_PICTURES]
    pictures = [library.picture(one.photo.id) for one in asking]
    checked_extract(extractor, pictures[0])  # imports and models load here
    if extractor.batched:
        start = time.perf_counter()
        checked_extract_batch(extractor, pictures)
        return 1000 * (time.perf_counter() - start) / len(pictures)
    moments = [time.perf_counter()]
    for picture in pictures:
        checked_extract(extractor, picture)
        moments.append(time.perf_counter())
    return 1000 * float(np.median(np.diff(moments)))
