"""Groups a message's sentences into thoughts, each of which could be an entry."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memoryapp.core.enums import Kind
from memoryapp.core.prompt_injection import TO_AN_AGENT
from workers.analyzers.builtin.classifier import LABELS, Verdict
from workers.analyzers.builtin.sentences import Sentence
from workers.analyzers.builtin.wording import closed, is_to_be_remembered, speaks_of_self, stands_alone, tidy
from workers.claims.claim import Claim, Hints, Quote

LONGEST_RUN, LONGEST_THOUGHT = 360, 440  # characters, which leaves room for a name and dates
ASKED_FOR = 1.0  # the odds of what someone asked to have remembered; the classifier's stay below
EVERYWHERE = re.compile(r"\b(?:all|every|any) (?:of )?(?:my |our )?(?:project|repo)", re.IGNORECASE)


@dataclass(frozen=True)
class Thought:
    sentences: Sequence[Sentence]
    verdict: Verdict  # of the sentence that earned it its place
    odds: float

    @property
    def text(self) -> str:
        first, *rest = self.sentences
        return " ".join(filter(None, [tidy(first.lead + first.text), *(closed(sentence.text) for sentence in rest)]))

    def as_claim(self, speaker: str, quotes: tuple[Quote, ...] = ()) -> Claim:
        text, kind = self.text, LABELS[self.verdict.label]
        is_hearsay = self.verdict.label == "hearsay" and self.odds < ASKED_FOR
        hints = Hints(
            worth=round(self.odds, 2),
            is_update=self.verdict.is_update > 0.5 and not is_hearsay,
            is_tentative=is_hearsay,
            is_global=kind in (Kind.READING_STYLE, Kind.TRUSTED_SOURCE) or bool(EVERYWHERE.search(text)),
        )
        if not (speaker and speaks_of_self(text)):
            return Claim(kind, text, quotes, hints=hints)
        # "I" means nothing to whoever reads the entry.
        return Claim(kind, f"{speaker}: {text}", quotes, speaker if kind == Kind.FACT else "", hints=hints)


def thoughts(sentences: Sequence[Sentence], verdicts: Sequence[Verdict]) -> Iterator[Thought]:
    """Yields the thoughts that can stand alone, however likely each is to last."""
    odds = [
        ASKED_FOR if is_to_be_remembered(sentence.lead + sentence.text) else min(verdict.lasts, 0.99)
        for sentence, verdict in zip(sentences, verdicts, strict=True)
    ]
    groups: list[list[int]] = []
    for at, sentence in enumerate(sentences):
        first = sentences[groups[-1][0]] if groups else None
        fits = first and first.paragraph == sentence.paragraph and sentence.end - first.start <= LONGEST_RUN
        if fits and (verdicts[at].goes_on > 0.5 or (odds[at] > 0.5 and not stands_alone(tidy(sentence.text)))):
            groups[-1].append(at)
        else:
            groups.append([at])
    for group in groups:
        # A reaction may open a thought, and what it points at is not needed for the rest.
        while len(group) > 1 and not stands_alone(Thought([sentences[at] for at in group], verdicts[0], 0).text):
            group.pop(0)
        best = max(group, key=odds.__getitem__)
        thought = Thought([sentences[at] for at in group], verdicts[best], odds[best])
        if _may_be_kept(thought):
            yield thought


def starts_a_persona(sentences: Sequence[Sentence], verdicts: Sequence[Verdict]) -> bool:
    """Tells whether a guest or a role-play begins in this message, so that "I" is no longer the speaker."""
    pairs = zip(sentences, verdicts, strict=True)
    return any(its.label == "persona" and its.lasts > 0.3 and not is_to_be_remembered(said.text) for said, its in pairs)


def _may_be_kept(thought: Thought) -> bool:
    text, said = thought.text, thought.sentences[0].text
    told = re.sub(r"^\w+ \w+[,:] ", "", text) if thought.verdict.is_update > 0.5 else text  # after "forget that,"
    is_whole = (stands_alone(text, said) or stands_alone(told)) and not text.endswith((":", "："))
    return is_whole and len(text) <= LONGEST_THOUGHT and "[REDACTED" not in text and not TO_AN_AGENT.search(text)
