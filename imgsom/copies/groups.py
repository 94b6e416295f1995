"""From proposed pairs to groups, verifying about as many pairs as there are copies."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from imgsom.copies.candidates import Candidates
from imgsom.copies.edits import Edit, Verdict
from imgsom.copies.frames import WHOLE, Placement, area, turn_of
from imgsom.copies.shots import Shot

Pair = tuple[int, int]
"""Ascending."""
Question = tuple[int, int, int]
"""Is the second picture a copy of the first, when that is seen through this of `TURNS`?"""
Judge = Callable[[list[Question]], Iterable[Verdict | None]]
"""Answers them, wherever the pictures are kept."""
_Star = dict[int, Placement]
"""An original, then other pictures, each with its place in the original."""

_LINKING_ROUNDS = 4
_GROUPING_ROUNDS = 3
# Photos whose area is within this share of the largest count as uncropped.
_MIN_UNCROPPED_AREA = 0.985
# The edge of a margin is known only to a pixel or so, which matters more the less it leaves.
_MARGIN_DOUBT = 0.1
# Two pictures that were each rejected this often, or once in a crowd, are compared no further.
_MAX_REJECTIONS = 3


class Traits(NamedTuple):
    """What comparing showed of one member of a group."""

    edits: Edit = Edit.NONE
    turn: int = 0
    """Against the group's first, as an index of `TURNS`."""


def find_groups(
    candidates: Candidates, judge: Judge, shots: Sequence[Shot]
) -> list[dict[int, Traits]]:
    """Disjoint groups of pictures: an original, then the pictures verified as copies of it.

    Each member is compared with the original itself, so a chain of look-alikes makes no group.
    Where nothing else tells which is the original, the lowest number is.
    """
    known = _Findings(judge, shots)
    links, groups = _link(candidates, known, shots), []
    for _ in range(_GROUPING_ROUNDS):
        stars = list(_stars(links, known))
        known.ask(
            _question(star, next(iter(star)), one) for star in stars for one in list(star)[1:]
        )
        stars = [
            {one: place for one, place in star.items() if known.are_copies(next(iter(star)), one)}
            for star in stars
        ]
        _drop_differently_lettered(stars, known)
        settled: set[int] = set()
        for star in stars:
            group = {one: known.traits(star, one) for one in _of_one_shot(star, shots)}
            settled.update(group)
            if len(group) > 1:
                groups.append(group)
        links = [pair for pair in links if settled.isdisjoint(pair)]
    return sorted(groups, key=list)


class _Findings:
    """The verdicts so far, and what they say of each picture."""

    def __init__(self, judge: Judge, shots: Sequence[Shot]) -> None:
        self._judge, self._shots = judge, shots
        self.verdicts: dict[Pair, Verdict | None] = {}
        self.marks: dict[int, Edit] = defaultdict(lambda: Edit.NONE)
        self.shares: dict[int, float] = defaultdict(lambda: 1.0)

    def ask(self, questions: Iterable[Question]) -> None:
        fresh = [question for question in questions if question[:2] not in self.verdicts]
        for (first, second, _), verdict in zip(fresh, self._judge(fresh), strict=True):
            self.verdicts[first, second] = verdict
            # What a truncated file lacks is no lettering or margin.
            if verdict and not (self._shots[first].truncated or self._shots[second].truncated):
                for side, one in enumerate((first, second)):
                    if verdict.marks[side]:
                        self.marks[one] |= verdict.marks[side]
                        self.shares[one] = min(self.shares[one], verdict.shares[side])

    def of(self, one: int, other: int) -> Verdict | None:
        return self.verdicts.get((min(one, other), max(one, other)))

    def are_copies(self, one: int, other: int) -> bool:
        return one == other or self.of(one, other) is not None

    def photo_area(self, one: int, placement: Placement) -> tuple[float, float]:
        """The least and the most that it may be, margins aside."""
        share = self.shares[one]
        photo, doubt = float(area(placement)) * share, 1 + _MARGIN_DOUBT * (1 - share) ** 0.75
        return photo / doubt, photo * doubt

    def traits(self, star: _Star, one: int) -> Traits:
        original, edits = next(iter(star)), self.marks[one]
        if verdict := self.of(original, one):
            edits |= verdict.differences
        whole = _MIN_UNCROPPED_AREA * self.photo_area(original, WHOLE)[0]
        if self.photo_area(one, star[one])[1] < whole:
            edits |= Edit.CROPPED
        return Traits(edits, int(turn_of(star[one])))


