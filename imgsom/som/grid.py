"""The geometry of a map: where its units lie and how far apart they are."""

import math
from collections.abc import Sequence
from functools import cached_property, reduce
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from imgsom.errors import InputError
from imgsom.som.checks import Floats, Ints, check_choice, check_count, chunks
from imgsom.threads import single_blas_thread

TOPOLOGIES = ("rect", "hex")
MOST_UNITS = 1 << 20
_CACHED_RINGS = 2


def choose_shape(n_samples: int) -> tuple[int, int]:
    """A square map of about 5 * sqrt(n) units, with three samples or more to a unit."""
    side = min(round(math.sqrt(5 * math.sqrt(n_samples))), round(math.sqrt(n_samples / 3)))
    return max(side, 1), max(side, 1)


class Grid:
    """Units on 1 to 3 sides, numbered in row-major order, with direct neighbours 1 apart.

    In a hexagonal grid the odd rows are shifted right by half a unit. Both topologies are held
    as a rectangular lattice (a hexagonal grid fills every other point of one with half-width
    columns), so distances depend on lattice offsets alone and come from one table.
    """

    def __init__(
        self, shape: int | Sequence[int], topology: str = "rect", wrap: bool = False
    ) -> None:
        sides = np.atleast_1d(np.asarray(shape, dtype=object))
        if (
            not (1 <= len(sides) <= 3 and all(isinstance(s, Integral) for s in sides))
            or min(sides) < 1
        ):
            raise InputError(f"shape must be 1 to 3 whole numbers above 0, not {shape!r}")
        check_choice("topology", topology, TOPOLOGIES)
        self.shape = tuple(int(side) for side in sides)
        self.topology = topology
        self.wrap = bool(wrap)
        self.size = math.prod(self.shape)
        if self.size > MOST_UNITS:
            raise InputError(f"a map can have {MOST_UNITS:,} units, not {self.size:,}")

        self._points = np.indices(self.shape).reshape(len(self.shape), -1)
        self._lattice = self.shape
        self._pitch = (1.0,) * len(self.shape)
        if topology == "hex":
            if len(self.shape) != 2:
                raise InputError(f"a hexagonal grid needs 2 sides, not {len(self.shape)}")
            if self.wrap and self.shape[0] % 2:
                raise InputError("a wrapped hexagonal grid needs an even number of rows")
            self._points[1] = 2 * self._points[1] + self._points[0] % 2
            self._lattice = (self.shape[0], 2 * self.shape[1])
            self._pitch = (math.sqrt(3) / 2, 0.5)

        # The entry for units a and b in an offset table is at origin + keys[b] - keys[a].
        table = [2 * side - 1 for side in self._lattice]
        self.keys: Ints = np.asarray(np.ravel_multi_index(tuple(self._points), table))
        self.origin = math.prod(table) // 2
        self._near: dict[tuple[int, int], Ints] = {}

    def __repr__(self) -> str:
        return f"Grid({self.shape}, topology={self.topology!r}, wrap={self.wrap})"

    @cached_property
    def positions(self) -> NDArray[np.float64]:
        """(size, sides): each unit's place, in the order of `shape`."""
        return np.asarray(self._points.T * self._pitch)

    @cached_property
    def fractions(self) -> NDArray[np.float64]:
        """(size, sides): each unit's place as a share of the grid's extent, inside (0, 1)."""
        return np.asarray((self._points.T + 0.5) / self._lattice)

    @cached_property
    def squared_table(self) -> Floats:
        """Squared grid distance for every offset; see `keys`."""
        # Rounded so that hexagonal neighbours lie at exactly 1, inside a radius of 1.
        return np.round(sum(gap**2 for gap in self._offsets()), 6).astype(np.float32).ravel()

    @cached_property
    def _ring_table(self) -> Ints:
        gaps = self._offsets()
        if self.topology == "hex":
            rows = gaps[0] / self._pitch[0]
            gaps = [rows, gaps[1] + rows / 2]  # each step to another row also moves half across
        return np.rint(reduce(np.maximum, gaps)).astype(np.intp).ravel()

    def distances_from(self, unit: int) -> Floats:
        """(size,): Euclidean grid distance from `unit` to every unit."""
        return np.sqrt(self.squared_table[self._start(unit) :].take(self.keys))

    def rings_from(self, unit: int) -> Ints:
        """(size,): steps from `unit` to every unit. On `rect`, a diagonal is one step."""
        return self._ring_table[self._start(unit) :].take(self.keys)

    def rings_between(self, first: Ints, second: Ints) -> Ints:
        """Steps between units, pair by pair."""
        return np.asarray(self._ring_table[self.origin + self.keys[second] - self.keys[first]])

    def within(self, unit: int, rings: int) -> Ints:
        """The units at most `rings` steps from `unit`, itself included, ascending. Read-only."""
        units = self._near.get((unit, rings))
        if units is None:
            check_count("rings", rings, least=0)
            units = np.flatnonzero(self.rings_from(unit) <= rings)
            units.flags.writeable = False
            if rings <= _CACHED_RINGS:
                self._near[unit, rings] = units
        return units

    @cached_property
    def edges(self) -> Ints:
        """(pairs, 2): every two units at distance 1, once, the lower id first."""
        unit_at = np.full(self._lattice, -1)
        unit_at[tuple(self._points)] = np.arange(self.size)
        hexagonal = np.array([(0, 2), (1, 1), (1, -1)])
        pairs = []
        for move in hexagonal if self.topology == "hex" else np.eye(len(self.shape), dtype=int):
            moved = self._points.T + move
            if self.wrap:
                moved %= self._lattice
            inside = ((moved >= 0) & (moved < self._lattice)).all(axis=1)
            pairs.append(np.column_stack([np.flatnonzero(inside), unit_at[tuple(moved[inside].T)]]))
        edges = np.unique(np.sort(np.concatenate(pairs), axis=1), axis=0)
        return np.asarray(edges[edges[:, 0] != edges[:, 1]])

    @single_blas_thread()
    def spread(self, values: Floats, radius: float, onto: "Grid | None" = None) -> Floats:
        """Sum (size, d) `values` under a Gaussian around each unit of `onto`, or of this grid.

        This grid is stretched over `onto`, in whose units `radius` is given. The Gaussian is
        separable, so each side costs one small matrix product.
        """
        onto = onto or self
        field = np.zeros((*self._lattice, values.shape[1]), np.float32)
        field[tuple(self._points)] = values
        for axis, (old, new) in enumerate(zip(self._lattice, onto._lattice, strict=True)):
            sources = (np.arange(old) + 0.5) * (new / old) - 0.5
            stacked = field.reshape(math.prod(onto._lattice[:axis]), old, -1)
            field = np.empty((len(stacked), new, stacked.shape[2]), np.float32)
            for rows in chunks(new, old):
                gaps = onto._gaps(np.arange(rows.start, rows.stop)[:, None] - sources, axis)
                # Cut off far tails: they would turn into denormal numbers, which are slow.
                kernel = np.where(gaps < 6 * radius, gaussian(gaps**2, radius), 0)
                np.matmul(kernel.astype(np.float32), stacked, out=field[:, rows])
        return field.reshape(*onto._lattice, -1)[tuple(onto._points)]

    def resample(self, values: Floats, onto: "Grid") -> Floats:
        """Carry (size, d) `values` over to a grid of another size with as many sides."""
        if (self.shape, self.topology) == (onto.shape, onto.topology):
            return values.copy()
        radius = 0.5 * max(new / old for old, new in zip(self.shape, onto.shape, strict=True))
        centre = values.mean(axis=0)
        ones = np.ones((self.size, 1), np.float32)
        totals = self.spread(np.hstack([values - centre, ones]), radius, onto)
        return np.asarray(centre + totals[:, :-1] / totals[:, -1:])

    def _start(self, unit: int) -> int:
        if not 0 <= unit < self.size:
            raise InputError(f"the map has units 0 to {self.size - 1}, not {unit}")
        return self.origin - self.keys.item(unit)

    def _gaps(self, offsets: NDArray[np.float64], axis: int) -> NDArray[np.float64]:
        """Lattice offsets along one axis as distances, the shorter way round if wrapped."""
        gaps = np.abs(offsets)
        if self.wrap:
            gaps = np.minimum(gaps, self._lattice[axis] - gaps)
        return gaps * self._pitch[axis]

    def _offsets(self) -> list[NDArray[np.float64]]:
        axes = np.ix_(*(np.arange(1.0 - side, side) for side in self._lattice))
        return [self._gaps(offsets, axis) for axis, offsets in enumerate(axes)]


def gaussian(squared_distance: NDArray[np.floating], radius: float) -> NDArray[np.floating]:
    """The neighbourhood function, exp(-d^2 / 2r^2)."""
    return np.exp(squared_distance * (-0.5 / radius**2))
