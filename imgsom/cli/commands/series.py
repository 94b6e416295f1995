from typing import TYPE_CHECKING, Annotated

import typer

from imgsom.cli.filters import filter_options
from imgsom.cli.groups import print_groups
from imgsom.cli.listing import Listing
from imgsom.cli.options import LibraryOption, WorkersOption, open_library, with_options
from imgsom.cli.output import note
from imgsom.library import SAME_SCENE

if TYPE_CHECKING:
    from imgsom.library import Filter


@with_options(where=filter_options, listing=Listing)
def command(
    *,
    looseness: Annotated[
        float,
        typer.Option(
            metavar="L", help="From 0, for bursts alone, to 1, for whatever may be the same scene."
        ),
    ] = SAME_SCENE,
    best: Annotated[
        bool,
        typer.Option("--best", help="List only each series' best shot, and whole brackets."),
    ] = False,
    where: "Filter",
    listing: Listing,
    workers: WorkersOption = None,
    library: LibraryOption = None,
) -> None:
    """Find several shots of one scene or moment, the best first. Nothing is given up.

    Filters pick the series in which any file passes. Choose what to keep in the web app.
    """
    with open_library(library, workers=workers) as opened:
        if not len(opened):
            note("The library has no photos yet; add some with: imgsom index FOLDER")
        groups = opened.series(where, looseness=looseness)
        photos = [
            photo
            for group in groups
            for photo in (group.photos[:1] if best and not group.is_bracket else group.photos)
        ]
        listing.copy(opened, [photo.id for photo in photos])
    if best or listing.print0:
        listing.print(photos)
    else:
        print_groups(groups, json=listing.json)
        listing.print_remarks()
    if not listing.json:
        note(f"{len(groups):,} series, with {sum(len(one.paths) for one in groups):,} shots.")
