"""Reading the manual's pages, and running their examples."""

import re
import shlex
from pathlib import Path

from imgsom.cli import main

ROOT = Path(__file__).parents[1]


def page(name, *sections):
    """The text of `docs/NAME.md`, or of just these of its sections."""
    text = (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")
    found = {part.partition("\n")[0]: part for part in text.split("\n## ")}
    return "".join(found[title] for title in sections) if sections else text


def blocks(language, name, *sections):
    return re.findall(rf"```{language}\n(.*?)```", page(name, *sections), re.DOTALL)


def commands(name, *sections):
    return "".join(blocks("sh", name, *sections)).splitlines()


def status_of(command):
    return main(shlex.split(command, comments=True)[1:])


def run_commands(name, *sections):
    for command in commands(name, *sections):
        assert status_of(command) == 0, command


def run_python(*sections):
    """Those of the Python page, after its first, which needs photos/beach.jpg. Gives the names."""
    names = {}
    try:
        exec("".join(blocks("python", "python", "The library", *sections)), names)
    finally:
        if "library" in names:
            names["library"].close()
    return names
