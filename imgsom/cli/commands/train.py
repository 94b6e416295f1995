import re
from typing import Annotated, Literal

import typer

from imgsom.cli.options import (
    ExtractorOption,
    JsonOption,
    LibraryOption,
    SchedulerOption,
    open_library,
)
from imgsom.cli.output import counted, print_json, say
from imgsom.errors import InputError

ScheduleOption = Annotated[
    Literal["exponential", "two-phase"],
    typer.Option(help="How the learning rate and the radius fall."),
]


def command(
    size: Annotated[
        str | None,
        typer.Option(
            "--size",
            "--shape",
            metavar="ROWSxCOLUMNS",
            help="Such as 20x30, or 20 for 20x20. By default it follows the number of photos.",
        ),
    ] = None,
    topology: Annotated[
        Literal["rect", "hex"], typer.Option(help="Square or hexagonal cells.")
    ] = "rect",
    wrap: Annotated[bool, typer.Option("--wrap", help="Join the map's opposite edges.")] = False,
    algorithm: Annotated[
        Literal["batch", "online"],
        typer.Option(help="online is the classic algorithm, and far slower."),
    ] = "batch",
    schedule: ScheduleOption = "exponential",
    epochs: Annotated[
        int | None,
        typer.Option(metavar="N", help="The length of the schedule, or of its ordering phase."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed gives another map.")] = 0,
    extractor: ExtractorOption = None,
    scheduler: SchedulerOption = None,
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Train the library's map afresh, and print how well it fits."""
    shape = None if size is None else _shape(size)
    with open_library(library) as opened:
        trained = opened.train(
            extractor,
            scheduler=scheduler,
            shape=shape,
            topology=topology,
            wrap=wrap,
            algorithm=algorithm,
            schedule=schedule,
            seed=seed,
            epochs=epochs,
        )
        quantization = float(trained.column("errors").mean(dtype="float64"))
        topographic = trained.som().topographic_error(trained.blocks[0].vectors)
        empty = int((trained.counts == 0).sum())
    if json:
        print_json(
            {
                "extractor": trained.extractor,
                "shape": trained.grid.shape,
                "topology": topology,
                "wrap": wrap,
                "algorithm": algorithm,
                "schedule": schedule,
                "pictures": len(trained),
                "empty_cells": empty,
                "quantization_error": quantization,
                "topographic_error": topographic,
            }
        )
        return
    grid = f"{'x'.join(map(str, trained.grid.shape))} {'wrapped ' * wrap}{topology}"
    say(f"Trained a {grid} map of {counted(len(trained), 'picture')} with {trained.extractor}.")
    say(f"Quantization error  {quantization:.4f}  (mean distance from a picture to its cell)")
    say(f"Topographic error   {topographic:.4f}  (share whose two best cells do not touch)")
    say(f"Empty cells         {empty:,} of {trained.grid.size:,}")


def _shape(size: str) -> list[int]:
    sides = re.split(r"\s*[x\u00d7*,]\s*|\s+", size.strip().lower())
    if len(sides) > 2 or not all(re.fullmatch(r"[0-9]{1,9}", side) for side in sides):
        raise InputError(f"--size must be rows and columns, such as 20x30, not {size!r}")
    return [int(sides[0]), int(sides[-1])]
