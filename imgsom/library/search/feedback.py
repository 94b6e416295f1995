"""More like these, less like those: a ranking learned from a few marked pictures."""

import numpy as np

from imgsom.features import Floats

_DISLIKE = -0.4
_NOISE = 0.05
_REACH = 1.0
_PUSH = 0.5
_MOST_LEADS = 4


class Taste:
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

    def leads(self) -> Floats:
        """Where to look for candidates: Rocchio's moved query, then the most varied liked ones."""
        centre = self._liked.mean(axis=0)
        away = centre - self._disliked.mean(axis=0) if len(self._disliked) else 0
        leads = [centre + _PUSH * away]
        gaps = np.linalg.norm(self._liked - leads[0], axis=1)
        while len(leads) <= _MOST_LEADS and gaps.max() > 0:
            leads.append(self._liked[gaps.argmax()])
            gaps = np.minimum(gaps, np.linalg.norm(self._liked - leads[-1], axis=1))
        return np.array(leads, np.float32)

    def _likeness(self, vectors: np.ndarray) -> np.ndarray:
        squares = np.square(vectors, dtype=np.float64).sum(axis=1, keepdims=True)
        squares = squares - 2 * vectors @ self._marked.T + np.square(self._marked).sum(axis=1)
        return np.asarray(np.exp(-np.sqrt(np.maximum(squares, 0)) / self._reach))
