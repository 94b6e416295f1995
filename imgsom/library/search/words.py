"""Search by words, which pictures may steer."""

from dataclasses import dataclass

import numpy as np

from imgsom.errors import InputError
from imgsom.features import Floats, TextExtractor, checked_extract, get_extractor
from imgsom.library.search.query import Query
from imgsom.library.search.ranking import Candidates, Scope, shortlist
from imgsom.library.search.word_table import WordTables
from imgsom.library.storage.database import Ids
from imgsom.library.storage.kinds import vectors_of

MOST_CHARACTERS = 1000
# Pictures differ several times as much in their likeness to a picture as in that to words.
_PICTURE_WEIGHT = 0.32
_DISLIKE = 0.5
_REFINED = 10


def word_extractor() -> TextExtractor:
    extractor = get_extractor("siglip")
    assert isinstance(extractor, TextExtractor)
    return extractor


def checked_words(words: str) -> str:
    if not isinstance(words, str) or not words.strip():
        raise InputError("give some words to search for")
    if len(words) > MOST_CHARACTERS:
        raise InputError(f"a search takes up to {MOST_CHARACTERS:,} characters")
    return words


@dataclass(frozen=True)
class ByWords:
    """The marked pictures are left out of the results."""

    words: str
    liked: list[Query]
    disliked: list[Query]
    tables: WordTables
    refine: bool = False
    """Whether the first matches are given their final vectors now, if they lack them."""

    @property
    def own(self) -> frozenset[int]:
        return frozenset[int]().union(*(one.own for one in self.liked + self.disliked))

    def candidates(self, scope: Scope, count: int) -> Candidates:
        extractor, derived = word_extractor(), scope.context.derived
        [words] = extractor.extract_texts([self.words])
        query = words.copy()
        for marked, weight in ((self.liked, 1), (self.disliked, -_DISLIKE)):
            for one in marked:
                query += weight * _PICTURE_WEIGHT / len(marked) * _vector(scope, one)
        query /= np.linalg.norm(query)
        best = self.tables.best(extractor, scope.photo_map, query, shortlist(count), scope.among)
        best = np.setdiff1d(best, [one.content or 0 for one in self.liked + self.disliked])
        contents, vectors = _stored(scope, best, len(query))
        if self.refine:
            first = np.sort(contents[np.argsort(-vectors @ query)[:_REFINED]])
            derived.ensure(vectors_of(extractor), first)
            contents, vectors = _stored(scope, best, len(query))
        return Candidates(
            contents,
            np.linalg.norm(vectors - query, axis=1),
            None,
            is_guess=vectors @ words < extractor.least_similarity,
            described=self.tables.described(extractor, scope.photo_map),
        )


def _stored(scope: Scope, contents: Ids, dimensions: int) -> tuple[Ids, Floats]:
    """Those of `contents` that have a vector, and the best vector of each."""
    rows = [row for _, row in scope.context.derived.vectors_so_far(word_extractor(), contents)]
    is_stored = np.array([row is not None for row in rows], bool)
    vectors = np.array([row for row in rows if row is not None], np.float32)
    return contents[is_stored], vectors.reshape(-1, dimensions)


def _vector(scope: Scope, query: Query) -> Floats:
    if query.content is not None:
        stored = scope.context.derived.vectors_so_far(word_extractor(), np.array([query.content]))
        if (vector := stored[0][1]) is not None:
            return vector
    return checked_extract(word_extractor(), query.picture(scope.context))
