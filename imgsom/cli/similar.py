from pathlib import Path
from typing import Annotated

import typer

from imgsom.cli.options import ExtractorOption, JsonOption, LibraryOption, open_library
from imgsom.cli.output import print_json, print_table


def command(
    image: Annotated[
        Path, typer.Argument(metavar="IMAGE", help="A photo of the library, or any other picture.")
    ],
    k: Annotated[int, typer.Option("-k", metavar="N", help="How many matches to list.")] = 10,
    extractor: ExtractorOption = None,
    rings: Annotated[
        int | None,
        typer.Option(
            metavar="R", help="Keep to the picture's cell and R rings of cells around it."
        ),
    ] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Compare with every photo.")] = False,
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """List the photos that look most like a picture, the nearest first."""
    with open_library(library) as opened:
        matches = opened.similar(image, k, extractor, rings, exact)
        if not matches:
            opened.map(extractor)  # says so if the library is empty
    if json:
        print_json(matches)
    else:
        print_table(
            ("distance", "cell", "relation", "copies", "path"),
            [(f"{m.distance:.4f}", m.cell, m.relation, m.copies or "", m.path) for m in matches],
        )
