"""Times in any common spelling, with their offsets. A time without a zone is taken as UTC, never as this machine's."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timezone

from dateutil import parser

from memoryapp.core.errors import BadFile
from memoryapp.core.local_time import AS_WRITTEN
from memoryapp.readers.values import as_text

YEARS = range(1980, 2200)
EPOCH = re.compile(r"\d{9,19}(\.\d+)?")
YEAR_LAST = re.compile(r"(?<![\d:./-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)")
YEAR_FIRST = re.compile(r"(\d{4}) ?[年년.] ?(\d{1,2}) ?[月월.] ?(\d{1,2})[日일.]?")
ZONES_BY_HOURS = {
    -8: "PST", -7: "PDT MST", -6: "MDT CST", -5: "CDT EST", -4: "EDT", 0: "UTC UT GMT Z",
    1: "BST CET", 2: "CEST EET", 3: "EEST", 9: "JST KST", 10: "AEST", 11: "AEDT",
}  # fmt: skip
ZONE_HOURS = {zone: hours for hours, zones in ZONES_BY_HOURS.items() for zone in zones.split()}


def parse_time(value: object) -> datetime | None:
    """Returns an aware time, or None for what is no date. A date that could be either of two days is refused."""
    text = as_text(value).strip()
    if not 6 <= len(text) <= 80:
        return None
    try:
        moment = _from_epoch(float(text)) if EPOCH.fullmatch(text) else _from_words(text)
        if moment is None or moment.year not in YEARS:
            return None
        if moment.tzinfo is None or moment.tzinfo is AS_WRITTEN:
            return moment.replace(tzinfo=AS_WRITTEN)
        return moment.replace(tzinfo=timezone(offset) if (offset := moment.utcoffset()) else UTC)
    except (ValueError, ArithmeticError):
        return None


def _from_epoch(count: float) -> datetime:
    while count > 1e11:  # milliseconds, microseconds or nanoseconds
        count /= 1000
    return datetime.fromtimestamp(count, UTC)


def _from_words(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    text = YEAR_LAST.sub(_in_iso_order, YEAR_FIRST.sub(r"\1-\2-\3 ", text))
    # dateutil reads GMT+2 as POSIX does, two hours behind; people and JavaScript mean ahead.
    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)|\([A-Za-z ]+\)$", "", text)
    # dateutil fills in what is missing, so a whole date is one that reads the same under two defaults.
    one, other = (parser.parse(text, default=datetime(2000 + n, n, n, tzinfo=UTC), tzinfos=_offset) for n in (1, 3))
    return one if one == other else None


def _in_iso_order(match: re.Match[str]) -> str:
    day, month, year = int(match[1]), int(match[3]), match[4].rjust(4, "_").replace("__", "20")
    if month > 12:
        day, month = month, day
    elif day <= 12 and day != month and match[2] != ".":  # nobody puts the month first with dots
        raise BadFile("a date could have its day or its month first; write it as year-month-day")
    return f"{year}-{month:02}-{day:02}"


def _offset(zone: str | None, seconds: int | None) -> int | timezone:
    if seconds is not None:
        return seconds
    if zone and zone not in ZONE_HOURS:
        raise ValueError("unknown zone")
    return ZONE_HOURS[zone] * 3600 if zone else AS_WRITTEN
