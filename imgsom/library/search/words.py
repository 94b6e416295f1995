"""Search by words, which pictures may steer."""

from dataclasses import dataclass

import numpy as np

from imgsom.errors import InputError
from imgsom.features import Floats, TextExtractor, checked_extract, get_extractor
from imgsom.library.search.query import Query
from imgsom.library.search.ranking import Candidates, Scope, shortlist
from imgsom.library.search.word_table import WordTables

MOST_CHARACTERS = 1000
# Pictures differ several times as much in their likeness to a picture as in that to words.
_PICTURE_WEIGHT = 0.32
_DISLIKE = 0.5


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
        rows = [vector for _, vector in derived.vectors_so_far(extractor, best)]
        vectors = np.reshape([one for one in rows if one is not None], (-1, len(query)))
        return Candidates(
            best[[one is not None for one in rows]] if len(best) else best,
            np.linalg.norm(vectors - query, axis=1),
            None,
            is_guess=vectors @ words < extractor.least_similarity,
        )


def _vector(scope: Scope, query: Query) -> Floats:
    if query.content is not None:
        stored = scope.context.derived.vectors_so_far(word_extractor(), np.array([query.content]))
        if (vector := stored[0][1]) is not None:
            return vector
    return checked_extract(word_extractor(), query.picture(scope.context))
