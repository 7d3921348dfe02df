"""Claims from what people said and wrote: preferences, rules, corrections, decisions and facts."""

import re
from collections.abc import Iterator
from dataclasses import replace

from memoryapp.core.enums import Kind
from memoryapp.core.transcripts import MEMORY_MARKER, Role, Transcript, Turn
from workers.analyzers.builtin.classifier import classify
from workers.analyzers.builtin.sentences import BULLET, DENIAL, Sentence, lead_of, sentences_in
from workers.analyzers.builtin.thoughts import starts_a_persona, thoughts
from workers.analyzers.builtin.wording import speaks_of_self
from workers.claims.claim import Claim, Quote
from workers.claims.verifier import is_too_short

CODING_BAR = 0.35  # odds run low on developers' words; this gives a little under one change a session
NEAR_MISS = 0.6  # from this share of the bar upwards, a store's reviewers may have shown that they want it
LICENCE = re.compile(r"permission is hereby granted|without warrant(?:y|ies)|redistribution and use in", re.IGNORECASE)


def statements(transcript: Transcript, is_coding: bool) -> Iterator[Claim]:
    turns, written = transcript.turns, list(_written(transcript.turns))
    if any(turn.role == Role.DOCUMENT and LICENCE.search(" ".join(turn.text.split())) for turn in turns):
        return
    total, masked = sum(len(sentences) for _, _, sentences in written), set[str]()
    for number, above, sentences in written:
        turn, verdicts = turns[number], classify(sentences)
        is_typed = turn.role == Role.HUMAN
        bar = CODING_BAR if is_typed and is_coding else _bar(turn.role, total)
        if is_typed and starts_a_persona(sentences, verdicts):
            masked.add(turn.speaker)
        for thought in thoughts(sentences, verdicts):
            is_theirs = turn.speaker in masked and (thought.verdict.label == "persona" or speaks_of_self(thought.text))
            if is_theirs or thought.odds < bar * (NEAR_MISS if is_typed else 1):
                continue
            first, last = thought.sentences[0], thought.sentences[-1]
            quotes = [Quote(number, turn.text[first.start : last.end])]
            quotes += [Quote(number if lead in " ".join(turn.text.split()) else above, lead) for lead in first.leads]
            if usable := tuple(quote for quote in quotes if not is_too_short(quote.text)):
                claim = thought.as_claim(turn.speaker or transcript.person, usable)
                # A rule in a document binds everyone.
                is_shared = not is_typed and claim.kind == Kind.PREFERENCE and not speaks_of_self(claim.text)
                hints = replace(claim.hints, is_doubtful=thought.odds < bar)
                yield replace(claim, kind=Kind.DECISION if is_shared else claim.kind, hints=hints)


def _bar(role: Role, sentences: int) -> float:
    """Returns the least odds for an entry. The more is said, the more sentences look lasting by chance."""
    ratio = max(1, sentences**0.5 / 4) if role == Role.HUMAN else max(0.3, sentences / 40)  # notes are meant to last
    return float(min(0.9, ratio / (1 + ratio)))


def _written(turns: list[Turn]) -> Iterator[tuple[int, int, list[Sentence]]]:
    """Yields each turn that a person wrote: its number, that of the turn above its list, and its sentences."""
    above, ban, ban_level = 0, 0, 0  # a heading such as "Never" holds for every list until the next of its level
    for number, turn in enumerate(turns):
        is_item = turn.role == Role.DOCUMENT and BULLET.match(turn.text)  # in a document each is a turn of its own
        level = len(turn.text) - len(turn.text.lstrip("#")) if turn.role == Role.DOCUMENT else 0
        if level and (level <= ban_level or not ban_level):
            ban, ban_level = number, level if DENIAL.search(turn.text) else 0
        above = above if is_item and turns[above].role == Role.DOCUMENT else number
        if is_item and ban_level and not DENIAL.search(lead_of(turns[above].text, is_above_list=True)):
            above = ban
        # On a subagent's thread the "person" is the agent that started it.
        if turn.role in (Role.HUMAN, Role.DOCUMENT) and not turn.thread and MEMORY_MARKER not in turn.text:
            is_led = above < number and not BULLET.match(head := turns[above].text) and MEMORY_MARKER not in head
            yield number, above, sentences_in(turn.text, lead_of(head, is_above_list=True) if is_led else "")
