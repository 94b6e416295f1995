import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from imgsom.cli.filters import filter_options, kinds_of_finding
from imgsom.cli.listing import Listing
from imgsom.cli.options import JsonOption, LibraryOption, WorkersOption, open_library, with_options
from imgsom.cli.output import note, print_table
from imgsom.errors import InputError

if TYPE_CHECKING:
    from imgsom.library import Filter


@with_options(where=filter_options)
def command(
    *,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="The folder for train.csv, val.csv and test.csv; by default 'splits', or none"
            " with --json.",
        ),
    ] = None,
    ratios: Annotated[
        str, typer.Option(metavar="TRAIN,VAL,TEST", help="Their sizes. Two are for train and test.")
    ] = "80,10,10",
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed, another split.")] = 0,
    without: Annotated[
        str | None,
        typer.Option(metavar="KIND,...", help="Leave out photos that the last audit flagged so."),
    ] = None,
    where: "Filter",
    workers: WorkersOption = None,
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Write train, validation and test lists in which no copy or series crosses a border.

    Each label is divided by the same ratios. No photo is moved, and nothing is overwritten.
    """
    try:
        shares = [float(one) for one in re.split(r"[,;:/%\s]+", ratios) if one]
    except ValueError:
        raise InputError(f"--ratios takes numbers, such as 80,10,10; not {ratios!r}") from None
    kinds, folder = kinds_of_finding(without), out or (None if json else Path("splits"))
    with open_library(library, workers=workers) as opened:
        assigned = opened.split(shares, seed=seed, where=where, without=kinds, write_to=folder)
        if kinds and not opened.flags():
            note("No photo has a flag, so none was left out. To look for faults: imgsom audit")
    sizes = Counter(one.split for one in assigned)
    labels = Counter(split for split, label in {(o.split, o.label) for o in assigned} if label)
    if json:
        Listing(json=True).print(assigned)
    else:
        rows = [
            (name, f"{count:,}", f"{count / len(assigned):.1%}", f"{labels[name]:,}")
            for name, count in sizes.most_common()
        ]
        print_table(("split", "photos", "share", "labels"), rows)
    if len(sizes) < sum(map(bool, shares)):
        note("A split is empty: there are too few photos that are unrelated to each other.")
    if not labels:
        note("These photos have no labels to stratify by. To take some: imgsom audit FOLDER")
    if folder:
        note(f"Wrote {', '.join(f'{name}.csv' for name, _ in sizes.most_common())} in {folder}.")
