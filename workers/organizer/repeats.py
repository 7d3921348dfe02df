"""Joins what was said in many sessions into one claim, before it is judged or folded."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce

from memoryapp.core.entry_state import Citation, EntryState
from memoryapp.core.enums import Kind, Trust
from reviewapp.changes.operations import joined
from workers.claims.claim import Hints
from workers.organizer.risk import is_suspect
from workers.organizer.slots import in_order, key_of, rests_on


def gathered(claims: Mapping[EntryState, Hints], turned_down: Iterable[Citation]) -> dict[EntryState, Hints]:
    """Makes one claim of those that differ only in their source, as the parts of a model's claim do.

    A part that is suspect, or rests on what a person turned down, stays apart from the others: the fold decides on it.
    """
    spans: dict[int, list[Citation]] = defaultdict(list)
    for cited in turned_down:
        spans[cited.source].append(cited)
    alike: dict[object, list[EntryState]] = defaultdict(list)
    for claim in sorted(claims, key=in_order):
        is_turned_down = rests_on(claim, [span for source in claim.sources for span in spans[source]])
        said = claim.kind, claim.text, claim.project, claim.subject, claim.attribute, claims[claim]
        alike[claim if claim.kind == Kind.SESSION else (said, is_turned_down, is_suspect(claim))].append(claim)
    return {_as_one(parts): claims[group[0]] for group in alike.values() for parts in _by_person(group)}


def _by_person(parts: Sequence[EntryState]) -> Iterable[list[EntryState]]:
    """Keeps two people's preferences apart. What only an agent or a tool showed goes with the first of them."""
    spoken = [part for part in parts if part.person or part.trust == Trust.PERSON]
    by_key: dict[object, list[EntryState]] = defaultdict(list)
    for part in parts:
        is_spoken = part.person or part.trust == Trust.PERSON or not spoken
        by_key[key_of(part if is_spoken else spoken[0])].append(part)
    return by_key.values()


def _as_one(parts: Sequence[EntryState]) -> EntryState:
    """It is dated by its best evidence, or an agent's later echo would lend a person's word its date."""
    best = max(parts, key=lambda part: (part.trust, part.observed_at))
    return replace(reduce(joined, parts), person=best.person, observed_at=best.observed_at)
