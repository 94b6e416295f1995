import os
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from imgsom.cli.options import ExtractorOption, JsonOption, LibraryOption, open_library
from imgsom.cli.output import note, print_json, print_table
from imgsom.errors import InputError

if TYPE_CHECKING:
    from imgsom.library import Filter
    from imgsom.library.search.inputs import Region


def command(
    image: Annotated[
        Path | None,
        typer.Argument(metavar="IMAGE", help="A photo of the library, or any other picture."),
    ] = None,
    k: Annotated[int, typer.Option("-k", metavar="N", help="How many matches to list.")] = 10,
    region: Annotated[
        str | None,
        typer.Option(
            metavar="L,T,R,B",
            help="Use only this part of IMAGE: left, top, right and bottom, from 0 to 1.",
        ),
    ] = None,
    more: Annotated[
        list[Path] | None,
        typer.Option(metavar="IMAGE", help="More like this picture. Repeat it for several."),
    ] = None,
    less: Annotated[
        list[Path] | None,
        typer.Option(metavar="IMAGE", help="Less like this picture. Repeat it for several."),
    ] = None,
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
    folder: Annotated[
        str | None,
        typer.Option(
            metavar="DIR", help="Only photos below this folder, or with this in its path."
        ),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Only files with this in their name, or like '*.png'."),
    ] = None,
    taken_from: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="Only photos taken from 2024, 2024-06 or 2024-06-30 on."),
    ] = None,
    taken_to: Annotated[
        str | None,
        typer.Option(
            metavar="DATE", help="Only photos taken by the end of this year, month or day."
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
    library: LibraryOption = None,
    json: JsonOption = False,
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
    where = _filter(folder, name, taken_from, taken_to)
    with open_library(library) as opened:
        if colour:
            matches = opened.find_colours(colour, k, extractor=extractor, where=where)
        elif sketch:
            matches = opened.find_sketch(sketch, k, extractor=extractor, where=where)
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
            )
        if not matches:
            opened.map(extractor)  # says so if the library is empty
    if where and not matches:
        note("No other photo passes the filters.")
    if json:
        print_json(matches)
    else:
        print_table(
            ("distance", "cell", "relation", "copies", "path"),
            [(f"{m.distance:.4f}", m.cell, m.relation, m.copies or "", m.path) for m in matches],
        )


def _region(text: str) -> "Region":
    try:
        left, top, right, bottom = map(float, text.replace(",", " ").split())
    except ValueError:
        raise InputError(f"--region takes four numbers such as 0.5,0,1,0.5, not {text!r}") from None
    return left, top, right, bottom


def _filter(
    folder: str | None, name: str | None, taken_from: str | None, taken_to: str | None
) -> "Filter":
    from imgsom.library import Filter

    if folder and (os.path.isabs(path := os.path.expanduser(folder)) or os.path.isdir(path)):
        folder = os.path.realpath(path)
    first = _days(taken_from)[0] if taken_from else None
    last = _days(taken_to)[1] if taken_to else None
    if first and last and first > last:
        raise InputError(f"--taken-from {taken_from} is after --taken-to {taken_to}")
    return Filter(folder, name, first, last)


def _days(text: str) -> tuple[date, date]:
    """The first and last day of a year, a month or a day."""
    spelling = text.strip().translate(str.maketrans("/.:", "---"))
    with suppress(ValueError):
        day = datetime.strptime(spelling, "%Y-%m-%d").date()
        return day, day
    with suppress(ValueError, OverflowError):
        first = datetime.strptime(spelling, "%Y-%m").date()
        return first, (first + timedelta(31)).replace(day=1) - timedelta(1)
    with suppress(ValueError):
        first = datetime.strptime(spelling, "%Y").date()
        return first, first.replace(month=12, day=31)
    raise InputError(
        f"write a date with its year first, as 2024, 2024-06 or 2024-06-30; not {text!r}"
    )
