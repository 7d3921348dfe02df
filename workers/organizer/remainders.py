"""What is left of an entry that says two things, when a claim overtakes only one of them."""

import re
from dataclasses import replace
from typing import Any

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import LONGEST_TEXT, Kind
from memoryapp.core.text import shorten
from workers.judge.lexicon import FIRST_PERSON
from workers.judge.wording import Shape, Wording

SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|[；。]")
JOINT = re.compile(rf"{SENTENCE_END.pattern}|,? (?:and|plus|och|samt) |，")
LEANING = re.compile(
    r"(?:it|its|that|this|they|those|these|he|she|so|because|otherwise|then|but|det|den|de|han|hon)\b|它|这|那|因为|所以",
    re.IGNORECASE,
)
FEWEST_TERMS = 3
FEWEST_IN_A_LESSON = 5
MOST_LESSONS = 3


def remainders(old: EntryState, claim: EntryState) -> list[EntryState]:
    """The old entry's clauses that stand alone and that the claim does not touch, word for word."""
    if old.kind == Kind.PROCEDURE:
        return _lessons(old, claim) if claim.kind == Kind.PROCEDURE else []
    parts = [part for part in JOINT.split(old.text) if part.strip()]
    if len(parts) < 2 or "`" in old.text:
        return []
    new, wordings = Wording(claim.text), [Wording(part) for part in parts]
    shared = [len(wording.stems & new.stems) for wording in wordings]
    overtaken = wordings[shared.index(max(shared))]
    if len(parts) > len(SENTENCE_END.split(old.text)) and not (overtaken.values or overtaken.names):
        return []  # the old value may lie in another part of its sentence
    kept = []
    for number, (part, wording) in enumerate(zip(parts, wordings, strict=True)):
        if shared[number] < min(2, max(shared)) and not wording.names & new.stems:
            whole = _completed(part, parts[number - 1] if number else "")
            kept += [_part_of(old, whole.strip(" ;."))] if _stands_alone(whole, old) else []
    return kept


def _completed(part: str, before: str) -> str:
    """Lends a second value the subject of the first: "the fee is 5 for members and 8 for guests"."""
    opening = re.match(r"(\D+ )\d", before) if part[0].isdigit() and before[-1:] not in ".!?" else None
    return opening[1] + part if opening else part


def _lessons(old: EntryState, claim: EntryState) -> list[EntryState]:
    """Keeps a replaced procedure's episodes as lessons, unless they name what has changed."""
    before = Wording(old.text)
    retired = (before.names | before.values) - Wording(claim.text).stems
    lessons = []
    for episode, source in old.sourced_episodes.items():
        wording, evidence = Wording(episode), tuple(cited for cited in old.evidence if cited.source == source)
        if evidence and len(wording.stems) >= FEWEST_IN_A_LESSON and not wording.stems & retired:
            text = episode if old.subject.casefold() in episode.casefold() else f"{old.subject}: {episode}"
            text = shorten(text, LONGEST_TEXT)
            lessons.append(_derived(old, text=text, kind=Kind.LESSON, evidence=evidence, page=""))
    return lessons[-MOST_LESSONS:]


def _stands_alone(part: str, old: EntryState) -> bool:
    """What people say of themselves comes with small talk and reasons, so a part of that needs a value of its own."""
    wording = Wording(part)
    has_subject = len(wording.stems) >= FEWEST_TERMS and wording.words[0].shape < Shape.DAY
    is_long = len(wording.stems) >= FEWEST_IN_A_LESSON
    is_telling = wording.values or (not FIRST_PERSON.search(old.text) and (wording.names or is_long))
    return has_subject and bool(is_telling) and not LEANING.match(part)


def _part_of(old: EntryState, part: str) -> EntryState:
    starts = ((cited, cited.quote.find(part)) for cited in old.evidence)
    narrowed = [
        replace(cited, id=0, start=cited.start + at, end=cited.start + at + len(part), quote=part)
        for cited, at in starts
        if at >= 0
    ]
    is_plain = part.split()[0].isalpha() and part[-1].isascii()
    text = f"{part[0].upper()}{part[1:]}." if is_plain else part
    return _derived(old, text=text, evidence=tuple(narrowed) or old.evidence)


def _derived(old: EntryState, **content: Any) -> EntryState:
    kept = ("kind", "page", "observed_at", "trust", "project", "person", "subject")
    return EntryState(id=0, **{name: getattr(old, name) for name in kept} | content)
