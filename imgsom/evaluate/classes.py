"""Scores by class and confusions, and the part of them that fits on a screen."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from imgsom.evaluate.metrics import Reals
from imgsom.evaluate.results import ClassScore, Confusion, Score
from imgsom.evaluate.trials import Trial
from imgsom.library import Ids


def scores_by_class(trial: Trial, measures: Reals) -> dict[str, ClassScore]:
    """From each question's average precision, P@1 and P@10."""
    asked = np.array([question.label for question in trial.questions])
    rows = {name: measures[asked == label] for label, name in enumerate(trial.classes)}
    return {
        name: ClassScore(len(own), *own.mean(axis=0).tolist())
        for name, own in rows.items()
        if len(own)
    }


def confusion(trial: Trial, firsts: Sequence[Ids]) -> Confusion:
    """From the labels of each question's first results; those that tie share the query."""
    if not trial.classes:
        return {}
    counts: dict[tuple[int, int], float] = defaultdict(float)
    for question, labels in zip(trial.questions, firsts, strict=True):
        for label, ties in Counter(labels.tolist()).items():
            counts[question.label, label] += ties / len(labels)
    table: Confusion = {}
    for (asked, answered), count in sorted(counts.items()):
        table.setdefault(trial.classes[asked], {})[trial.classes[answered]] = count
    return table


def hardest_classes(scores: Sequence[Score], most: int) -> list[str]:
    """Up to `most` labels, starting from that on which even the best extractor does worst."""
    best = {name: max(one.by_class[name].map for one in scores) for name in scores[0].by_class}
    return sorted(best, key=best.__getitem__)[:most]


class Matrix(NamedTuple):
    labels: list[str]
    """Of the rows, and of the first columns."""
    rows: list[list[float]]
    is_whole: bool
    """If not, each row ends in a further column for all other labels."""


def confusion_matrix(table: Confusion, most: int) -> Matrix:
    """Of more than `most` labels, those that are taken for each other most often."""
    pairs = sorted(
        (asked == answered, -count, asked, answered)
        for asked, row in table.items()
        for answered, count in row.items()
    )
    ranked = list(dict.fromkeys(label for pair in pairs for label in pair[2:]))
    labels, is_whole = sorted(ranked[:most]), len(ranked) <= most
    rows = []
    for asked in labels:
        rest = dict(table.get(asked, {}))
        row = [rest.pop(answered, 0.0) for answered in labels]
        rows.append(row if is_whole else [*row, sum(rest.values())])
    return Matrix(labels, rows, is_whole)


def count_text(count: float) -> str:
    """Ties make a count fractional."""
    return f"{count:.1f}".removesuffix(".0")