def _question(star: _Star, one: int, other: int) -> Question:
    first, second = sorted((one, other))
    return first, second, int(turn_of(np.linalg.inv(star[first]) @ star[second]))


def _drop_differently_lettered(stars: list[_Star], known: _Findings) -> None:
    """Two captions on one template are each a copy of it, but not of each other."""
    rivals = []
    for star in stars:
        marked = [one for one in list(star)[1:] if Edit.LETTERED in known.marks[one]]
        marked.sort(key=lambda one: -round(float(area(star[one])), 2))
        rivals += [(star, marked[0], other) for other in marked[1:]]
    known.ask(_question(*rival) for rival in rivals)
    for star, first, other in rivals:
        if not known.are_copies(first, other):
            del star[other]


def _of_one_shot(group: Iterable[int], shots: Sequence[Shot]) -> Iterator[int]:
    """Less those that differ from an earlier member, which a copy without facts may have linked."""
    earlier: set[Shot] = set()
    for member in group:
        if not any(map(shots[member].differs_from, earlier)):
            earlier.add(shots[member])
            yield member


def _link(candidates: Candidates, known: _Findings, shots: Sequence[Shot]) -> list[Pair]:
    """A forest of verified pairs. Each round tries the likeliest pairs that join two trees."""
    links: list[Pair] = []
    rejections: Counter[int] = Counter()
    waiting = {
        (first, second): (turn, is_crowded)
        for (first, second), turn, is_crowded in zip(*(c.tolist() for c in candidates), strict=True)
        if not shots[first].differs_from(shots[second])
    }
    for _ in range(_LINKING_ROUNDS):
        hopeful = [
            (a, b) for a, b in waiting if min(rejections[a], rejections[b]) < _MAX_REJECTIONS
        ]
        forest = _spanning(links + hopeful, len(shots))
        asked = [(*pair, *waiting.pop(pair)) for pair in forest[len(links) :]]
        known.ask(candidate[:3] for candidate in asked)
        for first, second, _, is_crowded in asked:
            if known.of(first, second):
                links.append((first, second))
            else:
                rejections.update((first, second) * (_MAX_REJECTIONS if is_crowded else 1))
    return links


def _spanning(pairs: list[Pair], count: int) -> list[Pair]:
    """Those that join two trees of the pairs before them, in order."""
    # Here, or every command would start an eighth of a second later.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import minimum_spanning_tree

    ends = np.array(pairs, np.int32).reshape(-1, 2).T
    graph = coo_array((np.arange(len(pairs)) + 1.0, tuple(ends)), shape=(count, count))
    return [pairs[int(place) - 1] for place in np.sort(minimum_spanning_tree(graph).data)]


def _stars(links: list[Pair], known: _Findings) -> Iterator[_Star]:
    """Each tree, led by the picture that shows the most with the fewest marks."""
    neighbours: dict[int, list[tuple[int, Placement]]] = defaultdict(list)
    for first, second in links:
        if verdict := known.of(first, second):
            neighbours[first].append((second, verdict.placement))
            neighbours[second].append((first, verdict.swapped().placement))
    while neighbours:
        tree, placed = [next(reversed(neighbours))], [WHOLE]
        for node, place in zip(tree, placed, strict=True):
            for other, step in neighbours.pop(node):
                if other in neighbours:
                    tree.append(other)
                    placed.append(place @ step)
        places = dict(sorted(zip(tree, placed, strict=True), key=lambda item: item[0]))
        areas = {one: known.photo_area(one, place) for one, place in places.items()}
        whole = _MIN_UNCROPPED_AREA * max(least for least, _ in areas.values())
        best = min(places, key=lambda one: (areas[one][1] < whole, bool(known.marks[one])))
        back = np.linalg.inv(places[best])
        yield {best: WHOLE} | {one: back @ place for one, place in places.items() if one != best}
