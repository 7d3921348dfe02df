"""The days that a question names: "on 3 May 2026", "in March", "2026-05-03", "last week"."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

Period = tuple[int, int]  # its first and last day, as ordinals

_MONTHS = "january february march april may june july august september october november december"
MONTHS = {name: number for number, month in enumerate(_MONTHS.split(), 1) for name in (month, month[:3])}
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?\b"
WRITTEN = re.compile(
    rf"\b((?:in|of|during|since|early|late|mid)[ -])?(?:{_DAY} (?:of )?)?({'|'.join(MONTHS)})\b\.?"
    rf"(?: {_DAY})?(?:,? ?(\d{{4}}))?"
)
NUMERIC = re.compile(r"\b(\d{4})-(\d\d)(?:-(\d\d))?\b")
YEAR = re.compile(r"\b(?:in|of|during) ((?:19|20)\d\d)\b")
DAYS_AGO = {"today": (0, 0), "yesterday": (1, 1), "this week": (7, 0), "last week": (14, 1), "last month": (62, 1)}
YEARS_BACK = 10  # in which a month without a year is looked for


def periods_in(question: str, today: date) -> list[Period]:
    text = question.casefold()
    found = [period for named in _dates(text, today) for period in _period(*named)]
    found = found or [period for year in YEAR.findall(text) for period in _period(int(year), 0, 0)]
    for words, (first, last) in DAYS_AGO.items():
        if words in text:
            found.append(((today - timedelta(first)).toordinal(), (today - timedelta(last)).toordinal()))
    return found


def _dates(text: str, today: date) -> Iterator[tuple[int, int, int]]:
    for year, month, day in NUMERIC.findall(text):
        yield int(year), int(month), int(day or 0)
    for lead, before, month, after, year in WRITTEN.findall(text):
        if lead or before or after or year:  # "may" and "march" are also verbs
            years = [int(year)] if year else range(today.year - YEARS_BACK, today.year + 1)
            yield from ((candidate, MONTHS[month], int(before or after or 0)) for candidate in years)


def _period(year: int, month: int, day: int) -> list[Period]:
    with suppress(ValueError):  # no such date
        last = date(year, month or 12, day or calendar.monthrange(year, month or 12)[1])
        return [(date(year, month or 1, day or 1).toordinal(), last.toordinal())]
    return []
