"""Labels and splits as a data set's folders give them: `train/cat/1.jpg`, or `cat/train/1.jpg`."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile

Labels = dict[str, str]
"""By path. Equal texts mean one label."""
_Parts = tuple[str, ...]
"""The names on the way to a folder."""

_SPLIT = re.compile(
    r"([a-z]+[-_])?(train(ing)?|val(id(ation)?)?|test(ing)?)([-_ ]?(set|data|images|\d+))?"
)
# A year alone, a name that starts with a year and month, or a camera's folder such as 100CANON.
_OCCASION = re.compile(
    r"(19|20)\d\d([-_. ](0[1-9]|1[0-2])(\D.*)?|(0[1-9]|1[0-2])[0-3]\d(\D.*)?)?|[1-9]\d\d[A-Z_]\w{4}"
)


@dataclass(frozen=True)
class Labelling:
    """What a source says of some photos."""

    labels: Labels
    splits: Labels = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """On what was of no use in it."""


def split_named(name: str) -> str | None:
    """The split that a folder, a file or a cell of this name stands for."""
    return name.lower() if _SPLIT.fullmatch(name.lower()) else None


def read_subfolders(paths: Sequence[str], folder: str | None = None) -> Labelling:
    """The label is the first folder in which the paths differ, leaving aside those of splits.

    Photos that lie beside those folders have no label. `folder` holds all the paths, and may
    itself be a split.
    """
    parts = {name: tuple(name.split(os.sep)) for name in set(map(os.path.dirname, paths))}
    top = _shared_depth(parts.values())
    splits = _splits_at(parts.values(), top)
    if splits:
        labels = _labels_in_splits(splits, top + 1)
    else:
        labels = {one: one[top] for one in parts.values() if len(one) > top}
        splits = _splits_at(parts.values(), top + 1)
    if not splits and parts and folder is not None:
        shared = next(iter(parts.values()))[folder.rstrip(os.sep).count(os.sep) : top]
        if whole := next(filter(None, map(split_named, reversed(shared))), None):
            splits = dict.fromkeys(parts.values(), whole)

    def by_path(found: dict[_Parts, str]) -> Labels:
        return {path: name for path in paths if (name := found.get(parts[os.path.dirname(path)]))}

    return Labelling(by_path(labels), by_path(splits))


def is_archive(found: Labelling) -> bool:
    """Whether the subfolders say when the photos were taken, for a third of them or more."""
    dated = {name for name in set(found.labels.values()) if _OCCASION.fullmatch(name)}
    is_dated = 3 * sum(name in dated for name in found.labels.values()) > len(found.labels)
    return is_dated and not found.splits


def folder_above(paths: Iterable[str]) -> str:
    """The deepest that holds them all; empty for no paths, or for those of several drives."""
    with suppress(ValueError):
        return os.path.commonpath(set(map(os.path.dirname, paths)))
    return ""


def _shared_depth(folders: Iterable[_Parts]) -> int:
    return len(list(takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))))


def _splits_at(folders: Iterable[_Parts], depth: int) -> dict[_Parts, str]:
    """Empty unless that level is one of splits: among cars and boats, `train` is a class."""
    deep = [one for one in folders if len(one) > depth]
    splits = {one: split for one in deep if (split := split_named(one[depth]))}
    named = len({one[depth] for one in splits})
    others = len({one[depth] for one in deep}) - named
    has_classes = any(len(one) > depth + 1 for one in splits)
    return splits if named > others or (has_classes and 2 * named > others) else {}


def _labels_in_splits(splits: dict[_Parts, str], depth: int) -> dict[_Parts, str]:
    """A split may keep its classes further down, as in `train/images/cat`, or have only one."""
    members: dict[str, list[_Parts]] = defaultdict(list)
    for one, split in splits.items():
        if len(one) > depth:
            members[split].append(one)
    forks = {split: _shared_depth(folders) for split, folders in members.items()}
    forks = {split: at for split, at in forks.items() if len(members[split]) > 1}
    classes = {one[at] for split, at in forks.items() for one in members[split] if len(one) > at}
    labels: dict[_Parts, str] = {}
    for split, folders in members.items():
        fork = forks.get(split, len(folders[0]) if forks else depth)
        at = next((at for at in range(depth, fork) if folders[0][at] in classes), fork)
        labels.update((one, one[at]) for one in folders if len(one) > at)
    return labels
