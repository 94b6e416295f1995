from typing import TYPE_CHECKING, Annotated

import typer

from imgsom.cli.filters import filter_options
from imgsom.cli.listing import Listing
from imgsom.cli.options import ExtractorOption, LibraryOption, open_library, with_options
from imgsom.cli.output import counted, note

if TYPE_CHECKING:
    from imgsom.library import Filter


@with_options(where=filter_options, listing=Listing)
def command(
    *,
    n: Annotated[int, typer.Option("-n", metavar="N", help="How many photos to pick.")] = 100,
    by_label: Annotated[
        bool, typer.Option("--by-label", help="Give every label an equal share.")
    ] = False,
    extractor: ExtractorOption = None,
    where: "Filter",
    listing: Listing,
    library: LibraryOption = None,
) -> None:
    """Pick a diverse subset, spread over the map. Prints one path a line."""
    with open_library(library) as opened:
        picks = opened.sample(n, extractor, where=where, by_label=by_label)
        listing.copy(opened, [pick.id for pick in picks])
    if len(picks) < n:
        only = counted(len(picks), "different picture")
        only += " with a label" if by_label else ""
        note(f"The filters leave only {only}." if where else f"The library has only {only}.")
    listing.print(picks)
