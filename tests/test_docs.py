"""The manual, against the product."""

import os
import re
import subprocess
import textwrap
from collections import Counter

import pytest
import typer

from fixtures.photos import COMMAND, fill
from imgsom.cli import app
from tests import manual
from tests.manual import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHARED_BY = 4
INTRODUCTION = """# Commands

Progress goes to standard error. A failure prints one line there, and exits with 1, or with 2 if the
command was mistyped. `--help` after any command prints its options.

## Shared options

Each command below names those of these that it takes. [Filters and lists](lists.md) says more.
"""


def command_names(group, prefix=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from command_names(command, (*prefix, name))
        else:
            yield (*prefix, name)


def reference():
    """Each command's help, with the options that many of them have described only once."""
    helps = {}
    for names in command_names(typer.main.get_command(app)):
        settings = os.environ | {"COLUMNS": "100"}
        text = subprocess.check_output([*COMMAND, *names, "--help"], text=True, env=settings)
        head, _, options = text.partition("\nOptions:\n")
        entries = re.findall(r"^  -.*\n(?:   .*\n)*", options, re.MULTILINE)
        helps[" ".join(names)] = (
            head,
            {parts_of(one): one for one in entries if "--help" not in one},
        )
    counts = Counter(option for _, entries in helps.values() for option in entries)
    shared = [option for option, count in counts.items() if count >= SHARED_BY]
    rows = "".join(f"| `{usage}` | {said} |\n" for usage, said in shared)
    parts = [INTRODUCTION, f"| Option | Meaning |\n|---|---|\n{rows}"]
    for name, (head, entries) in helps.items():
        if own := "".join(text for option, text in entries.items() if option not in shared):
            head += f"\nOptions:\n{own}"
        if taken := " ".join(option[0].split()[0] for option in entries if option in shared):
            head += f"\n{textwrap.fill(f'Shared options: {taken}', 98, break_on_hyphens=False)}\n"
        parts.append(f"## imgsom {name}\n\n```text\n{head}```\n")
    return "\n".join(parts)


def parts_of(entry):
    """An option's usage and its description."""
    usage, *said = re.split(r"\s{2,}", entry.strip())
    return usage, " ".join(said)


def test_the_command_reference_names_every_option():
    """To write it again: python -m tests.test_docs"""
    page = manual.page("commands")
    sections = dict(re.findall(r"## imgsom ([a-z -]+)\n(.*?)```\n\n?(?=##|\Z)", page, re.DOTALL))
    top = typer.main.get_command(app)
    assert list(sections) == [" ".join(names) for names in command_names(top)]
    for name, text in sections.items():
        command = top
        for word in name.split():
            command = command.commands[word]
        options = {option for p in command.params for option in p.opts + p.secondary_opts}
        documented = set(re.findall(r"--[a-z][a-z0-9-]*", text)) - {"--help"}
        assert {option for option in options if option.startswith("--")} == documented, name


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8")):
        path, _, anchor = target.partition("#")
        linked = page.parent / path if path else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in slugs, target


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_every_picture_is_shown_and_small():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    for picture in [ROOT / "docs/screenshot.jpg", *(ROOT / "docs/pictures").iterdir()]:
        assert f"{picture.name})" in text
        assert picture.stat().st_size < 150_000


def test_the_library_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    fill(tmp_path / "photos", 8)[0].rename("photos/beach.jpg")
    assert manual.run_python()["vector"].shape == (48,)
    assert capsys.readouterr().out == "8 [] 8\n"
    for command in manual.commands("library"):
        assert manual.status_of(command.replace("~/Pictures", "photos")) == 0, command
    assert "8 photos from the library" in capsys.readouterr().out


if __name__ == "__main__":
    (ROOT / "docs/commands.md").write_text(reference(), encoding="utf-8")
