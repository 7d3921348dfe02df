"""A statement taken apart: its words, the things that it names, its values, and what it denies."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, lru_cache

from memoryapp.core import languages
from memoryapp.core.text import STOP_WORDS, UNSPACED
from workers.judge import lexicon

PIECE = re.compile(
    rf"""
      (?P<clock>\d{{1,2}}:\d\d(?!\d)(?:\s?[ap]m\b)?|\d{{1,2}}\s?[ap]m\b)
    | (?P<date>\d{{4}}-\d\d-\d\d|\d{{1,2}}月\d{{1,2}}[日号])
    | (?P<ratio>\d+:\d{{3,}})
    | (?P<version>v?\d+(?:\.\d+){{2,}}|v\d+(?:\.\d+)?\b)
    | (?P<day>(?:周|星期)[一二三四五六日天])
    | (?P<number>(?:[$€£]\s?)?\d+(?:[.,]\d+)*(?:st|nd|rd|th|k)?(?![\d_]|[-.][a-z]{{4}})
        |[一两二三四五六七八九十]{{1,2}}(?=[点个天次页条份位人周小分秒]))
    | (?P<flag>(?<![\w-])--?[a-z][\w-]*)
    | (?P<unspaced>[{UNSPACED}]+)
    | (?P<word>[\#@~/]?[^\W{UNSPACED}]+(?:(?:[-./@]|://)[^\W{UNSPACED}]+)*(?:\+\+|\#)?)
    | (?P<mark>[`.!?;,:()—–=<>%。、])
    """,
    re.VERBOSE | re.IGNORECASE,
)
CHINESE_UNIT = re.compile("分钟|小时|个月|[秒天周元块点个次页条份位人]")
HUNDREDS = re.compile("([一两二三四五六七八九])([百千万])")
ZEROS = {"百": "00", "千": "000", "万": "0000"}
CHANGED_FROM = re.compile(
    r"(?<![\w-])(?:from|från)\s+(?!now|today|och med)((?:\S+\s+){1,4}?)(to|till)\b|从(.{1,12}?)(?=[改换变调搬迁升降])"
)
DENIED_REACH = 4  # words
LONGEST_VALUE = 5  # words after a colon; more are a sentence under a heading


class Sort(Enum):
    WORD = auto()
    NAME = auto()  # capitalised, or an identifier
    VALUE = auto()


@dataclass(frozen=True, slots=True)
class Term:
    stem: str
    sort: Sort
    clause: int
    sentence: int
    unit: str = ""  # a value's: "time", "percent", the noun that it counts, or none; a name's shape
    after: str = ""  # the word before it, as it was written
    is_denied: bool = False
    is_introduced: bool = False  # it stands where a value would


class Wording:
    def __init__(self, text: str) -> None:
        self.text = text = unicodedata.normalize("NFKC", text)
        self.language = language_of(text)
        self.terms = _mark_denials(list(_read(_prepared(text), self.language)))

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(term.stem for term in self.terms)

    @cached_property
    def affirmed(self) -> frozenset[str]:
        return frozenset(term.stem for term in self.terms if not term.is_denied)

    @cached_property
    def denied(self) -> frozenset[str]:
        return self.stems - self.affirmed

    @cached_property
    def frame(self) -> frozenset[str]:
        """All but the values."""
        counted = (term.unit[1:] for term in self.terms if term.unit.startswith("*"))
        return frozenset((*(term.stem for term in self.terms if term.sort != Sort.VALUE), *counted))

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(term.stem for term in self.terms if term.sort == Sort.NAME)

    @cached_property
    def parts(self) -> frozenset[str]:
        """The stems, and those of the words within identifiers."""
        inner = (part for name in self.names for part in re.split(r"[\W_]+", name) if len(part) > 2)
        return self.stems | self.frame | {stem(part, self.language) for part in inner}

    @cached_property
    def _long(self) -> frozenset[str]:
        """The stems that one letter more or less may be an inflection of."""
        return frozenset(each for each in self.frame if len(each) >= 5 and each.isalpha())

    @cached_property
    def _clipped(self) -> frozenset[str]:
        return frozenset(each[:-1] for each in self._long)

    def has(self, wanted: str) -> bool:
        """Also as part of a compound, in a language that writes those as one word."""
        if wanted in self.parts:
            return True
        if len(wanted) >= 5 and wanted.isalpha() and (wanted in self._clipped or wanted[:-1] in self._long):
            return True
        is_compounding = self.language == "swedish" and len(wanted) >= 4
        return is_compounding and any(len(each) >= 4 and (wanted in each or each in wanted) for each in self.frame)


@lru_cache(maxsize=10_000)
def wording_of(text: str) -> Wording:
    """An entry is a candidate in batch after batch."""
    return Wording(text)


def language_of(text: str) -> str:
    """English, Swedish or "other": all that matters for stemming, and for trusting an English embedding model."""
    words = re.findall(r"[^\W\d_]+", text.casefold())
    swedish = sum(word in lexicon.SWEDISH and word not in ("man", "min", "var", "till") for word in words)
    swedish += sum(len(word) > 4 and word.endswith(("arna", "erna", "orna", "ningen", "dagar")) for word in words)
    english = sum(word in STOP_WORDS and word != "i" for word in words)
    if swedish + bool(re.search("[åäö]", text)) / 2 > english:
        return "swedish"
    return "other" if sum(not word.isascii() for word in words) > english else "english"


def stem(word: str, language: str) -> str:
    word = lexicon.SYNONYMS.get(word, word)
    if any(word in each for each in lexicon.SETTINGS):
        return word
    stemmed = languages.stem(word, "swedish" if language == "swedish" else "english")
    return re.sub("(?<=...)(?:et|n)$", "", stemmed) if language == "swedish" else stemmed


def _prepared(text: str) -> str:
    text = CHANGED_FROM.sub(lambda found: f" , not {found[1] or found[3]} , {found[2] or ''}", text)
    text = HUNDREDS.sub(lambda found: f" {lexicon.NUMBERS[found[1]]}{ZEROS[found[2]]}", text)
    for pattern, word in lexicon.PHRASES:
        text = pattern.sub(word, text)
    return text


def _pieces(text: str) -> Iterator[tuple[str, str]]:
    for found in PIECE.finditer(text):
        if found.lastgroup != "unspaced":
            yield found.lastgroup or "", found[0]
            continue
        # Digits and weekdays have pieces of their own, so they are parted from the run first.
        for run in re.split(
            "((?:周|星期)[一二三四五六日天]|[一两二三四五六七八九十]{1,2}(?=[点个天次页条份位人周小分秒]))", found[0]
        ):
            if run in lexicon.DAYS or run in lexicon.NUMBERS:
                yield "day" if run in lexicon.DAYS else "number", run
                continue
            run = run.replace("现在", " ")
            for pattern, word in lexicon.CHINESE_PHRASES:
                run = pattern.sub(word, run)
            yield from (
                ("mark", ",") if part == "，" else ("unspaced", part) for part in re.findall("，|[^，\\s]+", run)
            )


def _read(text: str, language: str) -> Iterator[Term]:
    """The terms in order. Words of denial and of ending are among them, for `_mark_denials`."""
    pieces = list(_pieces(text))
    clause = sentence = at = 0
    before, is_introduced, in_code = ".", False, False
    while at < len(pieces):
        (group, written), at = pieces[at], at + 1
        word = written.casefold()
        term = Term(word, Sort.WORD, clause, sentence, after=before, is_introduced=is_introduced)
        if word == "`":
            in_code = not in_code
            continue
        if not in_code and (word in lexicon.CLAUSE_WORDS or (group == "mark" and word not in "=<>%")):
            clause, sentence = clause + 1, sentence + (word in ".!?;。")
            is_introduced = word == ":" and len(pieces) - at <= LONGEST_VALUE
        elif (
            group in ("clock", "date", "ratio", "version")
            or word in lexicon.DAYS
            or word in lexicon.MONTHS.keys() - {"10", "11", "12"}
        ):
            yield _moment(term, group)
        elif group == "number" or word in lexicon.NUMBERS:
            value, taken = _number(term, pieces[at : at + 1], language)
            if taken and pieces[at][0] == "unspaced" and (rest := pieces[at][1][taken:]):
                pieces[at] = ("unspaced", rest)
            elif taken:
                at += 1
            yield value
        elif not in_code and (word in lexicon.DENYING or word in lexicon.ENDING):
            yield term
        elif (len(word) == 1 and written in "BCDEFGHJKLMNOPQRSTVWXYZ") or (written == "Go" and before not in ".!?:"):
            yield replace(term, sort=Sort.NAME, unit="name")
        elif not in_code and (word in lexicon.INTRODUCING or word in lexicon.EMPTY):
            is_introduced = word in lexicon.INTRODUCING or (is_introduced and word not in ("for", "of", "för"))
        elif group == "unspaced":
            pairs = [word[n : n + 2] for n in range(max(1, len(word) - 1))]
            yield from (replace(term, stem=lexicon.SYNONYMS.get(pair, pair)) for pair in pairs)
        elif group != "mark" or word in "<>":
            yield _word(term, written, language, in_code)
        before = word


def _word(term: Term, written: str, language: str, in_code: bool) -> Term:
    if shape := _shape(written):
        return replace(term, stem=written if shape == "flag" else term.stem.strip("#@_"), sort=Sort.NAME, unit=shape)
    stemmed = stem(term.stem, language)
    is_capital = written[1:] != written[1:].lower() or (written[0].isupper() and term.after not in ".!?:。")
    is_name = (is_capital or in_code) and term.stem not in lexicon.SYNONYMS
    return replace(term, stem=stemmed, sort=Sort.NAME if is_name else Sort.WORD, unit="name" * is_name)


def _shape(written: str) -> str:
    """Two identifiers can stand for each other only if they look alike."""
    if written[0] in "-#@":
        return {"-": "flag", "#": "channel", "@": "handle"}[written[0]]
    if "/" in written:
        return "path"
    return "id" if re.search(r"[-_.@+#]|\d", written) else ""


def _moment(term: Term, group: str) -> Term:
    word = term.stem
    if group == "clock":
        hour, minute = (*re.findall(r"\d+", word), "00")[:2]
        hours = int(hour) % 12 + 12 * word.endswith("pm") if word.endswith("m") else int(hour)
        return replace(term, stem=f"{hours}:{minute}", sort=Sort.VALUE, unit="time")
    if word in lexicon.DAYS:
        return replace(term, stem=lexicon.DAYS[word], sort=Sort.VALUE, unit="day")
    if word in lexicon.MONTHS:
        return replace(term, stem=f"month {lexicon.MONTHS[word]}", sort=Sort.VALUE, unit="date")
    return replace(term, stem=word.lstrip("v"), sort=Sort.VALUE, unit=group)


def _number(term: Term, following: list[tuple[str, str]], language: str) -> tuple[Term, int]:
    """The value, and how many characters of the next piece are its unit."""
    digits = re.sub(r"[^\d.k]|,(?=\d{3})", "", lexicon.NUMBERS.get(term.stem, term.stem).replace(",", "."))
    digits = re.sub(r"\.(?=\d{3}(?!\d))", "", digits).replace("k", "000")
    group, written = following[0] if following else ("", "")
    counted = found[0] if group == "unspaced" and (found := CHINESE_UNIT.match(written)) else written.casefold()
    value = replace(term, stem=digits, sort=Sort.VALUE)
    if term.stem[0] in "$€£":
        return replace(value, unit="money"), 0
    if counted in lexicon.MONTHS or term.after in lexicon.MONTHS or term.stem[-2:] in ("st", "nd", "rd", "th"):
        return replace(value, unit="date"), 0
    if lexicon.UNITS.get(counted) == "time" or term.after in ("kl", "klockan"):
        return replace(value, stem=f"{digits}:00", unit="time"), len(counted) * (counted in lexicon.UNITS)
    if counted in lexicon.UNITS:
        return replace(value, stem=f"{digits}{counted[0]}", unit=lexicon.UNITS[counted]), len(counted)
    is_noun = group == "word" and counted not in lexicon.EMPTY | lexicon.DENYING | lexicon.INTRODUCING
    if is_noun or (group == "unspaced" and CHINESE_UNIT.match(written)):
        return replace(value, unit=f"*{stem(counted, language)}"), 0
    return value, 0


def _mark_denials(terms: list[Term]) -> list[Term]:
    marked: list[Term] = []
    reach, clause, denied_in = 0, -1, -1
    for term in terms:
        reach, clause = reach * (term.clause == clause), term.clause
        if term.sort == Sort.WORD and term.stem in lexicon.DENYING:
            is_demand = term.stem in ("without", "utan") and bool(marked) and marked[-1].clause == clause == denied_in
            reach, denied_in = 0 if is_demand else DENIED_REACH, clause
            if is_demand:  # "never without" denies nothing
                marked = [replace(each, is_denied=False) if each.clause == clause else each for each in marked]
        elif term.sort == Sort.WORD and term.stem in lexicon.ENDING:
            ended = sum(each.clause == clause for each in marked[-DENIED_REACH:])
            marked[len(marked) - ended :] = [replace(each, is_denied=True) for each in marked[len(marked) - ended :]]
            reach = 0 if ended else DENIED_REACH
        else:
            marked.append(replace(term, is_denied=True) if reach else term)
            reach = max(0, reach - 1)
    return marked
