from typing import Annotated

import typer

from imgsom.cli.options import ExtractorOption, JsonOption, LibraryOption, open_library
from imgsom.cli.output import print_json, print_table
from imgsom.cli.paths import Print0Option, print_paths


def command(
    n: Annotated[int, typer.Option("-n", metavar="N", help="How many photos to list.")] = 20,
    extractor: ExtractorOption = None,
    print0: Print0Option = False,
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """List the photos that fit the map worst, the worst first."""
    with open_library(library) as opened:
        picks = opened.outliers(n, extractor)
    if json:
        print_json(picks)
    elif print0:
        print_paths([pick.path for pick in picks], print0=True)
    else:
        print_table(
            ("distance", "cell", "path"), [(f"{p.distance:.4f}", p.cell, p.path) for p in picks]
        )
