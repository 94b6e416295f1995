"""More like these, less like those: a ranking learned from a few marked pictures."""

from dataclasses import dataclass

import numpy as np

from imgsom.features import Floats
from imgsom.library.search.picture import Measure
from imgsom.library.search.query import Query
from imgsom.library.search.ranking import Candidates, Scope, shortlist

_DISLIKE = -0.4
_NOISE = 0.05
_REACH = 1.0
_PUSH = 0.5
_MOST_SEEDS = 4


@dataclass(frozen=True)
class ByFeedback:
    """The marked pictures are left out of the results."""

    query: Query | None
    liked: list[Query]
    disliked: list[Query]
    measure: Measure

    @property
    def own(self) -> frozenset[int]:
        asked = filter(None, [self.query, *self.liked, *self.disliked])
        return frozenset[int]().union(*(one.own for one in asked))

    def candidates(self, scope: Scope, count: int) -> Candidates:
        space, unit = self.measure.space(scope, [self.query] if self.query else self.liked)
        wanted = [self.query, *self.liked] if self.query else self.liked
        vectors = np.array([space.vector(one) for one in wanted + self.disliked])
        relevance = Relevance(vectors[: len(wanted)], vectors[len(wanted) :], space.spread())
        seeds = relevance.seed_vectors()
        count = shortlist(count - len(self.own)) + len(vectors)
        counts = [count] + [count // (len(seeds) - 1) // 2 + 1 for _ in seeds[1:]]
        marked = [one.content for one in self.liked + self.disliked if one.content is not None]
        contents = np.setdiff1d(space.around(seeds, counts), np.array(marked, np.int64))
        if not len(contents):
            return Candidates(contents, np.empty(0, np.float32), unit)
        distances = relevance.distances(space.vectors_of(contents))
        return Candidates(contents, distances, unit, described=scope.described(space.passed_over))


class Relevance:
    """Kernel ridge regression through 1 at liked vectors (m, d) and below 0 at disliked ones.

    Unlike a single moved query, it can like two things that do not resemble each other.
    """

    def __init__(self, liked: Floats, disliked: Floats, spread: float) -> None:
        """`spread` is the usual distance between two pictures of the collection."""
        self._liked, self._disliked = liked, disliked
        self._marked = np.vstack([liked, disliked], dtype=np.float64)
        self._reach = _REACH * max(spread, 1e-9)
        aims = np.repeat([1, _DISLIKE], [len(liked), len(disliked)])
        likeness = self._likeness(self._marked) + _NOISE * np.eye(len(aims))
        self._weights = np.linalg.solve(likeness, aims)

    def distances(self, vectors: Floats) -> Floats:
        """(n,), above 0: about 0.4 at a liked picture, and 1 far from every marked one."""
        return np.asarray(np.exp(-self._likeness(vectors) @ self._weights), np.float32)

    def seed_vectors(self) -> Floats:
        """Where to look for candidates: Rocchio's moved query, then the most varied liked ones."""
        centre = self._liked.mean(axis=0)
        away = centre - self._disliked.mean(axis=0) if len(self._disliked) else 0
        seeds = [centre + _PUSH * away]
        gaps = np.linalg.norm(self._liked - seeds[0], axis=1)
        while len(seeds) <= _MOST_SEEDS and gaps.max() > 0:
            seeds.append(self._liked[gaps.argmax()])
            gaps = np.minimum(gaps, np.linalg.norm(self._liked - seeds[-1], axis=1))
        return np.array(seeds, np.float32)

    def _likeness(self, vectors: np.ndarray) -> np.ndarray:
        squares = np.square(vectors, dtype=np.float64).sum(axis=1, keepdims=True)
        squares = squares - 2 * vectors @ self._marked.T + np.square(self._marked).sum(axis=1)
        return np.asarray(np.exp(-np.sqrt(np.maximum(squares, 0)) / self._reach))
