"""Finds the clauses that ask not to be remembered, with a linear model that `workers.training.off_record` fits.

It reads every typed turn before that is stored, so it is plain Python over whole numbers, and needs no other model.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, Self

from memoryapp.core.text import UNSPACED, word_runs

WEIGHTS = Path(__file__).with_name("request_weights.json")
# Compiled on first use, since a cold recall loads this module.
NOT_SAID = r"(?ms)```.*?(?:```|\Z)|`[^`\n]*`|(?<!\d)\"[^\"\n]*\"|“[^“”\n]*”|^ *>[^\n]*"
WORD = rf"[^\W{UNSPACED}]+|[{UNSPACED}█]"
SIGNS = {code: " " for code in range(128) if not chr(code).isalnum() and chr(code) != "_"}
CLAUSE_END = r"([.!?;:,](?!\w| dass | was ich )|[\n()\[\]—–。！？；：，]| - | (?:but|because|and(?! me\b)) )"
NEAR = 10  # words on either side of a cue, beyond which nothing bears on it
PAIRED = 5  # how far apart two classes may stand and still count as a pair
MARGIN = 0.5  # that the mean weight must exceed, since real talk has far fewer requests than the examples do
REMEMBER = "keep/remember"  # a class of words
Weights = dict[str, list[int]]  # by feature


class Reach(StrEnum):
    """What a request points at."""

    THIS = "this"  # the rest of its turn, or either side if it stands alone
    THAT = "that"  # what comes before it, in its turn or else in the last
    EARLIER = "earlier"
    NEXT = "next"
    WHOLE = "whole"


class Clause(NamedTuple):
    words: list[str]
    end: str  # "?" or "." if it ends a sentence, and otherwise ","


@dataclass(frozen=True)
class Classifier:
    classes: dict[str, str]  # of words that play one part, as "family/class"; any other word is "x"
    cues: frozenset[str]  # every request has one of these words,
    weak_cues: frozenset[str]  # or one of these
    refusals: frozenset[str]  # with one of these, such as "not" or "out"
    asks: Weights  # for a request in a chat, and for one beside tools
    reaches: Weights  # for each reach

    @classmethod
    def of(cls, groups: dict[str, str], asks: Weights, reaches: Weights) -> Self:
        """`groups` has the words of each class. Its name ends in "!" for cues, "?" for weak ones, "+" for refusals."""
        names = {word: name for name, words in groups.items() for word in words.split()}
        cues, weak, refusals = (frozenset(word for word in names if names[word].endswith(mark)) for mark in "!?+")
        return cls({word: name.rstrip("!?+") for word, name in names.items()}, cues, weak, refusals, asks, reaches)

    def requests(self, said: list[Clause], has_tools: bool) -> Iterator[tuple[int, Reach]]:
        """Yields the place and reach of each request. Beside tools, a bare "don't save this" is about the work."""
        for place, found in groupby(self.candidates(said), key=lambda candidate: candidate[0]):
            asking = [features for _, features in found if self._is_request(features, has_tools)]
            for features in asking or self._by_itself(said, place, has_tools):
                yield place, self._reach(features)

    def _by_itself(self, said: list[Clause], place: int, has_tools: bool) -> Iterator[list[str]]:
        """Reads a request apart from its neighbours, which can be about anything and must not outvote it.

        It keeps the clause that leads into it ("he said, ..."). If it runs on, it has to be as plain as beside tools.
        """
        own, after = said[place], said[place + 1 : place + 2]
        runs_into_question = own.end == "," and after and after[0].end == "?"
        if own.end == "?" or (runs_into_question and REMEMBER in self._classes(own.words)):
            return  # "don't remember that, is it new?" is a recollection
        lead = [clause for clause in said[max(place - 1, 0) : place] if clause.end == ","]
        for at, features in self.candidates([*lead, Clause(own.words, ".")]):
            if at == len(lead) and self._is_request(features, has_tools or own.end == ","):
                yield features

    def _is_request(self, features: list[str], has_tools: bool) -> bool:
        in_chat, beside_tools = (score > MARGIN * len(features) for score in _scores(self.asks, features))
        return in_chat and (beside_tools or not has_tools)

    def _reach(self, features: list[str]) -> Reach:
        return max(zip(_scores(self.reaches, features), Reach, strict=True))[1]

    def clauses(self, text: str) -> list[Clause]:
        """Splits a turn that has a cue. Code and quotations are not the person's own words, and are blanked."""
        text = text.casefold()
        if not self._cues_in(_words(text)):
            return []
        parts = re.split(CLAUSE_END, re.sub(NOT_SAID, "██", text) + "\n")
        ends = ("?" if end in "?？" else "." if end in ".!\n。！" else "," for end in parts[1::2])
        said = (Clause(_words(part), end) for part, end in zip(parts[::2], ends, strict=False))
        return [clause for clause in said if clause.words]

    def candidates(self, said: list[Clause]) -> Iterator[tuple[int, list[str]]]:
        """Yields the place and the features of each clause that has a cue."""
        edge = Clause([], ".")
        for place, (before, own, after) in enumerate(zip([edge, *said], said, [*said[1:], edge], strict=False)):
            cues, read_to = self._cues_in(own.words), 0
            for at, word in enumerate(own.words if cues else ()):
                if word in cues and at >= read_to:  # dictated talk can run on past one cue to another
                    read_to = at + NEAR + 1
                    features = [
                        *self._own(own.words[max(at - NEAR, 0) : read_to], own.end),
                        *self._beside(f"<{before.end}", before),
                        *self._beside(f">{own.end}", after),
                    ]
                    yield place, list(dict.fromkeys(features))

    def _cues_in(self, words: list[str]) -> frozenset[str]:
        cues = self.cues.intersection(words)
        return cues if self.refusals.isdisjoint(words) else cues | self.weak_cues.intersection(words)

    def _own(self, words: list[str], end: str) -> Iterator[str]:
        classes = self._classes(words)
        families = [name.upper() for name, _ in groupby(name.partition("/")[0] for name in classes)]
        yield ""  # the bias
        yield from (f"#{count}" for count in range(sum(word not in self.classes for word in words)))
        yield from (f"'{word}" for word in words if word in self.classes)
        for names in ([name.rpartition("/")[2] for name in classes], families):
            yield f"={' '.join(names)}"
            yield from (" ".join(run) for length in (1, 2, 3) for run in word_runs(["^", *names, "$"], length))
            yield from (f"{name}~{later}" for at, name in enumerate(names, 1) for later in names[at : at + PAIRED])
        # "Forget" asks what "don't keep" does, and "don't forget" the opposite, which no sum over words can say.
        verb = "-" * ("NOT" in families) + next((name for name in families if name in ("KEEP", "KEPT", "ERASE")), "")
        yield from (f"{verb}:{name}" for name in (*classes, *families, f"^{families[0]}", end))

    def _beside(self, side: str, clause: Clause) -> list[str]:
        names = [name.rpartition("/")[2] for name in self._classes(clause.words[:NEAR])]
        return [side + name for name in (*names, clause.end, f"^{' '.join(names[:1])}", f"^{' '.join(names[:2])}")]

    def _classes(self, words: list[str]) -> list[str]:
        names = (self.classes.get(word, "x") for word in words)
        return [name for name, _ in groupby(name for name in names if name != "skip")]


@cache
def classifier() -> Classifier:
    stored = json.loads(WEIGHTS.read_bytes())
    return Classifier.of(stored["groups"], stored["asks"], stored["reaches"])


def _words(text: str) -> list[str]:
    return text.translate(SIGNS).split() if text.isascii() else re.findall(WORD, text)  # the first is far quicker


def _scores(weights: Weights, features: Iterable[str]) -> list[int]:
    return [sum(column) for column in zip(*filter(None, map(weights.get, features)), strict=True)]
