"""The questions that every extractor is asked, and which answers to them are right."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from imgsom.evaluate.edits import EDITS, edited
from imgsom.images import unpack
from imgsom.library import Ids, Labels, Library, Photo, Query

_EDITED_PHOTOS = 125
_LEAST_QUERIES = 300
_MOST_PAIRS = 10_000_000


@dataclass(frozen=True)
class Question:
    photo: Photo
    """The query, or the photo that it is an edited copy of."""
    edit: str | None
    query: Query
    label: int
    has_left: bool
    """Whether the photo's entry leaves the results, since no identical file stays behind in it."""


@dataclass(frozen=True)
class Trial:
    """Results are judged as entries: a distinct picture with a label.

    Identical files make one entry, as they make one match; under two labels they make two.
    """

    contents: Ids
    """Of each entry, ascending; `labels` goes with it."""
    labels: Ids
    questions: list[Question]
    per_photo: int
    """How many consecutive questions come from one photo."""
    classes: list[str]
    """The labels' names, by number. Empty for edited copies."""


def labelled_trial(photos: list[Photo], labels: Labels, most: int | None) -> Trial:
    """Each labelled photo asks for the others with its label. `photos` are in a random order."""
    numbers = {label: number for number, label in enumerate(sorted(set(labels.values())))}
    labelled = [(photo, numbers[labels[photo.path]]) for photo in photos if photo.path in labels]
    entries = Counter((photo.content, label) for photo, label in labelled)
    sizes = Counter(label for _, label in labelled)
    asking = [(photo, label) for photo, label in labelled if sizes[label] > 1]
    questions = [
        Question(
            photo,
            None,
            Query(photo.content, own=frozenset([photo.id])),
            label,
            has_left=entries[photo.content, label] == 1,
        )
        for photo, label in asking[: most or max(_LEAST_QUERIES, _MOST_PAIRS // len(photos))]
    ]
    contents, entry_labels = np.array(sorted(entries), np.int64).T
    return Trial(contents, entry_labels, questions, 1, list(numbers))


def edited_trial(library: Library, photos: list[Photo], most: int | None) -> Trial:
    """Edited copies ask for their originals. `photos` are in a random order."""
    distinct = list({photo.content: photo for photo in photos}.values())
    rng = np.random.default_rng(0)
    questions = []
    for photo in distinct[: -(-most // len(EDITS)) if most else _EDITED_PHOTOS]:
        picture = unpack(library.thumbnail(photo))
        for name in EDITS:
            query = library.query(edited(picture, name, rng))
            questions.append(Question(photo, name, query, photo.content, has_left=False))
    contents = np.sort([photo.content for photo in distinct])
    return Trial(contents, contents, questions, len(EDITS), [])
