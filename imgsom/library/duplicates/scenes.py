"""Running `links` and `joining` on a library, and keeping what they find."""

import io
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from blake3 import blake3
from numpy.typing import NDArray

from imgsom import copies
from imgsom.copies.matching import inliers_in_any_grip
from imgsom.features import Extractor, get_extractor
from imgsom.library.duplicates.comparing import run_comparisons
from imgsom.library.duplicates.components import components
from imgsom.library.duplicates.joining import join, looseness_of
from imgsom.library.duplicates.links import Looks, Map, find_links
from imgsom.library.duplicates.shots import exposures_of, find_shots
from imgsom.library.results import SAME_SCENE
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import Ids, distinct, runs
from imgsom.library.storage.kinds import KEYPOINTS, SCENES
from imgsom.threads import single_blas_thread

EXTRACTOR = "fusion"
"""Whose distances the weights in `links` are for."""
_VERSION = 1  # raise it when `links` or `joining` would find other series
_SHORT_FORM = 128
_ROWS_AT_ONCE = 4096
_PAIRS_AT_ONCE = 256
_WORTH_A_WORKER = 5000
_COMMIT_EVERY = 50_000


class Scenes(NamedTuple):
    """Each array has pairs of contents, or a number for each such pair."""

    shots: Ids
    """A content that shows a shot, and another of that shot."""
    joins: Ids
    looseness: NDArray[np.float64]
    alike: Ids
    """All the shots that show one scene, whenever they were taken and however many there are."""

    def series(self, looseness: float) -> list[list[int]]:
        return _groups(self.joins[self.looseness <= looseness])

    def whole(self) -> list[list[int]]:
        return _groups(self.alike)

    def others_of_shots(self) -> dict[int, list[int]]:
        others = defaultdict(list)
        for shown, other in self.shots.tolist():
            others[shown].append(other)
        return dict(others)


def find_scenes(context: Context, photo_map: Map) -> Scenes:
    """`photo_map` is that of `EXTRACTOR`. Searched once for each state of the library."""
    with context.turn("scenes"):
        state = context.catalogue.revision(), photo_map.version, _VERSION
        among = blake3(ascii(state).encode()).digest()
        [stored] = context.derived.store(SCENES).get([0])
        if stored is not None and stored.startswith(among):
            return Scenes(**np.load(io.BytesIO(stored[len(among) :])))
        with single_blas_thread():
            scenes = _search(context, photo_map)
        np.savez(written := io.BytesIO(), **scenes._asdict())
        context.derived.keep(SCENES, {0: among + written.getvalue()})
    return scenes


def _search(context: Context, photo_map: Map) -> Scenes:
    every, shown = find_shots(context)
    shots = np.stack([shown, every], axis=1)[shown != every]
    contents = distinct(shown)
    contents = contents[photo_map.cells_of(contents) >= 0]
    if len(contents) < 2:
        return Scenes(shots, shots[:0], np.empty(0), shots[:0])
    looks = _looks(context, photo_map, contents)

    def watch() -> None:
        context.progress("Looking for series", 0, None)

    links = find_links(
        looks, photo_map.weights, lambda pairs: _inliers(context, contents[pairs]), watch
    )
    joins = join(links, looks, watch)
    alike = links.pairs[looseness_of(links.odds) <= SAME_SCENE]
    return Scenes(shots, contents[joins.pairs], joins.looseness, contents[alike])


def _looks(context: Context, photo_map: Map, contents: Ids) -> Looks:
    extractor = get_extractor(EXTRACTOR)
    parts = []
    for run in runs(contents, _ROWS_AT_ONCE):
        context.progress("Looking for series", 0, None)
        parts.append(colours_and_descriptors(extractor, context.derived.vectors(extractor, run)))
    colours, descriptors = map(np.concatenate, zip(*parts, strict=True))
    vectors, cells = photo_map.vectors_of(contents), photo_map.cells_of(contents)
    return Looks(vectors, cells, colours, descriptors, exposures_of(context, contents))


def colours_and_descriptors(
    extractor: Extractor, raw: NDArray[np.float32]
) -> tuple[NDArray[np.float16], NDArray[np.float16]]:
    parts = extractor.colour_and_structure(raw, {})
    assert parts is not None
    # A random projection keeps distances to within a tenth, in a seventh of the memory.
    signs = np.random.default_rng(0).choice([-1, 1], (raw.shape[1], _SHORT_FORM))
    return parts[0].astype(np.float16), (
        raw @ signs.astype(np.float32) / np.sqrt(_SHORT_FORM)
    ).astype(np.float16)


def _groups(pairs: Ids) -> list[list[int]]:
    contents, nodes = np.unique(pairs, return_inverse=True)
    labels = components(len(contents), nodes.reshape(-1, 2))
    groups = defaultdict(list)
    for label, content in zip(labels.tolist(), contents.tolist(), strict=True):
        groups[label].append(content)
    return list(groups.values())


def _inliers(context: Context, pairs: Ids) -> Ids:
    """For pairs (m, 2) of contents, the lower first. Only new pairs are matched."""
    inliers = np.empty(len(pairs), np.int64)
    for rows in runs(np.argsort(pairs[:, 1], kind="stable"), _COMMIT_EVERY):
        some, seconds = pairs[rows].tolist(), distinct(pairs[rows, 1]).tolist()
        known = {
            second: dict(np.frombuffer(blob or b"", "<u4").reshape(-1, 2).tolist())
            for second, blob in zip(
                seconds, context.derived.store(SCENES).get(seconds), strict=True
            )
        }
        due = [(first, second) for first, second in some if first not in known[second]]
        for (first, second), count in zip(due, _matched(context, due), strict=True):
            known[second][first] = count
        changed = {second for _, second in due}
        blobs = {id: np.array([*known[id].items()], "<u4").tobytes() for id in changed}
        context.derived.keep(SCENES, blobs)
        inliers[rows] = [known[second][first] for first, second in some]
    return inliers


def _matched(context: Context, due: list[tuple[int, int]]) -> Iterator[int]:
    pairs = np.array(due, np.int64).reshape(-1, 2)
    context.derived.ensure(KEYPOINTS, distinct(pairs.ravel()))
    batches = ([context.derived.keypoints(run.ravel())] for run in runs(pairs, _PAIRS_AT_ONCE))
    answers = run_comparisons(context, _match, batches, len(due) >= _WORTH_A_WORKER)
    for done, answer in enumerate(answers):
        context.progress("Comparing likely shots of a scene", done * _PAIRS_AT_ONCE, len(due))
        yield from answer


def _match(both: copies.Keypoints) -> list[int]:
    return list(inliers_in_any_grip(both[::2], both[1::2]).tolist())
