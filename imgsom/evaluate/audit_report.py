"""An audit as one web page with contact sheets, which needs no other file."""

import os
from base64 import b64encode
from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from imgsom.errors import ImgsomError
from imgsom.evaluate.report import write_page
from imgsom.images import pack, shrink, unpack
from imgsom.library import Audit, Filter, Finding, Library

_MOST_ON_A_SHEET, _MOST_NAMES = 120, 200
_EXAMPLES = 4
_SIDE = 160


def write_audit_report(
    audit: Audit, library: Library, path: str | os.PathLike[str], folder: str | None = None
) -> None:
    """Paths are shown from `folder` on."""
    write_page(_page(audit, library, folder), Path(path))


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
