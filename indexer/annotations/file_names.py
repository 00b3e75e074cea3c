"""The date in a file's name, which is all that screenshots and messengers' copies have."""

import re

from indexer.annotations.date_sources import Date, DateSource, dated

_YEAR = r"(?:19|20)\d\d"
_DATE = re.compile(
    rf"""(?<!\d)(?:
        (?P<year>{_YEAR})(?P<mark>[-_.]?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d)
        | (?P<year_last>\d\d[-.]\d\d[-.]{_YEAR})
    )(?:
        (?:[-_\ T]?|\ [^\W\d]{{1,3}}\ (?:las\ )?)  # macOS and WhatsApp write "at" in the user's language
        (?P<hour>\d\d|\d(?=\.))(?P<colon>[-_.:]?)(?P<minute>\d\d)(?P=colon)(?P<second>\d\d)(?:\d{{3}})?
        (?:\s?(?P<half>[AP]M)\b)?
    )?(?!\d)""",
    re.VERBOSE,
)
# Eight digits without a time may as well be a product's number, unless they come first or after one of these.
_BEFORE_BARE_DAY = re.compile(r"(?:(?:img|image|vid|video|photo|pic|scan|screenshot)[-_ ]?)?", re.IGNORECASE)


def date_in_name(path: str) -> tuple[Date, ...]:
    """The date in the last part of a path, if it has exactly one that reads in only one way."""
    name = path.rpartition("/")[2]
    dates = {date for found in _DATE.finditer(name) for date in _read(found, name)}
    return tuple(dates) if len(dates) == 1 else ()


def _read(found: re.Match[str], name: str) -> tuple[Date, ...]:
    # With slashes, a day and a month that could change places are refused.
    day = re.sub("[-.]", "/", found["year_last"] or "") or "-".join(found.group("year", "month", "day"))
    time = (
        f" {':'.join(found.group('hour', 'minute', 'second'))}{found['half'] or ''}" if found["hour"] else ""
    )
    if time and (moment := dated(DateSource.FILE_NAME, day + time)):
        return moment
    if found["mark"] == "":
        stands_alone = not time and not name[found.end() :][:1].isalpha()
        if not (stands_alone and _BEFORE_BARE_DAY.fullmatch(name[: found.start()])):
            return ()
    return dated(DateSource.FILE_NAME, day)
