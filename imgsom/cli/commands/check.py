from typing import Annotated

import typer

from imgsom.cli.options import JsonOption, LibraryOption, WorkersOption, open_library
from imgsom.cli.output import note, print_json, say


def command(
    repair: Annotated[
        bool, typer.Option("--repair", help="Rebuild what is damaged, from originals if need be.")
    ] = False,
    workers: WorkersOption = None,
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Verify every file of the library against its checksums. Exits with 1 if damage remains."""
    with open_library(library, workers=workers) as opened:
        found = opened.check(repair=repair)
    if json:
        print_json(found)
    else:
        for damage in found:
            say(f"{'Repaired' if damage.repaired else 'Damaged'}: {damage.path}: {damage.problem}")
    if all(damage.repaired for damage in found):
        if not json:
            say("The library is sound.")
        return
    if not repair:
        note("To rebuild all that can be: imgsom check --repair")
    raise typer.Exit(1)
