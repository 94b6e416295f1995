"""The one way to print groups: duplicates, series and leaks."""

from typing import TYPE_CHECKING

from imgsom.cli.output import byte_size, counted, print_json, say

if TYPE_CHECKING:
    from imgsom.library import Group

_FACTS = ("id", "path", "size", "width", "height", "format", "taken", "modified")


def print_groups(groups: "list[Group]", *, json: bool) -> None:
    if json:
        print_json(list(map(_as_json, groups)))
        return
    for group in groups:
        say(f"{group.kind}: {counted(len(group.paths), 'file')}{_advice(group)}")
        for photo, edits in zip(group.photos, group.edits or [()] * len(group.paths), strict=True):
            say(f"  {byte_size(photo.size):>9}  {photo.width:>5} x {photo.height:<5}  {photo.path}")
            if edits:
                say(f"{'':28}{', '.join(edits)}")
        say()


def _advice(group: "Group") -> str:
    if group.is_bracket:
        return "; an exposure bracket, so keep them all"
    lead = "the first is the best" if group.kind == "series" else "keep the first"
    return f"; {lead}, as {group.reason}" if group.reason else ""


def _as_json(group: "Group") -> dict[str, object]:
    shown: dict[str, object] = {"kind": group.kind, "paths": group.paths}
    if group.reason:  # a leak has no keeper to choose
        shown["reason"] = group.reason
        shown["files"] = [
            {name: getattr(photo, name) for name in _FACTS} | {"edits": edits}
            for photo, edits in zip(group.photos, group.edits, strict=True)
        ]
        if group.kind == "series":
            shown["is_bracket"] = group.is_bracket
    return shown
