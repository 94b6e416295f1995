"""The manual, against the product."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
import typer

from fixtures.photos import COMMAND, fill
from imgsom.cli import app, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(name, language):
    text = (ROOT / name).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def command_names(group, prefix=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from command_names(command, (*prefix, name))
        else:
            yield (*prefix, name)


def reference():
    parts = [
        "# Commands\n\nProgress goes to standard error. A failure prints one line there, and exits"
        " with 1, or with 2 if the\ncommand was mistyped.\n"
    ]
    for names in command_names(typer.main.get_command(app)):
        settings = os.environ | {"COLUMNS": "100"}
        text = subprocess.check_output([*COMMAND, *names, "--help"], text=True, env=settings)
        parts.append(f"## imgsom {' '.join(names)}\n\n```text\n{text}```\n")
    return "\n".join(parts)


def test_the_command_reference_names_every_option():
    """To write it again: python -m tests.test_docs"""
    page = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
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


def test_the_library_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    fill(tmp_path / "photos", 8)
    exec(blocks("docs/library.md", "python")[0], {})
    assert capsys.readouterr().out.startswith("8 [] 8\n")
    for line in blocks("docs/library.md", "sh")[0].replace("~/Pictures", "photos").splitlines():
        assert main(shlex.split(line, comments=True)[1:]) == 0, line
    assert "8 photos from the library" in capsys.readouterr().out


if __name__ == "__main__":
    (ROOT / "docs/commands.md").write_text(reference(), encoding="utf-8")
