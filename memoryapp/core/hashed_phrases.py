"""Finds words again from keyed hashes of them, whatever their case, accents, Unicode form, spacing or escaping.

Text is compared as its letters and digits alone, so "Åsa Berg" is also asa_berg and AsaBerg. A match begins and ends
with a word: "Ann" is not in "planning". Stored marks rest on `letters` and `_hints`, so neither may change.
"""

import hashlib
import hmac
import json
import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import Any
from urllib.parse import unquote

from memoryapp.core.text import UNSPACED

Span = tuple[int, int]

MASK = "█"
ANCHORS = (1, 2, 4, 8, 12)  # a hint covers the most of these first letters that its words have
HINT_BITS = 16  # enough to pass over nearly every word, and too few to tell what the letters were
FEWEST_INSIDE = 4  # letters; fewer are not looked for in camelCase or beside digits, where any hash has them
LONGEST_UNBROKEN = 8  # letters; so short a word is not found across a space, or "Bea" would take every "be a"
BATCH_CHARACTERS = 250_000
# What a dream puts after "yesterday" or "next month". The person's words are found with it or without.
DATE_BESIDE = re.compile(r" \(\d{4}(?:-\d\d){0,2}(?: – \d{4}-\d\d-\d\d)?\)")

_UNBROKEN = " "  # leads the letters in such a word's seal
_WORD = re.compile(r"[^\W\d_]+")
_FILLER = "\x7f"
_BETWEEN, _PARTED = "\x1e", "\xff"  # what parts two runs of ASCII, before and after translation
_NOT_ASCII = re.compile(r"([^\0-\x1d\x1f-\x7f]+)")
_POINTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\ufe00-\ufe0f]")
# Slow to compile, and every command loads this module.
_UNSPACED = f"[{UNSPACED}{MASK}\u1100-\u11ff\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af]"
_ESCAPE = re.compile(r"\\[nrt]|(?:\\u[dD][89abAB][0-9a-fA-F]{2})?\\u[0-9a-fA-F]{4}|(?:%[0-9A-F]{2})+")
_SILENT, _GAP, _LOWER, _UPPER, _DIGIT, _ALONE = range(6)
_KINDS = 8  # a character's shape is its kind, plus this many times its count of letters


@dataclass(frozen=True)
class Mark:
    """What is kept of some words in order to know them again."""

    length: int
    hint: int
    seal: str


class _Table(dict[int, str]):
    def __init__(self, translate: Callable[[str], str]) -> None:
        self._translate = translate
        codes = [translate(chr(code)) if chr(code) != _BETWEEN else _PARTED for code in range(128)]
        self._bytes = bytes(ord(result or "\0") for result in codes).ljust(256)
        self._dropped = bytes(code for code, result in enumerate(codes) if not result)

    def of_runs(self, runs: list[str]) -> str:
        """Translates runs, every other of which is ASCII. Those go together as bytes, which is many times faster."""
        done = [run.translate(self) if index % 2 else "" for index, run in enumerate(runs)]
        joined = _BETWEEN.join(runs[::2]).encode().translate(self._bytes, self._dropped)
        done[::2] = joined.decode("latin-1").split(_PARTED)
        return "".join(done)

    def of_ascii(self, joined: bytes) -> str:
        """Translates ASCII texts with `_BETWEEN` between them, as if they were joined by masks."""
        return joined.translate(self._bytes, self._dropped).decode("latin-1").replace(_PARTED, self[ord(MASK)])

    def __missing__(self, code: int) -> Any:
        self[code] = result = self._translate(chr(code)) or None  # type: ignore[assignment]
        return result


def _fold(character: str) -> str:
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold()).replace("ı", "i")
    # The mask counts as a letter, so that the words on its two sides do not join.
    return "".join(char for char in _POINTS.sub("", plain) if unicodedata.category(char)[0] in "LMN" or char == MASK)


def _shape(character: str) -> str:
    if width := len(_fold(character)):
        cased = _UPPER if character.isupper() else _DIGIT if character.isdigit() else _LOWER
        is_alone = not character.isascii() and re.match(_UNSPACED, character)
        return chr(width * _KINDS + (_ALONE if is_alone else cased))
    return chr(_SILENT if character == _FILLER or unicodedata.category(character) in ("Mn", "Cf") else _GAP)


