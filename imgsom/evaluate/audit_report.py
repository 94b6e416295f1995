"""An audit as one web page with contact sheets, which needs no other file."""

import os
from base64 import b64encode
from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from imgsom.errors import ImgsomError
from imgsom.evaluate.report import check_report_path
from imgsom.images import pack, shrink, unpack
from imgsom.library import Audit, Filter, Finding, Library

_SIGNATURE = b'<meta name="generator" content="imgsom audit">'
_MOST_ON_A_SHEET, _MOST_NAMES = 120, 200
_EXAMPLES = 4
_SIDE = 160


def check_audit_report_path(path: Path) -> None:
    """As for any report; an earlier audit's is replaced too."""
    if path.is_file():
        with path.open("rb") as file:
            if _SIGNATURE in file.read(500):
                return
    check_report_path(path)


def write_audit_report(
    audit: Audit, library: Library, path: str | os.PathLike[str], folder: str | None = None
) -> None:
    """All or nothing. Paths are shown from `folder` on."""
    check_audit_report_path(path := Path(path))
    page = _page(audit, library, folder).encode(errors="backslashreplace")
    unfinished = path.with_name(f".imgsom-audit-{os.getpid()}.html")
    try:
        unfinished.write_bytes(page)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def _page(audit: Audit, library: Library, folder: str | None) -> str:
    @cache
    def picture(photo: int | str | None) -> str:
        with suppress(ImgsomError):  # it is unreadable, or has left the library
            small = shrink(unpack(library.thumbnail(library.photo(photo or 0))), _SIDE)
            return f"data:image/jpeg;base64,{b64encode(pack(small)).decode()}"
        return ""

    @cache
    def examples(label: str) -> list[int]:
        ids = library.photo_ids(Filter(folder, label=label), order="shuffled").tolist()
        return [id for id in ids if id not in flagged][:_EXAMPLES]

    flagged = {one.id for one in audit.findings}
    sheets: dict[str, list[Finding]] = defaultdict(list)
    for finding in audit.findings:
        sheets[finding.kind].append(finding)
    environment = Environment(
        loader=PackageLoader("imgsom.evaluate", "."), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["short"] = lambda path: path.removeprefix(os.path.join(folder or "", ""))
    environment.filters["number"] = "{:,}".format
    return environment.get_template("audit_report.html").render(
        audit=audit,
        title=os.path.basename(folder or "") or "the library",
        sheets=sheets,
        picture=picture,
        examples=examples,
        most_on_a_sheet=_MOST_ON_A_SHEET,
        most_names=_MOST_NAMES,
    )
