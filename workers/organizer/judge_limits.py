"""The rules that hold whatever a judge says."""

from dataclasses import replace

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import PERSONAL, Kind, Trust
from memoryapp.core.hashed_phrases import letters
from memoryapp.core.symbols import first_contradicted
from memoryapp.core.text import terms, tokens
from reviewapp.changes.overruling import Rule
from workers.claims.claim import Hints
from workers.claims.judge_contract import Verdict
from workers.judge.commands import CODE
from workers.judge.lexicon import CHANGED, EXCLUSIVE
from workers.organizer.slots import gist

BOTH_HOLD = (Verdict.MAY_REPLACE, Verdict.RELATED, Verdict.UNRELATED)
LOOK_ALIKE = 0.5  # the share of their words that two texts have in common, beside their subjects


def narrowed(
    verdict: Verdict, claim: EntryState, other: EntryState, hints: Hints, is_by_model: bool
) -> tuple[Verdict, Rule | None]:
    """Weakens a verdict on two entries that differ in project, person or subject, or were said together."""
    if verdict in BOTH_HOLD:
        return verdict, None
    # What holds everywhere can be borne out in one project, but not changed there.
    is_borne_out = verdict == Verdict.SAME and not (other.project and (claim.project or not is_by_model))
    if claim.project.casefold() != other.project.casefold() and not is_borne_out:
        return Verdict.RELATED, Rule.PROJECTS
    if _are_two_peoples(claim, other, hints if verdict == Verdict.REPLACES else Hints()):
        # Tastes can differ in peace, but there is only one source of truth.
        is_one = all(entry.kind == Kind.TRUSTED_SOURCE and EXCLUSIVE.search(entry.text) for entry in (claim, other))
        return Verdict.CONFLICTS if is_one and verdict != Verdict.SAME else Verdict.UNRELATED, Rule.PEOPLE
    is_one_a_question = (claim.kind == Kind.QUESTION_PATTERN) != (other.kind == Kind.QUESTION_PATTERN)
    if is_one_a_question and not (is_by_model and verdict == Verdict.SAME):
        return Verdict.RELATED, Rule.QUESTION  # it has the words of its answer, but neither repeats nor disputes it
    if _have_two_subjects(claim, other) and not _spans_subjects(verdict, claim, other, hints, is_by_model):
        return Verdict.RELATED, Rule.SUBJECTS
    if verdict != Verdict.SAME and _said_together(claim, other):
        return Verdict.RELATED, Rule.TOGETHER
    return verdict, None


def minding_symbols(verdict: Verdict, claim: EntryState, other: EntryState, hints: Hints) -> Verdict:
    """Makes rivals of two texts that differ in a sign or a symbol. A judge can take -5 for 5, or $650 for £650."""
    if verdict in (Verdict.REPLACES, Verdict.CONFLICTS) or gist(claim.text) == gist(other.text):
        return verdict
    is_same_otherwise = verdict == Verdict.SAME or letters(claim.text) == letters(other.text)
    own, theirs = (" ".join(tokens(entry.text)).casefold() for entry in (claim, other))  # -d is not -D either
    if is_same_otherwise and (first_contradicted(claim.text, other.text) or own == theirs):
        return Verdict.REPLACES if claim.person == other.person or tells_of_change(claim, hints) else Verdict.CONFLICTS
    return verdict


def overrules(later: EntryState, earlier: EntryState, hints: Hints) -> bool:
    """Whether the later value may retire the earlier. If not, they are in conflict and both stay."""
    if hints.is_tentative or later.trust == Trust.OUTSIDE < earlier.trust:
        return False
    if earlier.kind == Kind.DECISION and (later.kind != Kind.DECISION or later.trust < earlier.trust):
        return tells_of_change(later, hints) and (later.trust > Trust.AGENT or hints.is_carried_out)
    return later.trust >= earlier.trust or later.kind == Kind.PROCEDURE or tells_of_change(later, hints)


def tells_of_change(claim: EntryState, hints: Hints) -> bool:
    return hints.is_update or bool(hints.replaces or CHANGED.search(claim.text))


def without(claim: EntryState, sources: list[int]) -> EntryState:
    """The claim with only what other sources bring."""
    return replace(claim, evidence=tuple(cited for cited in claim.evidence if cited.source not in sources))


def _are_two_peoples(claim: EntryState, other: EntryState, hints: Hints) -> bool:
    if claim.person.casefold() == other.person.casefold():
        return False
    if claim.kind in PERSONAL and other.kind in PERSONAL:
        return all(entry.person or entry.trust == Trust.PERSON for entry in (claim, other))
    # Anyone can report that the world has changed under someone's habit.
    is_named = bool(claim.person and other.person)
    return is_named and other.kind in PERSONAL and not tells_of_change(claim, hints)


def _have_two_subjects(first: EntryState, second: EntryState) -> bool:
    """Each names its own subject and never the other's, as one service's command and another's."""
    for entry, other in ((first, second), (second, first)):
        subject = set(gist(entry.subject))
        if not subject or not subject <= set(gist(entry.text)) or subject <= {*gist(other.text), *gist(other.subject)}:
            return False
    return True


def _spans_subjects(verdict: Verdict, claim: EntryState, other: EntryState, hints: Hints, is_by_model: bool) -> bool:
    """Whether a verdict holds across two subjects: one has taken the other's place, or they are one by two names."""
    if hints.is_update and _are_for_like_things(claim, other):
        return True
    if verdict == Verdict.SAME:
        is_one_command = not set(CODE.findall(claim.text)).isdisjoint(CODE.findall(other.text))
        return is_by_model and (is_one_command or not _look_alike(claim, other))
    if verdict != Verdict.REPLACES:
        return False
    if set(terms(other.subject)) <= set(terms(hints.replaces)) and hints.replaces:
        return True
    # The newest sessions are read first, so the replacement may be the one that is known already.
    earlier, later = sorted((other, claim), key=lambda entry: entry.observed_at)
    said = " ".join((later.text, *(cited.quote for cited in later.evidence)))
    is_announced = (later is claim and tells_of_change(claim, hints)) or CHANGED.search(said)
    return is_by_model and bool(is_announced or set(terms(earlier.subject)) <= set(terms(said)))


def _look_alike(first: EntryState, second: EntryState) -> bool:
    """One sentence with another subject in it, which a judge can take for a repeat."""
    one, other = (set(terms(entry.text)) - set(terms(entry.subject)) for entry in (first, second))
    return len(one & other) >= LOOK_ALIKE * len(one | other)


def _are_for_like_things(first: EntryState, second: EntryState) -> bool:
    """Procedures for things that differ only in their number, such as two hosts of one kind."""
    subjects = {entry.subject.casefold().rstrip("0123456789") for entry in (first, second)}
    return first.kind == second.kind == Kind.PROCEDURE and len(subjects) == 1


def _said_together(first: EntryState, second: EntryState) -> bool:
    """Two claims from one turn were both meant."""
    one, other = first.main_quote, second.main_quote
    return (one.source, one.turn) == (other.source, other.turn)
