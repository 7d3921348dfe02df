"""Names that a model carried from one session of a request to another, where they would outlive their own."""

import re
from collections.abc import Callable, Iterable

from memoryapp.core.rare_words import WORD, is_name_at, rare_words


class Borrowing:
    def __init__(self, typed: Iterable[str], briefing: str) -> None:
        """`typed` is what people wrote in the request. A name in `briefing` has evidence of its own in the store."""
        known = briefing.casefold()
        self._names = {name for text in typed for name in _names_in(text) if name.casefold() not in known}

    def name_in(self, text: str, is_own: Callable[[str], bool]) -> str:
        """Returns the first of those names that the text has and its own session lacks; empty if there is none."""
        return next((word for word in re.findall(WORD, text) if word in self._names and not is_own(word)), "")


def _names_in(text: str) -> set[str]:
    capitalised = {word[0] for word in re.finditer(WORD, text) if is_name_at(text, *word.span())}
    return capitalised and capitalised & rare_words(text)
