"""Puts the date beside "yesterday", "next Tuesday" and their like, in English, Swedish and Chinese.

Each word of time has a kind, which is one letter. Such words that stand together make one phrase, and a phrase gets a
date only if its letters have a known shape. So "a year ago yesterday" is resolved whole, and "the Friday after next
week" not at all. Weeks begin on Monday.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from memoryapp.core.hashed_phrases import DATE_BESIDE
from memoryapp.core.sentences import CLAUSE_END

DAY, WEEK, MONTH, YEAR = range(4)
UNITS = (relativedelta(days=1), relativedelta(weeks=1), relativedelta(months=1), relativedelta(years=1))
NEAR = 300  # characters on either side of some words, in which their clause or quotation marks are looked for

# Chinese has no spaces to go by, so a character counts only by its neighbours.
_SHIFT = "(?<![以线線马馬版脚腳日文成基样樣])(?:{})(?=[个個]?(?:[周週月]|星期|礼拜|禮拜))"
_DAY = "(?<![之以然最当當目提说說证證声聲])(?:{})"
_COUNTED = r"(?<=[\d一二两兩三四五六七八九十半几幾多上下这這本明去今])[个個]?"
_WEEKDAY = "{}day|{}dag(?:en)?|(?<=[周週期拜])[{}](?![次个個起直定些])"
_COUNTS = r"""\d+ one|an?|en|ett|一 two|två|[二两兩] three|tre|三 four|fyra|四 five|fem|五 six|sex|六 seven|sju|七
    eight|åtta|八 nine|nio|九 ten|tio|十 eleven|elva twelve|tolv"""
_WEEKDAYS = "mon,mån,一 tues,tis,二 wednes,ons,三 thurs,tors,四 fri,fre,五 satur,lör,六 sun,sön,日天"
# By kind and value. The first pattern that fits is taken.
WORDS: dict[str, dict[int, str]] = {
    "d": {  # a day, by its distance from today
        -3: "大前天",
        3: "大后天",
        -2: "(?:the )?day before yesterday|i förrgår|" + _DAY.format("前天"),
        2: "(?:the )?day after tomorrow|i övermorgon|" + _DAY.format("[后後]天"),
        -1: "yesterday|last night|i ?går|" + _DAY.format("昨[天晚]"),
        1: "tomorrow|i ?morgon|imorrn|" + _DAY.format("明天"),
        0: "today|tonight|this (?:morning|afternoon|evening)|i ?dag|i ?kväll|" + _DAY.format("今[天晚]"),
    },
    "c": {0: "this coming|kommande"},
    "s": {  # a shift from the present week, month or year
        -2: _SHIFT.format("上上"),
        2: _SHIFT.format("下下"),
        -1: "last|förra|(?<![过過])去(?=年)|" + _SHIFT.format("上"),
        1: "next|nästa|(?<![说說])明(?=年)|" + _SHIFT.format("下"),
        0: "this|denna|den här|今(?=年)|" + _SHIFT.format("[这這本]"),
    },
    "w": dict(enumerate(_WEEKDAY.format(*names.split(",")) for names in _WEEKDAYS.split())),  # a weekday
    "u": {  # a unit
        DAY: f"days?|dag(?:ar)?|{_COUNTED}天",
        WEEK: f"weeks?|veck(?:an?|or)|{_COUNTED}(?:[周週](?![期边邊围圍报報末])|星期|礼拜|禮拜)",
        MONTH: f"months?|månad(?:en|er)?|{_COUNTED}月",
        YEAR: f"years?|år(?:et)?|{_COUNTED}年",
    },
    "x": {0: r"\d{4,}|\d+[.,]\d+|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|half|halvt?|[半几幾多]"},
    "n": dict(enumerate(_COUNTS.split())),  # a count; x is one that is not read
    "t": {  # any other time, which makes its phrase one that is not resolved
        0: "(?:hour|minute|night|fortnight|weekend|quarter|decade|sprint)s?|(?-i:January|February|March|April|May"
        "|June|July|August|September|October|November|December)"
    },
    "a": {0: "ago|sedan"},
    "b": {0: "before|prior to|earlier than|före|[之以]?前"},
    "f": {0: "from|after|following|later than|från|efter|[之以]?[后後]"},
    "z": {0: "now"},
    "i": {0: "in(?: exactly| about| just)?"},
    "o": {0: "om|[将將在于於到](?=[0-9一二两兩三四五六七八九十])"},  # "in", where it always counts from today
    "j": {0: "and|or|to|och|eller|[-–]"},  # joins counts
    "l": {0: "of|on|as|the|back|exactly|på|i|的|,"},  # joins anything
}
MEANINGS = [(kind, value) for kind, words in WORDS.items() for value in words]
_EDGE = r"(?!(?<=[a-zà-ÿ\d])[a-zà-ÿ\d])"
WORD = re.compile(f"{_EDGE}(?:{'|'.join(f'({WORDS[kind][value]})' for kind, value in MEANINGS)}){_EDGE}", re.IGNORECASE)
_PART = "(?:d|[sc][uwt]|w|(?:[nx]{1,3}u?j){0,3}[nx]{0,3}[ut](?:j[nx]+(?![nx]*[ut]))?(?:[abf]z?)?)"
PHRASE = re.compile(f"[io]?{_PART}(?:[abfil]{{0,3}}{_PART})*")

CODE_OR_QUOTED = re.compile(
    r"""`[^`]*`|"[^"]*"|[“”„][^“”]*[“”]|(?<!\w)['‘].*?['’](?!\w)|«[^»]*»|《[^》]*》|「[^」]*」"""
    r"|(?<![\w*])([*_])\w[^*_]*\1(?![\w*])"
)
HABIT = re.compile(
    r"\b(?:always|never|every|each|whenever|daily|nightly|weekly|monthly|usually|often|regularly|by default|defaults"
    r"|favou?rite|means?|(?:when|if) \w+ says?|(?:mon|tues|wednes|thurs|fri|satur|sun)days"
    r"|alltid|aldrig|varje|dagligen|brukar|favorit\w*)\b|每|总是|总要|一律|经常|最喜欢",
    re.IGNORECASE,
)
# After such words it is a date even in a rule: "from tomorrow, always sign commits", but not "rows from yesterday".
LIMIT = re.compile(r"(?:\b(?:starting|as of|från och med) |(?:^|: )from |从|自)$", re.IGNORECASE)
# A bare "in 30 days" is as often a lifetime as a date, so it takes a sign that the thing happens once.
ONCE = re.compile(
    r"['’]ll\b|\b(?:will|going to|is due|exactly|deadline|leav(?:es|ing)|retir(?:es|ing)|launch(?:es|ing)|mov(?:es|ing)"
    r"|starts|begins|go(?:es|ing) live|(?:shut|switch|turn)\w* (?:\w+ )?(?:down|off))\b",
    re.IGNORECASE,
)
_WORK = "(?:film|movie|song|track|album|book|novel|poem|show|series|podcast|game|band|title|name|word)s?"
# Around the phrase, which stands here as §: a path or a name, a title, a figure of speech, or a date already.
NOT_A_DATE = re.compile(
    r"(?:[a-z\d]\.|[/\\=$@#_-]|\S:)§|§(?:[/\\=(_-]|\.\w|['’]s\b|['’] | ?[=(（] ?\d|,? (?:on )?\d{4}-)|\d ?\(§"
    rf"|\b(?:{_WORK}(?: is| was| called|:)|(?:is|was|['’]s) called|named|(?:en)?titled) §|§ is (?:\S+ ){{0,4}}{_WORK}\b"
    r"|\b(?:watch\w*|saw|seen|read(?:ing)?|listen\w* to|s[aiu]ng|loved?) §"
    r"|\b(?:a|an|the|no|my|your|our|their|his|its|better|brighter|born|gone|like(?: it was)?(?: only| just)?) §"
    r"|(?<!\bas)(?<!end)(?<!rest)(?<!start)(?<!ning) of §|\bhere §, gone|§ (?:of|is another|never comes)\b",
    re.IGNORECASE,
)
BOUND = re.compile(r"\b(?:over|under|than|almost|nearly|least|most) $", re.IGNORECASE)  # of a count
CAPITAL = re.compile(r"\b(?!(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day)[A-ZÅÄÖ]")
TITLE_GOES_ON = re.compile(r" by (?:the )?[A-Z]| [A-Z][a-z]+ [A-Z]")
OPENS_SENTENCE = re.compile(r"(?:^|[.!?:\n。])\W*$")


class Word(NamedTuple):
    kind: str
    value: int
    start: int
    end: int


class Phrase(NamedTuple):
    words: str  # case-folded
    start: int
    end: int
    shape: list[Word]

    def date_on(self, today: date) -> str:
        """Returns its day, week, month or year, if said today. Empty if that is in doubt."""
        kinds = "".join(word.kind for word in self.shape)
        with suppress(OverflowError, ValueError):  # a date at the calendar's edge
            if found := _resolved(kinds, [word.value for word in self.shape], today):
                day, unit = found
                monday = day - timedelta(day.weekday())
                return (str(day), f"{monday} – {monday + timedelta(6)}", str(day)[:7], str(day)[:4])[unit]
        return ""


def dates_in(text: str, today: date, start: int = 0, end: int | None = None) -> list[tuple[str, str]]:
    """Returns each phrase that ends within a span of the text, with its date. The words around the span count."""
    end = len(text) if end is None else end
    if not any(_chains(text[start:end])) or text.count("```", 0, start) % 2:
        return []
    first = max(0, start - NEAR, text.rfind("\n\n", 0, start))
    near = (found for found in _phrases(text[first : end + NEAR]) if start - first < found.end <= end - first)
    return [(found.words, day) for found in near if (day := found.date_on(today))]


