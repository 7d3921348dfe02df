"""Replaces secrets with `[REDACTED:kind]`, before text is stored, logged or sent to a model.

Kingfisher knows the providers' formats. Our rules add what it passes over: keys without context or a valid checksum,
passwords that the words around them give away, and values whose own shape does. Python's regular expressions are
slow to search with, so each rule names literal cues and is tried only where one occurs.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation

from memoryapp.core.transcripts import Turn
from memoryapp.redaction.answers import answered_secrets
from memoryapp.redaction.optional import optional_spans
from memoryapp.redaction.plain_values import placed_like_secrets
from memoryapp.redaction.prose import AFTERWARDS, named_afterwards
from memoryapp.redaction.providers import provider_keys
from memoryapp.redaction.recovery_phrases import PHRASE_CUES, labelled_phrases, standard_phrases
from memoryapp.redaction.recurrences import may_recur, recurrences
from memoryapp.redaction.rules import PASSWORD_CUES, RULES, TOKEN_CUES, apply_rule
from memoryapp.redaction.scanner import scan
from memoryapp.redaction.shapes import near_hints, shaped_like_secrets, strongly_shaped
from memoryapp.redaction.spans import MARKER, Batch, Span

_MOST_PASSES = 12
_AFTERWARDS_CUES = "pass pw log sudo"
_HINTS = f"{PASSWORD_CUES} {TOKEN_CUES} log sig"
_CUES = sorted(set(" ".join([_AFTERWARDS_CUES, _HINTS, PHRASE_CUES, *(rule.cues for rule in RULES)]).split()))
_ASCII_CUES = [cue for cue in _CUES if cue.isascii()]
_OTHER_CUES = re.compile("|".join(cue for cue in _CUES if not cue.isascii()))
_NOT_ASCII = re.compile(rb"\?\?[? ]*+")  # once encoded
_RULE_CUES = [(rule, frozenset(rule.cues.split())) for rule in RULES]
_CUE_FINDER = BytesAhoCorasick([cue.encode() for cue in _ASCII_CUES], implementation=Implementation.DFA)


class Redacted(NamedTuple):
    texts: dict[str, str]  # the clean form of each text
    secrets: dict[str, str]  # the kind of each value that counts as a secret wherever it stands in them


def redact(text: str) -> str:
    return redact_session([], [text]).texts[text]


def redact_session(turns: Sequence[Turn], labels: Iterable[str]) -> Redacted:
    """Redacts a session's turns together with its other texts, such as its title.

    No match runs from one text into the next. A secret that is recognised in one is also removed where it recurs in the
    others, unless it is too short or too plain to be told from an ordinary word or name.
    """
    distinct = list(dict.fromkeys([*labels, *(turn.text for turn in turns)]))
    results = list(distinct)
    pending = list(range(len(results)))
    secrets: dict[str, str] = {}
    numbers = {text: number for number, text in enumerate(distinct)}
    answers = [(numbers[text], span) for text, span in answered_secrets(turns)]
    # A replacement can bring another secret into a rule's reach, so changed texts are read again.
    for _ in range(_MOST_PASSES):
        found: dict[int, list[Span]] = defaultdict(list)
        for index, span in _find([results[number] for number in pending]):
            found[pending[index]].append(span)
        while answers:  # for the first pass only, since their places are in the unchanged texts
            number, span = answers.pop()
            found[number].append(span)
        recurring = _recurring(results, found)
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


def looks_secret(text: str) -> bool:
    """Tells whether a rule would redact a value in it, or one is shaped like a secret, even if it is called an id.

    For text that was drawn from redacted text, so the scanner, which is slow to load, is not asked again.
    """
    batch = Batch([text])
    return bool(strongly_shaped(text)) or any(
        _replace(text, [span]) != text for _, span in _by_own_rules(batch, _narrow(batch))
    )


def _recurring(texts: list[str], found: dict[int, list[Span]]) -> dict[str, str]:
    """Returns the values to look for elsewhere, each with the most telling kind that it was given."""
    values = {(texts[number][start:end], kind): None for number, spans in found.items() for start, end, kind in spans}
    vaguest_first = sorted(values, key=lambda pair: pair[1] != "secret")
    return {value: kind for value, kind in vaguest_first if may_recur(value, kind)}


def _replace(text: str, spans: list[Span]) -> str:
    """Replaces the spans with markers. Overlapping spans become one, and the markers already there stay."""
    markers = [marker.span() for marker in MARKER.finditer(text)]
    parts, done = [], 0
    for start, end, kind in sorted(spans, key=lambda span: (span.start, span.kind == "secret")):
        previous = bisect_right(markers, (end, 0)) - 1
        if previous >= 0 and markers[previous][1] > start:
            continue
        if start >= done:
            parts += [text[done:start], f"[REDACTED:{kind}]"]
        done = max(done, end)
    return "".join(parts) + text[done:]


def _find(texts: list[str]) -> Iterator[tuple[int, Span]]:
    batch = Batch(texts)
    narrow = _narrow(batch)
    yield from _by_own_rules(batch, narrow)
    yield from scan(batch, narrow)
    yield from optional_spans(texts)


def _narrow(batch: Batch) -> bytes:
    """Encodes each character as one byte, so that offsets carry over. Markers are blanked, or they would be cues."""
    bare = batch.joined
    if "[REDACTED:" in bare:
        bare = MARKER.sub(lambda marker: " " * len(marker[0]), bare)
    return bare.encode("ascii", "replace")


def _by_own_rules(batch: Batch, narrow: bytes) -> Iterator[tuple[int, Span]]:
    texts, places = batch.texts, defaultdict(list)
    for cue, position, _ in _CUE_FINDER.find_matches_as_indexes(narrow.lower(), overlapping=True):
        places[_ASCII_CUES[cue]].append(batch.locate(position))
    for run in _NOT_ASCII.finditer(narrow):
        for other in _OTHER_CUES.finditer(batch.joined, *run.span()):
            places[other[0]].append(batch.locate(other.start()))

    def at(cues: str) -> list[tuple[int, int]]:
        return sorted(chain.from_iterable(places[cue] for cue in cues.split() if cue in places))

    yield from provider_keys(batch, narrow)
    for rule, cues in _RULE_CUES:
        if not cues.isdisjoint(places):
            yield from apply_rule(rule, texts, at(rule.cues))
    for number, position in at(_AFTERWARDS_CUES):
        if AFTERWARDS.match(texts[number], position) and (span := named_afterwards(texts[number], position)):
            yield number, span
    yield from near_hints(batch, narrow, at(_HINTS))
    yield from labelled_phrases(texts, at(PHRASE_CUES))
    yield from standard_phrases(batch, narrow)
    yield from shaped_like_secrets(batch, narrow)
    yield from placed_like_secrets(batch, narrow)
