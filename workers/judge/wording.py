"""A statement as a row of words, each with what can be told of it without the other statement."""

import re
import unicodedata
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, lru_cache
from itertools import chain
from math import log10

from memoryapp.core import languages
from memoryapp.core.text import UNSPACED, UNSPACED_RUN, terms
from workers.judge import lexicon

_LETTERS = rf"[^\W{UNSPACED}]+"
# A sign, a currency and the punctuation within a number or an identifier are part of the word.
WORD = re.compile(
    rf"(?:(?<![^\s(`])[-+#@~./]+)?[$€£¥]?{_LETTERS}(?:(?:[-+./:@'’=]+|(?<=\d),(?=\d)){_LETTERS})*(?:\+\+|[#%])?"
    rf"|[{UNSPACED}]|[,.;:!?。、<>$€£¥]"
)
RESOLVED_DATE = re.compile(r" \(\d{4}(?:-\d\d){0,2}(?: – [\d-]+)?\)")  # the words beside it tell past from future
CUES = (lexicon.DENYING, lexicon.CHANGED, lexicon.LEAVING, lexicon.FUTURE, lexicon.PAST, lexicon.ADDING)
DENIAL = CUES.index(lexicon.DENYING)
RARE = 0.4  # once in 5,000 words of English
FUNCTION_WORDS = frozenset[str]().union(*languages.FUNCTION_WORDS.values(), "的了是在我们都要请把个一")


class Shape(IntEnum):
    PLAIN = 0
    MARK = 1
    UNSPACED = 2
    NAME = 3
    IDENTIFIER = 4
    DAY = 5
    NUMBER = 6
    CLOCK = 7
    MONEY = 8


_SHAPES = {
    Shape.MONEY: re.compile(r"[-+]?[$€£¥]"),
    Shape.MARK: re.compile(r"\W$"),
    Shape.CLOCK: re.compile(r"\d\d?(?::\d\d|[ap]m|h)(?:[ap]m)?$|(?:noon|midnight)$"),
    Shape.NUMBER: re.compile(r"[-+v]?\d"),
    Shape.UNSPACED: re.compile(f"[{UNSPACED}]"),
    Shape.IDENTIFIER: re.compile(r"\W|.*[\d_./@=+#]"),
}


@dataclass(frozen=True, slots=True)
class Word:
    written: str
    plain: str  # in lower case, without apostrophes
    stem: str
    shape: Shape
    rarity: float  # from 0, for a function word, to 1
    cues: tuple[bool, ...]  # which of CUES it is part of
    scopes: tuple[bool, ...]  # which of them stand before it in its clause
    sentence: int

    @property
    def is_value(self) -> bool:
        return self.shape >= Shape.IDENTIFIER


class Wording:
    def __init__(self, text: str) -> None:
        self.words = words_of(text)
        spaced = (word for word in self.words if word.shape != Shape.UNSPACED)
        self.terms = [word for word in spaced if word.rarity and word.plain not in lexicon.EMPTY]
        pairs = [pair for run in UNSPACED_RUN.findall(text) for pair in terms(run)]
        self.rarities = {word.stem: word.rarity for word in self.terms} | dict.fromkeys(pairs, 0.5)
        self.stems, self.denies = frozenset(self.rarities), any(word.cues[DENIAL] for word in self.words)
        self.values = frozenset(word.stem for word in self.terms if word.is_value)
        self.names = frozenset(word.stem for word in self.terms if word.shape in (Shape.NAME, Shape.IDENTIFIER))
        self.left, self.denied = (
            frozenset(word.stem for word in self.terms if word.scopes[CUES.index(cue)] and word.rarity >= RARE)
            for cue in (lexicon.LEAVING, lexicon.DENYING)
        )
        self.measures = frozenset(chain.from_iterable(map(_measures, self.words, [*self.words[1:], *self.words[:1]])))

    def overlap(self, other: "Wording") -> float:
        """Returns the share of the shorter one's words that both have, with rare words counting for more."""
        shared = sum(rarity for stem, rarity in self.rarities.items() if stem in other.stems)
        return shared / (min(sum(self.rarities.values()), sum(other.rarities.values())) or 1)

    def is_edit_of(self, other: "Wording") -> bool:
        """Tells whether it has the other's very words, but for one or two, a denial or a rare word at the end."""
        old, new = ([w for w in its.words if w.shape != Shape.MARK and not w.cues[DENIAL]] for its in (other, self))
        if changed := sum(first.stem != second.stem for first, second in zip(old, new, strict=False)):
            return changed <= 2 and len(old) == len(new)
        return self.denies != other.denies or any(word.rarity >= RARE for word in new[len(old) :])


@lru_cache(maxsize=10_000)
def wording_of(text: str) -> Wording:
    """An entry is a candidate in batch after batch."""
    return Wording(text)


def words_of(text: str) -> list[Word]:
    text = RESOLVED_DATE.sub("", unicodedata.normalize("NFKC", text))
    cued, days = [_covered(cue, text) for cue in CUES], _covered(lexicon.CALENDAR, text)
    words: list[Word] = []
    sentence, scopes = 0, (False,) * len(CUES)
    for found in WORD.finditer(text):
        written, cues = found[0], tuple(found.start() in covered for covered in cued)
        plain = re.sub("['’]", "", written.casefold())
        base = re.sub(r"['’](?:s|m|ve|re|d|ll)?|^0(?=\d:)", "", lexicon.NUMBERS.get(plain, written.casefold()))
        is_inner = bool(words) and words[-1].written not in ".!?:。"
        is_name = written[0].isupper() and base != "i" and (is_inner or not written.istitle())
        shape = Shape.DAY if found.start() in days else _shape(base, is_name)
        words.append(Word(written, plain, languages.stem(base), shape, _rarity(base, shape), cues, scopes, sentence))
        is_over = shape == Shape.MARK or plain == "but"
        scopes = tuple((scope or cue) and not is_over for scope, cue in zip(scopes, cues, strict=True))
        sentence += written in ".!?;。"
    return words


def is_english(text: str) -> bool:
    """Whether an English embedding model can read it."""
    words = re.findall(r"[^\W\d_]+", text.casefold())
    is_latin = 2 * sum(not word.isascii() for word in words) < len(words)
    return is_latin and languages.language_of(words) == languages.ENGLISH


def _measures(word: Word, following: Word) -> tuple[str, ...]:
    """Returns what a value may measure. A number without a unit of time can be anything."""
    if word.shape == Shape.NUMBER:
        return ("duration",) if lexicon.DURATION.match(following.plain) else ("duration", "moment", "money")
    return {Shape.CLOCK: ("moment",), Shape.DAY: ("moment",), Shape.MONEY: ("money",)}.get(word.shape, ())


def _covered(cue: re.Pattern[str], text: str) -> set[int]:
    return {at for found in cue.finditer(text) for at in range(*found.span())}


def _shape(word: str, is_name: bool) -> Shape:
    return next((shape for shape, form in _SHAPES.items() if form.match(word)), Shape.NAME if is_name else Shape.PLAIN)


def _rarity(word: str, shape: Shape) -> float:
    if shape == Shape.MARK or word in FUNCTION_WORDS:
        return 0
    if shape == Shape.UNSPACED:
        return 0.5
    return min(1, max(0.1, (-log10(_frequencies().get(word, 1e-6)) - 2.5) / 3))


@cache
def _frequencies() -> dict[str, float]:
    import wordfreq  # slow to load

    return wordfreq.get_frequency_dict("en", "small")
