from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from imgsom.cli.filters import filter_options
from imgsom.cli.groups import print_groups
from imgsom.cli.options import JsonOption, LibraryOption, WorkersOption, open_library, with_options
from imgsom.cli.output import byte_size, counted, note, print_json, say
from imgsom.cli.paths import can_be_misread, print_paths
from imgsom.errors import InputError

if TYPE_CHECKING:
    from imgsom.library import Aside, Filter, Group, Moved, Overlap, Redundant

_CONTENTS = {
    "identical": "identical files",
    "copy": "edited copies",
    "series": "shots of one scene",
}


@with_options(where=filter_options)
def command(
    *,
    between: Annotated[
        tuple[Path, Path] | None,
        typer.Option(
            metavar="A B", help="Only pictures that are in both of these indexed folders."
        ),
    ] = None,
    scenes: Annotated[
        bool, typer.Option("--scenes", help="With --between, also other shots of one scene.")
    ] = False,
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
    if scenes and not between:
        raise InputError("--scenes goes with --between; for a whole library use: imgsom series")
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
            groups = opened.duplicates(between=between, scenes=scenes, where=where)
            kinds = [kind for kind in _CONTENTS if scenes or kind != "series"]
            report = partial(_print_groups, groups, kinds, leaks=bool(between))
        else:
            found = opened.redundant(keep=keep or (), accept=accept, where=where)
            report = partial(_print_redundant, found, print0=print0)
            if set_aside:
                moved = opened.set_aside(found)
                report = partial(_print_moved, moved, "set aside", opened.aside(), found=found)
    report(json=json)


def _print_groups(groups: "list[Group]", kinds: list[str], *, leaks: bool, json: bool) -> None:
    print_groups(groups, json=json)
    if leaks and not groups:
        hint = "" if "series" in kinds else " --scenes also looks for other shots of one scene."
        note(f"No leak found. Looked for: {', '.join(_CONTENTS[kind] for kind in kinds)}.{hint}")
    elif not json:
        found: list[str] = [group.kind for group in groups]
        note(
            ", ".join(f"{counted(found.count(k), 'group')} of {_CONTENTS[k]}" for k in kinds) + "."
        )


def _print_overlaps(overlaps: "list[Overlap]", *, json: bool) -> None:
    if json:
        print_json(overlaps)
        return
    for pair in overlaps:
        for side in (pair.first, pair.second):
            share = f"{side.shared:,} of {counted(side.photos, 'photo')}"
            say(f"{share}, {byte_size(side.size)}: {side.path}")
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
    note(f"{counted(len(photos), 'redundant file')}, {byte_size(sum(one.size for one in photos))}.")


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
    note(f"{counted(len(moved.paths), 'photo')}{companions} {done}, {byte_size(moved.size)}.")
    for folder in aside.folders:
        note(f"Delete {folder} when you are satisfied. Until then --put-back restores its files.")
    if moved.held_back:
        raise typer.Exit(1)
