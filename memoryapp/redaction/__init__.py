"""Replaces secrets with `[REDACTED:kind]`, before text is stored, logged or sent to a model.

Kingfisher knows the providers' formats. Our rules add what it passes over: keys without context or a valid checksum,
and passwords, which only the words around them give away. Python's regular expressions are slow to search with, so
each rule names literal cues and is tried only where one occurs.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation

from memoryapp.redaction.optional import optional_spans
from memoryapp.redaction.prose import AFTERWARDS, HINTS, named_afterwards, near_hints
from memoryapp.redaction.providers import provider_keys
from memoryapp.redaction.recurrences import may_recur, recurrences
from memoryapp.redaction.rules import RULES, apply_rule
from memoryapp.redaction.scanner import scan
from memoryapp.redaction.spans import MARKER, Batch, Span, find_all
from memoryapp.transcripts import Turn

__all__ = ["MARKER", "Redacted", "redact", "redact_all", "redact_session"]

_MOST_PASSES = 12
_AFTERWARDS_CUES = "pass pw log sudo"
_CUES = sorted({cue for cues in (_AFTERWARDS_CUES, HINTS, *(rule.cues for rule in RULES)) for cue in cues.split()})
_ASCII_CUES = [cue for cue in _CUES if cue.isascii()]
_OTHER_CUES = [cue for cue in _CUES if not cue.isascii()]
_RULE_CUES = [(rule, frozenset(rule.cues.split())) for rule in RULES]
_CUE_FINDER = BytesAhoCorasick([cue.encode() for cue in _ASCII_CUES], implementation=Implementation.DFA)


class Redacted(NamedTuple):
    texts: dict[str, str]  # the clean form of each text
    secrets: dict[str, str]  # the kind of each value that counts as a secret wherever it stands in them


def redact(text: str) -> str:
    return redact_all([text])[0]


def redact_all(texts: Sequence[str]) -> list[str]:
    """Redacts each text by itself; no match runs from one into the next.

    Deliberately stricter than `redact` on each: a secret recognised in one text is also removed where it recurs in
    the others, unless it is too short or too plain to be told from an ordinary word or name.
    """
    clean = redact_session([], texts).texts
    return [clean[text] for text in texts]


def redact_session(turns: Sequence[Turn], labels: Iterable[str]) -> Redacted:
    """Redacts a session's turns together with its other texts, such as its title."""
    distinct = list(dict.fromkeys([*labels, *(turn.text for turn in turns)]))
    results = list(distinct)
    pending = list(range(len(results)))
    secrets: dict[str, str] = {}
    # A replacement can bring another secret into a rule's reach, so changed texts are read again.
    for _ in range(_MOST_PASSES):
        found: dict[int, list[Span]] = defaultdict(list)
        for index, span in _find([results[number] for number in pending]):
            found[pending[index]].append(span)
        values = {results[number][start:end]: kind for number, spans in found.items() for start, end, kind in spans}
        recurring = {value: kind for value, kind in values.items() if may_recur(value, kind)}
        secrets |= recurring
        for number, span in recurrences(results, recurring):
            found[number].append(span)
        pending = []
        for number, spans in found.items():
            if (replaced := _replace(results[number], spans)) != results[number]:
                results[number] = replaced
                pending.append(number)
        if not pending:
            break
    for number in pending:  # Only text built to unravel one secret at a time gets here.
        results[number] = "[REDACTED:secret]"
    return Redacted(dict(zip(distinct, results, strict=True)), secrets)


def _replace(text: str, spans: list[Span]) -> str:
    """Overlapping spans become one marker, and the markers already there stay as they are."""
    markers = [marker.span() for marker in MARKER.finditer(text)]
    parts, done = [], 0
    for start, end, kind in sorted(spans, key=lambda span: span.start):
        previous = bisect_right(markers, (end, 0)) - 1
        if previous >= 0 and markers[previous][1] > start:
            continue
        if start >= done:
            parts += [text[done:start], f"[REDACTED:{kind}]"]
        done = max(done, end)
    return "".join(parts) + text[done:]


def _find(texts: list[str]) -> Iterator[tuple[int, Span]]:
    batch = Batch(texts)
    # One byte for each character, so that offsets carry over. A marker's kind must not serve as a cue.
    bare = batch.joined
    if "[REDACTED:" in bare:
        bare = MARKER.sub(lambda marker: " " * len(marker[0]), bare)
    narrow = bare.encode("ascii", "replace")
    places = defaultdict(list)
    for cue, position, _ in _CUE_FINDER.find_matches_as_indexes(narrow.lower(), overlapping=True):
        places[_ASCII_CUES[cue]].append(batch.locate(position))
    if not bare.isascii() and b"??" in narrow:  # each of the other cues has two such characters in a row
        places.update((cue, list(map(batch.locate, find_all(batch.joined, cue)))) for cue in _OTHER_CUES)

    def at(cues: str) -> list[tuple[int, int]]:
        return sorted(chain.from_iterable(places[cue] for cue in cues.split() if cue in places))

    yield from provider_keys(batch, narrow)
    for rule, cues in _RULE_CUES:
        if not cues.isdisjoint(places):
            yield from apply_rule(rule, texts, at(rule.cues))
    for number, position in at(_AFTERWARDS_CUES):
        if AFTERWARDS.match(texts[number], position) and (span := named_afterwards(texts[number], position)):
            yield number, span
    yield from scan(batch, narrow)
    yield from near_hints(texts, at(HINTS))
    yield from optional_spans(texts)
