"""A published map: a SOM with the library's vectors sorted into its cells. Never changes."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgsom.features import Floats, Learned
from imgsom.library.maps.probe import Codes, Rows, Units, squared_distances
from imgsom.library.maps.retraining import Training
from imgsom.library.storage.arrays import Arrays
from imgsom.library.storage.database import NO_IDS, Ids
from imgsom.som import SOM, Grid

LEARNED_PREFIX = "learned-"


def _stored(name: str) -> Any:
    """An attribute that holds no reference to its array, so that `Arrays.unmap` frees the file."""
    return property(lambda self: self.arrays[name])


class Block:
    """Vectors sorted by cell, and within a cell from the most typical to the least."""

    contents: Ids = _stored("contents")
    vectors: Floats = _stored("vectors")
    codes: Codes = _stored("codes")
    """With `steps`, a short form of the vectors: see `probe.encode`."""
    steps: Floats = _stored("steps")
    cells: Ids = _stored("cells")
    errors: Floats = _stored("errors")
    """Each vector's distance from its unit."""
    starts: Ids = _stored("starts")
    """Cell c has the rows from starts[c] up to starts[c + 1]."""
    ascending: Ids = _stored("ascending")
    """The same contents sorted by id, and in `rows` the row of each."""
    rows: Ids = _stored("rows")

    def __init__(self, arrays: Arrays, removed: Ids = NO_IDS) -> None:
        self.arrays = arrays
        self.removed = removed
        """Rows whose photos have left the results, ascending."""

    def __len__(self) -> int:
        return len(self.contents) - len(self.removed)

    @cached_property
    def is_live(self) -> NDArray[np.bool_]:
        is_live = np.ones(len(self.contents), bool)
        is_live[self.removed] = False
        return is_live

    @cached_property
    def radii(self) -> Floats:
        """(units,): the distance of each cell's farthest vector from its unit."""
        radii = np.zeros(len(self.starts) - 1, np.float32)
        filled = np.flatnonzero(np.diff(self.starts))
        radii[filled] = self.errors[self.starts[filled + 1] - 1]
        return radii

    @property
    def probed(self) -> Rows:
        return self.codes, self.steps, self.radii, self.starts, self.is_live

    def find(self, contents: Ids) -> tuple[Ids, Ids]:
        """Which of `contents` are here, as places in `contents`, and their rows."""
        if not len(self.contents):
            return NO_IDS, NO_IDS
        slots = np.minimum(self.ascending.searchsorted(contents), len(self.ascending) - 1)
        places = np.flatnonzero(self.ascending[slots] == contents)
        rows = self.rows[slots[places]]
        if len(self.removed):
            places, rows = places[self.is_live[rows]], rows[self.is_live[rows]]
        return places, rows

    def rows_among(self, contents: Ids | None) -> Ids:
        """The live rows of these contents, or of all, ascending."""
        return np.flatnonzero(self.is_live) if contents is None else np.sort(self.find(contents)[1])

    def live_rows(self, cell: int) -> Ids:
        rows = np.arange(self.starts[cell], self.starts[cell + 1])
        return rows[self.is_live[rows]] if len(self.removed) else rows


class PhotoMap:
    """A large base, and a short tail of what was added and removed since it was written."""

    reaches: Floats = _stored("reaches")
    """(units,): see `probe`."""

    def __init__(self, extractor: str, base: Arrays, tail: Arrays | None = None) -> None:
        self.extractor = extractor
        self.arrays = base
        self.tail = tail
        self.version = f"{base.name}-{tail.name}" if tail else base.name
        """Differs for any two states of a map, so it can key a cache."""
        self.training = Training.load(base)
        chosen = self.training.chosen
        shape = base["weights"].shape[:-1]
        self.grid = Grid(shape, chosen.get("topology", "rect"), chosen.get("wrap", False))
        self.blocks = (
            [Block(base, np.array(tail["removed"])), Block(tail)] if tail else [Block(base)]
        )
        self.size = sum(len(block) for block in self.blocks)

    def __len__(self) -> int:
        return self.size

    @property
    def weights(self) -> Floats:
        """(units, d)."""
        return self.arrays["weights"].reshape(self.grid.size, -1)

    @property
    def learned(self) -> Learned:
        names = (name for name in self.arrays.names() if name.startswith(LEARNED_PREFIX))
        return {name.removeprefix(LEARNED_PREFIX): self.arrays[name] for name in names}

    @property
    def probed(self) -> Units:
        return self.weights, self.reaches, self.blocks[0].radii

    def som(self) -> SOM:
        weights = self.weights.reshape(*self.grid.shape, -1)
        return SOM.from_weights(weights, topology=self.grid.topology, wrap=self.grid.wrap)

    def column(self, name: str) -> NDArray[Any]:
        """`contents`, `cells` or `errors` of every picture on the map, all in one order."""
        return np.concatenate([getattr(block, name)[block.is_live] for block in self.blocks])

    @cached_property
    def counts(self) -> Ids:
        """(units,): pictures in each cell."""
        counts = np.zeros(self.grid.size, np.int64)
        for block in self.blocks:
            counts += np.diff(block.starts)
            counts -= np.bincount(block.cells[block.removed], minlength=self.grid.size)
        return counts

    def counts_of(self, contents: Ids) -> Ids:
        """(units,): how many of `contents` are in each cell."""
        return np.bincount(self.cells_of(contents) + 1, minlength=self.grid.size + 1)[1:]

    def members(self, cell: int) -> Ids:
        """The contents in a cell, the most typical first."""
        parts = [(block, block.live_rows(cell)) for block in self.blocks]
        errors = np.concatenate([block.errors[rows] for block, rows in parts])
        contents = np.concatenate([block.contents[rows] for block, rows in parts])
        return contents[np.argsort(errors, kind="stable")]

    def around(self, unit: int, rings: int) -> Ids:
        """The contents in a cell and that many rings of cells around it, ascending."""
        cells = self.grid.within(unit, rings).tolist()
        parts = [block.contents[block.live_rows(cell)] for block in self.blocks for cell in cells]
        return np.sort(np.concatenate(parts))

    def best_unit(self, vector: Floats) -> int:
        return int(squared_distances(self.weights, vector).argmin())

    def most_typical(self) -> Ids:
        """(units,): the content nearest to each unit in its cell, or -1 for an empty cell."""
        typical = np.full(self.grid.size, -1, np.int64)
        least = np.full(self.grid.size, np.inf)
        for block in self.blocks:
            live = np.flatnonzero(block.is_live)
            first = live.searchsorted(block.starts)
            cells = np.flatnonzero(np.diff(first))
            rows = live[first[cells]]
            is_nearer = block.errors[rows] < least[cells]
            cells, rows = cells[is_nearer], rows[is_nearer]
            typical[cells], least[cells] = block.contents[rows], block.errors[rows]
        return typical

    def cells_of(self, contents: Ids) -> Ids:
        """Each content's cell, or -1 if it is not on the map."""
        cells = np.full(len(contents), -1, np.int64)
        for block in self.blocks:
            places, rows = block.find(contents)
            cells[places] = block.cells[rows]
        return cells

    def vectors_of(self, contents: Ids) -> Floats:
        """(n, d), with a row of NaN for a content that is not on the map."""
        vectors = np.full((len(contents), self.weights.shape[1]), np.nan, np.float32)
        for block in self.blocks:
            places, rows = block.find(contents)
            vectors[places] = block.vectors[rows]
        return vectors
