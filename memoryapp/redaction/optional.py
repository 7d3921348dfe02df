"""What the operator has asked to be redacted as well: patterns of their own, and kinds of personal data."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain
from typing import Any

from django.conf import settings

from memoryapp.core.patterns import BadPattern, compile_pattern
from memoryapp.redaction.spans import MARKER, Span

SECONDS = 5  # of processor time, for one of the operator's patterns on one text, and again for each million characters

_compiled = cache(compile_pattern)

# git@host:path is a remote, and name@2x.png a file.
_EMAIL = re.compile(
    r"(?<![\w.+%-])(?!git@)[\w.+%-]{1,64}@(?!\dx\.)(?:[^\W_][\w-]{0,62}\.){1,8}[^\W\d_]{2,24}(?![\w-]|:[\w/~])"
)
_CARD = re.compile(
    r"(?<![\w.-])[2-6]\d{3}([ -]?)(?:\d{4}\1\d{4}\1\d{4}(?:\1\d{3})?|\d{6}\1\d{4,5})(?![\w-]|\.\d)", re.A
)
# A bare run of digits is far more often an id or a time, so it needs a plus sign, a known shape or a word before it.
_PHONE = re.compile(
    r"(?<![\w.+/:-])(?P<it>\+[1-9]\d{0,2}(?:[ .-]?\(\d{1,4}\))?(?:[ .-]?\d){6,12}"
    r"|(?:1[ .-])?(?:\([2-9]\d\d\) ?|[2-9]\d\d[.-])\d{3}[ .-]\d{4}"
    r"|0[1-9]\d{0,3}[ -]\d{2,4}(?: \d{2,4}){1,3}|0[1-9]\d{1,2}-\d{6,8})(?![\w-]|[.:]\d)"
    r"|(?:\b(?:phone|mobile|cell|tel|telefon|call me (?:at|on))\b|电话|手机)[^\d\n+(]{0,14}"
    r"(?P<named>\(?\d(?:[ ().-]{0,2}\d){6,13})(?!\d)",
    re.A | re.I,
)


def _passes_luhn(number: str) -> bool:
    digits = [int(char) for char in reversed(number) if char.isdigit()]
    return sum(sum(divmod(digit * (1 + place % 2), 10)) for place, digit in enumerate(digits)) % 10 == 0


_PERSONAL: dict[str, tuple[re.Pattern[str], Callable[[str], bool]]] = {
    "email": (_EMAIL, bool),
    "card": (_CARD, _passes_luhn),
    "phone": (_PHONE, lambda number: not re.match(r"\d{4}-\d\d-\d\d|\+\d+\.\d+$", number)),
}


def optional_spans(texts: list[str]) -> Iterator[tuple[int, Span]]:
    config = getattr(settings, "CONFIG", None) if settings.configured else None
    if config is None:
        return
    for number, text in enumerate(texts if config.redact_personal or config.redact_patterns else ()):
        # A pattern must not find itself again in the marker that replaced it.
        text = MARKER.sub(lambda marker: "\n" * len(marker[0]), text)
        found = chain(_personal_matches(config.redact_personal, text), _custom_matches(config.redact_patterns, text))
        for kind, match in found:
            part = match.lastgroup or 0  # a named group says which part is the secret
            if match[part].strip():
                yield number, Span(match.start(part), match.end(part), kind)


def _personal_matches(kinds: Iterable[str], text: str) -> Iterator[tuple[str, Any]]:
    for kind in kinds:
        pattern, is_one = _PERSONAL[kind]
        for match in pattern.finditer(text) if kind != "email" or "@" in text else ():
            if is_one(match[match.lastgroup or 0]):
                yield kind, match


def _custom_matches(patterns: Iterable[str], text: str) -> Iterator[tuple[str, Any]]:
    for place, pattern in enumerate(patterns, 1):
        try:
            for match in _compiled(pattern, ignore_case=False).finditer(text, timeout=SECONDS * (1 + len(text) / 1e6)):
                yield "custom", match
        except TimeoutError:
            # The pattern is not quoted, since it may spell out the secret.
            raise BadPattern(
                f"Pattern {place} of redact_patterns takes too long to match, so the text was not stored. "
                "Avoid a repeat inside a repeat, as in (a|aa)+."
            ) from None
