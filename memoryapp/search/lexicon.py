"""Texts and questions as hashed terms. A change to what a text's terms are must raise `indexing.RECIPE`."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from hashlib import blake2b
from itertools import pairwise

from memoryapp.core.languages import ENGLISH, FUNCTION_WORDS, OTHERS, language_of, stem
from memoryapp.core.text import MARKS, UNSPACED
from memoryapp.search.languages import BASE_FORMS, COMPOUNDING, UNSPACED_FUNCTION_WORDS, VAGUE_WORDS
from memoryapp.search.thesaurus import CHINESE, Group, groups

_LETTER = rf"(?:[^\W_{UNSPACED}]|[{MARKS}])"
WORD = re.compile(rf"{_LETTER}+")
RUN = re.compile(rf"[{UNSPACED}]+")
HAN = re.compile("[\u3400-\u9fff]")  # a character means something alone
HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
JOINED = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]+(?:[-_.]+[A-Za-z0-9]+)+")  # dry-run, ship_it, 3.11
HYPHENATED = re.compile(r"(?<![\w./-])[A-Za-z]+(?:-[A-Za-z]+)+(?![\w/-]|\.\w)|\b(?:e\.g|i\.e|\d+\.\d+(?!\.\d))\b")
SYMBOL = re.compile(r"(?<![\w-])-[A-Za-z]{1,3}\b|\b[A-Za-z]+(?:\+\+|#)")  # -D is not -d, nor C# C++
LONGEST_TEXT, LONGEST_QUESTION, MOST_CONCEPTS = 50_000, 2000, 64
SHORTEST_PART, LONGEST_COMPOUND = 4, 32
VAGUE_WEIGHT, CHARACTER_WEIGHT = 0.4, 0.2
# A term is 64 bits: its hash, two bits for its field, and room for the place of the text that has it.
PLACE_BITS = 24
BODY, LABELS, HINTS, TRAIT = (field << PLACE_BITS for field in range(4))
ASKS, TELLS_TIME, FOREIGN = (number << PLACE_BITS + 2 | TRAIT for number in range(3))  # of a text as a whole
TRAITS = {
    ASKS: re.compile(r"[?？](?![\w.?])"),
    TELLS_TIME: re.compile(
        r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:19|20)\d\d"
        r"|(?:last|next|this) (?:night|morning|week|weekend|month|quarter|year|spring|summer|autumn|fall|winter)"
        r"|\d+ (?:years|months|weeks|days))\b"
    ),
}


@dataclass(frozen=True)
class Concept:
    """One thing that a question asks for. A text has it if it has any of the forms."""

    forms: tuple[int, ...]
    weight: float = 1.0
    is_extra: bool = False  # it adds to a match, but a text is no worse without it
    is_exact: bool = False  # an identifier, which is not found by chance
    kin: tuple[int, ...] = ()  # other words for it


def terms_of(body: str, labels: str = "", hints: str = "", keys: Sequence[str] = ()) -> bytes:
    """Returns a text's hashed terms, with repeats, and sorted so that no sentence can be read back."""
    hashes = [_hash(term) for term in _terms(body)]
    hashes += [_hash(term) | LABELS for term in set(_terms(labels))]
    # One at a time, since each may be in a language of its own.
    hashes += [_hash(term) | HINTS for term in {term for text in (hints, *keys) for term in _terms(text)}]
    lowered = body[:LONGEST_QUESTION].lower()
    hashes += [trait for trait, pattern in TRAITS.items() if pattern.search(lowered)]
    hashes += [] if is_english(body) else [FOREIGN]
    return array("Q", sorted(hashes)).tobytes()


def concepts_of(question: str) -> list[Concept]:
    text = unicodedata.normalize("NFKC", question[:LONGEST_QUESTION])
    words = _words(text)
    language = language_of(words)
    function_words = FUNCTION_WORDS[language]
    found = [_with_kin(_concept(word), word, language) for word in words if word not in function_words]
    # A hyphen alone makes no identifier: "long-term" is two words.
    found += [_plain(name, is_extra=True, is_exact=True) for name in _identifiers(HYPHENATED.sub(" ", text))]
    found += [_plain(name, is_extra=True) for name in _identifiers(text)]
    found += [_plain(symbol, is_exact=True) for symbol in _symbols(text)]
    # "Roll back" finds "rollback".
    joined = (a + b for a, b in pairwise(words) if a not in function_words and len(b) > 1)
    found += [_plain(_english_stem(word), is_extra=True) for word in joined]
    telling = UNSPACED_FUNCTION_WORDS.sub(" ", text)
    for run in RUN.findall(telling):
        pairs = [_with_kin(_plain(pair), pair, CHINESE) for pair in _pairs(run)]
        found += pairs or [_with_kin(_plain(run, weight=VAGUE_WEIGHT), run, CHINESE)]
    for han in HAN.findall(telling):
        found.append(_with_kin(_plain(han, weight=CHARACTER_WEIGHT, is_extra=True), han, CHINESE))
    distinct: dict[int, Concept] = {}
    for concept in found:
        distinct.setdefault(concept.forms[0], concept)
    return list(distinct.values())[:MOST_CONCEPTS]


