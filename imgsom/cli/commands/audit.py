import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from imgsom.cli.filters import filter_options, kinds_of_finding
from imgsom.cli.listing import Listing
from imgsom.cli.options import (
    ExtractorOption,
    LibraryOption,
    WorkersOption,
    open_library,
    with_options,
)
from imgsom.cli.output import counted, note, say
from imgsom.errors import InputError

if TYPE_CHECKING:
    from imgsom.library import Audit, Filter, Finding, Library

_FINDINGS_SHOWN, _NAMES_SHOWN, _OVERLAPS_SHOWN = 3, 12, 5
_FAILED = 3


@with_options(where=filter_options, listing=Listing)
def command(
    *,
    data: Annotated[
        Path | None,
        typer.Argument(metavar="[FOLDER]", help="The data set. By default, the whole library."),
    ] = None,
    labels: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table of files and labels, in place of subfolders."),
    ] = None,
    no_labels: Annotated[
        bool,
        typer.Option("--no-labels", help="The subfolders are no classes, as in a photo archive."),
    ] = False,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE.html", help="Also write one page with contact sheets."),
    ] = None,
    fail_on: Annotated[
        str | None,
        typer.Option(
            metavar="KIND,...",
            help=f"Exit with status {_FAILED} if there is a finding of these kinds, or of 'any'.",
        ),
    ] = None,
    scenes: Annotated[
        bool, typer.Option("--scenes", help="Count other shots of one scene as leaks too.")
    ] = False,
    extractor: ExtractorOption = None,
    where: "Filter",
    listing: Listing,
    workers: WorkersOption = None,
    library: LibraryOption = None,
) -> None:
    """Find what is wrong with a data set: bad files, poor pictures, copies, leaks and wrong labels.

    The kinds of finding are unreadable, damaged, blurry, dark, bright, blank, tiny, duplicate,
    leak, conflict, mislabelled and outlier. No file is altered, and no corrected label.
    """
    from imgsom.evaluate.audit_report import write_audit_report
    from imgsom.evaluate.report import check_report_path
    from imgsom.library import LabelsFile, root_path

    fatal = kinds_of_finding(fail_on)
    if labels and no_labels:
        raise InputError("choose --labels or --no-labels, not both")
    if data and where.folder:
        raise InputError("name the folder once: as FOLDER, or with --folder")
    if report:
        check_report_path(report)
    if labels:
        LabelsFile.read(labels)  # refused before the long work
    with open_library(library, workers=workers, create=data is not None) as opened:
        folder = None if data is None else os.fsdecode(root_path(data))
        if folder:
            for path, reason in opened.index(folder, extractor=extractor).offline_folders:
                note(f"Offline: {path} ({reason}). It is audited as it was last seen.")
            where = replace(where, folder=folder)
        notes = _take_labels(opened, folder, labels, no_labels=no_labels)
        audit = opened.full_audit(where, extractor=extractor, scenes=scenes)
        if not audit.photos and not audit.findings:
            raise InputError(f"there are no photos in {where.folder or 'the library'}")
        audit = replace(audit, notes=notes + audit.notes)
        if report:
            write_audit_report(audit, opened, report, folder)
        listing.copy(opened, list(dict.fromkeys(one.id for one in audit.findings if one.id)))
    if listing.json or listing.print0:
        for line in (*_what_was_audited(audit), *audit.notes):
            note(line)
        once = {one.path: one for one in audit.findings}.values()
        listing.print(audit.findings if listing.json else once)
    else:
        _summarise(audit, folder)
        listing.print_remarks()
    if report:
        note(f"Wrote {report}.")
    if failed := [kind for kind in fatal if any(one.kind == kind for one in audit.findings)]:
        note(f"The audit failed on: {', '.join(failed)}.")
        raise typer.Exit(_FAILED)


def _take_labels(
    library: "Library", folder: str | None, table: Path | None, *, no_labels: bool
) -> list[str]:
    from imgsom.library import Filter

    if not library.count(Filter(folder)) or not (folder or table or no_labels):
        return []
    if table:
        return library.set_labels(table, within=folder).notes
    return library.set_labels(None if no_labels else folder, within=folder, replace=False).notes


def _what_was_audited(audit: "Audit") -> list[str]:
    def listed(counts: dict[str, int]) -> str:
        shown = [f"{name} {count:,}" for name, count in [*counts.items()][:_NAMES_SHOWN]]
        return ", ".join(shown) + (", ..." if len(counts) > _NAMES_SHOWN else ".")

    found, lines = audit.labelling, [f"Audited {counted(audit.photos, 'photo')}."]
    if found.splits:
        lines.append(f"{counted(len(found.splits), 'split')}: {listed(found.splits)}")
    if not found.labels:
        return [
            *lines,
            "They have no labels. Those come from the subfolders of FOLDER, or from --labels.",
        ]
    lines.append(f"{counted(len(found.labels), 'label')}: {listed(found.labels)}")
    return lines + ([f"Without a label: {found.unlabelled:,}."] if found.unlabelled else [])


def _summarise(audit: "Audit", folder: str | None) -> None:
    kinds: dict[str, list[Finding]] = defaultdict(list)
    for finding in audit.findings:
        kinds[finding.kind].append(finding)
    for line in (*_what_was_audited(audit), *audit.notes):
        say(line)
    for kind, findings in kinds.items():
        say()
        say(f"{kind}: {len(findings):,}")
        for one in findings[:_FINDINGS_SHOWN]:
            say(f"  {one.path.removeprefix(os.path.join(folder or '', ''))}: {one.detail}")
    if audit.overlaps:
        say()
        say("Classes that overlap:")
    for pair in audit.overlaps[:_OVERLAPS_SHOWN]:
        say(f"  {pair.first} and {pair.second}: {pair.photos:,} photos, {pair.share:.0%} of both")
    say()
    if not kinds:
        say("No findings.")
    else:
        say(f"{counted(len(audit.findings), 'finding')}. To see all: --report FILE.html, or --json")
