"""How a claim compares with an entry, and how the slots that it concerns rank."""

from collections.abc import Mapping

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import PERSONAL, Kind, Status, Trust
from workers.claims.claim import Hints
from workers.judge.lexicon import is_about_speaker
from workers.organizer.judge_limits import overrules
from workers.organizer.risk import is_suspect
from workers.organizer.slots import Slot, gist, key_of


def may_be_rivals(claim: EntryState, other: EntryState) -> bool:
    """Whether a reviewer may be offered to retire one for the other: never across projects, or people's own entries."""
    (project, person, _), (other_project, other_person, _) = key_of(claim), key_of(other)
    are_two_peoples = bool(person and other_person) and person != other_person
    return project == other_project and not (are_two_peoples or is_suspect(other) or other.status == Status.CONFLICT)


def are_two_members(claim: EntryState, other: EntryState, members: Mapping[int, int]) -> bool:
    """Whether each is a different member's word about themself, in sessions that do not name both speakers."""
    pair = claim, other
    own, theirs = ({members[source] for source in entry.sources if source in members} for entry in pair)
    if not (own and theirs and own.isdisjoint(theirs)) or (claim.person and other.person):
        return False
    habits = set(PERSONAL) - {Kind.TRUSTED_SOURCE}  # a source of truth is everyone's
    return all(entry.kind in habits or is_about_speaker(entry.text, entry.person) for entry in pair)


def says(entry: EntryState, claim: EntryState) -> bool:
    return gist(claim.text) == gist(entry.text)


def quoted(entry: EntryState) -> set[tuple[str, ...]]:
    return {gist(cited.quote) for cited in entry.evidence}


def beats(claim: EntryState, standing: EntryState, hints: Hints) -> bool:
    return claim.observed_at >= standing.observed_at and overrules(claim, standing, hints)


def follows(claim: EntryState, standing: EntryState) -> bool:
    """Whether the claim comes from a later turn of the same session, whose turns may all bear one time."""
    one, other = claim.main_quote, standing.main_quote
    return one.source == other.source and one.turn > other.turn


def is_disputed(slot: Slot) -> bool:
    return slot.disputes is not None or slot.entry.status == Status.CONFLICT


def strength(slot: Slot) -> tuple[bool, bool, Trust, bool]:
    """Ranks the sides of a dispute. A new value has to beat the strongest."""
    return slot.disputes is None, slot.entry.kind == Kind.DECISION, slot.entry.trust, slot.live is not None


def precedence(slot: Slot, claim: EntryState) -> tuple[bool, bool, bool, Trust]:
    """Ranks the slots that agree with a claim. It joins the first, and so may the others."""
    return says(slot.entry, claim), slot.live is not None, not slot.entry.project, slot.entry.trust
