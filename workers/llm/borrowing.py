"""Details that a model carried from one session of a request to another, where they would outlive their own.

One everyday word proves nothing, since a model words things in its own way. A name or another rare word does, and so do
two words that stand together both in the model's text and in what someone typed.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from memoryapp.core.languages import common_words, stem
from memoryapp.core.rare_words import WORD, rare_words
from workers.claims.topics import FILLERS, HAN, UNSPACED_FILLERS

APART = 2  # telling words, at most, from one of a pair to the other
HAN_PAIR = re.compile(f"(?=([{HAN}]{{2}}))")


class Borrowing:
    def __init__(self, typed: Iterable[str], briefing: str) -> None:
        """`typed` is what people wrote in the request. What `briefing` says has its own evidence in the store."""
        self._typed, self._known = list(typed), briefing.casefold()
        self._rare: dict[str, set[str]] = {}  # by typed text; found only where needed, since that is slow

    def detail_in(self, text: str, is_own: Callable[[str], bool]) -> str:
        """Returns the first typed detail that the text has and its own session lacks; empty if there is none."""

        def lacks(word: str) -> bool:
            root = stem(word.casefold()).removesuffix("i")  # as "happy" has the stem "happi"
            return not is_own(root if root in word.casefold() else word)

        for word in re.findall(WORD, text):
            if word in self._words and word.casefold() not in self._known and lacks(word) and self._is_rare(word):
                return str(word)
        for pair in _pairs(text):
            if _stems(pair) in self._pairs and all(map(lacks, pair)):
                return " ".join(pair)
        # A Chinese name has no capital, and its characters may be common ones. Together they are no common word.
        for name in HAN_PAIR.findall(UNSPACED_FILLERS.sub(" ", text)):
            is_typed = name not in self._known and any(name in typed for typed in self._typed)
            if is_typed and not any(map(is_own, name)) and name not in common_words()["zh"]:
                return str(name)
        return ""

    def _is_rare(self, word: str) -> bool:
        holding = [text for text in self._typed if word in text]
        self._rare |= {text: rare_words(text) for text in holding if text not in self._rare}
        return any(word in self._rare[text] for text in holding)

    @cached_property
    def _words(self) -> set[str]:
        return {word for text in self._typed for word in re.findall(WORD, text)}

    @cached_property
    def _pairs(self) -> set[frozenset[str]]:
        typed = {_stems(pair) for text in self._typed for pair in _pairs(text)}
        return typed.difference(map(_stems, _pairs(self._known)))


def _pairs(text: str) -> Iterator[tuple[str, str]]:
    words = [word for word in re.findall(WORD, text.casefold()) if word not in FILLERS]
    return ((word, later) for at, word in enumerate(words, 1) for later in words[at : at + APART] if later != word)


def _stems(pair: tuple[str, str]) -> frozenset[str]:
    return frozenset(map(stem, pair))
