"""Names on the map: how many fit the commonest class beneath them, and the time to choose them.

    python -m benchmarks.names scores   the libraries are cached, so an interrupted run goes on
    python -m benchmarks.names speed    on a made-up mosaic of a million slots

IMGSOM_TEST_DATA names the folder of the sets. The first run downloads the model.
"""

import argparse
from collections import Counter
from pathlib import Path
from unittest import mock

import numpy as np

import imgsom
from benchmarks.crops import CACHE, shared_data
from benchmarks.names_labels import FITTING
from benchmarks.timing import Stopwatch
from fixtures.generated import generate
from imgsom.features import get_extractor
from imgsom.library.maps import names as naming
from imgsom.library.storage.derived import COARSE, NONE
from imgsom.library.storage.kinds import vectors_of
from imgsom.som import Grid

SETS = ("wang", "flowers17", "holidays")
SIGLIP = get_extractor("siglip")
SCREEN = np.array([630, 1250])  # the stage in a window of 1280 x 800


def described(name):
    library = imgsom.Library(CACHE / f"names-{name}")
    library.index(shared_data() / name, extractor="siglip")
    return library


def beneath(library, photo_map, name, side):
    """The contents in a square around a name."""
    square = tuple(
        slice(max(at - side // 2, 0), at + side // 2 + 1) for at in (name.row, name.column)
    )
    if name.view == "mosaic":
        slots = library.mosaic(photo_map)[square]
        return slots[slots >= 0]
    cells = np.arange(photo_map.grid.size).reshape(photo_map.grid.shape)[square]
    return np.concatenate([photo_map.members(cell) for cell in cells.ravel()])


def report(title, library, extractor, fitting):
    photo_map, found = library.map(extractor), library.names(extractor)
    classes = {photo.content: Path(photo.path).parent.name for photo in library.photos()}

    def fits(name, side):
        counts = Counter(map(classes.get, beneath(library, photo_map, name, side)))
        return name.text in fitting[counts.most_common(1)[0][0]]

    def share(names, most=np.inf):
        if not (fitting and names):
            return "    -"
        return f"{np.mean([fits(name, min(name.side, most)) for name in names]):5.2f}"

    shapes = {"mosaic": library.mosaic(photo_map).shape, "clusters": photo_map.grid.shape}
    for view, shape in shapes.items():
        names = [name for name in found if name.view == view]
        afar = [name for name in names if name.is_shown(min(SCREEN / shape))]
        print(
            f"{title:28} {view:8} {len(afar):4} {share(afar)} {len(names):5}"
            f" {len({name.text for name in names}):5} {share(names)} {share(names, 3)}"
        )


def early_vectors(library, every):
    """In place of `vectors_so_far`, as while one photo in `every` has a coarse vector."""

    def so_far(extractor, contents):
        vectors = library._context.derived.vectors(extractor.coarse, contents)
        chosen = np.random.default_rng(0).integers(every, size=len(library) + 1)[contents] == 0
        return [(COARSE, v) if c else (NONE, None) for v, c in zip(vectors, chosen, strict=True)]

    return so_far


def scores():
    print(f"{'':37} afar   fit   all words   fit 3 x 3")
    for name in SETS:
        with described(name) as library:
            for extractor in ("fusion", "siglip"):
                report(f"{name}, {extractor}", library, extractor, FITTING.get(name))
            for every in (1, 4) if name == "wang" else ():
                early = early_vectors(library, every)
                with mock.patch.object(library._context.derived, "vectors_so_far", early):
                    report(f"{name}, 1 in {every} coarse", library, "fusion", FITTING[name])


def speed():
    """The sets' mosaics, enlarged and tiled. A square of slots shares one stored vector."""
    tiles = []
    for name in SETS:
        with described(name) as library:
            slots = library.mosaic(library.map())[:22, :34]
            tiles.append(
                library._context.derived.vectors(SIGLIP, slots.ravel()).reshape(22, 34, -1)
            )
    shape, block, grid = (102, 153), 8, Grid((71, 71))
    vectors = np.tile(np.concatenate(tiles), (2, 5, 1))[: shape[0], : shape[1]]
    vectors = vectors.reshape(-1, vectors.shape[2])
    slots = np.kron(np.arange(len(vectors)).reshape(shape) + 1, np.ones((block, block), int))

    def cells_of(contents):
        places = np.column_stack(np.unravel_index(contents - 1, shape))
        return np.ravel_multi_index(tuple((places * grid.shape // shape).T), grid.shape)

    blobs = {vectors_of(SIGLIP): lambda rows: map(bytes, vectors[rows])}
    with (
        generate(CACHE / "names-tiled", len(vectors), blobs) as library,
        mock.patch.object(naming, "mosaic_of", return_value=slots),
    ):
        naming.name_vectors(SIGLIP)
        watch = Stopwatch()
        names = naming.map_names(library._context, mock.Mock(grid=grid, cells_of=cells_of))
        print(f"{len(names):,} names for {slots.size:,} slots: {watch.seconds:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["scores", "speed"])
    {"scores": scores, "speed": speed}[parser.parse_args().part]()
