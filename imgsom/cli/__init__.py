"""The `imgsom` command. A command's module imports the numeric stack only when it runs."""

import gc
import os
import re
import sys
import warnings
from copy import copy
from importlib import import_module
from itertools import pairwise
from typing import Annotated

import typer

from imgsom.cli.output import complain, use_utf8
from imgsom.errors import ImgsomError, InputError

# Each module defines a function, or a Typer app of subcommands, named `command`.
_COMMANDS = """serve index list similar search tag duplicates series audit split outliers sample
export map info check prune remove train add-vectors compare demo""".split()
_MAY_BE_EMPTY = "--exclude --name --text --taken-from --taken-to --host --allow-host".split()

app = typer.Typer(
    name="imgsom",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"imgsom {version('imgsom')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """See a photo collection whole and find what looks alike. Start with: imgsom serve FOLDER"""


for _name in _COMMANDS:
    _command = import_module(f"imgsom.cli.commands.{_name.replace('-', '_')}").command
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_name)
    else:
        app.command(_name)(_command)


def _app_for(arguments: list[str]) -> typer.Typer:
    """With only the command that is named: Typer prepares the options of all that it has."""
    named = [one for one in app.registered_commands if [one.name] == arguments[:1]]
    narrowed = copy(app)
    narrowed.registered_commands = named or app.registered_commands
    return narrowed


def _refuse_empty(arguments: list[str]) -> None:
    """Typer takes an empty path, as from an unset shell variable, for the current folder."""
    for before, argument in pairwise(["", *arguments]):
        if re.fullmatch("--[^=]+=", argument):
            before, argument = argument[:-1], ""
        if not argument and before not in _MAY_BE_EMPTY:
            raise InputError(
                f"the argument after {before or 'imgsom'} is empty, and so is no path or name"
            )


def main(arguments: list[str] | None = None) -> int:
    """Run a command, and report a failure in one line."""
    use_utf8()
    gc.set_threshold(50_000)  # or a tenth of a short command goes on sweeping what it imports
    # Pillow warns of odd metadata in pictures that it reads well.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    # Dask logs tracebacks for what is reported here in one line.
    os.environ.setdefault("DASK_LOGGING__DISTRIBUTED", "critical")
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        _refuse_empty(arguments)
        status = _app_for(arguments)(
            arguments or ["--help"], prog_name="imgsom", standalone_mode=False
        )
    except ImgsomError as error:
        complain(str(error))
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        complain("not enough memory")
    except typer.Abort:
        print(file=sys.stderr)
    except typer.TyperException as error:
        complain(f"{error.format_message().rstrip('.')}. See --help.")
        return int(error.exit_code)
    else:
        return status if isinstance(status, int) else 0
    return 1
