"""How to type an imgsom command for this library, in any new terminal of this machine."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

_PLAIN_IN_POWERSHELL = re.compile(r"[\w\\/:.-]+", re.ASCII)
_QUOTE_IN_POWERSHELL = re.compile("['\u2018-\u201b]")


def command_for(library: Path) -> tuple[str, str]:
    """What goes before a subcommand, and what goes after its options."""
    words = [quoted(word) for word in _program()]
    if sys.platform == "win32" and words[0].startswith("'"):
        words.insert(0, "&")  # or PowerShell takes the program for a string
    return " ".join(words), f" --library {quoted(str(library))}"


def quoted(word: str) -> str:
    """For PowerShell on Windows, and for a POSIX shell elsewhere."""
    if sys.platform != "win32":
        return shlex.quote(word)
    if _PLAIN_IN_POWERSHELL.fullmatch(word):
        return word
    return "'" + _QUOTE_IN_POWERSHELL.sub(r"\g<0>\g<0>", word) + "'"


def _program() -> list[str]:
    scripts = sysconfig.get_path("scripts")
    script = shutil.which("imgsom", path=scripts)
    if script is None:
        return [sys.executable, "-m", "imgsom"]
    # A new terminal has not activated our virtual environment.
    is_virtual = sys.prefix != sys.base_prefix
    path = [one for one in os.get_exec_path() if not (is_virtual and Path(one) == Path(scripts))]
    installed = shutil.which("imgsom", path=os.pathsep.join(path))
    # By content: `uv tool install` links the script, but on Windows copies it.
    if installed and Path(installed).read_bytes() == Path(script).read_bytes():
        return ["imgsom"]
    project = Path(sys.prefix).parent
    if "UV_RUN_RECURSION_DEPTH" in os.environ and (project / "pyproject.toml").is_file():
        return ["uv", "run", "--project", str(project), "imgsom"]
    return [script]
