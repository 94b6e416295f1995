"""The options that commands share, and opening the library that they name."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from imgsom.cli.progress import ProgressBar

if TYPE_CHECKING:
    from imgsom.library import Library

LibraryOption = Annotated[
    Path | None,
    typer.Option(
        "--library",
        envvar="IMGSOM_LIBRARY",
        metavar="DIR",
        help="The library's folder. By default it is in your user data folder.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
ExtractorOption = Annotated[
    str | None,
    typer.Option(
        "--extractor",
        metavar="NAME",
        help="What counts as alike: fusion (the default), grey, rgb, lab, segments, haar, dino"
        " or a plug-in.",
    ),
]
WorkersOption = Annotated[
    int | None,
    typer.Option("--workers", metavar="N", help="Processes to use; by default one for each core."),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option(
        "--scheduler",
        metavar="ADDRESS",
        help="Do the work on the Dask cluster at this address (needs the cluster extra).",
    ),
]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


def library_folder(folder: Path | None) -> Path:
    import platformdirs

    return folder or platformdirs.user_data_path("imgsom", appauthor=False)


@contextmanager
def open_library(folder: Path | None, *, workers: int | None = None) -> Iterator["Library"]:
    """The library, with a progress bar on standard error. Print results after leaving."""
    from imgsom.library import Library

    with ProgressBar() as bar, Library(library_folder(folder), workers=workers, progress=bar) as it:
        yield it
