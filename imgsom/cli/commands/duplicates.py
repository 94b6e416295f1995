from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from imgsom.cli.filters import filter_options
from imgsom.cli.options import JsonOption, LibraryOption, WorkersOption, open_library, with_options
from imgsom.cli.output import counted, note, print_json, say
from imgsom.cli.paths import can_be_misread, print_paths
from imgsom.errors import InputError

if TYPE_CHECKING:
    from imgsom.library import Filter, Group, Redundant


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
    accept: Annotated[
        Literal["identical"] | None,
        typer.Option(
            case_sensitive=False,
            help="As --redundant, also with the identical files that you have not decided on."
            " The oldest of each is kept, whichever folder it is in.",
        ),
    ] = None,
    print0: Annotated[
        bool, typer.Option("--print0", help="As --redundant, each path ended by NUL, for xargs -0.")
    ] = False,
    where: "Filter",
    workers: WorkersOption = None,
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Find identical files and edited copies. Nothing is ever deleted.

    The first file of each group is the one to keep. Filters pick the groups in which any file
    passes, or narrow the redundant list; they never change which file is kept.
    """
    if print0 and json:
        raise InputError("choose --print0 or --json, not both")
    redundant = redundant or print0 or accept is not None
    if between and redundant:
        raise InputError("--between shows leaks and does not choose files to remove")
    with open_library(library, workers=workers) as opened:
        if not len(opened):
            note("The library has no photos yet; add some with: imgsom index FOLDER")
        found = (
            opened.redundant(accept=accept, where=where)
            if redundant
            else opened.duplicates(between=between, where=where)
        )
    if not isinstance(found, list):
        _print_redundant(found, print0=print0, json=json)
        if accept is None and not found.paths:
            note("Confirm groups in the web app, or take every suggestion with --accept identical.")
    elif json:
        print_json(found)
    else:
        _print_groups(found)


def _print_groups(groups: "list[Group]") -> None:
    for group in groups:
        say(f"{group.kind}: {counted(len(group.paths), 'file')}")
        for path in group.paths:
            say(f"  {path}")
        say()
    identical = sum(group.kind == "identical" for group in groups)
    note(
        f"{counted(identical, 'group')} of identical files,"
        f" {counted(len(groups) - identical, 'group')} of edited copies."
    )


def _print_redundant(found: "Redundant", *, print0: bool, json: bool) -> None:
    paths = []
    for path, reason in found.held_back:
        note(f"Not listed: {path}: {reason}")
    for path in found.paths:
        if print0 or json or not can_be_misread(path):
            paths.append(path)
        else:
            note(f"Not listed: {path}: a shell could misread its name; use --print0")
    if json:
        print_json(paths)
    else:
        print_paths(paths, print0=print0)
    note(f"{counted(len(paths), 'redundant file')}.")
