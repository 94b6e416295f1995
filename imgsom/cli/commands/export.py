import codecs
import sys
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, cast

import typer

from imgsom.cli.filters import filter_options
from imgsom.cli.options import (
    ExtractorOption,
    JsonOption,
    LibraryOption,
    open_library,
    with_options,
)
from imgsom.cli.output import counted, note, printable

if TYPE_CHECKING:
    from imgsom.library import Filter

_MANY = 20_000


@with_options(where=filter_options)
def command(
    *,
    table: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE]", help="A new .csv or .json file; by default, print the table."
        ),
    ] = None,
    vectors: Annotated[
        Path | None,
        typer.Option(metavar="FILE.npy", help="Also write the vectors, in the table's order."),
    ] = None,
    copy_to: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Copy the photos into a new folder for each region."),
    ] = None,
    link_to: Annotated[
        Path | None, typer.Option(metavar="DIR", help="As --copy-to, with symbolic links.")
    ] = None,
    copies: Annotated[
        bool,
        typer.Option(
            help="Put edited copies in the duplicate groups too. It is slow the first time."
        ),
    ] = True,
    extractor: ExtractorOption = None,
    where: "Filter",
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Write each photo's path, place on the map, label, tags and flags. Nothing is overwritten."""
    from imgsom.library import write_csv, write_json

    with open_library(library) as opened:
        if copies and len(opened) > _MANY:
            note("Looking for edited copies is slow the first time. --no-copies skips it.")
        exported = opened.export(
            table,
            vectors=vectors,
            copy_to=copy_to,
            link_to=link_to,
            extractor=extractor,
            where=where,
            copies=copies,
        )
    places = exported.places
    if json:
        write_json(places, sys.stdout)
    elif not (table or copy_to or link_to):
        if sys.stdout.isatty():
            places = [
                place._replace(path=printable(place.path), label=printable(place.label or ""))
                for place in places
            ]
        write_csv(places, cast(IO[str], codecs.getwriter("utf-8")(sys.stdout.buffer)))
    for path, reason in exported.skipped:
        note(f"Skipped {path}: {reason}")
    note(f"Exported {counted(len(places) - len(exported.skipped), 'photo')}.")
