from itertools import chain
from typing import TYPE_CHECKING, Annotated

import typer

from imgsom.cli.filters import filter_options
from imgsom.cli.listing import Listing
from imgsom.cli.options import LibraryOption, open_library, with_options
from imgsom.cli.output import note
from imgsom.cli.paths import print_paths

if TYPE_CHECKING:
    from imgsom.library import Filter

_AT_ONCE = 4096


@with_options(where=filter_options, listing=Listing)
def command(
    *,
    order: Annotated[
        str,
        typer.Option(
            "--order",
            "--sort",
            metavar="ORDER",
            help="path, name, date, size, shuffled or score; as in -date to reverse it.",
        ),
    ] = "path",
    offset: Annotated[int, typer.Option(metavar="N", min=0, help="Leave out the first N.")] = 0,
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", metavar="N", min=0, help="List at most N.")
    ] = None,
    where: "Filter",
    listing: Listing,
    library: LibraryOption = None,
) -> None:
    """List the library's photos, or those that pass the filters. Prints one path a line."""
    with open_library(library) as opened:
        passing = opened.photo_ids(where, order=order.strip().lower())
        ids = passing[offset:][:limit]
        listing.copy(opened, ids.tolist())
        if not len(opened):
            note("The library has no photos yet; add some with: imgsom index FOLDER")
        elif where.flag and not opened.flags():
            note("No photo has a flag. To look for faults: imgsom audit")
        elif not len(passing):
            note("No photo passes the filters.")
        pages = (ids[start : start + _AT_ONCE] for start in range(0, len(ids), _AT_ONCE))
        if listing.json:
            listing.print(photo for page in pages for photo in opened.photos_by_id(page))
        else:
            print_paths(chain.from_iterable(map(opened.paths, pages)), print0=listing.print0)
            listing.print_remarks()
