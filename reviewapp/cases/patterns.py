"""Matching a case's patterns, and finding the words that they spell out. The dialect is in memoryapp.core.patterns."""

import codecs
import re
from collections.abc import Iterable
from functools import lru_cache

from memoryapp.core.enums import LONGEST_TEXT
from memoryapp.core.patterns import ESCAPE, Part, compile_pattern, parse, reporting_timeouts
from memoryapp.core.text import storable
from memoryapp.redaction.spans import MARKER

LONGEST_PATTERN = 2000
SECONDS = 0.5  # of processor time, for one text
MOST_PROBES, MOST_READINGS = 12, 64
WILDCARD = re.compile(r"(?:\\[wWdDsS]|\[(?:\^|[^][]*\w-\w)[^][]*\]|\.(?=[*+{]))(?:[*+?]|\{[0-9,]+\})*")
ESCAPED_MARKER = re.compile(r"\\\[(REDACTED:(?:[a-z0-9]|\\?-){1,24})\\\]")
FIRST_OF_SET = re.compile(rf"\[((?>{ESCAPE}|[^^]))(?!-[^]])", re.DOTALL)  # unless it starts a range
CODED_CHARACTER = re.compile(r"\\(?:[xuUNafnrtv0]|[0-7]{3})")

_compiled = lru_cache(maxsize=2048)(compile_pattern)


def literal(text: str) -> str:
    """Returns a pattern for these very words. Unlike `re.escape`, it leaves spaces and hyphens readable."""
    return r"\s+".join(re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", line) for line in re.split(r"\s*\n\s*", text.strip()))


def matches(pattern: str, texts: Iterable[str]) -> bool:
    with reporting_timeouts(pattern):
        return any(_compiled(pattern).search(text, timeout=SECONDS) for text in texts)


def check(pattern: str) -> None:
    """Refuses an invalid or slow pattern. Long runs of what it looks for are likeliest to make it backtrack."""
    _compiled(pattern)
    readings = spellings(pattern)
    spelled = readings[0][:LONGEST_TEXT]
    runs = dict.fromkeys(["a", "1", " ", "ab ", *spelled.split()[:4], *spelled, *" | ".join(readings)])
    for run in list(runs)[:MOST_PROBES]:
        long = (run * LONGEST_TEXT)[:LONGEST_TEXT]
        for probe in (f"{long}\0{spelled}", f"{spelled}{long}\0{spelled}"):
            matches(pattern, [probe])


def spellings(pattern: str) -> list[str]:
    r"""Returns the words that it spells out, with a space for all else: `\bAda\s+[Ll]ane` gives "Ada Lane"."""
    asides: list[str] = []
    readings = (*_readings(parse(pattern), asides), *asides)
    return list(dict.fromkeys(" ".join(storable(reading.replace("\0", " ")).split()) for reading in readings))


def on_one_line(pattern: str) -> str:
    """Writes line ends and outer spaces as escapes, since forms and cells would lose them."""

    def written(found: re.Match[str]) -> str:
        last = found[0][-1]
        is_lost = last in "\r\n" or (last.isspace() and (found.start() == 0 or found.end() == len(pattern)))
        return {" ": r"\x20", "\n": r"\n"}.get(last, f"\\u{ord(last):04x}") if is_lost else found[0]

    return re.sub(r"\\.|\s", written, pattern, flags=re.DOTALL)


def with_markers_plain(pattern: str) -> str:
    """Unescapes redaction's markers, which it knows only as it writes them."""
    return ESCAPED_MARKER.sub(lambda found: "[" + found[1].replace("\\", "") + "]", pattern)


def with_markers_escaped(pattern: str) -> str:
    """Escapes redaction's markers, whose brackets would match any one of their letters."""
    return MARKER.sub(lambda found: literal(found[0]), pattern)


def _readings(part: Part, asides: list[str]) -> list[str]:
    """Returns one reading for each choice among its branches. What it only looks around for goes to the `asides`."""
    choices = [reading for branch in part.branches for reading in _branch_readings(branch, asides)]
    choices = [choice * part.times for choice in choices or [_character(part.text)]]
    if part.is_lookaround:
        asides += choices
        return [""]
    return choices


def _branch_readings(branch: list[Part], asides: list[str]) -> list[str]:
    readings = [""]
    for part in branch:
        choices = _readings(part, asides)
        if len(readings) * len(choices) > MOST_READINGS:
            asides += choices
            choices = choices[:1]
        readings = [start + choice for start in readings for choice in choices]
    return readings


def _character(text: str) -> str:
    """Returns the character that a token stands for, or a space if it stands for many or for none."""
    if text in (".", "^", "$"):
        return " "
    if first := FIRST_OF_SET.match(text):
        text = first[1]
    if CODED_CHARACTER.match(text):
        return codecs.decode(text, "unicode_escape")
    return text[-1] if re.fullmatch(r"(?s).|\\[^a-zA-Z0-9]", text) else " "
