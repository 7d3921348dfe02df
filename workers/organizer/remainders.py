"""What is left of an entry that says two things, when a claim overtakes only one of them."""

import re
from dataclasses import replace
from typing import Any

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import LONGEST_TEXT, Kind
from memoryapp.core.text import shorten
from workers.judge.wording import Sort, Wording

JOINT = re.compile(r"(?<=[.!?;])\s+|,? (?:and|plus|och|samt) |[；。，]")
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
    shared = [sum(map(new.has, wording.frame)) for wording in wordings]
    is_named = [bool(wording.affirmed & new.denied) for wording in wordings]
    at = is_named.index(True) if any(is_named) else shared.index(max(shared))
    if not any(is_named) and not any(t.sort != Sort.WORD and t.stem not in new.affirmed for t in wordings[at].terms):
        return []  # the old value may lie in another part
    most = len(new.terms) if any(is_named) else min(2, max(shared))
    kept = []
    for number, part in enumerate(parts):
        if number != at and shared[number] < most and not is_named[number]:
            whole = _completed(part, parts[number - 1] if number else "")
            kept += [_part_of(old, whole.strip(" ;."))] if _stands_alone(whole, Wording(whole)) else []
    return kept


def _completed(part: str, before: str) -> str:
    """Lends a second value the subject of the first: "the fee is 5 for members and 8 for guests"."""
    opening = re.match(r"(\D+ )\d", before) if part[0].isdigit() and before[-1:] not in ".!?" else None
    return opening[1] + part if opening else part


def _lessons(old: EntryState, claim: EntryState) -> list[EntryState]:
    """Keeps a replaced procedure's episodes as lessons, unless they name what has changed."""
    new = Wording(claim.text)
    retired = {term.stem for term in Wording(old.text).terms if term.sort != Sort.WORD} - new.affirmed
    lessons = []
    for episode, source in old.sourced_episodes.items():
        wording, evidence = Wording(episode), tuple(cited for cited in old.evidence if cited.source == source)
        if evidence and len(wording.terms) >= FEWEST_IN_A_LESSON and not wording.stems & retired:
            text = episode if old.subject.casefold() in episode.casefold() else f"{old.subject}: {episode}"
            text = shorten(text, LONGEST_TEXT)
            lessons.append(_derived(old, text=text, kind=Kind.LESSON, evidence=evidence, page=""))
    return lessons[-MOST_LESSONS:]


def _stands_alone(part: str, wording: Wording) -> bool:
    terms = wording.terms
    has_subject = len(terms) >= FEWEST_TERMS and terms[0].sort != Sort.VALUE and not terms[0].is_introduced
    is_telling = any(term.sort != Sort.WORD for term in terms) or len(terms) >= FEWEST_IN_A_LESSON
    return has_subject and is_telling and not LEANING.match(part)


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
