"""Dates as cameras, people and spreadsheets write them, brought to YYYY-MM-DDTHH:MM:SS[+HH:MM]."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, datetime, timedelta, timezone

EARLIEST_PHOTO_YEAR = 1826

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_BLANK = re.compile(r"[\s:./0-]*(?:t[0:.]+)?(?:z|[+-]\d\d:?\d\d)?|nan|nat|na|#?n/a|null|none|unknown")
# Where the clocks of QuickTime, Unix and DOS begin.
_NEVER_SET = ("1904-01-01T00:00:00", "1970-01-01T00:00:00", "1980-01-01T00:00:00")

_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_TIME = re.compile(
    r"""(?:(?<=\d)[t_]|,?\ (?:at\ )?)
    (?:(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))? | (?P<compact>\d{6}))(?:[.,]\d+)?
    \ ?(?:(?P<half>[ap])\.?m\.?)?
    \ ?(?P<utc>z|utc|gmt)?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>[0-5]\d)?)?$""",
    re.VERBOSE,
)
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-:/.年] ?(\d\d?)(?:[-:/.月] ?(\d\d?))?)?[.年月日]?")
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})")
_NAMED_MONTH = re.compile(
    r"(?:(?P<before>\d\d?)(?:st|nd|rd|th|\.)?[ /-]?(?:of )?)?(?P<month>[a-z]{3,9})\.?,?[ /-]?"
    r"(?:(?P<after>\d\d?)(?:st|nd|rd|th)?[, /-]+)?(?P<year>\d{4})"
)
_SHORT_YEAR = re.compile(r"\d\d?[-/. ](?:\d\d?|[a-z]+)[-/. ]\d\d")


def parse_taken_at(text: str, day_first: bool | None = None) -> str | None:
    """A typed date in ISO 8601, or None for a blank or all zeros. A year, month or day alone is its first moment.

    Raises ValueError with the cause if it is no date, or if it needs `day_first` to be read in one way only.
    """
    plain = _plain(text)
    if _BLANK.fullmatch(plain):
        return None
    clock = _TIME.search(plain)
    try:
        year, month, day = _calendar_day(plain[: clock.start()] if clock else plain, day_first)
        return _moment(year, month, day, clock).isoformat()
    except ValueError as error:
        raise ValueError(
            f"the date {text[:60]!r} {error}. Write it as 2024-03-31 or 2024-03-31 14:30"
        ) from None


def is_day_first(texts: Iterable[str]) -> bool | None:
    """The order in a column of dates such as 31/03/2024, if some of them show it and none disagrees."""
    found = filter(None, (_YEAR_LAST.match(_plain(text)) for text in texts))
    orders = {int(it[1]) > 12 for it in found if max(int(it[1]), int(it[3])) > 12}
    return orders.pop() if len(orders) == 1 else None


def recorded_time(text: str, offset: str = "") -> str | None:
    """A time out of a file's metadata; None if it is unset or impossible. A bad `offset` is left out."""
    try:
        taken_at = parse_taken_at(text + offset)
    except ValueError:
        return recorded_time(text) if offset else None
    if not taken_at or (taken_at.startswith(_NEVER_SET) and "00:00" in text):
        return None
    return taken_at if EARLIEST_PHOTO_YEAR <= int(taken_at[:4]) <= date.today().year + 1 else None


def _plain(text: str) -> str:
    words = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-").lower().split()
    return _WEEKDAY.sub("", " ".join(words).removeprefix("'"))


def _calendar_day(text: str, day_first: bool | None) -> tuple[int, int, int]:
    if found := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
        return int(found[1]), int(found[2] or 1), int(found[3] or 1)
    if found := _YEAR_LAST.fullmatch(text):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        if max(first, second) > 12 or first == second:
            day_first = first > 12
        elif day_first is None and found[2] == ".":  # where dates have dots, the day comes first
            day_first = True
        elif day_first is None:
            raise ValueError("is ambiguous: either the day or the month may come first")
        return (year, second, first) if day_first else (year, first, second)
    if (found := _NAMED_MONTH.fullmatch(text)) and not (found["before"] and found["after"]):
        for month, name in enumerate(_MONTHS, start=1):
            if name.startswith(found["month"]):
                return int(found["year"]), month, int(found["before"] or found["after"] or 1)
    if _SHORT_YEAR.fullmatch(text):
        raise ValueError("is ambiguous: its year has only two digits")
    if re.fullmatch(r"\d{5}(?:[.,]\d+)?", text):
        raise ValueError("is a bare number, perhaps a spreadsheet's count of days")
    raise ValueError("is not in a known form")


def _moment(year: int, month: int, day: int, clock: re.Match[str] | None) -> datetime:
    hour, minute, second, zone = 0, 0, 0, None
    try:
        if clock:
            parts = re.findall("..", clock["compact"] or "") or clock.group("hour", "minute", "second")
            hour, minute, second = (int(part or 0) for part in parts)
            if clock["half"] and hour <= 12:
                hour = hour % 12 + (12 if clock["half"] == "p" else 0)
            if clock["utc"] or clock["sign"]:
                offset = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
                zone = timezone(-offset if clock["sign"] == "-" else offset)
        return datetime(year, month, day, hour, minute, second, tzinfo=zone)
    except ValueError:
        raise ValueError("does not exist") from None
