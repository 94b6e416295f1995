from typing import Annotated

import typer

from imgsom.cli.options import ExtractorOption, JsonOption, LibraryOption, open_library
from imgsom.cli.output import counted, note, print_json
from imgsom.cli.paths import Print0Option, print_paths


def command(
    n: Annotated[int, typer.Option("-n", metavar="N", help="How many photos to pick.")] = 100,
    extractor: ExtractorOption = None,
    print0: Print0Option = False,
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Pick a diverse subset, spread over the map. Prints one path a line."""
    with open_library(library) as opened:
        picks = opened.sample(n, extractor)
    if len(picks) < n:
        note(f"The library has only {counted(len(picks), 'different picture')}.")
    if json:
        print_json(picks)
    else:
        print_paths([pick.path for pick in picks], print0=print0)
