from pathlib import Path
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
from imgsom.errors import InputError

if TYPE_CHECKING:
    from imgsom.library import Filter, Library, Match, Region

_WORTH_A_WARNING = 20_000


@with_options(where=filter_options, listing=Listing)
def command(
    *,
    image: Annotated[
        Path | None,
        typer.Argument(metavar="IMAGE", help="A photo of the library, or any other picture."),
    ] = None,
    k: MatchesOption = 10,
    region: Annotated[
        str | None,
        typer.Option(
            metavar="L,T,R,B",
            help="Use only this part of IMAGE: left, top, right and bottom, from 0 to 1.",
        ),
    ] = None,
    more: MoreOption = None,
    less: LessOption = None,
    structure: Annotated[
        float | None,
        typer.Option(metavar="W", help="From 0, for colour alone, to 1, for structure alone."),
    ] = None,
    colour: Annotated[
        list[str] | None,
        typer.Option(
            "--colour",
            "--color",
            metavar="COLOUR",
            help="Search by colour: '#d22', 'teal', or '#d22:60' for 60% of the picture."
            " Repeat it for up to five.",
        ),
    ] = None,
    sketch: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Search by a rough painting. Transparent parts may be anything."
        ),
    ] = None,
    extractor: ExtractorOption = None,
    rings: Annotated[
        int | None,
        typer.Option(
            metavar="R", help="Keep to the picture's cell and R rings of cells around it."
        ),
    ] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Compare with every photo.")] = False,
    quick: Annotated[
        bool,
        typer.Option(
            "--quick",
            help="With --colour, --sketch or --structure: do not first read every photo,"
            " but compare the likeliest only.",
        ),
    ] = False,
    where: "Filter",
    listing: Listing,
    library: LibraryOption = None,
) -> None:
    """List the photos most like a picture, some colours or a sketch, the nearest first."""
    if colour or sketch:
        others = {
            "IMAGE; give each colour its own --colour" if colour else "IMAGE": image,
            "--sketch": sketch if colour else None,
            "--region": region,
            "--more": more or None,
            "--less": less or None,
            "--structure": structure,
            "--rings": rings,
            "--exact": exact or None,
        }
        for option, value in others.items():
            if value is not None:
                raise InputError(
                    f"{'--colour' if colour else '--sketch'} does not go with {option}"
                )
    elif image is None and not more:
        raise InputError("say what to look for: IMAGE, --colour, --sketch or --more. See --help.")
    with open_library(library) as opened:
        if (colour or sketch) and not quick:
            _warn_of_a_wait(opened, extractor, where)
        if colour:
            matches = opened.find_colours(colour, k, extractor=extractor, where=where, quick=quick)
        elif sketch:
            matches = opened.find_sketch(sketch, k, extractor=extractor, where=where, quick=quick)
        else:
            matches = opened.find(
                image,
                k,
                region=None if region is None else _region(region),
                more=more or (),
                less=less or (),
                structure=structure,
                extractor=extractor,
                rings=rings,
                exact=exact,
                where=where,
                quick=quick,
            )
        if not matches:
            opened.map(extractor)  # says so if the library is empty
        listing.copy(opened, [match.id for match in matches])
    if (described := matches.described).final < described.photos:
        note(
            f"Compared the likeliest {described.final:,} of {described.photos:,} photos."
            " To compare them all, leave out --quick."
        )
    if where and not matches:
        note("No other photo passes the filters.")
    listing.print(
        matches,
        ("distance", "cell", "relation", "copies"),
        lambda m: (f"{m.distance:.4f}", m.cell, _relation(m), m.copies or ""),
    )


def _warn_of_a_wait(library: "Library", extractor: str | None, where: "Filter") -> None:
    if not library.is_prepared(extractor, "colours") and library.count(where) > _WORTH_A_WARNING:
        note("The first such search reads every photo once. For an answer now, add --quick.")


def _relation(match: "Match") -> str:
    return "same-picture" if match.same_picture else match.relation


def _region(text: str) -> "Region":
    try:
        left, top, right, bottom = map(float, text.replace(",", " ").split())
    except ValueError:
        raise InputError(f"--region takes four numbers such as 0.5,0,1,0.5, not {text!r}") from None
    return left, top, right, bottom
