"""A comparison as one web page that needs no other file."""

import os
from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from imgsom.errors import InputError
from imgsom.evaluate.classes import confusion_matrix, count_text, hardest_classes
from imgsom.evaluate.metrics import RECALLS
from imgsom.evaluate.results import Comparison

_SIGNATURE = b'<meta name="generator" content="imgsom '
_MOST_CLASSES = 200
_MOST_CONFUSED = 25


def check_report_path(path: Path) -> None:
    """Refuse before the work starts. Only an earlier report, or an empty file, is replaced."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"the report's name must end in .html, which {path} does not")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}")
    if os.path.lexists(path) and not _is_replaceable(path):
        raise InputError(f"{path} exists and is no report of imgsom's; choose another name")


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(500)
    return not start or _SIGNATURE in start


def write_report(comparison: Comparison, path: str | os.PathLike[str]) -> None:
    write_page(_page(comparison), Path(path))


def write_page(page: str, path: Path) -> None:
    """All or nothing."""
    check_report_path(path)
    unfinished = path.with_name(f".imgsom-{os.getpid()}.html")
    try:
        # File names that are not UTF-8 are spelt out.
        unfinished.write_bytes(page.encode(errors="backslashreplace"))
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def _page(comparison: Comparison) -> str:
    environment = Environment(
        loader=PackageLoader("imgsom.evaluate", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["embedded"] = lambda jpeg: (
        f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"
    )
    environment.filters["short"] = lambda path: path.removeprefix(comparison.folder + os.sep)
    environment.filters["counted"] = count_text
    scores = comparison.extractors
    return environment.get_template("report.html").render(
        comparison=comparison,
        title=os.path.basename(comparison.folder),
        recalls=RECALLS.tolist(),
        numbers={key: number for number, key in enumerate(comparison.pictures.thumbnails)},
        classes=hardest_classes(scores, _MOST_CLASSES),
        matrices={one.extractor: confusion_matrix(one.confusion, _MOST_CONFUSED) for one in scores},
    )
