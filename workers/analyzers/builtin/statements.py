"""Claims from what people said and wrote: preferences, rules, corrections, decisions and facts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from memoryapp.core.enums import LONGEST_TEXT, Kind
from memoryapp.core.prompt_injection import TO_AN_AGENT
from memoryapp.core.transcripts import MEMORY_MARKER, Role, Transcript
from workers.analyzers.builtin.classifier import LABELS, Verdict, classify
from workers.analyzers.builtin.sentences import BULLET, Sentence, lead_of, sentences_in
from workers.analyzers.builtin.wording import is_to_be_remembered, speaks_of_self, stands_alone, tidy
from workers.claims.claim import Claim, Hints, Quote
from workers.claims.verifier import is_too_short

# The least odds that a thought lasts. Notes are handed in to be remembered; a long document mostly explains.
TALK, NOTES, MANUAL = 0.7, 0.3, 0.9
NEAR_MISS = 0.4  # from here up to the bar, a store's reviewers may have shown that they want it
LONGEST_NOTES = 40  # paragraphs
LONGEST_THOUGHT = 380  # characters, which leaves room for a name and dates
LICENCE = re.compile(r"permission is hereby granted|without warrant(?:y|ies)|redistribution and use in", re.IGNORECASE)
EVERYWHERE = re.compile(r"\b(?:all|every|any) (?:of )?(?:my |our )?(?:project|repo)", re.IGNORECASE)


@dataclass(frozen=True)
class Thought:
    """Neighbouring sentences that make one entry."""

    sentences: Sequence[Sentence]
    verdict: Verdict  # of the sentence that earned it its place
    odds: float

    @property
    def text(self) -> str:
        first, *rest = self.sentences
        return " ".join(filter(None, [tidy(first.lead + first.text), *(tidy(sentence.text) for sentence in rest)]))


def statements(transcript: Transcript) -> Iterator[Claim]:
    turns = transcript.turns
    if any(turn.role == Role.DOCUMENT and LICENCE.search(" ".join(turn.text.split())) for turn in turns):
        return
    above, lead = 0, ""  # in a document, each list item is a turn of its own
    for number, turn in enumerate(turns):
        is_item = turn.role == Role.DOCUMENT and BULLET.match(turn.text)
        if turn.role == Role.DOCUMENT and not is_item:
            above, lead = number, lead_of(turn.text)
        # On a subagent's thread the "person" is the agent that started it.
        is_written = turn.role in (Role.HUMAN, Role.DOCUMENT) and not turn.thread and MEMORY_MARKER not in turn.text
        if not is_written:
            continue
        bar = TALK if turn.role == Role.HUMAN else NOTES if len(turns) <= LONGEST_NOTES else MANUAL
        for thought in thoughts(sentences_in(turn.text, lead if is_item else "")):
            first, last = thought.sentences[0], thought.sentences[-1]
            quotes = [Quote(number, turn.text[first.start : last.end])]
            quotes += [Quote(above if is_item and words == lead else number, words) for words in first.leads]
            if thought.odds >= (NEAR_MISS if turn.role == Role.HUMAN else bar):
                claim = claim_of(thought, turn.speaker or transcript.person, turn.role == Role.DOCUMENT)
                hints = replace(claim.hints, is_doubtful=thought.odds < bar)
                yield replace(
                    claim, quotes=tuple(quote for quote in quotes if not is_too_short(quote.text)), hints=hints
                )


def thoughts(sentences: Sequence[Sentence], verdicts: Sequence[Verdict] = ()) -> Iterator[Thought]:
    """Groups a message's sentences into thoughts, and yields those that can stand alone."""
    verdicts = verdicts or classify(sentences)
    asked = [is_to_be_remembered(sentence.text) or is_to_be_remembered(sentence.lead) for sentence in sentences]
    odds = [1.0 if is_asked else min(verdict.lasts, 0.99) for is_asked, verdict in zip(asked, verdicts, strict=True)]
    groups: list[list[int]] = []
    for at, sentence in enumerate(sentences):
        group = groups[-1] if groups else []
        is_near = group and sentences[group[0]].paragraph == sentence.paragraph
        fits = is_near and sentence.end - sentences[group[0]].start <= LONGEST_THOUGHT
        if fits and (verdicts[at].goes_on > 0.5 or (odds[at] > 0.5 and not stands_alone(tidy(sentence.text)))):
            group.append(at)
        else:
            groups.append([at])
    for group in groups:
        best = max(group, key=odds.__getitem__)
        thought = Thought([sentences[at] for at in group], verdicts[best], odds[best])
        if _may_be_kept(thought):
            yield thought


def claim_of(thought: Thought, speaker: str, is_written: bool = False) -> Claim:
    """Returns the thought as a claim that has no quotes yet."""
    text, kind = thought.text, LABELS[thought.verdict.label]
    is_own = speaks_of_self(text)
    if kind == Kind.PREFERENCE and is_written and not is_own:
        kind = Kind.DECISION  # a rule in a document binds everyone
    is_hearsay = thought.verdict.label == "hearsay"
    hints = Hints(
        worth=round(thought.odds, 2),
        is_update=thought.verdict.is_update > 0.5 and not is_hearsay,
        is_tentative=is_hearsay,
        is_global=kind in (Kind.READING_STYLE, Kind.TRUSTED_SOURCE) or bool(EVERYWHERE.search(text)),
    )
    # "I" means nothing to whoever reads the entry.
    named = f"{speaker}: {text}"[:LONGEST_TEXT] if speaker and is_own else text
    return Claim(kind, named, (), speaker if is_own and kind == Kind.FACT else "", hints=hints)


def _may_be_kept(thought: Thought) -> bool:
    text = thought.text
    is_whole = stands_alone(text) and not text.endswith((":", "：")) and len(text) <= LONGEST_TEXT - 60
    return is_whole and "[REDACTED" not in text and not TO_AN_AGENT.search(text)
