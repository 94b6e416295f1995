"""Which labels are probably wrong: those that the other photos do not predict.

Kernel ridge regression gives every leave-one-out prediction in closed form, so no photo vouches
for itself and none is lost to a fold. Large sets go through landmarks (Williams and Seeger, 2001).
Of a very large one a sample is fitted, and the rest are left out by that alone.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy  # its parts load on first use, which spares every other command a quarter of a second
from numpy.typing import NDArray

from imgsom.features import Floats
from imgsom.library.datasets.views import Landmarks, View
from imgsom.library.storage.database import Ids, runs
from imgsom.threads import map_in_threads

Doubles = NDArray[np.float64]

_WRONG = 0.05
"""The share of labels that is taken to be wrong before any is looked at."""
_STIFF, _SUPPLE = 1.5, 0.3
_JITTER = 1e-3
_LANDMARKS, _FEW_LANDMARKS, _LARGE = 2048, 1024, 20_000
_ROWS_AT_ONCE, _COLUMNS_AT_ONCE, _NUMBERS_AT_ONCE = 2048, 256, 2**22
_MOST_FITTED = 50_000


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

    def blocks(rows: Ids) -> Iterator[Ids]:
        for run in runs(rows, step):
            watch()
            yield run

    chosen = _stratified(classes, order)[: _LANDMARKS if count < _LARGE else _FEW_LANDMARKS]
    fitted = np.union1d(order[:_MOST_FITTED], chosen)

    def ridge(view: View, rows: Ids, stiffness: float, standardise: bool) -> _Ridge:
        landmarks = Landmarks(view, rows, standardise=standardise)
        return _Ridge(landmarks, rows, stiffness, partial(blocks, fitted))

    # More landmarks add nothing to the stiff model, and their cost grows with their square.
    settings = (
        (views[0], chosen[:_FEW_LANDMARKS], _STIFF, False),
        (views[-1], chosen, _SUPPLE, True),
    )
    models = list(map_in_threads(lambda one: ridge(*one), settings))

    def terms(rows: Ids) -> Doubles:
        """(rows, classes, terms)."""
        prior = np.broadcast_to(np.log(sizes) / 10, (len(rows), len(sizes)))
        return np.stack([*(model.left_out(rows) for model in models), prior], axis=2)

    found = Doubts(np.ones(count), classes.copy(), np.zeros(count), np.zeros(count))

    def judge(weights: Doubles, rows: Ids) -> None:
        watch()
        chances = scipy.special.softmax(terms(rows) @ weights, axis=1)
        given = np.arange(len(rows)), classes[rows]
        found.own[rows], chances[given] = chances[given], -1
        found.rivals[rows], found.rival[rows] = chances.argmax(axis=1), chances.max(axis=1)

    for judged in fitted, np.arange(count):
        # The second round learns from the labels as the first would correct them.
        places = np.tile(np.arange(count), 2), np.concatenate([classes, found.rivals])
        shares = np.concatenate([1 - found.wrong, found.wrong]).astype(np.float32)
        for model in models:
            model.fit(scipy.sparse.csr_array((shares, places), shape=(count, len(sizes))))
        sample = order[: min(2 * step, _MOST_FITTED)]
        weights = _calibrated(terms(sample), classes[sample])
        list(map_in_threads(partial(judge, weights), runs(judged, step)))
        swapped = _WRONG / (len(sizes) - 1) * (1 - found.own)
        found.wrong[:] = swapped / (swapped + (1 - _WRONG) * found.own)
    return found


class _Ridge:
    def __init__(
        self, landmarks: Landmarks, chosen: Ids, ridge: float, blocks: Callable[[], Iterator[Ids]]
    ) -> None:
        """`blocks` gives the rows to fit, ascending. `chosen`, the landmarks, are among them."""
        self._landmarks, self._rows = landmarks, np.concatenate(list(blocks()))
        self._kept = np.empty((len(self._rows), len(chosen)), np.float32)
        # The sum is too ill-conditioned for float32, though its root is not.
        normal = ridge * _JITTER * np.eye(len(chosen))
        for rows in blocks():
            self._kept[self._span(rows)] = kernel = self._kernel(rows)
            doubles = kernel.astype(np.float64)
            normal += doubles.T @ doubles
        normal += ridge * self._kept[self._rows.searchsorted(chosen)]
        self._root = _inverse_root(normal)
        whitened = (_times_upper(self._kept[self._span(rows)], self._root) for rows in blocks())
        parts = [np.einsum("ij,ij->i", one, one) for one in whitened]
        self._leverages = np.concatenate(parts).clip(0, 0.99)[:, None]

    def fit(self, targets: "scipy.sparse.csr_array") -> None:
        sums = np.zeros((targets.shape[1], len(self._root)))
        for rows in runs(self._rows, _ROWS_AT_ONCE):
            sums += targets[rows].T @ self._kept[self._span(rows)]
        self._targets = targets
        self._coefficients = (self._root @ (sums @ self._root).T).astype(np.float32)

    def left_out(self, rows: Ids) -> Floats:
        """(rows, classes): what would be predicted for each, had it been left out of the fit."""
        predicted = np.empty((len(rows), self._targets.shape[1]), np.float32)
        is_fitted = np.isin(rows, self._rows)
        if not is_fitted.all():
            predicted[~is_fitted] = self._kernel(rows[~is_fitted]) @ self._coefficients
        places = self._rows.searchsorted(rows := rows[is_fitted])
        fitted, leverages = self._kept[places] @ self._coefficients, self._leverages[places]
        own = leverages * self._targets[rows].toarray()
        predicted[is_fitted] = (fitted - own) / (1 - leverages)
        return predicted

    def _span(self, block: Ids) -> slice:
        return slice(start := self._rows.searchsorted(block[0]), start + len(block))

    def _kernel(self, rows: Ids) -> Floats:
        squares = self._landmarks.squared_distances(rows)
        return np.exp(np.negative(squares, out=squares), out=squares)


def _times_upper(matrix: Floats, upper: Floats) -> Floats:
    """Their product, sparing most of the zeros of the triangular one."""
    product = np.empty_like(matrix)
    for start in range(0, len(upper), _COLUMNS_AT_ONCE):
        end = start + _COLUMNS_AT_ONCE
        np.matmul(matrix[:, :end], upper[:end, start:end], out=product[:, start:end])
    return product


def _inverse_root(matrix: Doubles) -> Floats:
    """An upper triangle R, so that R @ R.T is the inverse of `matrix`, which is overwritten."""
    upper = scipy.linalg.cholesky(matrix.T, overwrite_a=True)  # in the order that LAPACK wants
    return np.asarray(scipy.linalg.lapack.dtrtri(upper, overwrite_c=True)[0], np.float32)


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
