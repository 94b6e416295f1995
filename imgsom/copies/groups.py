"""From proposed pairs to groups, verifying about as many pairs as there are copies."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from imgsom.copies.candidates import Candidates
from imgsom.copies.compare import Verdict
from imgsom.copies.frames import SIGNATURE_SLACK, fits, scales
from imgsom.copies.signature import Placement

Pair = tuple[int, int]
# Runs `verify` on each (outer, inner, guess), wherever the pictures are kept.
Judge = Callable[[list[tuple[int, int, Placement]]], Iterable[Verdict | None]]

_LINKING_ROUNDS = 4
_GROUPING_ROUNDS = 3
# Frames whose area is within this share of the largest count as uncropped.
_MIN_UNCROPPED_AREA = 0.985
# A picture that was rejected this often is one of many look-alikes, such as pages or a time lapse.
_MAX_REJECTIONS = 2


def find_groups(
    candidates: Candidates, judge: Judge, taken: Sequence[str | None]
) -> list[list[int]]:
    """Disjoint groups of pictures: an original, then the pictures verified as copies of it.

    Each member is compared with the original itself, so a chain of look-alikes makes no group.
    Where nothing else tells which is the original, the lowest number is. Pictures with different
    dates in `taken` are different shots.
    """
    links = _link(candidates, judge, taken)
    marred = {pair[verdict.marred] for pair, verdict in links.items() if verdict.marred is not None}
    groups: list[list[int]] = []
    for _ in range(_GROUPING_ROUNDS):
        members: dict[int, list[int]] = defaultdict(list)
        to_verify = []
        for original, other, placement in _stars(links, marred):
            members[original].append(other)
            if (original, other) not in links and (other, original) not in links:
                to_verify.append((original, other, placement))
        rejected = {
            q[1] for q, verdict in zip(to_verify, judge(to_verify), strict=True) if not verdict
        }
        settled = set(members)
        for original, others in members.items():
            group = [original, *sorted(set(others) - rejected)]
            date = next((taken[member] for member in group if taken[member]), None)
            group = [member for member in group if taken[member] in (None, date)]
            settled.update(group)
            if len(group) > 1:
                groups.append(group)
        links = {pair: verdict for pair, verdict in links.items() if settled.isdisjoint(pair)}
    return sorted(groups)


def _link(candidates: Candidates, judge: Judge, taken: Sequence[str | None]) -> dict[Pair, Verdict]:
    """A forest of verified pairs. Each round tries the likeliest pairs that join two trees."""
    links: dict[Pair, Verdict] = {}
    rejections: Counter[int] = Counter()
    waiting = [
        (outer, inner, row)
        for row, (outer, inner) in enumerate(candidates.pairs.tolist())
        if len({taken[outer], taken[inner]} - {None}) < 2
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