def annotated(text: str, dates: Mapping[str, str]) -> str:
    """Returns the text with its date after each of these phrases."""
    for found in reversed(list(_phrases(text)) if dates else []):
        if found.words in dates:
            text = f"{text[: found.end]} ({dates[found.words]}){text[found.end :]}"
    return text


def dates_alone(text: str) -> str:
    """Drops the phrases that have their date beside them, so that two ways to name one day compare as equal."""
    for found in reversed(list(_chains(text)) if DATE_BESIDE.search(text) else []):
        if beside := DATE_BESIDE.match(text, found.end):
            text = text[: found.start] + beside[0].strip(" ()") + text[beside.end() :]
    return text


def _phrases(text: str) -> Iterator[Phrase]:
    return (found for found in _chains(text) if _counts_from_today(found, text))


def _chains(text: str) -> Iterator[Phrase]:
    words: list[Word] = []
    for found in WORD.finditer(text):
        if words and text[words[-1].end : found.start()].strip(" "):
            words.append(Word(".", 0, found.start(), found.start()))
        kind, value = MEANINGS[(found.lastindex or 0) - 1]
        words.append(Word(kind, int(found[0]) if kind == "n" and not value else value, *found.span()))
    for chain in PHRASE.finditer("".join(word.kind for word in words)):
        shape = [word for word in words[chain.start() : chain.end()] if word.kind != "l"]
        yield Phrase(text[shape[0].start : shape[-1].end].casefold(), shape[0].start, shape[-1].end, shape)


