"""When two claims that a judge calls the same may become one, and whose words and scope that one has."""

from dataclasses import replace

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Kind, Trust
from reviewapp.changes.operations import joined
from reviewapp.changes.overruling import Rule
from workers.claims.claim import Hints
from workers.claims.judge_contract import Verdict
from workers.organizer.comparing import says
from workers.organizer.judge_limits import narrowed, without
from workers.organizer.risk import is_suspect
from workers.organizer.slots import Briefing, Dropped, Key, Slot, key_of, rests_on

SAID_ALREADY = "its source had said it already"


def weighed(
    verdict: Verdict, claim: EntryState, hints: Hints, key: Key, entry: EntryState, briefing: Briefing, *, is_open: bool
) -> tuple[Verdict, tuple[Verdict, Rule] | None]:
    """Returns what a verdict on the entry's wording `key` comes to and, if a rule changed it, what was said and why.

    An entry is open while nobody has approved or disputed its words.
    """
    pair = key_of(claim), key
    heard, rule = narrowed(verdict, claim, entry, hints, briefing.is_by_model)
    if verdict == Verdict.REPLACES and rule == Rule.SUBJECTS:
        heard = Verdict.MAY_REPLACE  # the two may be one thing by two names, which a person can tell
    is_fuller, is_part = pair in briefing.fuller, pair[::-1] in briefing.fuller
    if heard == Verdict.SAME and is_fuller and key != key_of(entry):
        return Verdict.RELATED, None  # the entry's own words may say more still
    if heard == Verdict.SAME and (is_fuller or is_part):
        fuller, part = (claim, entry) if is_fuller else (entry, claim)
        # What it adds would gain the other's trust.
        if fuller.trust < part.trust or is_suspect(fuller) or (is_fuller and is_suspect(part)):
            heard, rule = Verdict.RELATED, Rule.TRUST
        elif is_fuller and not is_open:
            heard, rule = Verdict.RELATED, Rule.SETTLED
    if heard == Verdict.SAME and entry.project and not claim.project and not is_open:
        # An entry is not widened once approved, so another project needs one that holds everywhere.
        projects = {briefing.projects.get(source, "").casefold() for source in claim.sources}
        if projects != {entry.project.casefold()}:
            heard, rule = Verdict.RELATED, Rule.PROJECTS
    said = Verdict.FULLER if is_fuller else Verdict.PART if is_part else briefing.amended.get(pair, verdict)
    is_overruled = heard != said and (rule or pair in briefing.amended)
    return heard, (said, rule or Rule.SYMBOLS) if is_overruled else None


def enlarged(entry: EntryState, claim: EntryState, briefing: Briefing) -> EntryState | None:
    """Returns the entry with the claim's words or scope; None unless one of those reaches further."""
    is_wider, is_fuller = bool(entry.project) and not claim.project, (key_of(claim), key_of(entry)) in briefing.fuller
    if not (is_wider or is_fuller) or is_suspect(claim) or is_suspect(entry):
        return None
    merged = joined(claim, entry) if is_fuller else joined(entry, claim)
    project, page = ("", "") if is_wider else (entry.project, entry.page)
    return replace(merged, id=entry.id, project=project, page=page, overtaken=entry.overtaken)


def is_within(entry: EntryState, claim: EntryState, holder: EntryState, briefing: Briefing) -> bool:
    """Whether the entry that now holds a claim also says all that this other one does, as the claim has shown."""
    pair = key_of(entry), key_of(claim)
    is_same = briefing.verdicts.get(pair[1], {}).get(pair[0]) == Verdict.SAME and pair not in briefing.fuller
    is_covered = holder.project.casefold() in ("", entry.project.casefold()) and entry.trust <= holder.trust
    return briefing.is_by_model and is_same and is_covered and not (is_suspect(entry) or is_suspect(holder))


def repeat(claim: EntryState, slot: Slot) -> Slot | Dropped:
    """Returns the slot that now holds a claim that says the same as it did, or the reason why none does."""
    standing = slot.entry
    is_another_use = set(claim.episodes) - set(standing.episodes) and not rests_on(claim, standing.evidence)
    if claim.kind != Kind.SESSION and not is_another_use:
        if set(claim.sources) <= set(standing.sources):
            return Dropped(claim, SAID_ALREADY)
        if claim.trust <= standing.trust:  # or the quote that earns the higher trust might go
            claim = without(claim, standing.sources)
    # Outside content must not slip out of quarantine in a trusted claim's company, nor drag it in.
    if claim.trust == Trust.OUTSIDE < standing.trust:
        return Dropped(claim, "it is outside content, and only repeats what is known")
    if slot.proposed is None or slot.tending:
        slot.proposed = bearing_out(standing, claim)
    elif slot.proposed.trust == Trust.OUTSIDE < claim.trust:
        slot.proposed = bearing_out(slot.proposed, claim) if says(slot.proposed, claim) else claim
    else:
        slot.proposed = joined(slot.proposed, claim)
    slot.tending = None
    return slot


def bearing_out(entry: EntryState, claim: EntryState) -> EntryState:
    """The entry's words, with only what the claim brings."""
    brought = ("evidence", "episodes", "episode_sources", "opens", "observed_at", "trust")
    entry = entry.with_keys(claim.reworded(entry.text).sourced_keys)
    return replace(entry, **{name: getattr(claim, name) for name in brought})
