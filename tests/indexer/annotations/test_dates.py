from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.annotations.dates import parse_taken_at, recorded_time


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2019:07:14 09:30:05.054-05:00", "2019-07-14T09:30:05-05:00"),
        ("2019-07-14T09:30Z", "2019-07-14T09:30:00+00:00"),
        ("20190714T093005+0530", "2019-07-14T09:30:05+05:30"),
        ("Jul 14, 2019, 12:30:05\u202fAM UTC", "2019-07-14T00:30:05+00:00"),
        ("Sunday, 14th July 2019", "2019-07-14T00:00:00"),
        ("14-Jul-2019", "2019-07-14T00:00:00"),
        ("7/14/2019 9:30 pm", "2019-07-14T21:30:00"),
        ("14/07/2019", "2019-07-14T00:00:00"),
        ("01.07.2019 09:30", "2019-07-01T09:30:00"),
        ("2019/7/4", "2019-07-04T00:00:00"),
        ("2019年7月4日", "2019-07-04T00:00:00"),
        ("March 1987", "1987-03-01T00:00:00"),
        ("1987", "1987-01-01T00:00:00"),
        ("0000:00:00 00:00:00", None),
        ("    :  :     :  :  ", None),
        ("NaT", None),
        ("", None),
    ],
)
def test_dates_are_read_as_they_are_written(text, expected):
    assert parse_taken_at(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("01/02/2024", "the day or the month"),
        ("14/07/19", "two digits"),
        ("45352", "count of days"),
        ("2023-02-29", "does not exist"),
        ("2023-02-01 25:00", "does not exist"),
        ("last summer", "not in a known form"),
    ],
)
def test_what_cannot_be_read_in_one_way_is_refused_with_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_taken_at(text)


@given(st.datetimes(datetime(1000, 1, 1)), st.none() | st.integers(-48, 56))
def test_any_iso_time_keeps_its_clock_and_offset(moment, quarters):
    moment = moment.replace(tzinfo=None if quarters is None else timezone(timedelta(minutes=15 * quarters)))
    assert parse_taken_at(moment.isoformat()) == moment.isoformat(timespec="seconds")


@pytest.mark.parametrize(
    "text", ["1904-01-01T00:00:00Z", "1970:01:01 00:00:00", "2165:03:01 10:00:00", "2019:13:45 10:00:00", "?"]
)
def test_an_unset_or_impossible_clock_gives_no_time(text):
    assert recorded_time(text) is None


def test_a_bad_offset_costs_only_itself():
    assert recorded_time("2019:07:14 09:30:05", "   :  ") == "2019-07-14T09:30:05"
