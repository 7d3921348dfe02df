"""Stores a plan as changes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import log2
from typing import Any

from django.db.models import Q
from django.utils import timezone

from memoryapp.access.audit_chain import record_events
from memoryapp.access.permissions import WORKER
from memoryapp.core.entry_state import Link
from memoryapp.core.enums import Kind, Trust
from memoryapp.models import Entry, Evidence
from memoryapp.privacy.blocklist import exact_fingerprint, finder
from memoryapp.rows.revisions import content_fields, evidence_row, save_with_evidence
from memoryapp.wiki.descriptions import DESCRIBED
from reviewapp.changes.operations import CLAIMING, Op, Risk
from reviewapp.changes.overruling import told
from reviewapp.changes.recurrence import brings_a_claim, count_sessions
from reviewapp.models import Change, Dream
from reviewapp.models.dreams import DroppedClaim
from workers.organizer.describing import descriptions_for
from workers.organizer.load import Known
from workers.organizer.page_choice import page_for
from workers.organizer.retirements import Retirements
from workers.organizer.slots import Dropped, Plan, Slot

# What an agent could not find out for itself is worth most.
KIND_WORTH = {Kind.DECISION: 1.0, Kind.PREFERENCE: 0.9, Kind.READING_STYLE: 0.9, Kind.PROCEDURE: 0.8, Kind.FACT: 0.5}
RULES = (Kind.DECISION, Kind.PREFERENCE, Kind.READING_STYLE, Kind.LESSON)  # where a person said it
MOST_OVERRULED = 5


def save_plan(dream: Dream, plan: Plan, known: Known, risks: Mapping[Slot, tuple[Risk, str]]) -> list[Change]:
    store = dream.store
    retirements = Retirements(store, plan, known)
    aside, risks = retirements.unstored, retirements.rated(risks)
    _number(dream, [*aside, *plan.slots])
    changes = _changes(dream, plan, aside, known, risks)
    retirements.name_rivals(changes)
    taken_over = {slot: [*filter(None, [slot.pending_id]), *slot.withdrawn] for slot in plan.slots}
    replaced = [*known.returning, *known.lapsed, *(pk for ids in taken_over.values() for pk in ids)]
    store.changes.filter(pk__in=replaced).update(state=Change.State.REPLACED, replaced_by=None, is_displaced=False)
    record_events(store, [("change.replaced", {"change": pk, "dream": dream.pk}) for pk in replaced], actor=WORKER)

    # By risk, but a conflict or a link after the entries that it may need.
    ranks = list(Risk)
    order = sorted(plan.slots, key=lambda slot: ranks.index(risks[slot][0]))
    order.sort(key=lambda slot: (slot.op == Op.RECORD, slot.op in (Op.CONFLICT, Op.LINK)))
    save_with_evidence(Change, [(changes[slot], slot.proposed) for slot in (*aside, *order) if slot.proposed])
    for slot, earlier in taken_over.items():
        if earlier:
            store.changes.filter(Q(pk__in=earlier) | Q(replaced_by__in=earlier)).update(replaced_by=changes[slot])
    events = [("change.proposed", {"change": changes[slot].pk, "dream": dream.pk}) for slot in (*aside, *order)]
    events += [("change.replaced", {"change": changes[slot].pk, "dream": dream.pk}) for slot in aside]
    record_events(store, events, actor=WORKER)
    retirements.mark_displaced(changes)
    _save_dropped(dream, plan, aside)
    return [changes[slot] for slot in order]


def _number(dream: Dream, slots: Sequence[Slot]) -> None:
    """Gives new entries their ids, and then the pages and links that had to wait for those."""
    new = [slot for slot in slots if slot.proposed and not slot.proposed.id]
    for slot, entry in zip(new, Entry.objects.bulk_create(Entry(store=dream.store) for _ in new), strict=True):
        assert slot.proposed
        slot.proposed = replace(slot.proposed, id=entry.pk)
    for slot in slots:
        assert slot.proposed
        links = {*slot.proposed.links, *(Link(relation, end.entry.id) for relation, end in slot.links if end.is_filled)}
        page = slot.page.path if slot.page else slot.proposed.page
        slot.proposed = replace(slot.proposed, page=page, links=tuple(sorted(links)))


def _changes(
    dream: Dream, plan: Plan, aside: Sequence[Slot], known: Known, risks: Mapping[Slot, tuple[Risk, str]]
) -> dict[Slot, Change]:
    store, now, pages = dream.store, timezone.now(), {page.path: page for page in known.pages}
    slots = [*aside, *plan.slots]
    claims = (slot for slot in slots if brings_a_claim(slot.op, slot.cause))
    sessions = count_sessions(store, {slot: slot.entry.sources for slot in claims})
    overruled = dict(
        store.changes.filter(state=Change.State.PENDING).exclude(overruled=[]).values_list("pk", "overruled")
    )
    descriptions = descriptions_for(store, plan, pages)
    changes = {}
    for slot in slots:
        assert slot.proposed
        target, page = slot.target, slot.page or pages.get(slot.proposed.page) or page_for(slot.proposed)
        changes[slot] = Change(
            store=store,
            dream=dream,
            op=slot.op,
            cause=slot.cause,
            risk=risks[slot][0],
            risk_reason=risks[slot][1],
            value=_value(slot),
            sessions=sessions.get(slot, 0),
            overruled=_overruled(slot, overruled.get(slot.pending_id or 0, [])),
            resembles_id=slot.resembles,
            proposed_at=now,
            waiting_since=known.waiting_since.get(slot.pending_id or 0, now),
            page_name=page.name,
            page_description=descriptions.get(slot, "") if page.path.startswith(DESCRIBED) else page.description,
            target_id=target.id if target else None,
            target_fingerprint=exact_fingerprint(store, target.text) if target else "",
            **content_fields(slot.proposed),
        )
    return changes


def _overruled(slot: Slot, earlier: list[list[Any]]) -> list[list[Any]]:
    """Lists the overruled verdicts, with those of the change that it replaces: the latest on each entry."""
    new = [[verdict, other.id, rule] for verdict, other, rule in slot.overruled if other.id]
    return list({note[1]: note for note in (*earlier, *new)}.values())[-MOST_OVERRULED:]


def _value(slot: Slot) -> float:
    """Ranks a change from 0 to 1: a claim by the analyzer's estimate, its kind, who said it and how often."""
    if slot.op not in CLAIMING:
        return 0.0 if slot.op == Op.RECORD else 0.5 if slot.cause == Change.Cause.OBSOLETE else 0.1
    entry = slot.entry
    recurrence = min(1.0, log2(len(entry.sources)) / 2)
    value = 0.5 * slot.worth + 0.15 * KIND_WORTH.get(entry.kind, 0.7) + 0.1 * entry.trust / Trust.PERSON
    value += 0.1 * (entry.trust == Trust.PERSON and entry.kind in RULES)
    return round(min(1.0, max(slot.value, value + 0.2 * recurrence + 0.05 * (slot.op != Op.ADD))), 3)


def _reason(dropped: Dropped) -> str:
    notes = [told(verdict, other.id, rule) for verdict, other, rule in dropped.overruled if other.id]
    return " ".join([f"{dropped.reason}.", *notes[:MOST_OVERRULED]]).removesuffix(".")


def _save_dropped(dream: Dream, plan: Plan, aside: Sequence[Slot]) -> None:
    cited = {quote for slot in (*aside, *plan.slots) if slot.proposed for quote in slot.proposed.evidence}
    Evidence.objects.bulk_create(
        evidence_row(quote) for quote in dict.fromkeys(plan.withheld) if not quote.id and quote not in cited
    )
    blocked = finder(dream.store).spans_in([dropped.claim.text for dropped in plan.discarded])
    DroppedClaim.objects.bulk_create(
        DroppedClaim(
            dream=dream,
            source_id=dropped.claim.sources[-1],
            text="" if dropped.is_kept_out or index in blocked else dropped.claim.text,
            reason=_reason(dropped),
            overtaken_by_id=slot.entry.id if (slot := dropped.overtaken_by) and slot.is_filled else None,
        )
        for index, dropped in enumerate(plan.discarded)
    )
