from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgsom.images.dates import parse_date


@given(
    st.datetimes(datetime(1971, 1, 1), datetime(2100, 1, 1)),
    st.sampled_from(
        [
            "%Y:%m:%d %H:%M:%S",
            "%Y:%m:%d:%H:%M:%S",
            "%Y-%m-%dT%H:%M:%S-08:00",
            "%Y-%m-%dT%H:%M:%SZ",
            "%Y/%m/%d %I:%M:%S %p",
            "%Y.%m.%d %H.%M.%S",
            "%Y%m%d %H%M%S+0100",
            "%Y%m%dT%H%M%S",
            "%Y%m%d_%H%M%S",
            "%Y%m%d%H%M%S",
            "%d.%m.%Y %H:%M:%S",
            "%a %b %d %H:%M:%S %Y",
            "%a, %d %b %Y %H:%M:%S +0000",
            "%B %d, %Y %I:%M:%S %p",
        ]
    ),
)
def test_every_spelling_gives_the_moment_back(moment, spelling):
    assert parse_date(moment.strftime(spelling)) == (moment.isoformat(timespec="seconds"), None)


@pytest.mark.parametrize(
    ("text", "moment", "fraction"),
    [
        ("2019: 3: 1  1: 4: 2", "2019-03-01T01:04:02", None),
        ("2019年03月21日 11时04分22秒", "2019-03-21T11:04:22", None),
        ("2019:03:21 24:04:22", "2019-03-21T00:04:22", None),
        ("2016:12:31 23:59:60", "2016-12-31T23:59:59", None),
        ("2019:03:21 11:04", "2019-03-21T11:04:00", None),
        ("2019-03-21T11:04+01:00", "2019-03-21T11:04:00", None),
        ("2019-03-21T11:04-08:00", "2019-03-21T11:04:00", None),
        ("2019-03-21T11:04:22.050+01:00", "2019-03-21T11:04:22", 0.05),
        ("2019:03:21   :  :  ", "2019-03-21T00:00:00", None),
        ("1923-07-04", "1923-07-04T00:00:00", None),
        ("03/21/2019 11:04:22", "2019-03-21T11:04:22", None),
        ("21/03/2019 11:04:22", "2019-03-21T11:04:22", None),
    ],
)
def test_odd_spellings(text, moment, fraction):
    assert parse_date(text) == (moment, fraction)


@pytest.mark.parametrize(
    "text",
    [
        *("", "0000:00:00 00:00:00", "    :  :     :  :  ", "1970:01:01 00:00:00", "unknown"),
        *("2019", "2019-03", "2019:02:30 11:04:22", "03/04/2019 11:04:22", "1553166262000"),
    ],
)
def test_no_day_is_guessed(text):
    assert parse_date(text) is None
