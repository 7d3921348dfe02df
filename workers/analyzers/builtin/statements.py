"""Claims from what people said and wrote: preferences, rules, corrections, decisions and facts."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from memoryapp.core.enums import LONGEST_TEXT, Kind
from memoryapp.core.transcripts import MEMORY_MARKER, Role, Transcript, Turn
from workers.analyzers.builtin import cues, languages
from workers.analyzers.builtin.changes import is_update, old_value
from workers.analyzers.builtin.classifier import Label, judge_closely
from workers.analyzers.builtin.context import Context
from workers.analyzers.builtin.runs import Run
from workers.analyzers.builtin.selection import IDENTIFIER, Thought, thoughts
from workers.analyzers.builtin.sentences import own_words, paragraphs
from workers.analyzers.builtin.settings import WRITTEN, Setting, is_licence, settings
from workers.analyzers.builtin.shell import main_command
from workers.analyzers.builtin.subjects import place
from workers.analyzers.builtin.wording import bare, leans_back, speaks_of_self, tidy
from workers.claims.claim import Claim, Hints, Quote
from workers.claims.verifier import SHORTEST_QUOTE

PARALLEL_TURNS = 20  # how far a result may lie from its call
FEWEST_EMBEDDED, CHARACTERS_PER_EMBEDDING = 6, 20_000  # so that time grows no faster than the transcript
DATED = re.compile(r"^\d{4}-\d\d-\d\d\s*[:—–-]\s+")
KINDS = {
    Label.PREFERENCE: Kind.PREFERENCE,
    Label.STYLE: Kind.READING_STYLE,
    Label.SOURCE: Kind.TRUSTED_SOURCE,
    Label.ROUTINE: Kind.QUESTION_PATTERN,
    Label.DECISION: Kind.DECISION,
    Label.FACT: Kind.FACT,
    Label.LESSON: Kind.LESSON,
}


def statements(transcript: Transcript, runs: list[Run]) -> Iterator[Claim]:
    turns = transcript.turns
    if is_licence(turns):
        return
    spoken = list(settings(turns))
    said = [(number, setting, each) for number, setting in spoken for each in _paragraphs(turns[number])]
    times = Counter(bare(sentence) for _, _, sentences in said for sentence in sentences)
    most = FEWEST_EMBEDDED + sum(len(turn.text) for turn in turns) // CHARACTERS_PER_EMBEDDING
    verdicts = judge_closely(times, most)
    context = Context(transcript, runs)
    answers = {number: answer for number, _ in spoken if (answer := context.bare_answer(number))}
    yield from answers.values()
    for number, setting, sentences in said:
        if number in answers:
            continue
        for thought in thoughts(sentences, setting, verdicts):
            claim = _claim(thought, setting, turns[number], number, transcript.person)
            if setting == Setting.REFUSAL:
                claim = _with_refused_command(claim, turns, number)
            if times[bare(thought.parts[0])] > 1:  # the person had to say it again
                claim = replace(claim, hints=replace(claim.hints, worth=min(1, claim.hints.worth + 0.2)))
            named = claim if setting in WRITTEN else context.completed(claim, thought, number)
            speaker = turns[number].speaker or transcript.person
            # "I" means nothing to whoever reads the entry.
            if named and speaker and (speaks_of_self(claim.text) or (claim.attribute and claim.subject == speaker)):
                named = replace(named, text=f"{speaker}: {named.text}")
            if named and _is_whole(named):
                yield named


def _paragraphs(turn: Turn) -> Iterator[list[str]]:
    for sentences in paragraphs(turn.text if turn.role == Role.DOCUMENT else own_words(turn.text)):
        yield [DATED.sub("", sentence) for sentence in sentences]


def _claim(thought: Thought, setting: Setting, turn: Turn, number: int, person: str) -> Claim:
    parts, said = thought.parts, " ".join(map(bare, thought.parts))
    kind = _kind(thought, said, setting)
    subject, attribute = place(said, kind, turn.speaker or person)
    hints = Hints(
        worth=round(
            0.25 + 0.5 * thought.verdict.lasting + 0.15 * (kind == Kind.DECISION or setting == Setting.REFUSAL), 2
        ),
        is_update=not thought.is_hearsay and is_update(" ".join(parts), turn.text),
        replaces=old_value(said),
        is_tentative=thought.is_hearsay,
        is_global=kind in (Kind.READING_STYLE, Kind.TRUSTED_SOURCE) or bool(cues.EVERYWHERE.search(said)),
    )
    # A full-width stop may have no space after it, and such sentences are quoted one by one.
    quoted = [" ".join(parts)] if " ".join(parts) in " ".join(turn.text.split()) else parts
    quotes = tuple(Quote(number, each) for each in quoted)
    return Claim(kind, _joined(parts), quotes, subject, attribute, hints=hints)


def _joined(parts: list[str]) -> str:
    """A word or two that only name the matter are a heading for what follows."""
    first, *rest = map(tidy, parts)
    is_heading = rest and IDENTIFIER.search(first) and " " not in first
    return " ".join([f"{first.rstrip('.')}:" if is_heading else first, *rest])


def _kind(thought: Thought, said: str, setting: Setting) -> Kind:
    if thought.is_hearsay:
        return Kind.FACT
    kind = KINDS[thought.verdict.best]
    if kind == Kind.PREFERENCE and cues.RESPONSIBLE.search(said):
        return Kind.FACT
    if kind == Kind.PREFERENCE and cues.SOURCE.search(said):
        return Kind.TRUSTED_SOURCE
    if kind != Kind.TRUSTED_SOURCE and cues.DECISION.search(said):
        return Kind.DECISION
    # A rule that binds everyone is no one person's preference.
    if kind == Kind.READING_STYLE and languages.is_english(said) and not cues.STYLE.search(said):
        kind = kind if speaks_of_self(said) else Kind.PREFERENCE
    is_shared = setting in WRITTEN or cues.TEAM.search(said)
    return Kind.DECISION if kind == Kind.PREFERENCE and is_shared and not speaks_of_self(said) else kind


def _is_whole(claim: Claim) -> bool:
    return len(claim.text) <= LONGEST_TEXT and all(len(each.text.strip()) >= SHORTEST_QUOTE for each in claim.quotes)


def _with_refused_command(claim: Claim, turns: list[Turn], number: int) -> Claim:
    """Two words typed at a prompt mean little without the command that they stopped."""
    nearby = range(number - 2, max(-1, number - PARALLEL_TURNS), -1)
    calls = [each for each in nearby if turns[each].role == Role.TOOL_CALL and MEMORY_MARKER not in turns[each].text]
    call = next((each for each in calls if turns[each].call_id == turns[number - 1].call_id), -1)
    command = main_command(turns[call].text) if call >= 0 else None
    if not command or not re.match(r"use\b", claim.text, re.IGNORECASE) or leans_back(claim.text):
        return claim
    text = f"{claim.text.removesuffix('.')} (in place of `{command.text}`)."
    return replace(claim, text=text, quotes=(*claim.quotes, Quote(call, command.text)))
