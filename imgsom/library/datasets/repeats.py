"""Files of a data set that show one picture: duplicates, leaks, and conflicting labels."""

import os
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

import numpy as np

from imgsom.library.datasets.findings import Finding
from imgsom.library.datasets.members import Member, contents_of
from imgsom.library.duplicates.components import linked
from imgsom.library.duplicates.edited import copy_groups
from imgsom.library.duplicates.scenes import Scenes
from imgsom.library.results import SAME_SCENE
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import IN_LIST, id_list

_IDENTICAL, _COPY, _SCENE = (1.0, "identical to"), (0.8, "a copy of"), (0.5, "the same scene as")


def copies_in(context: Context) -> list[list[int]]:
    """Groups of contents, each led by its likely original."""
    return [list(group) for group in copy_groups(context)]


def shots_in(scenes: Scenes | None, looseness: float = SAME_SCENE) -> list[list[int]]:
    """Groups of contents that show one scene. They overlap."""
    if scenes is None:
        return []
    return [*scenes.shots.tolist(), *scenes.whole(), *scenes.series(looseness)]


def find_repeats(
    context: Context, members: list[Member], scenes: Scenes | None, top: str
) -> list[Finding]:
    """With `scenes`, other shots of a scene leak too. Reasons give paths from `top` on."""
    copies = copies_in(context)
    places = {content: place for group in copies for place, content in enumerate(group)}
    groups = _groups(members, copies)
    rows = context.catalogue.database.rows(
        "SELECT id, mtime, EXISTS (SELECT 1 FROM verdicts WHERE file = files.id"
        " AND verdict = 'dismissed' AND kind != 'series' AND replaced_by IS NULL)"
        f" FROM files WHERE id {IN_LIST}",
        [id_list(one.id for group in groups for one in group)],
    )
    times = {id: mtime for id, mtime, _ in rows}
    dismissed = {id for id, _, is_dismissed in rows if is_dismissed}

    def finding(kind: str, one: Member, other: Member, said: str = "") -> Finding:
        score, relation = _IDENTICAL if one.content == other.content else _COPY
        if other.content != one.content and lead.get(one.id, 0) != lead.get(other.id, -1):
            score, relation = _SCENE
        detail = f"{said}{relation} {other.path.removeprefix(os.path.join(top, ''))}"
        return Finding(kind, one.id, one.path, score, detail, other=other.path)

    lead = {one.id: group[0].id for group in groups for one in group}
    findings = []
    for group in groups:
        group.sort(
            key=lambda one: (places.get(one.content, 0), times.get(one.id, 0), len(one.path))
        )
        findings += [
            finding("duplicate", one, group[0]) for one in group[1:] if one.id not in dismissed
        ]
        findings += [
            finding("conflict", one, other, f"labelled {one.label}, but {other.label} as well: ")
            for one, other in _across(group, "label")
        ]
    leaks = {one.id: (one, other) for group in groups for one, other in _across(group, "split")}
    for group in _groups(members, copies + shots_in(scenes)) if scenes else ():
        for one, other in _across(group, "split"):
            leaks.setdefault(one.id, (one, other))
    return findings + [
        finding("leak", one, other, f"in {one.split}, but in {other.split} as well: ")
        for one, other in leaks.values()
    ]


def _groups(members: list[Member], contents: list[list[int]]) -> list[list[Member]]:
    numbers = linked(contents_of(members), contents)
    groups = defaultdict(list)
    for row in np.flatnonzero(np.bincount(numbers)[numbers] > 1):
        groups[numbers[row]].append(members[row])
    return list(groups.values())


def _across(
    group: list[Member], side: Literal["label", "split"]
) -> Iterator[tuple[Member, Member]]:
    """Each file with one on another side, if there is any: an identical one by preference."""
    placed = [one for one in group if getattr(one, side)]
    firsts: dict[int | None, dict[str, Member]] = defaultdict(dict)
    for one in placed:
        for key in one.content, None:
            if len(firsts[key]) < 2:
                firsts[key].setdefault(getattr(one, side), one)
    for one in placed:
        candidates = (*firsts[one.content].items(), *firsts[None].items())
        if other := next((other for name, other in candidates if name != getattr(one, side)), None):
            yield one, other
