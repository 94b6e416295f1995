"""Lists of paths on standard output, for other programs to act on."""

import glob
import os
import re
import sys
from collections.abc import Iterable

from imgsom.cli.output import note, say

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def print_paths(paths: Iterable[str], *, print0: bool) -> None:
    """Each path as the file system's own bytes. A terminal gets them spelt out instead."""
    if not print0 and sys.stdout.isatty():
        for path in paths:
            say(path)
        return
    end = b"\0" if print0 else b"\n"
    sys.stdout.flush()
    for path in paths:
        if not print0 and _CONTROL.search(path):
            note(f"Left out, because only --print0 or --json can carry its name: {path}")
        else:
            sys.stdout.buffer.write(os.fsencode(path) + end)
    sys.stdout.buffer.flush()


def can_be_misread(path: str) -> bool:
    """Whether a shell or a plain xargs would take `path` for another file that exists.

    "a.jpg copy.jpg" splits into "a.jpg", and "a*.jpg" matches it.
    """
    if _CONTROL.search(path):
        return True
    unquoted = re.sub(r"""["'\\]""", "", path)
    words = {*path.split(" "), *unquoted.split(" ")}
    return any(
        found != path and not os.path.isdir(found) for word in words for found in glob.iglob(word)
    )
