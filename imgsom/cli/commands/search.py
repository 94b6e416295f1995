from typing import TYPE_CHECKING, Annotated

import typer

from imgsom.cli.filters import filter_options
from imgsom.cli.listing import Listing
from imgsom.cli.options import (
    ExtractorOption,
    LessOption,
    LibraryOption,
    MatchesOption,
    MoreOption,
    open_library,
    with_options,
)
from imgsom.cli.output import note

if TYPE_CHECKING:
    from imgsom.library import Filter


@with_options(where=filter_options, listing=Listing)
def command(
    *,
    words: Annotated[
        list[str], typer.Argument(metavar="WORDS", help="What the photos show, in any language.")
    ],
    k: MatchesOption = 10,
    more: MoreOption = None,
    less: LessOption = None,
    extractor: ExtractorOption = None,
    where: "Filter",
    listing: Listing,
    library: LibraryOption = None,
) -> None:
    """List the photos that some words describe, the best fit first.

    It needs a model, which is downloaded only when you name it: imgsom index --extractor siglip
    """
    with open_library(library) as opened:
        matches = opened.find_text(
            " ".join(words), k, more=more or (), less=less or (), extractor=extractor, where=where
        )
        if not matches:
            opened.map(extractor)  # says so if the library is empty
        listing.copy(opened, [match.id for match in matches])
    if (described := matches.described).coarse < described.photos:
        note(
            f"Searched {described.coarse:,} of {described.photos:,} photos."
            " To describe the rest: imgsom index"
        )
    if not matches:
        note("No other photo passes the filters.")
    elif all(match.is_guess for match in matches):
        note("Nothing seems to fit these words. These are the nearest guesses.")
    listing.print(
        matches,
        ("distance", "fit", "copies"),
        lambda m: (f"{m.distance:.4f}", "guess" if m.is_guess else "fits", m.copies or ""),
    )
