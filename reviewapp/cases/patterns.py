"""A case's regular expressions: in Python's dialect, in any case, and never slow enough to hang a process."""

import re
import warnings
from collections.abc import Iterable
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

import regex  # unlike `re`, it can be given a time limit

from memoryapp.core.enums import LONGEST_TEXT
from memoryapp.core.errors import DreamdeskError
from memoryapp.core.text import shorten, storable
from memoryapp.redaction.spans import MARKER

LONGEST_PATTERN = 2000
MOST_UNROLLED = 10_000  # `regex` writes counted repeats out, so a short pattern can take gigabytes
SECONDS = 0.5  # of processor time, for one text
MOST_PROBES, MOST_READINGS = 12, 64
WILDCARD = re.compile(r"(?:\\[wWdDsS]|\[(?:\^|[^][]*\w-\w)[^][]*\]|\.(?=[*+{]))(?:[*+?]|\{[0-9,]+\})*")
ESCAPED_MARKER = re.compile(r"\\\[(REDACTED:(?:[a-z0-9]|\\?-){1,24})\\\]")


class BadPattern(DreamdeskError):
    pass


def literal(text: str) -> str:
    """A pattern for these very words. Spaces and hyphens stay readable, which `re.escape` would not leave them."""
    return r"\s+".join(re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", line) for line in re.split(r"\s*\n\s*", text.strip()))


def matches(pattern: str, texts: Iterable[str]) -> bool:
    try:
        return any(_compiled(pattern).search(text, timeout=SECONDS) for text in texts)
    except TimeoutError:
        raise BadPattern(
            f"The pattern {_named(pattern)} takes too long to match. Avoid a repeat inside a repeat, as in (a|aa)+."
        ) from None


def check(pattern: str) -> None:
    """Tries it on the texts that are likeliest to make it backtrack: long runs of what it looks for."""
    _compiled(pattern)
    spelled = spellings(pattern)[0][:LONGEST_TEXT]
    runs = list(dict.fromkeys(["a", "1", " ", "ab ", *spelled.split()[:4], *spelled, *spelling(pattern)]))[:MOST_PROBES]
    for run in runs:
        long = (run * LONGEST_TEXT)[:LONGEST_TEXT]
        for probe in (f"{long}\0{spelled}", f"{spelled}{long}\0{spelled}"):
            matches(pattern, [probe])


def spellings(pattern: str) -> list[str]:
    r"""The words that it spells out, with a space for all else: `\bAda\s+[Ll]ane` gives "Ada Lane"."""
    asides: list[str] = []
    readings = (*_spelled(_parsed(pattern), asides), *asides)
    return list(dict.fromkeys(" ".join(storable(reading.replace("\0", " ")).split()) for reading in readings))


def spelling(pattern: str) -> str:
    return " | ".join(spellings(pattern))


def on_one_line(pattern: str) -> str:
    """Forms and cells hold one a line and lose the spaces around it, so those and line ends are written as escapes."""

    def written(found: re.Match[str]) -> str:
        last = found[0][-1]
        is_lost = last in "\r\n" or (last.isspace() and (found.start() == 0 or found.end() == len(pattern)))
        return {" ": r"\x20", "\n": r"\n"}.get(last, f"\\u{ord(last):04x}") if is_lost else found[0]

    return re.sub(r"\\.|\s", written, pattern, flags=re.DOTALL)


def with_markers_plain(pattern: str) -> str:
    """Redaction knows its own markers only as it writes them."""
    return ESCAPED_MARKER.sub(lambda found: "[" + found[1].replace("\\", "") + "]", pattern)


def with_markers_escaped(pattern: str) -> str:
    """In brackets, a marker would match any one of its letters."""
    return MARKER.sub(lambda found: literal(found[0]), pattern)


@lru_cache(maxsize=2048)
def _compiled(pattern: str) -> "regex.Pattern[str]":
    try:
        if _unrolled(_parsed(pattern)) > MOST_UNROLLED:
            raise BadPattern(f"The pattern {_named(pattern)} repeats more than any entry could. Lower its counts.")
        return regex.compile(pattern, regex.IGNORECASE | regex.VERSION0)
    except (regex.error, RecursionError) as error:
        raise _not_valid(pattern, error) from None


def _parsed(pattern: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):  # about what later Pythons may make of `[[`
            return _parser.parse(pattern)
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        raise _not_valid(pattern, error) from None


def _inner(value: Any) -> list[Any]:
    """The parts of a group, repeat, branch or assertion."""
    if isinstance(value, _parser.SubPattern):
        return [value]
    return [part for each in value for part in _inner(each)] if isinstance(value, tuple | list) else []


def _unrolled(parsed: Any) -> int:
    return sum(
        (max(value[0], 1) if op.name.endswith("_REPEAT") else 1) * max(sum(map(_unrolled, _inner(value))), 1)
        for op, value in parsed
    )


def _spelled(parsed: Any, asides: list[str]) -> list[str]:
    """One reading for each choice among its branches. What it only looks around for goes to the `asides`."""
    readings = [""]
    for op, value in parsed:
        choices = [each for inner in _inner(value) for each in _spelled(inner, asides)] or [" "]
        if op.name == "LITERAL":
            choices = [chr(value)]
        elif op.name == "IN" and value[0][0].name == "LITERAL":
            choices = [chr(value[0][1])]
        elif op.name.endswith("_REPEAT"):
            choices = [each * max(value[0], 1) for each in choices]
        elif op.name.startswith("ASSERT"):
            asides += choices
            choices = [""]
        if len(readings) * len(choices) > MOST_READINGS:
            asides += choices
            choices = choices[:1]
        readings = [start + choice for start in readings for choice in choices]
    return readings


def _not_valid(pattern: str, error: Exception) -> BadPattern:
    cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
    return BadPattern(
        f"{_named(pattern)} is not a regular expression: {cause}. Put a backslash before a sign that is meant as it is."
    )


def _named(pattern: str) -> str:
    return f"“{shorten(pattern, 60)}”"
