"""Lists of paths on standard output, for other programs to act on."""

import glob
import os
import re
import sys
from collections.abc import Iterable
from itertools import filterfalse, islice

from imgsom.cli.output import note, say

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_AT_ONCE = 1024


def print_paths(paths: Iterable[str], *, print0: bool) -> None:
    """Each path as the file system's own bytes. A terminal gets them spelt out instead."""
    if not print0 and sys.stdout.isatty():
        for path in paths:
            say(path)
        return
    end, paths = "\0" if print0 else "\n", iter(paths)
    sys.stdout.flush()
    while some := list(islice(paths, _AT_ONCE)):
        if not print0 and not "".join(some).isprintable():
            for path in filter(_CONTROL.search, some):
                note(f"Left out, because only --print0 or --json can carry its name: {path}")
            some = list(filterfalse(_CONTROL.search, some))
        sys.stdout.buffer.write(os.fsencode(end.join([*some, ""])))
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
