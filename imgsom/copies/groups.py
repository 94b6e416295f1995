"""From proposed pairs to groups, verifying about as many pairs as there are copies."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from imgsom.copies.candidates import Candidates
from imgsom.copies.compare import Verdict
from imgsom.copies.frames import SIGNATURE_SLACK, fits, scales
from imgsom.copies.shots import Shot
from imgsom.copies.signature import TURNS, Placement

Pair = tuple[int, int]
# Runs `verify` on each (outer, inner, guess), wherever the pictures are kept.
Judge = Callable[[list[tuple[int, int, Placement]]], Iterable[Verdict | None]]

_LINKING_ROUNDS = 4
_GROUPING_ROUNDS = 3
# Frames whose area is within this share of the largest count as uncropped.
_MIN_UNCROPPED_AREA = 0.985
# A picture that was rejected this often is one of many look-alikes, such as pages or a time lapse.
_MAX_REJECTIONS = 2


class Traits(NamedTuple):
    """What comparing showed of one member of a group."""

    is_cropped: bool = False
    is_grey: bool = False
    is_lettered: bool = False
    is_toned: bool = False
    """Against the group's first; likewise `turn`, an index of `TURNS`."""
    turn: int = 0


def find_groups(
    candidates: Candidates, judge: Judge, shots: Sequence[Shot]
) -> list[dict[int, Traits]]:
    """Disjoint groups of pictures: an original, then the pictures verified as copies of it.

    Each member is compared with the original itself, so a chain of look-alikes makes no group.
    Where nothing else tells which is the original, the lowest number is.
    """
    links = _link(candidates, judge, shots)
    greyed, lettered = _marred(links, shots)
    groups = []
    for _ in range(_GROUPING_ROUNDS):
        stars = list(_stars(links, greyed | lettered))
        to_verify = [s for s in stars if s[:2] not in links and s[1::-1] not in links]
        verified = {q[:2]: v for q, v in zip(to_verify, judge(to_verify), strict=True) if v}
        for marred, more in zip((greyed, lettered), _marred(verified, shots), strict=True):
            marred |= more
        verified |= links
        placed: dict[int, dict[int, Placement]] = {}
        for original, other, placement in sorted(stars, key=lambda star: star[:2]):
            group = placed.setdefault(original, {original: np.eye(3)})
            if (original, other) in verified or (other, original) in verified:
                group[other] = placement
        for original, other in _differently_lettered(placed, lettered, judge):
            del placed[original][other]
        settled = set(placed)
        for original, group in placed.items():
            traits = {}
            for member in _of_one_shot(group, shots):
                verdict = verified.get((original, member)) or verified.get((member, original))
                traits[member] = Traits(
                    is_cropped=bool(scales(group[member]).prod() < _MIN_UNCROPPED_AREA),
                    is_grey=member in greyed,
                    is_lettered=member in lettered,
                    is_toned=verdict is not None and verdict.is_toned,
                    turn=int(np.tensordot(TURNS, group[member]).argmax()),
                )
            settled.update(traits)
            if len(traits) > 1:
                groups.append(traits)
        links = {pair: verdict for pair, verdict in links.items() if settled.isdisjoint(pair)}
    return sorted(groups, key=list)


def _marred(verdicts: dict[Pair, Verdict], shots: Sequence[Shot]) -> tuple[set[int], set[int]]:
    """The greyed pictures and the lettered ones. What a truncated file lacks is not lettering."""
    whole = [(p, v) for p, v in verdicts.items() if not any(shots[one].truncated for one in p)]
    greyed = {pair[verdict.greyed] for pair, verdict in whole if verdict.greyed is not None}
    return greyed, {
        pair[verdict.lettered] for pair, verdict in whole if verdict.lettered is not None
    }


