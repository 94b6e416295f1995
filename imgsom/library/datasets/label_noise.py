"""Which labels are probably wrong: those that the other photos do not predict.

Kernel ridge regression gives every leave-one-out prediction in closed form, so no photo vouches
for itself and none is lost to a fold. Large sets go through landmarks (Williams and Seeger, 2001).
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import scipy  # its parts load on first use, which spares every other command a quarter of a second
from numpy.typing import NDArray

from imgsom.features import Floats
from imgsom.library.datasets.views import Landmarks, View
from imgsom.library.storage.database import Ids, runs

Doubles = NDArray[np.float64]

_WRONG = 0.05
"""The share of labels that is taken to be wrong before any is looked at."""
_STIFF, _SUPPLE = 1.5, 0.3
_JITTER = 1e-3
_LANDMARKS, _LANDMARKS_OF_LARGE, _LARGE = 2048, 1024, 20_000
_ROWS_AT_ONCE, _NUMBERS_AT_ONCE = 2048, 2**22
_ROUNDS = 2


class Doubts(NamedTuple):
    """Each array has a number for each row."""

    own: Doubles
    """The chance, going by the picture alone, that it belongs to its class."""
    rivals: Ids
    """The likeliest other class, and in `rival` its chance."""
    rival: Doubles
    wrong: Doubles
    """The chance that its label is wrong."""


def doubts(views: list[View], classes: Ids, order: Ids, watch: Callable[[], None]) -> Doubts:
    """`classes` are numbered from 0, two or more. `order` is the rows, shuffled."""
    count, sizes = len(classes), np.bincount(classes)
    step = max(16, min(_ROWS_AT_ONCE, _NUMBERS_AT_ONCE // len(sizes)))

    def blocks() -> Iterator[Ids]:
        for rows in runs(np.arange(count), step):
            watch()
            yield rows

    chosen = _stratified(classes, order)[: _LANDMARKS if count < _LARGE else _LANDMARKS_OF_LARGE]
    models = [
        _Ridge(Landmarks(views[0], chosen), chosen, _STIFF, blocks),
        _Ridge(Landmarks(views[-1], chosen, standardise=True), chosen, _SUPPLE, blocks),
    ]

    def terms(rows: Ids) -> Doubles:
        """(rows, classes, terms)."""
        prior = np.broadcast_to(np.log(sizes) / 10, (len(rows), len(sizes)))
        return np.stack([*(model.left_out(rows) for model in models), prior], axis=2)

    found = Doubts(np.ones(count), classes.copy(), np.zeros(count), np.zeros(count))
    for _ in range(_ROUNDS):
        # The second round learns from the labels as the first would correct them.
        places = np.tile(np.arange(count), 2), np.concatenate([classes, found.rivals])
        shares = np.concatenate([1 - found.wrong, found.wrong]).astype(np.float32)
        for model in models:
            model.fit(scipy.sparse.csr_array((shares, places), shape=(count, len(sizes))))
        sample = order[: 2 * step]
        weights = _calibrated(terms(sample), classes[sample])
        for rows in blocks():
            chances = scipy.special.softmax(terms(rows) @ weights, axis=1)
            given = np.arange(len(rows)), classes[rows]
            found.own[rows], chances[given] = chances[given], -1
            found.rivals[rows], found.rival[rows] = chances.argmax(axis=1), chances.max(axis=1)
        swapped = _WRONG / (len(sizes) - 1) * (1 - found.own)
        found.wrong[:] = swapped / (swapped + (1 - _WRONG) * found.own)
    return found


class _Ridge:
    def __init__(
        self, landmarks: Landmarks, chosen: Ids, ridge: float, blocks: Callable[[], Iterator[Ids]]
    ) -> None:
        self._landmarks, self._blocks = landmarks, blocks
        # In two steps, each well enough conditioned for float32.
        whiten = _inverse_root(self._kernel(chosen), _JITTER)
        gram = np.zeros(whiten.shape)
        for rows in blocks():
            features = self._kernel(rows) @ whiten
            gram += features.T @ features
        self._root = whiten @ _inverse_root(gram, ridge)
        parts = [np.square(self._kernel(rows) @ self._root).sum(axis=1) for rows in blocks()]
        self._leverages = np.concatenate(parts).clip(0, 0.99)[:, None]

    def fit(self, targets: "scipy.sparse.csr_array") -> None:
        sums = np.zeros((targets.shape[1], len(self._root)))
        for rows in self._blocks():
            sums += targets[rows].T @ self._kernel(rows)
        self._targets = targets
        self._coefficients = (self._root @ (sums @ self._root).T).astype(np.float32)

    def left_out(self, rows: Ids) -> Floats:
        """(rows, classes): what would be predicted for each, had it been left out of the fit."""
        fitted, leverages = self._kernel(rows) @ self._coefficients, self._leverages[rows]
        return np.asarray((fitted - leverages * self._targets[rows].toarray()) / (1 - leverages))

    def _kernel(self, rows: Ids) -> Floats:
        return np.exp(-self._landmarks.squared_distances(rows))


def _inverse_root(matrix: Floats | Doubles, added: float) -> Floats:
    """R, so that R @ R.T is the inverse of `matrix` with `added` on its diagonal."""
    identity = np.eye(len(matrix))
    upper = scipy.linalg.cholesky(matrix + added * identity)
    return np.asarray(scipy.linalg.solve_triangular(upper, identity), np.float32)


def _stratified(classes: Ids, order: Ids) -> Ids:
    """`order`, with every class giving one row before any gives a second."""
    by_class = order[np.argsort(classes[order], kind="stable")]
    turns = np.arange(len(order)) - classes[by_class].searchsorted(classes[by_class])
    return np.asarray(by_class[np.argsort(turns, kind="stable")])


def _calibrated(terms: Doubles, classes: Ids) -> Doubles:
    """The weights of the terms under which the labels, some of them wrong, are likeliest."""
    given = np.arange(len(classes)), classes

    def loss(weights: Doubles) -> tuple[float, Doubles]:
        chances = scipy.special.softmax(terms @ weights, axis=1)
        right = (1 - _WRONG) * chances[given]
        seen = right + _WRONG / terms.shape[1]
        slopes = np.einsum("rc,rct->rt", chances, terms) - terms[given]
        return (
            -np.log(seen).mean() + 1e-5 * weights @ weights,
            (right / seen) @ slopes / len(classes) + 2e-5 * weights,
        )

    start = np.full(terms.shape[2], 2.0)
    return np.asarray(
        scipy.optimize.minimize(loss, start, jac=True, bounds=[(0, 100)] * len(start)).x
    )
