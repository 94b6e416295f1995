from pathlib import Path
from typing import Annotated

import typer

from imgsom.cli.options import JsonOption, LibraryOption, open_library
from imgsom.cli.output import counted, print_json, say


def command(
    root: Annotated[
        Path, typer.Argument(metavar="ROOT", help="A folder that `imgsom info` lists.")
    ],
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Drop a folder from the library. Its files stay on the disk, untouched."""
    with open_library(library) as opened:
        removed = opened.remove(root)
    if json:
        print_json({"removed": removed})
    else:
        say(
            f"Dropped {root} and {counted(removed, 'photo')} from the library. No file was touched."
        )
