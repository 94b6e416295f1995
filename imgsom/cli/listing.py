"""The one way to hand over a list of photos: as text, JSON, paths for xargs, or copies."""

import json as json_module
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Protocol, TypeVar

import typer

from imgsom.cli.options import JsonOption
from imgsom.cli.output import counted, note, print_table
from imgsom.cli.paths import print_paths
from imgsom.errors import InputError

if TYPE_CHECKING:
    from imgsom.library import Library


class _Listed(Protocol):
    @property
    def path(self) -> str: ...


Item = TypeVar("Item", bound=_Listed)


@dataclass
class Listing:
    """Its fields are the options of every command that lists photos."""

    json: JsonOption = False
    print0: Annotated[
        bool,
        typer.Option("--print0", help="Print the paths alone, each ended by NUL, for xargs -0."),
    ] = False
    copy_to: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also copy the photos here. Nothing is overwritten."),
    ] = None

    def __post_init__(self) -> None:
        if self.json and self.print0:
            raise InputError("choose --print0 or --json, not both")
        self._remarks: list[str] = []

    def copy(self, library: "Library", ids: Sequence[int]) -> None:
        if self.copy_to is not None:
            skipped = library.copy(ids, self.copy_to)
            self._remarks = [f"Not copied: {path}: {reason}" for path, reason in skipped]
            copied = counted(len(ids) - len(skipped), "photo")
            self._remarks.append(f"Copied {copied} to {self.copy_to}.")

    def print(
        self,
        items: Iterable[Item],
        header: Sequence[str] = (),
        columns: Callable[[Item], Sequence[object]] | None = None,
    ) -> None:
        """Without `columns`, a path a line. `items` are never held together unless in a table."""
        if self.json:
            separator = "["
            for item in items:
                sys.stdout.write(f"{separator}\n  {json_module.dumps(vars(item))}")
                separator = ","
            print("[]" if separator == "[" else "\n]")
        elif self.print0 or columns is None:
            print_paths((item.path for item in items), print0=self.print0)
        else:
            print_table((*header, "path"), [(*columns(item), item.path) for item in items])
        self.print_remarks()

    def print_remarks(self) -> None:
        for remark in self._remarks:
            note(remark)
