from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from imgsom.cli.options import (
    ExtractorOption,
    JsonOption,
    LibraryOption,
    SchedulerOption,
    WorkersOption,
    open_library,
)
from imgsom.cli.output import counted, print_json, say

if TYPE_CHECKING:
    from imgsom.library import IndexReport

_SKIPS_SHOWN = 10


def command(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FOLDER", help="Folders of photos, with their subfolders."),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATTERN",
            help="Leave out files and folders like 'drafts', '*.png' or '2019/scans'. Repeat it"
            " for more. The list is remembered until you give another; '' clears it.",
        ),
    ] = None,
    follow_links: Annotated[
        bool | None, typer.Option(help="Also enter links to folders. This is remembered.")
    ] = None,
    download: Annotated[
        bool,
        typer.Option(
            "--download",
            help="Also read files that are only in OneDrive or iCloud, which downloads them.",
        ),
    ] = False,
    extractor: ExtractorOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Add folders of photos to the library, or rescan the known ones.

    Only new and changed photos are read, and none is ever altered. If you stop it, the next run
    goes on from there. A folder inside a known one is rescanned alone.
    """
    with open_library(library, workers=workers, create=True) as opened:
        report = opened.index(
            folders or (),
            extractor=extractor,
            exclude=exclude,
            follow_links=follow_links,
            download=download,
            scheduler=scheduler,
        )
        photos = len(opened)
    if json:
        print_json(report)
    else:
        _describe(report, photos)


def _describe(report: "IndexReport", photos: int) -> None:
    names = ("added", "updated", "moved", "unchanged", "missing", "offline")
    counts = {name: getattr(report, name) for name in names} | {"skipped": len(report.skipped)}
    changes = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    say(f"{changes or 'No photos found'}. The library has {counted(photos, 'photo')}.")
    if report.videos or report.sidecars:
        videos, sidecars = counted(report.videos, "video"), counted(report.sidecars, "sidecar file")
        say(f"Passed over {videos} and {sidecars}.")
    if report.placeholders:
        files = counted(report.placeholders, "file")
        say(f"Passed over {files} in the cloud and not on this disk. To read them, add --download.")
    for path, reason in report.offline_folders:
        say(f"Offline: {path} ({reason}). Its indexed photos stay searchable.")
    for path, reason in report.skipped[:_SKIPS_SHOWN]:
        say(f"Skipped {path}: {reason}")
    if len(report.skipped) > _SKIPS_SHOWN:
        say("To list all that were skipped: imgsom info --skipped")
    if report.missing:
        say("Missing photos are left out of results. To forget them: imgsom prune")
