from pathlib import Path
from typing import Annotated

import typer

from imgsom.cli.options import LibraryOption, open_library
from imgsom.cli.output import counted, say
from imgsom.errors import InputError


def command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name of their extractor.")],
    vectors: Annotated[
        Path | None, typer.Argument(metavar="FILE.npy", help="A row for each photo.")
    ] = None,
    paths: Annotated[
        Path | None,
        typer.Argument(
            metavar="PATHS.txt",
            exists=True,
            dir_okay=False,
            help="The photo of each row, one a line.",
        ),
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Remove the vectors NAME.")] = False,
    library: LibraryOption = None,
) -> None:
    """Add embeddings that were made elsewhere, for some or all of the indexed photos.

    They are searched unchanged, by Euclidean distance. Adding again extends or replaces them.
    """
    import numpy as np

    if remove and vectors is None:
        with open_library(library) as opened:
            opened.remove_vectors(name)
        say(f"Removed the vectors {name}.")
        return
    if remove or vectors is None or paths is None:
        raise InputError("give either FILE.npy and PATHS.txt, or --remove")
    try:
        table = np.lib.format.open_memmap(vectors, "r")
    except ValueError as error:
        raise InputError(f"{vectors} is no table saved by numpy.save: {error}") from error
    listed = _lines(paths)
    if table.ndim and len(listed) == len(table) + 1 and not Path(listed[0]).suffix:
        del listed[0]  # a header
    with open_library(library) as opened:
        count = opened.add_vectors(name, listed, table)
        photos = len(opened)
        opened.map(name)
    say(f"{counted(count, 'picture')} of {photos:,} photos have vectors. Use: --extractor {name}")


def _lines(file: Path) -> list[str]:
    """A relative path starts at the file's own folder, if there is such a photo."""
    from imgsom.library import LabelsFile

    lines = LabelsFile.read(file).text.splitlines()
    paths = filter(None, (line.strip().strip('"') for line in lines))
    return [str(near) if (near := file.parent / path).is_file() else path for path in paths]
