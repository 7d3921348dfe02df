"""Turns "next Tuesday" and its like into dates, in English, Swedish and Chinese.

"Next Tuesday" is the Tuesday of the following week, "this Tuesday" the first that comes and "last Tuesday" the latest
that has gone; weeks begin on Monday. Words in a habit ("always check last week"), in code or in quotation marks stay.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from memoryapp.core.sentences import CLAUSE_END

Rule = tuple[re.Pattern[str], Callable[[re.Match[str], date], str]]

UNITS = (relativedelta(days=1), relativedelta(weeks=1), relativedelta(months=1), relativedelta(years=1))
KEPT = re.compile(r'`[^`]*`|"[^"]*"|“[^”]*”|”[^”]*”|(?<!\w)\'[^\']*\'(?!\w)')
HABIT = re.compile(
    r"\b(?:always|never|every|each|whenever|daily|nightly|weekly|monthly|usually|often|regularly|by default|defaults"
    r"|alltid|aldrig|varje|dagligen|brukar)\b|每|总是|总要|一律|经常",
    re.IGNORECASE,
)
ONCE = re.compile(
    r"['’]ll\b|\b(?:will|going to|is due|exactly|deadline|leav(?:es|ing)|retir(?:es|ing)|launch(?:es|ing)|mov(?:es|ing)"
    r"|starts|begins|go(?:es|ing) live|(?:shut|switch|turn)\w* (?:\w+ )?(?:down|off))\b",
    re.IGNORECASE,
)
# After such words it is a date even in a rule: "from tomorrow, always sign your commits".
LIMIT = re.compile(r"(?:\b(?:starting|as of|from|från och med) |从|自)$", re.IGNORECASE)
# "The last Friday of the month" and "the next week" count from something else than today.
NOT_FROM_TODAY = re.compile(r"\b(?:the|its|their|her|his|a) $", re.IGNORECASE)


@dataclass(frozen=True)
class Language:
    days: dict[str, int]  # words for a day, by its distance from today
    weekdays: str
    shifts: dict[str, int]  # "last", "this" and "next"
    units: str  # day, week, month and year, each as a pattern
    counts: str  # from one
    ahead: str  # patterns around `{span}`, such as "three days"
    behind: str
    week: str  # how to name the week that begins on a day
    months: str

    @property
    def span(self) -> str:
        return rf"(\d{{1,3}}|{'|'.join(self.counts.split())}) ({'|'.join(self.units.split())})"

    def rules(self) -> Iterator[Rule]:
        weekdays, units, shift = self.weekdays.split(), self.units.split(), "|".join(self.shifts)
        weekday = "|".join(weekdays)

        def on_weekday(name: str, weeks: int | None, today: date) -> str:
            number = [weekday.casefold() for weekday in weekdays].index(name.casefold())
            return f"{weekdays[number]} {_weekday(today, number, weeks)}"

        def nearby(name: str, shift: int, today: date) -> str:
            return on_weekday(name, 1, today) if shift > 0 else on_weekday(name, None, today + timedelta(7 * shift))

        def shifted(word: str) -> int:
            return self.shifts[word.lower()]

        yield (
            _words(rf"({weekday}),? ({shift}) (?:{units[1]})"),
            lambda found, today: on_weekday(found[1], shifted(found[2]), today),
        )
        yield (
            _words(rf"({shift}) (?:{units[1]}),? (?:on |på )?({weekday})"),
            lambda found, today: on_weekday(found[2], shifted(found[1]), today),
        )
        yield (
            _words(rf"({shift}) ({weekday})(?:en)?(?! of| in [A-Z]| i månaden)"),
            lambda found, today: nearby(found[2], shifted(found[1]), today),
        )
        yield (
            _words(rf"(?:(?<=until )|(?<=fram till )|(?<=nu på ))({weekday})(?! \d)"),
            lambda found, today: on_weekday(found[1], None, today),
        )
        yield (
            _words(rf"({shift}) ({'|'.join(units[1:])})(?! of)"),
            lambda found, today: self._period(_index(units, found[2]), shifted(found[1]), today),
        )
        yield (
            _words(rf"(?:in )?{self.span} from (tomorrow|yesterday)"),
            lambda found, today: self.counted(1)(found, today + timedelta(self.days.get(found[3].lower(), 0))),
        )
        for pattern, sign in ((self.ahead, 1), (self.behind, -1)):
            for form in pattern.split(";"):
                yield _words(form.replace("{span}", self.span)), self.counted(sign)
        yield (
            _words("|".join(sorted(self.days, key=len, reverse=True))),
            lambda found, today: str(today + timedelta(self.days[found[0].lower()])),
        )

    def counted(self, sign: int) -> Callable[[re.Match[str], date], str]:
        def resolve(found: re.Match[str], today: date) -> str:
            count = int(found[1]) if found[1].isdigit() else _index(self.counts.split(), found[1]) + 1
            unit = _index(self.units.split(), found[2])
            return self._period(unit, sign * count, today) if unit > 1 else str(_moved(today, unit, sign * count))

        return resolve

    def _period(self, unit: int, count: int, today: date) -> str:
        day = _moved(today, unit, count)
        if unit == 1:
            return self.week.format(day - timedelta(day.weekday()))
        return f"{self.months.split()[day.month - 1]} {day.year}" if unit == 2 else str(day.year)


LANGUAGES = (
    Language(
        days={"today": 0, "tonight": 0, "tomorrow": 1, "yesterday": -1, "last night": -1}
        | {"the day after tomorrow": 2, "the day before yesterday": -2},
        weekdays="Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
        shifts={"last": -1, "this coming": 0, "this": 0, "next": 1},
        units="days? weeks? months? years?",
        counts="one|an? two three four five six seven eight nine ten",
        ahead="(?:in )?{span} from (?:now|today)",
        behind="{span} ago",
        week="the week of {}",
        months="January February March April May June July August September October November December",
    ),
    Language(
        days={"idag": 0, "i dag": 0, "ikväll": 0, "i kväll": 0, "imorgon": 1, "i morgon": 1, "imorrn": 1}
        | {"igår": -1, "i går": -1, "i övermorgon": 2, "i förrgår": -2},
        weekdays="måndag tisdag onsdag torsdag fredag lördag söndag",
        shifts={"förra": -1, "denna": 0, "den här": 0, "kommande": 0, "nästa": 1},
        units="dag(?:ar)? veck(?:an?|or) månad(?:en|er)? år(?:et)?",
        counts="en|ett två tre fyra fem sex sju åtta nio tio",
        ahead="om {span}",
        behind="för {span} sedan",
        week="veckan från {}",
        months="januari februari mars april maj juni juli augusti september oktober november december",
    ),
)
CHINESE_DAYS = {
    "大后天": 3,
    "大前天": -3,
    "后天": 2,
    "後天": 2,
    "前天": -2,
    "明天": 1,
    "昨天": -1,
    "今天": 0,
    "今晚": 0,
}
CHINESE_SHIFTS = {"下下": 2, "上上": -2, "下": 1, "上": -1, "这": 0, "這": 0, "本": 0}


def resolve(text: str, today: date) -> str:
    for pattern, rule in RULES:
        for found in reversed(list(pattern.finditer(text))):
            if _is_from_today(found):
                text = text[: found.start()] + rule(found, today) + text[found.end() :]
    return text


def _is_from_today(found: re.Match[str]) -> bool:
    text, at = found.string, found.start()
    before = text[:at]
    if any(kept.start() < at < kept.end() for kept in KEPT.finditer(text)):
        return False
    if LIMIT.search(before) and (at < 14 or not before.lower().endswith("from ")):  # not "rows from yesterday"
        return True
    if NOT_FROM_TODAY.search(before):
        return False
    clause = CLAUSE_END.split(before)[-1] + CLAUSE_END.split(text[at:])[0]
    return not HABIT.search(clause)


def _words(pattern: str) -> re.Pattern[str]:
    """Not inside a name or a path, and not as a genitive: "yesterday's partition" is whichever day came before."""
    return re.compile(rf"(?<![\w./=:-])(?:{pattern})(?![\w/=(-]|\.\w|['’]s\b)", re.IGNORECASE)


def _index(patterns: list[str], word: str) -> int:
    return next(at for at, pattern in enumerate(patterns) if re.fullmatch(pattern, word, re.IGNORECASE))


def _moved(today: date, unit: int, count: int) -> date:
    return today + UNITS[unit] * count


def _weekday(today: date, number: int, weeks: int | None) -> date:
    """In the week that is so many from this one; with None, the first that comes."""
    distance = number - today.weekday()
    return today + timedelta(distance % 7 if weeks is None else distance + 7 * weeks)


def _chinese() -> Iterator[Rule]:
    def written(day: date) -> str:
        return f"{day.year}年{day.month}月{day.day}日"

    def on_weekday(found: re.Match[str], today: date) -> str:
        return written(_weekday(today, min("一二三四五六日天".index(found[2]), 6), CHINESE_SHIFTS[found[1]]))

    def in_month(found: re.Match[str], today: date) -> str:
        return written(_moved(today, 2, CHINESE_SHIFTS[found[1]])).partition("月")[0] + "月"

    def counted(found: re.Match[str], today: date) -> str:
        count = int(found[1]) if found[1].isdigit() else "一二三四五六七八九十".index(found[1].replace("两", "二")) + 1
        return written(_moved(today, int(found[2] != "天"), count if found[3] in "后後" else -count))

    # There are no spaces to go by, so the words that merely end in these characters are ruled out by name.
    shift = rf"(?<![以线線马馬版脚腳日文成基样樣])({'|'.join(CHINESE_SHIFTS)})"
    week = "[个個]?(?:周|週|星期|礼拜|禮拜)"
    yield re.compile(rf"{shift}{week}([一二三四五六日天])(?![次个個起直定些])"), on_weekday
    yield (
        re.compile(rf"{shift}{week}(?![期边邊围圍报報末])"),
        lambda found, today: f"{written(_weekday(today, 0, CHINESE_SHIFTS[found[1]]))}那周",
    )
    yield re.compile(rf"{shift}[个個]?月"), in_month
    yield re.compile(r"(?<=[将將在于於到])(\d{1,3}|[一二两三四五六七八九十])(天|周|週)之?([后後前])"), counted
    yield (
        re.compile(rf"(?<![之以然最当當目提说說证證声聲])({'|'.join(CHINESE_DAYS)})"),
        lambda found, today: written(today + timedelta(CHINESE_DAYS[found[1]])),
    )
    years = {"明年": 1, "去年": -1, "今年": 0}
    yield re.compile(rf"(?<![过過说說])({'|'.join(years)})"), lambda found, today: f"{today.year + years[found[1]]}年"


def _in_so_long() -> Rule:
    """A bare "in 30 days" is as often a lifetime as a date, so it takes a sign that the thing happens once."""
    english = LANGUAGES[0]

    def resolve(found: re.Match[str], today: date) -> str:
        before = CLAUSE_END.split(found.string[: found.start()])[-1]
        if not ONCE.search(f"{before} {found[0]}"):
            return found[0]
        day = english.counted(1)(found, today)
        return f"on {day}" if "-" in day else f"in {day}"

    return _words(rf"in (?:exactly |about |just )?{english.span}"), resolve


RULES = (*(rule for language in LANGUAGES for rule in language.rules()), _in_so_long(), *_chinese())
