"""Whether quotes bear a claim out, and whose words it rests on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from memoryapp.core.enums import Trust
from memoryapp.core.sentences import STATEMENT_END
from memoryapp.core.text import tokens
from memoryapp.core.transcripts import Role
from workers.claims import placeholders
from workers.claims.literals import first_unsupported
from workers.claims.topics import shared, telling_words, weight

LEAST_IN_COMMON = 0.25  # of the telling words of a claim or of its quotes, whichever has fewer
TRUST = {
    Role.HUMAN: Trust.PERSON,
    Role.COMMAND: Trust.PERSON,
    Role.DOCUMENT: Trust.PERSON,
    Role.TOOL_RESULT: Trust.TOOL,
    Role.TOOL_CALL: Trust.AGENT,
    Role.AGENT: Trust.AGENT,
    Role.OUTSIDE: Trust.OUTSIDE,
}
CALLING = (Role.TOOL_CALL, Role.COMMAND, Role.HUMAN, Role.DOCUMENT)  # where a real command stands


@dataclass(frozen=True)
class Quoted:
    turn: int
    role: Role
    text: str
    dates: str  # what its "tomorrow" means, since a model may have worked that out by itself, and got it right

    @property
    def trust(self) -> Trust:
        return TRUST[self.role]


@dataclass(frozen=True)
class Support:
    """A claim's text and episodes, to be held against any of its quotes."""

    wordings: tuple[str, ...]
    title: str
    names: str  # of the project and the speakers, which a claim may use without a quote

    def first_unsupported(self, quotes: Sequence[Quoted]) -> str:
        """Returns the first command, flag, path or number that these quotes lack; empty if they hold them all."""
        fitted = self._fitted(quotes)
        evidence = " ".join([*(quote.text for quote in quotes), self.title, self.names])
        dates = " ".join(quote.dates for quote in quotes)
        wordings = [placeholders.without(wording, fitted) for wording in self.wordings]
        return first_unsupported(wordings, evidence) and first_unsupported(wordings, f"{evidence} {dates}")

    def is_on_topic(self, quotes: Sequence[Quoted]) -> bool:
        """Tells whether the quotes are about the same thing, or else any real quote would lend its trust to a claim."""
        whole, *quoted = (" ".join(text.casefold().split()) for text in (self._whole, *(q.text for q in quotes)))
        # A copy, or a part of one, needs no telling word: "I use they/them" has none.
        is_part = set(tokens(whole)) <= set(tokens(" ".join([self.names, *quoted])))
        if is_part or all(quote in whole for quote in quoted) or self._names_a_call(quotes):
            return True
        shown = self._words(_joined(quotes))
        said = self._said - (telling_words(self.title) - shown)
        fewer = min(weight(said), weight(shown))
        return weight(shared(said, shown)) >= max(LEAST_IN_COMMON * fewer, min(fewer, 1), 0.5)

    def trust(self, quotes: Sequence[Quoted]) -> Trust:
        """Returns the highest trust whose quotes are enough, so that a supporting quote lowers nothing."""
        weakest, *stronger = sorted({quote.trust for quote in quotes})
        for level in reversed(stronger):
            own = [quote for quote in quotes if quote.trust >= level]
            others = [quote for quote in quotes if quote.trust < level]
            if not self.first_unsupported(own) and self.is_on_topic(own) and not self._needs(own, others):
                return level
        return weakest

    def is_only_agreed_to(self, own: Sequence[Quoted], proposal: str) -> bool:
        """Tells whether most of the claim was in a proposal, to which these quotes add no word that the claim has."""
        given = shared(self._said, self._words(_joined(own)))
        proposed = shared(self._said, self._words(proposal))
        return given <= proposed and weight(proposed - given) > weight(given)

    def _needs(self, own: Sequence[Quoted], others: Sequence[Quoted]) -> bool:
        """Tells whether some of the claim's substance is only in the other quotes."""
        given = shared(self._said, self._words(_joined(own)))
        borrowed = shared(self._said - given, self._words(_joined(others)))
        outside = [quote for quote in others if quote.trust == Trust.OUTSIDE]
        if not given or shared(borrowed, self._words(_joined(outside))):
            return True
        last = max(quote.turn for quote in own)
        if self.is_only_agreed_to(own, _joined([quote for quote in others if quote.turn < last])):
            return True
        statements = (self._words(part) for wording in self.wordings for part in STATEMENT_END.split(wording))
        return any(not words & given and weight(words & borrowed) >= max(weight(words) / 2, 2) for words in statements)

    def _fitted(self, quotes: Sequence[Quoted]) -> list[str]:
        calls = [quote.text for quote in quotes if quote.role in CALLING]
        return [template for wording in self.wordings for template in placeholders.fitted(wording, calls)]

    def _names_a_call(self, quotes: Sequence[Quoted]) -> bool:
        """Tells whether it gives a command that was quoted, whose purpose no call could spell out."""
        calls = " ".join(quote.text for quote in quotes if quote.role in (Role.TOOL_CALL, Role.COMMAND))
        copied = (code for code in placeholders.CODE.findall(self._whole) if code in calls)
        return any(" " in code.strip() for code in (*copied, *self._fitted(quotes)))

    def _words(self, text: str) -> set[str]:
        return telling_words(text) - self._name_words

    @cached_property
    def _whole(self) -> str:
        return " ".join(self.wordings)

    @cached_property
    def _said(self) -> set[str]:
        return self._words(self._whole)

    @cached_property
    def _name_words(self) -> set[str]:
        return telling_words(self.names)


def _joined(quotes: Sequence[Quoted]) -> str:
    return " ".join(quote.text for quote in quotes)