def _differently_lettered(
    placed: dict[int, dict[int, Placement]], lettered: set[int], judge: Judge
) -> list[Pair]:
    """Two captions on one template are each a copy of it, but not of each other."""
    members, questions = [], []
    for original, group in placed.items():
        marked = [member for member in group if member in lettered and member != original]
        marked.sort(key=lambda member: -round(scales(group[member]).prod(), 2))
        for other in marked[1:]:
            members.append((original, other))
            questions.append((marked[0], other, np.linalg.inv(group[marked[0]]) @ group[other]))
    return [pair for pair, verdict in zip(members, judge(questions), strict=True) if not verdict]


def _of_one_shot(group: Iterable[int], shots: Sequence[Shot]) -> Iterator[int]:
    """Less those that differ from an earlier member, which a copy without facts may have linked."""
    earlier: set[Shot] = set()
    for member in group:
        if not any(map(shots[member].differs_from, earlier)):
            earlier.add(shots[member])
            yield member


def _link(candidates: Candidates, judge: Judge, shots: Sequence[Shot]) -> dict[Pair, Verdict]:
    """A forest of verified pairs. Each round tries the likeliest pairs that join two trees."""
    links: dict[Pair, Verdict] = {}
    rejections: Counter[int] = Counter()
    waiting = [
        (outer, inner, row)
        for row, (outer, inner) in enumerate(candidates.pairs.tolist())
        if not shots[outer].differs_from(shots[inner])
    ]
    for _ in range(_LINKING_ROUNDS):
        trees = _UnionFind()
        for pair in links:
            trees.join(*pair)
        to_verify, later = [], []
        for outer, inner, row in waiting:
            if min(rejections[outer], rejections[inner]) >= _MAX_REJECTIONS:
                continue
            if trees.join(outer, inner):
                to_verify.append((outer, inner, candidates.placements[row]))
            else:
                later.append((outer, inner, row))
        waiting = later
        for (outer, inner, _guess), verdict in zip(to_verify, judge(to_verify), strict=True):
            if verdict:
                links[outer, inner] = verdict
            else:
                rejections.update((outer, inner))
    return links


class _UnionFind:
    """Disjoint sets."""

    def __init__(self) -> None:
        self._parents: dict[int, int] = {}

    def join(self, a: int, b: int) -> bool:
        """Put `a` and `b` in one set, and say whether they were apart."""
        a, b = self._root(a), self._root(b)
        if a != b:
            self._parents[max(a, b)] = min(a, b)
        return a != b

    def _root(self, node: int) -> int:
        while (parent := self._parents.get(node, node)) != node:
            self._parents[node] = self._parents.get(parent, parent)
            node = self._parents[node]
        return node


def _stars(links: dict[Pair, Verdict], marred: set[int]) -> Iterator[tuple[int, int, Placement]]:
    """Each tree's original with every other member that lies within its frame, and where."""
    neighbours: dict[int, list[tuple[int, Placement]]] = defaultdict(list)
    inverses = np.linalg.inv(np.reshape([v.placement for v in links.values()], (-1, 3, 3)))
    for ((outer, inner), verdict), inverse in zip(links.items(), inverses, strict=True):
        neighbours[outer].append((inner, verdict.placement))
        neighbours[inner].append((outer, inverse))
    while neighbours:
        tree, placed = [next(reversed(neighbours))], [np.eye(3)]
        for node, place in zip(tree, placed, strict=True):
            for other, step in neighbours.pop(node):
                if other in neighbours:
                    tree.append(other)
                    placed.append(place @ step)
        areas = scales(np.array(placed)).prod(axis=1)
        widest = np.flatnonzero(areas > _MIN_UNCROPPED_AREA * areas.max())
        best = min(widest, key=lambda row: (tree[row] in marred, tree[row]))
        placements = np.linalg.inv(placed[best]) @ np.array(placed)
        inside = fits(placements, SIGNATURE_SLACK)
        for row in np.flatnonzero(inside):
            if row != best:
                yield tree[best], tree[row], placements[row]
