"""Results on standard output, everything else on standard error, and no text that acts."""

import io
import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict


def use_utf8() -> None:
    """Windows gives pipes and files a code page that lacks most letters; paths go out as UTF-8."""
    for stream in (sys.stdout, sys.stderr):
        if sys.platform == "win32" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


def printable(text: str) -> str:
    """One inert line: control characters and undecodable bytes are spelt out."""
    if not text.isprintable():
        text = "".join(map(_spelt_out, text))
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _spelt_out(character: str) -> str:
    if "\udc80" <= character <= "\udcff":
        return f"\\x{ord(character) - 0xDC00:02x}"
    # macOS puts a narrow space, which Python calls unprintable, in every screenshot's name.
    return (
        character
        if character.isprintable() or character in "\u00a0\u202f"
        else ascii(character)[1:-1]
    )


def say(text: str = "") -> None:
    print(printable(text))


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def complain(text: str) -> None:
    note(f"imgsom: {text}")


def print_json(value: object) -> None:
    """Dataclasses become objects with their fields' names. The text is pure ASCII."""
    print(json.dumps(value, default=asdict, indent=2))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns. The last is not padded or wrapped, so that a path there can be copied."""
    lines = [[printable(str(value)) for value in row] for row in (header, *rows)]
    widths = [max(len(line[column]) for line in lines) for column in range(len(header) - 1)]
    for line in lines:
        print("  ".join([*map(str.ljust, line, widths), line[-1]]).rstrip())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def byte_size(size: int) -> str:
    power = min(4, (len(str(size)) - 1) // 3)
    return f"{size / 1000**power:.1f} {' kMGT'[power]}B" if power else f"{size} B"
