"""The photos of a data set, with what audits, splits and exports need to know of each."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from imgsom.library.datasets.findings import LabelSummary
from imgsom.library.filters import Filter
from imgsom.library.storage import labels
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids, runs
from imgsom.library.storage.photo_query import tag_key
from imgsom.library.storage.schema import LABEL, SPLIT

_ROWS_AT_ONCE = 16384


class Member(NamedTuple):
    path: str
    id: int
    content: int
    label: str | None
    split: str | None


def members_of(context: Context, where: Filter | None) -> list[Member]:
    """By path."""
    label_of, split_of = (labels.values(context.catalogue.database, k) for k in (LABEL, SPLIT))
    return [
        Member(path, id, content, label_of.get(id), split_of.get(id))
        for run in runs(context.query.ids(where, "path"), _ROWS_AT_ONCE)
        for path, id, content in context.catalogue.files(run)
    ]


def contents_of(members: list[Member]) -> Ids:
    """One for each."""
    return np.fromiter((one.content for one in members), np.int64, len(members))


def summary_of(members: list[Member], notes: Iterable[str] = ()) -> LabelSummary:
    def counted(names: Iterable[str | None]) -> dict[str, int]:
        return dict(sorted(Counter(filter(None, names)).items(), key=lambda one: tag_key(one[0])))

    found = counted(one.label for one in members)
    unlabelled = len(members) - sum(found.values())
    return LabelSummary(found, counted(one.split for one in members), unlabelled, list(notes))