def overlap(concepts: Sequence[Concept], text: str) -> float:
    terms = set(map(_hash, _terms(text)))
    return sum(concept.weight for concept in concepts if not terms.isdisjoint(concept.forms))


def is_english(text: str) -> bool:
    """Tells whether a text may be English. Identifiers and names pass."""
    text = text[:LONGEST_QUESTION]
    words = _words(text)
    if not text.isascii():
        other_script = sum(letter > "\u024f" and letter.isalpha() for letter in text)
        accented = sum(not word.isascii() and word.islower() for word in WORD.findall(text))
        if other_script * 4 > len(text) or accented > len(FUNCTION_WORDS[ENGLISH].intersection(words)):
            return False
    return language_of(words) == ENGLISH


def _terms(text: str) -> Iterator[str]:
    text = unicodedata.normalize("NFKC", text[:LONGEST_TEXT])
    words = _words(text)
    language = language_of(words)
    for word in words:
        if word not in FUNCTION_WORDS[ENGLISH]:
            yield _english_stem(word)
            if language != ENGLISH and word not in FUNCTION_WORDS[language]:
                yield from _foreign_terms(word, language)
    yield from _identifiers(text)
    yield from _symbols(text)
    for run in RUN.findall(text):
        yield from (*run, *_pairs(run))


def _foreign_terms(word: str, language: str) -> Iterator[str]:
    """Yields a word's stem and, where words are joined without a space, each beginning and ending that may be one."""
    root = stem(word, language)
    yield f"{language}:{root}"
    if language in COMPOUNDING and len(root) <= LONGEST_COMPOUND:
        for cut in range(SHORTEST_PART, len(root) - SHORTEST_PART + 2):
            yield from (f"{language}:{root[:cut]}", f"{language}:{root[-cut:]}")


@lru_cache(maxsize=20_000)
def _concept(word: str) -> Concept:
    forms = (_english_stem(word), *(f"{language}:{stem(word, language)}" for language in OTHERS))
    weight = VAGUE_WEIGHT if forms[0] in _vague_stems() or len(word) == 1 else 1.0
    is_code = len(word) > 3 and not word.isalpha() and not word[0].isdigit()  # e1102, sha256
    return Concept(tuple(map(_hash, forms)), weight, is_exact=is_code)


def _with_kin(concept: Concept, word: str, language: str) -> Concept:
    kin = _kin(word, language)
    return replace(concept, kin=kin) if kin else concept


@lru_cache(maxsize=20_000)
def _kin(word: str, language: str) -> tuple[int, ...]:
    found = _thesaurus(language).get(_term(word, language), ())
    return tuple({_hash(_term(other, its)) for group in found for its, other in group})


@cache
def _thesaurus(language: str) -> dict[str, list[Group]]:
    found = defaultdict(list)
    for group in groups():
        for term in {_term(word, language) for its, word in group if its == language}:
            found[term].append(group)
    return found


def _term(word: str, language: str) -> str:
    if language in OTHERS:
        return f"{language}:{stem(word, language)}"
    return _english_stem(word) if language == ENGLISH else word


def _plain(term: str, *, weight: float = 1.0, is_extra: bool = False, is_exact: bool = False) -> Concept:
    return Concept((_hash(term),), weight, is_extra, is_exact)


def _words(text: str) -> list[str]:
    return WORD.findall(HUMP.sub(" ", text).casefold())


def _identifiers(text: str) -> Iterator[str]:
    """Yields names of several parts as one word: dry_run, --dry-run and dryRun are all "dryrun"."""
    for name in JOINED.findall(text):
        yield name if name[0].isdigit() else _english_stem(re.sub("[-_.]", "", name).lower())
    if HUMP.search(text):
        yield from (_english_stem(word.casefold()) for word in WORD.findall(text) if HUMP.search(word))


def _symbols(text: str) -> list[str]:
    return [symbol if symbol[0] == "-" else symbol.lower() for symbol in SYMBOL.findall(text)]


def _pairs(run: str) -> list[str]:
    return [a + b for a, b in pairwise(run)]


def _english_stem(word: str) -> str:
    return stem(BASE_FORMS.get(word, word))


@cache
def _vague_stems() -> frozenset[str]:
    return frozenset(map(_english_stem, VAGUE_WORDS))


@lru_cache(maxsize=200_000)
def _hash(term: str) -> int:
    return int.from_bytes(blake2b(term.encode(errors="replace"), digest_size=5).digest()) >> 2 << PLACE_BITS + 2