def _counts_from_today(found: Phrase, text: str) -> bool:
    before, said, after = text[: found.start], text[found.start : found.end], text[found.end :]
    if CAPITAL.search(said, bool(OPENS_SENTENCE.search(before[-20:]))):  # a name, as in "USA Today"
        return False
    if said[0].isupper() and TITLE_GOES_ON.match(after):
        return False
    if any(kept.start() < found.start < kept.end() for kept in CODE_OR_QUOTED.finditer(text)):
        return False
    before, after = CLAUSE_END.split(before)[-1].lstrip(), CLAUSE_END.split(after)[0]
    if NOT_A_DATE.search(f"{before[-40:]}§{after[:60]}") or (found.shape[0].kind == "n" and BOUND.search(before)):
        return False
    if found.shape[0].kind == "i" and len(found.shape) == 3 and not ONCE.search(before + said):
        return False
    return bool(LIMIT.search(before)) or not HABIT.search(before + after)


def _resolved(kinds: str, values: list[int], today: date) -> tuple[date, int] | None:
    """Returns a day within the period that a phrase names, and that period's unit."""
    match kinds, values:
        case "d", [days]:
            return today + timedelta(days), DAY
        case "su", [shift, unit] if unit != DAY:
            return today + UNITS[unit] * shift, unit
        case ("wsu", [weekday, shift, 1]) | ("suw", [shift, 1, weekday]) | ("sw", [1 as shift, weekday]):
            return today + timedelta(7 * shift + weekday - today.weekday()), DAY
        case "sw", [-1, weekday]:
            return today - timedelta((today.weekday() - weekday - 1) % 7 + 1), DAY
        # "This Monday", said on a Wednesday, may have gone or be to come.
        case "sw" | "cw", [0, weekday] if weekday != today.weekday() if kinds == "cw" else weekday >= today.weekday():
            return today + timedelta((weekday - today.weekday()) % 7), DAY
    if not (counted := re.fullmatch("([io]?)(nu)([abf]?)(.*)", kinds)):
        return None
    lead, _, link, rest = counted.groups()
    count, unit = values[slice(*counted.span(2))]
    step = UNITS[unit] * (-count if link in ("a", "b") else count)
    if lead + link + rest in ("a", "fz", "ifz", "i", "o", "of", "ob"):
        return today + step, unit if unit > WEEK else DAY
    base = _resolved(rest, values[counted.start(4) :], today) if link and rest in ("d", "sw", "cw", "suw") else None
    return base and (base[0] + step, DAY)
