import typer

from imgsom.cli.options import JsonOption, LibraryOption, YesOption, open_library
from imgsom.cli.output import counted, note, print_json, say


def command(
    yes: YesOption = False, library: LibraryOption = None, json: JsonOption = False
) -> None:
    """Forget photos that are gone from their folders.

    It rescans first, so that a moved photo is not taken for a lost one. Offline photos and
    uploads stay.
    """
    with open_library(library) as opened:
        report = opened.index()
        counts = opened.forgettable()
    missing, pictures = counted(counts.missing, "missing file"), counted(counts.pictures, "picture")
    if counts.missing or counts.pictures:
        note(f"To forget: {missing}, and {pictures} that no file shows any more.")
        note(f"To keep: every other photo, {report.offline:,} offline among them.")
        if not yes:
            typer.confirm("Forget them?", abort=True, err=True)
        with open_library(library) as opened:
            counts = opened.prune()
    if json:
        print_json(counts)
    else:
        say(f"Forgot {counted(counts.missing, 'missing file')}.")
