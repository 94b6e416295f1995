from pathlib import Path
from typing import Annotated

import typer

from imgsom.cli.options import JsonOption, LibraryOption, open_library
from imgsom.cli.output import counted, print_json, print_table, say
from imgsom.errors import InputError


def command(
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="The tag. Without it, list the tags.")
    ] = None,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH", help="Photos of the library, or folders of them."),
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take the tag off instead.")] = False,
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Tag photos. Tags are kept in the library, and no photo is altered.

    A tag follows a photo when it is moved or edited, and is on its identical files too.
    """
    from imgsom.library import Filter

    if not paths and (name is not None or remove):
        raise InputError("give a tag's name, then the photos or folders. See --help.")
    with open_library(library) as opened:
        if name is not None and paths:
            (opened.untag if remove else opened.tag)(paths, name)
        tags, count = opened.tags(), opened.count(Filter(tag=name))
    if json:
        print_json(tags)
    elif name is not None:
        say(f"{counted(count, 'photo')} now {'has' if count == 1 else 'have'} the tag {name}.")
    elif tags:
        print_table(("photos", "tag"), [(f"{count:,}", name) for name, count in tags.items()])
    else:
        say("No photo has a tag yet. Add one with: imgsom tag NAME PATH")
