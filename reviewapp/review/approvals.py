"""What approving a lot of changes would do. It writes nothing, so a confirmation can show the same as will happen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from django.db.models import F, Q

from memoryapp.core.entry_state import EntryState
from memoryapp.entries.summary_masking import ForgottenMentions
from memoryapp.models import Store
from memoryapp.privacy.blocklist import TURNED_DOWN, blocked_in, fingerprints
from memoryapp.rows.revisions import current_claims, latest, states
from reviewapp.changes.operations import CLAIMING, Op, Risk, effect
from reviewapp.changes.queries import concerned
from reviewapp.dreams.ageing import overtaken_by_use
from reviewapp.models import Change

QUARANTINED = "it is quarantined, and needs an approval of its own"
WAITING = "it concerns an entry that is not approved yet"
MOVED_ON = "its entry has changed since, so the next dream will take it up again"
USED_SINCE = "an agent has recalled its entry since it was proposed, so it is withdrawn"
BLOCKED = "its words were rejected, forgotten or erased; edit or reject it, or have an owner lift the block"
WORDED = (Op.ADD, Op.REINFORCE, Op.SUPERSEDE, Op.CONFLICT, Op.RECORD)  # the others have no words to edit

Proposal = tuple[Change, EntryState]


class Keep(StrEnum):
    """The ways to resolve a conflict. Another change can retire its rival (new), or retire nothing (apart)."""

    NEW = "new"
    OLD = "old"
    BOTH = "both"  # as a dispute, of which agents are served both sides
    APART = "apart"  # both are true, so neither is marked


@dataclass
class Lot:
    approved: list[Proposal] = field(default_factory=list)
    entries: dict[int, EntryState] = field(default_factory=dict)  # the new state of each that it touches
    skipped: dict[int, str] = field(default_factory=dict)

    @property
    def outdated(self) -> list[int]:
        return [pk for pk, why in self.skipped.items() if why in (MOVED_ON, USED_SINCE)]


def plan_approval(store: Store, proposals: Sequence[Proposal], *, deliberate: int | None = None) -> Lot:
    """Works out an approval without writing. `deliberate` is the one change that may pass though quarantined."""
    rows = store.changes.filter(pk__in=[change.pk for change, _ in proposals])
    rivals = [change.rival_id for change, _ in proposals if change.kept == Keep.NEW]
    live = {entry.id: entry for entry in states(latest(store).filter(concerned(rows) | Q(entry__in=rivals)))}
    coming = set(proposing(store, [change.altered_id for change, _ in proposals]))
    standing = _history_that_stands(store, proposals)
    used_since = set(overtaken_by_use(store).values_list("pk", flat=True))
    lot, is_blocked = Lot(), blocked_in(store)
    is_turned_down, without = blocked_in(store, TURNED_DOWN), ForgottenMentions(store)
    for change, proposed in sorted(proposals, key=lambda pair: order_of(pair[0])):
        # A displaced claim that is kept after all retires nothing, so it does not matter what became of its target.
        target_id = None if change.is_displaced and change.kept == Keep.APART else change.altered_id
        target = live.get(target_id or 0)
        proposed = without.entry(as_edited(change, proposed)).keeping_keys(lambda key: not is_blocked(key))
        if proposed.overtaken and change.op in CLAIMING:
            past = (old for old in proposed.overtaken if (change.project, old[0]) not in standing)
            proposed = replace(proposed, overtaken=tuple(old for old in past if not is_blocked(old[0])))
        stays_out = is_turned_down if change.op == Op.RECORD else is_blocked  # a summary is masked instead
        if change.risk == Risk.QUARANTINED and change.pk != deliberate:
            lot.skipped[change.pk] = QUARANTINED
        elif target is None and target_id in coming:
            lot.skipped[change.pk] = WAITING
        elif target_id and not is_as_proposed(store, change, target):
            lot.skipped[change.pk] = MOVED_ON
        elif change.pk in used_since:
            lot.skipped[change.pk] = USED_SINCE
        elif any(map(stays_out, new_words(proposed, target if change.target_id == change.entry_id else None))):
            lot.skipped[change.pk] = BLOCKED
        else:
            made = {entry.id: entry for entry in effect_of(change, proposed, live)}
            live |= made
            lot.entries |= made
            lot.approved.append((change, proposed))
    return lot


def order_of(change: Change) -> tuple[bool, bool, bool, int]:
    """Returns the key by which a lot is applied. One change can wait for another, so plain additions go first."""
    return change.target_id == change.entry_id, change.op == Op.CONFLICT, bool(change.altered_id), change.pk


def effect_of(change: Change, proposed: EntryState, entries: Mapping[int, EntryState]) -> list[EntryState]:
    """Returns the operation's effect, as the reviewer resolved it."""
    if change.kept == Keep.APART and change.op in CLAIMING:
        return [replace(proposed, overtaken=())]
    return effect(Op.SUPERSEDE if change.kept == Keep.NEW else change.op, proposed, change.altered_id, entries)


def as_edited(change: Change, proposed: EntryState) -> EntryState:
    if not change.edited_text:
        return proposed
    # What was edited out must not reach agents by way of a session's title.
    return replace(proposed.reworded(change.edited_text), subject="" if change.op == Op.RECORD else proposed.subject)


def proposing(store: Store, entry_ids: Sequence[int | None]) -> dict[int, int]:
    """Maps each entry to the pending change that would bring it into memory."""
    pending = store.changes.filter(state=Change.State.PENDING, entry__in=set(entry_ids) - {None})
    return dict(pending.exclude(target=F("entry")).values_list("entry", "pk"))


def is_as_proposed(store: Store, change: Change, target: EntryState | None) -> bool:
    return target is not None and target.is_current and change.target_fingerprint in fingerprints(store, target.text)


def _history_that_stands(store: Store, proposals: Sequence[Proposal]) -> set[tuple[str, str]]:
    """Finds, by project, the earlier values that have since entered memory or returned to the queue on their own."""
    texts = {text for _, proposed in proposals for text, *_ in proposed.overtaken}
    if not texts:
        return set()
    own = [change.entry_id for change, _ in proposals] + [change.target_id or 0 for change, _ in proposals]
    rows = current_claims(store), store.changes.filter(state=Change.State.PENDING, op__in=CLAIMING)
    return {
        row
        for some in rows
        for row in some.filter(text__in=texts).exclude(entry__in=own).values_list("project", "text")
    }


def new_words(proposed: EntryState, standing: EntryState | None) -> list[str]:
    had = (standing.text, *standing.episodes) if standing else ()
    return [text for text in (proposed.text, *proposed.episodes) if text not in had]
