"""The many ways in which cameras and programs spell a date and a time."""

import re
from contextlib import suppress
from datetime import datetime

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_NAME = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*"
_WEEKDAY = r"(?:[a-z]+,? +)?"
_CLOCK = (
    r"(?P<hour>\d\d?)[:.-]? ?(?P<minute>\d\d?)(?:[:.]? ?(?P<second>\d\d?)(?:[.,](?P<part>\d+))?)?"
    r" ?(?P<half>[ap]m)?"
)
_TIME = rf"(?:[ t_:,]+{_CLOCK})?"
_SPELLINGS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        # Exif's own order with any separators, where each number can be told from the next.
        r"\D*(?P<year>\d{4})\D+(?P<month>\d\d?)\D+(?P<day>\d\d?)\D+(?P<hour>\d\d?)[^\d+]+"
        r"(?P<minute>\d\d?)[^\d+z]+(?P<second>\d\d?)(?:[.,](?P<part>\d+))? ?(?P<half>[ap]m)?",
        rf"(?P<year>\d{{4}})\D ?(?P<month>\d\d?)\D ?(?P<day>\d\d?){_TIME}",
        rf"(?P<year>\d{{4}})(?P<month>\d\d)(?P<day>\d\d)(?:[ t_-]?{_CLOCK})?",
        rf"(?P<day>\d\d?)(?P<separator>[./:-])(?P<month>\d\d?)[./:-](?P<year>\d{{4}}){_TIME}",
        rf"{_WEEKDAY}(?P<day>\d\d?)[ -]{_NAME}[ -](?P<year>\d{{4}}){_TIME}",
        rf"{_WEEKDAY}{_NAME} +(?P<day>\d\d?),? (?P<year>\d{{4}}){_TIME}",
        rf"{_WEEKDAY}{_NAME} +(?P<day>\d\d?) {_CLOCK} ?(?P<year>\d{{4}})",
    )
]
# A zone after the minutes would pass for the seconds.
_ZONE = re.compile(r"(?<=[t ]\d\d:\d\d)-\d\d:?\d\d$")
# What a clock that was never set says: zero in Unix and in QuickTime.
_UNSET = ("1970-01-01T00:00:00", "1904-01-01T00:00:00")
_EARLIEST_YEAR = 1800


def parse_date(text: str) -> tuple[str, float | None] | None:
    """The local time as `YYYY-MM-DDTHH:MM:SS`, and the fraction of a second if there is one.

    A date alone is midnight. None unless the text says which day it was.
    """
    text = _ZONE.sub("", text.strip().lower()[:80])
    for spelling in _SPELLINGS:
        if found := spelling.match(text):
            with suppress(ValueError):
                return _moment(found.groupdict("")).isoformat(), fraction(found["part"] or "")
    return None


def fraction(digits: str) -> float | None:
    """The number that has `digits` after its decimal point."""
    return float("0." + digits[:9]) if digits.isascii() and digits.isdigit() else None


def _moment(parts: dict[str, str]) -> datetime:
    year, day, hour, minute, second = (
        int(parts[name] or 0) for name in ("year", "day", "hour", "minute", "second")
    )
    month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.index(parts["month"]) + 1
    # With the year last, only dots say that the day comes first.
    if parts.get("separator", ".") != ".":
        if month > 12:
            day, month = month, day
        elif day <= 12 and day != month:
            raise ValueError("the day cannot be told from the month")
    if parts["half"] and hour <= 12:
        hour = hour % 12 + (12 if parts["half"] == "pm" else 0)
    # Some Android phones write the first hour of a day as 24.
    moment = datetime(year, month, day, 0 if hour == 24 else hour, minute, min(second, 59))
    if year < _EARLIEST_YEAR or moment.isoformat() in _UNSET:
        raise ValueError("a placeholder")
    return moment
