from typing import TYPE_CHECKING, Annotated

import typer

from imgsom.cli.options import JsonOption, LibraryOption, open_library
from imgsom.cli.output import counted, print_json, print_table, say

if TYPE_CHECKING:
    from imgsom.library import Info, Root


def command(
    skipped: Annotated[
        bool, typer.Option("--skipped", help="List every skipped picture with its reason.")
    ] = False,
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Show where the library is and what it holds."""
    with open_library(library) as opened:
        result = opened.skipped() if skipped else opened.info()
    if json:
        print_json(result)
    elif isinstance(result, list):
        for line in [f"{path}: {reason}" for path, reason in result] or ["Nothing was skipped."]:
            say(line)
    else:
        _describe(result)


def _describe(info: "Info") -> None:
    say(f"Library  {info.folder}")
    say(f"Photos   {info.photos:,} ({info.uploads:,} uploaded, {info.offline:,} offline)")
    if info.missing:
        say(f"Missing  {counted(info.missing, 'file')}; to forget them: imgsom prune")
    if info.skipped:
        say(f"Skipped  {counted(info.skipped, 'file')}; to list them: imgsom info --skipped")
    if info.roots:
        say()
        print_table(("photos", "folder"), [(f"{r.photos:,}", _root(r)) for r in info.roots])
    if info.maps:
        say()
        print_table(
            ("extractor", "map", "dimensions", "pictures"),
            [
                (
                    m.extractor,
                    f"{'x'.join(map(str, m.shape))} {m.topology}",
                    m.dimensions,
                    m.pictures,
                )
                for m in info.maps
            ],
        )
    if not info.photos:
        say("Add photos with: imgsom index FOLDER")


def _root(root: "Root") -> str:
    remarks = ["offline"] * root.offline + ["follows links"] * root.follow_links
    remarks += [f"excludes {pattern}" for pattern in root.exclude]
    return f"{root.path} ({', '.join(remarks)})" if remarks else root.path
