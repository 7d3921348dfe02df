"""Users' regular expressions, for cases, grep and redaction: Python's dialect, and never able to hang a process.

`re` says what is valid, but cannot be interrupted, so the `regex` package does the matching, under a time limit.
That package writes counted repeats out, so that a short pattern can take gigabytes; `parse` lets us count first.
"""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from memoryapp.core.errors import DreamdeskError
from memoryapp.core.text import shorten

if TYPE_CHECKING:
    import regex

MOST_UNROLLED = 10_000
ESCAPE = r"\\(?:x\w\w|u\w{4}|U\w{8}|N\{[^}]*\}|[0-7]{3}|0[0-7]?|\d\d?|.)"
_TOKEN = re.compile(
    rf"(?P<nothing>\(\?#(?:\\.|[^\\)])*\)|\(\?(?P<global_flags>[a-zL]+)\))"
    rf"|(?P<atom>{ESCAPE}|\(\?P=[^)]*\)|\[\^?\]?(?:\[:\^?\w+:\](?=.*\])|\\.|[^]\\])*+\])"
    r"|(?P<open>\((?:\?(?:(?P<look><?[=!])|P<[^>]*>|\([^)]*\)|>|(?P<on>[a-zL]*)(?:-(?P<off>[a-z]*))?:))?)"
    r"|(?P<repeat>(?:[*+?]|\{(?=[0-9,])[0-9]*(?:,[0-9]*)?\})[?+]?)"
    r"|.",
    re.DOTALL,
)
_LAYOUT = re.compile(r"(?:\s|#.*)*+")  # what a verbose pattern leaves out
_SPACED_COUNT = re.compile(r"\{(?=[\d,]*[\s#])(?:[\d,\s]|#.*)*+\}")  # text to `re`, but a count to `regex`


class BadPattern(DreamdeskError):
    pass


@dataclass
class Part:
    """A character, an escape or a set, with its `text`; or else a group, with its `branches`."""

    text: str = ""
    branches: list[list["Part"]] = field(default_factory=list)
    times: int = 1  # its least count, or once if it is optional
    is_lookaround: bool = False

    @property
    def unrolled(self) -> int:
        return self.times * max(sum(part.unrolled for branch in self.branches for part in branch), 1)


def compile_pattern(pattern: str, *, ignore_case: bool = True) -> "regex.Pattern[str]":
    """Compiles a user's pattern. Give each search a `timeout`, inside `reporting_timeouts`."""
    import regex  # slow to load, and `recall` has no use for it

    try:
        if parse(pattern).unrolled > MOST_UNROLLED:
            raise BadPattern(f"The pattern {_named(pattern)} repeats more than any entry could. Lower its counts.")
        return regex.compile(pattern, regex.VERSION0 | (regex.IGNORECASE if ignore_case else 0), cache_pattern=False)
    except (regex.error, RecursionError) as error:
        raise _not_valid(pattern, error) from None


@contextmanager
def reporting_timeouts(pattern: str) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        remedy = "Avoid a repeat inside a repeat, as in (a|aa)+."
        raise BadPattern(f"The pattern {_named(pattern)} takes too long to match. {remedy}") from None


def parse(pattern: str) -> Part:
    """Returns the whole pattern as one group."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about what later Pythons may make of `[[`
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        if "fixed-width" not in str(error):  # `regex` can look behind by any width
            raise _not_valid(pattern, error) from None
    return _group(pattern, 0, is_verbose=False)[0]


def _group(pattern: str, at: int, is_verbose: bool) -> tuple[Part, int]:
    """Reads from `at` to the end of the group, and returns it with the position after it."""
    branches: list[list[Part]] = [[]]
    while True:
        if is_verbose and (layout := _LAYOUT.match(pattern, at)):
            at = layout.end()
        if is_verbose and branches[-1] and (count := _SPACED_COUNT.match(pattern, at)):
            at = count.end()
            branches[-1][-1].times *= _least(_LAYOUT.sub("", count[0]))
            continue
        token = _TOKEN.match(pattern, at)
        if token is None or token[0] == ")":
            return Part(branches=branches), at + 1
        at = token.end()
        if token["nothing"]:
            is_verbose |= "x" in (token["global_flags"] or "")
        elif token["open"]:
            stays_verbose = is_verbose and "x" not in (token["off"] or "")
            group, at = _group(pattern, at, stays_verbose or "x" in (token["on"] or ""))
            group.is_lookaround = bool(token["look"])
            branches[-1].append(group)
        elif token["repeat"] and branches[-1]:
            branches[-1][-1].times *= _least(token[0])
        elif token[0] == "|":
            branches.append([])
        else:
            branches[-1].append(Part(token[0]))


def _least(repeat: str) -> int:
    """Returns how many copies a repeat such as `{3,5}` or `+` is written out as."""
    count = re.match(r"\{([0-9]+)", repeat)
    return max(int(count[1]), 1) if count else 1


def _not_valid(pattern: str, error: Exception) -> BadPattern:
    cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
    remedy = "Put a backslash before a sign that is meant as it is."
    return BadPattern(f"{_named(pattern)} is not a regular expression: {cause}. {remedy}")


def _named(pattern: str) -> str:
    return f"“{shorten(pattern, 60)}”"
