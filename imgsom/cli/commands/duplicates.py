from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from imgsom.cli.filters import filter_options
from imgsom.cli.options import JsonOption, LibraryOption, WorkersOption, open_library, with_options
from imgsom.cli.output import counted, note, print_json, say
from imgsom.cli.paths import can_be_misread, print_paths
from imgsom.errors import InputError

if TYPE_CHECKING:
    from imgsom.library import Aside, Filter, Group, Moved, Overlap, Redundant

_FACTS = ("id", "path", "size", "width", "height", "format", "taken", "modified")


@with_options(where=filter_options)
def command(
    *,
    between: Annotated[
        tuple[Path, Path] | None,
        typer.Option(
            metavar="A B", help="Only pictures that are in both of these indexed folders."
        ),
    ] = None,
    redundant: Annotated[
        bool,
        typer.Option(
            "--redundant",
            help="List only the spare files of the groups that you confirmed in the web app,"
            " checked again now.",
        ),
    ] = False,
    keep: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FOLDER",
            help="As --redundant, also with the files outside this folder that have an identical"
            " file in it. None of its own files is listed. May be repeated.",
        ),
    ] = None,
    accept: Annotated[
        Literal["identical"] | None,
        typer.Option(
            case_sensitive=False,
            help="As --redundant, also with the identical files that you have not decided on."
            " The suggested file of each group is kept, whichever folder it is in.",
        ),
    ] = None,
    print0: Annotated[
        bool, typer.Option("--print0", help="As --redundant, each path ended by NUL, for xargs -0.")
    ] = False,
    set_aside: Annotated[
        bool,
        typer.Option(
            "--set-aside",
            help="Move the redundant files into an imgsom-set-aside folder in their root.",
        ),
    ] = False,
    put_back: Annotated[
        bool, typer.Option("--put-back", help="Undo the last --set-aside.")
    ] = False,
    overlaps: Annotated[
        bool, typer.Option("--overlaps", help="Show the pairs of folders that share most files.")
    ] = False,
    where: "Filter",
    workers: WorkersOption = None,
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Find identical files and edited copies, and set the spare ones aside. Nothing is deleted.

    The first file of each group is the one to keep. Filters pick the groups in which any file
    passes, or narrow the redundant list; they never change which file is kept.
    """
    if print0 and (json or set_aside):
        raise InputError(f"choose --print0 or {'--json' if json else '--set-aside'}, not both")
    redundant = bool(redundant or print0 or keep or accept or set_aside)
    if between and redundant:
        raise InputError("--between shows leaks and does not choose files to remove")
    if put_back + overlaps + bool(between or redundant or where) > 1:
        raise InputError(f"{'--put-back' if put_back else '--overlaps'} goes with no other choice")
    with open_library(library, workers=workers) as opened:
        if not (len(opened) or put_back):
            note("The library has no photos yet; add some with: imgsom index FOLDER")
        if put_back:
            report = partial(_print_moved, opened.put_back(), "put back", opened.aside())
        elif overlaps:
            report = partial(_print_overlaps, opened.overlaps())
        elif not redundant:
            report = partial(_print_groups, opened.duplicates(between=between, where=where))
        else:
            found = opened.redundant(keep=keep or (), accept=accept, where=where)
            report = partial(_print_redundant, found, print0=print0)
            if set_aside:
                moved = opened.set_aside(found)
                report = partial(_print_moved, moved, "set aside", opened.aside(), found=found)
    report(json=json)


def _print_groups(groups: "list[Group]", *, json: bool) -> None:
    if json:
        print_json(list(map(_as_json, groups)))
        return
    for group in groups:
        why = f"; keep the first, as {group.reason}" if group.reason else ""
        say(f"{group.kind}: {counted(len(group.paths), 'file')}{why}")
        for photo in group.photos:
            say(f"  {_size(photo.size):>9}  {photo.width:>5} x {photo.height:<5}  {photo.path}")
        say()
    identical = sum(group.kind == "identical" for group in groups)
    note(
        f"{counted(identical, 'group')} of identical files,"
        f" {counted(len(groups) - identical, 'group')} of edited copies."
    )


def _as_json(group: "Group") -> dict[str, object]:
    shown: dict[str, object] = {"kind": group.kind, "paths": group.paths}
    if group.reason:  # a leak has no keeper to choose
        shown["reason"] = group.reason
        shown["files"] = [{name: getattr(one, name) for name in _FACTS} for one in group.photos]
    return shown


def _print_overlaps(overlaps: "list[Overlap]", *, json: bool) -> None:
    if json:
        print_json(overlaps)
        return
    for pair in overlaps:
        for side in (pair.first, pair.second):
            share = f"{side.shared:,} of {counted(side.photos, 'photo')}"
            say(f"{share}, {_size(side.size)}: {side.path}")
        say()
    note(f"{counted(len(overlaps), 'pair')} of folders with identical files.")


def _print_redundant(found: "Redundant", *, print0: bool, json: bool) -> None:
    _note_left_out(found)
    photos = []
    for photo, _ in found.files:
        if print0 or json or not can_be_misread(photo.path):
            photos.append(photo)
        else:
            note(f"Not listed: {photo.path}: a shell could misread its name; use --print0")
    if json:
        print_json([photo.path for photo in photos])
    else:
        print_paths((photo.path for photo in photos), print0=print0)
    note(f"{counted(len(photos), 'redundant file')}, {_size(sum(one.size for one in photos))}.")


def _note_left_out(found: "Redundant") -> None:
    for path, reason in found.held_back:
        note(f"Not listed: {path}: {reason}")
    if not (found.paths or found.held_back or found.keep or found.accept):
        note("Confirm groups in the web app, or use --keep FOLDER or --accept identical.")


def _print_moved(
    moved: "Moved", done: str, aside: "Aside", *, json: bool, found: "Redundant | None" = None
) -> None:
    """Fails if a file that should have moved did not."""
    if found is not None:
        _note_left_out(found)
    if json:
        print_json(moved)
    for path, reason in moved.held_back:
        note(f"Not {done}: {path}: {reason}")
    companions = f" and {counted(len(moved.companions), 'companion')}" if moved.companions else ""
    note(f"{counted(len(moved.paths), 'photo')}{companions} {done}, {_size(moved.size)}.")
    for folder in aside.folders:
        note(f"Delete {folder} when you are satisfied. Until then --put-back restores its files.")
    if moved.held_back:
        raise typer.Exit(1)


def _size(size: int) -> str:
    power = min(4, (len(str(size)) - 1) // 3)
    return f"{size / 1000**power:.1f} {' kMGT'[power]}B" if power else f"{size} B"
