from typing import TYPE_CHECKING, Annotated

import typer

from imgsom.cli.filters import filter_options
from imgsom.cli.listing import Listing
from imgsom.cli.options import ExtractorOption, LibraryOption, open_library, with_options

if TYPE_CHECKING:
    from imgsom.library import Filter


@with_options(where=filter_options, listing=Listing)
def command(
    *,
    n: Annotated[int, typer.Option("-n", metavar="N", help="How many photos to list.")] = 20,
    extractor: ExtractorOption = None,
    where: "Filter",
    listing: Listing,
    library: LibraryOption = None,
) -> None:
    """List the photos that are least like the rest, the worst first, with the reason."""
    with open_library(library) as opened:
        picks = opened.outliers(n, extractor, where=where)
        listing.copy(opened, [pick.id for pick in picks])
    listing.print(
        picks,
        ("distance", "cell", "reason"),
        lambda pick: (f"{pick.distance:.4f}", pick.cell, pick.reason),
    )
