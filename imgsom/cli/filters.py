"""The options that narrow a list of photos, for every command that prints one."""

from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from imgsom.errors import InputError

if TYPE_CHECKING:
    from imgsom.library import Filter


def filter_options(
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
    tag: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only photos with this tag.")
    ] = None,
    label: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only photos with this label.")
    ] = None,
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only photos of this split, such as train.")
    ] = None,
    flag: Annotated[
        str | None,
        typer.Option(metavar="KIND", help="Only photos that the last audit found so, as blurry."),
    ] = None,
    not_in: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Only photos with no identical file below this folder."),
    ] = None,
    text: Annotated[
        str | None,
        typer.Option(
            metavar="WORDS", help="Only photos with each word in their name, folder or tags."
        ),
    ] = None,
) -> "Filter":
    from imgsom.library import Filter

    first = _days(taken_from)[0] if taken_from else None
    last = _days(taken_to)[1] if taken_to else None
    if first and last and first > last:
        raise InputError(f"--taken-from {taken_from} is after --taken-to {taken_to}")
    return Filter(folder, name, first, last, not_in, tag, text, label, flag, split)


def kinds_of_finding(text: str | None) -> list[str]:
    """Of a list such as "leak,damaged", or of "any"."""
    from imgsom.library import FLAGS, flag_named

    names = (text or "").replace(",", " ").replace(";", " ").split()
    return list(FLAGS) if names in (["any"], ["all"]) else list(map(flag_named, names))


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