_FOLDED, _SHAPES = _Table(_fold), _Table(_shape)


def letters(text: str) -> str:
    return text.translate(_FOLDED)


def mark_of(key: str, words: str) -> Mark:
    plain = letters(words)
    if not plain.strip(MASK):
        return Mark(0, 0, "")
    weighed = sum(ord(char) * weight for char, weight in zip(plain[: _anchor(len(plain))], _weights(key), strict=False))
    is_short_word = len(plain) <= LONGEST_UNBROKEN and _WORD.fullmatch(unicodedata.normalize("NFC", words.strip()))
    is_unbroken = is_short_word and (words.strip()[1:].islower() or words.isupper())
    return Mark(len(plain), weighed % 2**32 >> 32 - HINT_BITS, _seal(key, _UNBROKEN + plain if is_unbroken else plain))


def masked(text: str, spans: Iterable[Span], mask: str = MASK) -> str:
    """Masks the spans character by character, so that offsets into the text still hold."""
    parts, done = [], 0
    for start, end in sorted(spans):
        start, end = max(start, done), min(end, len(text))
        if start < end:
            parts += [text[done:start], mask * (end - start)]
            done = end
    return "".join([*parts, text[done:]])


class Finder:
    """False if it has nothing to look for. Called with a text, it masks it. Many texts are faster at once."""

    def __init__(self, key: str, marks: Iterable[Mark]) -> None:
        self._key = key
        self._seals: set[str] = set()
        self._lengths: dict[int, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))  # by anchor and hint
        for mark in marks:
            if mark.length:
                self._seals.add(mark.seal)
                self._lengths[_anchor(mark.length)][mark.hint].add(mark.length)

    @classmethod
    def of(cls, key: str, phrases: Iterable[str]) -> "Finder":
        return cls(key, (mark_of(key, phrase) for phrase in phrases))

    def __bool__(self) -> bool:
        return bool(self._seals)

    def __call__(self, text: str) -> str:
        return self.mask_all([text])[0]

    def spans(self, text: str) -> list[Span]:
        return self.spans_in([text]).get(0, [])

    def mask_all(self, texts: Sequence[str]) -> list[str]:
        result = list(texts)
        for index, spans in self.spans_in(texts).items():
            result[index] = masked(texts[index], spans)
        return result

    def spans_in(self, texts: Sequence[str]) -> dict[int, list[Span]]:
        """Returns the spans of the phrases, by the index of each text that has any."""
        found = defaultdict(set)
        for batch in _batches(texts) if self._seals else ():
            spans = list(self._search([text for _, text in batch]))
            offsets = [0, *accumulate(len(text) + 1 for _, text in batch)] if spans else []
            for start, end in spans:
                at = bisect_right(offsets, start) - 1
                if end < offsets[at + 1]:
                    found[batch[at][0]].add((start - offsets[at], end - offsets[at]))
        return {index: sorted(spans) for index, spans in found.items()}

    def letters_in(self, texts: Iterable[str]) -> set[str]:
        """Returns the `letters` of each phrase that stands in any of the texts."""
        found: set[str] = set()
        for batch in _batches(texts) if self._seals else ():
            joined = MASK.join(readings := [text for _, text in batch])
            found.update(letters(joined[start:end]) for start, end in self._search(readings))
        return found

    def _search(self, texts: list[str]) -> Iterator[Span]:
        import numpy as np  # slow to load, and needed only where something is blocked

        plain, shapes = _translated(texts)
        shape = np.frombuffer(f"{chr(_GAP)}{shapes}{chr(_GAP)}".encode("latin-1"), np.uint8)
        places = np.flatnonzero(shape) if chr(_SILENT) in shapes else None
        shape = shape if places is None else shape[places]
        before, kind = shape[:-1] % _KINDS, shape[1:] % _KINDS
        apart = (before == _GAP) | (before == _ALONE) | (kind == _GAP) | (kind == _ALONE)
        edges = apart | ((before != kind) & ((before != _UPPER) | (kind != _LOWER)))
        counts = np.cumsum(shape // _KINDS, dtype=np.int32)  # of the letters before each edge
        openings = np.flatnonzero(edges & (kind != _GAP))
        firsts = counts[openings]
        codes = np.frombuffer((plain + "\0" * ANCHORS[-1]).encode("utf-32-le"), np.uint32)

        def closing(count: int, borders: Any) -> int | None:
            at = int(counts.searchsorted(np.int32(count)))
            return at if at < len(borders) and counts[at] == count and borders[at] else None

        sealed = cache(lambda words: _seal(self._key, words) in self._seals)  # many texts begin alike
        joined = cache(lambda: MASK.join(texts))
        for index, length in self._hints(codes, firsts):
            first, opening = int(firsts[index]), int(openings[index])
            words = plain[first : first + length]
            if not (sealed(words) or (length <= LONGEST_UNBROKEN and sealed(_UNBROKEN + words))):
                continue
            last, is_long = first + length, length >= FEWEST_INSIDE
            borders = edges if is_long else apart
            # A plural or a genitive is the same word.
            endings = [tail for tail in (("", "s", "es") if is_long else ("",)) if plain.startswith(tail, last)]
            if borders[opening] and any(closing(last + len(tail), borders) is not None for tail in endings):
                start, end = opening + 1, int(counts.searchsorted(np.int32(last))) + 1
                if places is not None:
                    start, end = int(places[start]), int(places[end])
                if sealed(words) or len(joined()[start - 1 : end - 1].split()) == 1:
                    yield start - 1, end - 1

    def _hints(self, codes: Any, firsts: Any) -> Iterator[tuple[int, int]]:
        """Yields the words that begin as some mark's do, by index, each with that mark's length."""
        import numpy as np

        weighed = np.zeros(len(firsts), np.uint32)
        for offset, weight in enumerate(_weights(self._key)[: max(self._lengths)]):
            weighed += codes[offset:].take(firsts) * np.uint32(weight)
            if lengths := self._lengths.get(offset + 1):
                hints, wanted = weighed >> 32 - HINT_BITS, np.zeros(2**HINT_BITS, bool)
                wanted[list(lengths)] = True
                for index in np.flatnonzero(wanted[hints]).tolist():
                    yield from ((index, length) for length in lengths[int(hints[index])])


def _translated(texts: list[str]) -> tuple[str, str]:
    """Returns the letters and the shapes of the texts, joined by masks."""
    joined = _BETWEEN.join(texts)
    if joined.isascii() and joined.count(_BETWEEN) < len(texts):
        return _FOLDED.of_ascii(joined.encode()), _SHAPES.of_ascii(joined.encode())
    runs = _NOT_ASCII.split(MASK.join(texts))
    return _FOLDED.of_runs(runs), _SHAPES.of_runs(runs)


def _anchor(length: int) -> int:
    return ANCHORS[bisect_right(ANCHORS, length) - 1]


def _weights(key: str) -> list[int]:
    stream = hashlib.shake_128(f"hint\0{key}".encode()).digest(4 * ANCHORS[-1])
    return [int.from_bytes(stream[at : at + 4]) | 1 for at in range(0, len(stream), 4)]


def _seal(key: str, plain: str) -> str:
    return hmac.digest(key.encode(), f"letters\0{plain}".encode(), "sha256")[:16].hex()


def _batches(texts: Iterable[str]) -> Iterator[list[tuple[int, str]]]:
    """Yields each text as it stands, with its escapes read, as in JSON and addresses, and without added dates."""
    batch, size = [], 0
    for index, text in enumerate(texts):
        batch.append((index, text))
        size += len(text)
        if ("\\" in text or "%" in text) and (read := _ESCAPE.sub(_unescaped, text)) != text:
            batch.append((index, read))
        if (read := DATE_BESIDE.sub(lambda date: " " * len(date[0]), text)) != text:
            batch.append((index, read))
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _unescaped(escape: re.Match[str]) -> str:
    """Decodes an escape, and pads the result to the escape's length."""
    written = escape[0]
    if written[0] == "%":
        read = unquote(written, errors="surrogateescape")
        return "".join(char.ljust(3 * len(char.encode(errors="surrogateescape")), _FILLER) for char in read)
    return str(json.loads(f'"{written}"')).ljust(len(written), _FILLER) if written[1] == "u" else "  "
