import csv as csv_module
import os
import sys
from dataclasses import fields
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from imgsom.cli.options import JsonOption, LibraryOption, WorkersOption, library_folder
from imgsom.cli.output import note, print_json, print_table, printable, say
from imgsom.cli.progress import ProgressBar
from imgsom.errors import InputError

if TYPE_CHECKING:
    from imgsom.evaluate import Comparison, Retrieval, Score
    from imgsom.evaluate.results import Example

_MEASURES = {"map": "mAP", "p_at_1": "P@1", "p_at_10": "P@10"}
_FACTS = ("quantization_error", "topographic_error", "purity", "dimensions", "milliseconds")
_MOST_CLASSES, _MOST_CONFUSED = 30, 20


def command(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="Photos, at best with a subfolder a label.")
    ],
    extractors: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="Which to compare, added vectors included; by default all that need no model.",
        ),
    ] = None,
    labels: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.csv", help="A table of files and labels, in place of subfolders."
        ),
    ] = None,
    edited_copies: Annotated[
        bool,
        typer.Option(
            "--edited-copies", help="Score by edited copies even if there are subfolders."
        ),
    ] = False,
    query: Annotated[
        Path | None, typer.Option(metavar="IMAGE", help="Also show each one's answers to this.")
    ] = None,
    queries: Annotated[
        int | None,
        typer.Option(metavar="N", help="Ask this many queries; by default large sets are sampled."),
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE.html", help="Also write a page with curves, maps and examples."),
    ] = None,
    workers: WorkersOption = None,
    json: JsonOption = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print the scores as CSV.")] = False,
    library: LibraryOption = None,
) -> None:
    """Score extractors side by side on a folder of photos.

    A result is right if it has the query's label. Without labels, the task is to find the
    originals of edited copies. Your library is opened only for added vectors that you name.
    """
    from imgsom.evaluate import compare
    from imgsom.evaluate.report import check_report_path, write_report

    if csv and (json or (query and not report)):
        raise InputError(f"--csv does not go with {'--json' if json else '--query'}")
    if report:
        check_report_path(report)
    with ProgressBar() as bar:
        comparison = compare(
            folder,
            extractors,
            labels=labels,
            edited_copies=edited_copies,
            query=query,
            queries=queries,
            library=library_folder(library),
            workers=workers,
            progress=bar,
        )
    if json:
        names = [one.name for one in fields(comparison) if one.name not in ("examples", "pictures")]
        print_json({name: getattr(comparison, name) for name in names})
    elif csv:
        note(comparison.summary)
        _print_csv(comparison.extractors)
    else:
        _print_tables(comparison)
    for text in comparison.notes:
        note(text)
    if report:
        write_report(comparison, report)
        note(f"Wrote {report}")


def _print_tables(comparison: "Comparison") -> None:
    scores = comparison.extractors
    say(comparison.summary)
    say()
    say("Default search (95% intervals)")
    print_table(
        ("extractor", *_MEASURES.values(), "dimensions", "ms a picture"),
        [(s.extractor, *_measures(s), s.dimensions, _figure(s.milliseconds, 2)) for s in scores],
    )
    say()
    say("Own cell and its neighbours only")
    print_table(
        ("extractor", *_MEASURES.values()), [(s.extractor, *_measures(s.strict)) for s in scores]
    )
    say()
    say("Maps")
    print_table(
        ("extractor", "quantization error", "topographic error", "cell purity"),
        [(s.extractor, *(_figure(getattr(s, name)) for name in _FACTS[:3])) for s in scores],
    )
    if scores[0].p_at_1_by_edit:
        say()
        say("P@1 by edit")
        print_table(
            ("extractor", *scores[0].p_at_1_by_edit),
            [(s.extractor, *map(_figure, s.p_at_1_by_edit.values())) for s in scores],
        )
    if scores[0].by_class:
        say()
        _print_classes(scores)
        say()
        _print_confusion(max(scores, key=lambda score: score.map))
    if comparison.query:
        say()
        _print_answers(comparison.query, comparison.folder)
    if comparison.verdict:
        say()
        say(comparison.verdict)


def _measures(result: "Retrieval") -> list[str]:
    return [
        "{:.3f} ({:.3f}-{:.3f})".format(getattr(result, name), *getattr(result, f"{name}_interval"))
        for name in _MEASURES
    ]


def _figure(value: float | None, digits: int = 3) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def _print_classes(scores: list["Score"]) -> None:
    from imgsom.evaluate.classes import hardest_classes

    names, by_class = hardest_classes(scores, _MOST_CLASSES), scores[0].by_class
    part = f" ({len(names)} of {len(by_class):,}; --json has all)"
    say(f"mAP by class, the hardest first{part if len(names) < len(by_class) else ''}")
    print_table(
        ("label", "queries", *(s.extractor for s in scores)),
        [
            (name, by_class[name].queries, *(_figure(s.by_class[name].map) for s in scores))
            for name in names
        ],
    )


def _print_confusion(score: "Score") -> None:
    from imgsom.evaluate.classes import confusion_matrix, count_text

    labels, rows, is_whole = confusion_matrix(score.confusion, _MOST_CONFUSED)
    part = "" if is_whole else f" (the {len(labels)} most confused; --json has all)"
    say(f"Confusion of {score.extractor}: queries by their first result's label{part}")
    # Numbered, as names would make the columns too wide.
    numbers = [f"#{number}" for number in range(1, len(labels) + 1)]
    print_table(
        ("", "label", *numbers, *([] if is_whole else ["others"])),
        [
            (number, label, *(count_text(count) if count else "." for count in row))
            for number, label, row in zip(numbers, labels, rows, strict=True)
        ],
    )


def _print_answers(example: "Example", folder: str) -> None:
    say(f"Answers to {example.query.path}")
    columns = [
        [shown.path.removeprefix(folder + os.sep) for shown in answers]
        for answers in example.answers.values()
    ]
    rows = zip_longest(*columns, fillvalue="")
    print_table(("rank", *example.answers), [(rank, *row) for rank, row in enumerate(rows, 1)])


def _print_csv(scores: list["Score"]) -> None:
    rows = []
    for score in scores:
        row: dict[str, float | None] = {}
        for prefix, result in (("", score), ("strict_", score.strict)):
            for name in _MEASURES:
                row[prefix + name] = getattr(result, name)
                low, high = getattr(result, f"{name}_interval")
                row |= {f"{prefix}{name}_low": low, f"{prefix}{name}_high": high}
        row |= {name: getattr(score, name) for name in _FACTS}
        row |= {f"p_at_1_{edit}": share for edit, share in score.p_at_1_by_edit.items()}
        # A plug-in chooses its own name, which a spreadsheet must not take for a formula.
        name = printable(score.extractor if score.extractor[0].isalnum() else "'" + score.extractor)
        rows.append({"extractor": name} | {k: v and round(v, 6) for k, v in row.items()})
    writer = csv_module.DictWriter(sys.stdout, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
