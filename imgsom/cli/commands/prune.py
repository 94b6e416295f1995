from pathlib import Path
from typing import Annotated

import typer

from imgsom.cli.options import JsonOption, LibraryOption, YesOption, open_library
from imgsom.cli.output import counted, note, print_json, say


def command(
    offline: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Forget instead the offline photos below this folder, as of a formatted card.",
        ),
    ] = None,
    yes: YesOption = False,
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Forget photos that are gone from their folders.

    It rescans first, so that a moved photo is not taken for a lost one. Offline photos and
    uploads stay.
    """
    with open_library(library) as opened:
        report = opened.index()
        counts = opened.forgettable(offline=offline)
    noun = "missing file" if offline is None else "offline file"
    files, pictures = counted(counts.missing, noun), counted(counts.pictures, "picture")
    if counts.missing or counts.pictures:
        note(f"To forget: {files}, and {pictures} that no file shows any more.")
        staying = report.offline - (0 if offline is None else counts.missing)
        note(f"To keep: every other photo, {staying:,} offline among them.")
        if not yes:
            typer.confirm("Forget them?", abort=True, err=True)
    # Even with nothing to count: the name of a deleted folder may be all that is left.
    if counts.missing or counts.pictures or offline is None:
        with open_library(library) as opened:
            counts = opened.prune(offline=offline)
    if json:
        print_json(counts)
    else:
        say(f"Forgot {counted(counts.missing, noun)}.")
