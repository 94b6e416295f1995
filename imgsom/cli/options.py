"""The options that commands share, and opening the library that they name."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from imgsom.cli.progress import ProgressBar

if TYPE_CHECKING:
    from imgsom.library import Library

Command = Callable[..., None]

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
        help="What counts as alike: fusion (the default), grey, rgb, lab, segments, haar, dino,"
        " siglip, a plug-in or added vectors. Naming dino or siglip downloads its model.",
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
MatchesOption = Annotated[int, typer.Option("-k", metavar="N", help="How many matches to list.")]
MoreOption = Annotated[
    list[Path] | None,
    typer.Option("--more", metavar="IMAGE", help="More like this picture. Repeat it for several."),
]
LessOption = Annotated[
    list[Path] | None,
    typer.Option("--less", metavar="IMAGE", help="Less like this picture. Repeat it for several."),
]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


def library_folder(folder: Path | None) -> Path:
    import platformdirs

    return folder or platformdirs.user_data_path("imgsom", appauthor=False)


@contextmanager
def open_library(
    folder: Path | None, *, workers: int | None = None, create: bool = False
) -> Iterator["Library"]:
    """The library, with a progress bar on standard error. Print results after leaving.

    One that was named must exist, unless `create` is set: its name may have been mistyped.
    """
    from imgsom.library import Library

    place, create = library_folder(folder), create or folder is None
    with ProgressBar() as bar, Library(place, workers=workers, progress=bar, create=create) as it:
        yield it


def with_options(**groups: Callable[..., object]) -> Callable[[Command], Command]:
    """Give a command the options of each function in `groups`, in place of the parameter of that
    name. The parameter then gets what the function makes of them.
    """

    def decorate(command: Command) -> Command:
        members = {name: signature(group).parameters for name, group in groups.items()}

        @wraps(command)
        def run(**given: object) -> None:
            for name, group in groups.items():
                given[name] = group(**{option: given.pop(option) for option in members[name]})
            command(**given)

        options = [
            option.replace(kind=option.KEYWORD_ONLY)
            for name, parameter in signature(command).parameters.items()
            for option in (members[name].values() if name in members else [parameter])
        ]
        run.__signature__ = Signature(options)  # type: ignore[attr-defined]
        run.__annotations__ = {option.name: option.annotation for option in options}
        return run

    return decorate
