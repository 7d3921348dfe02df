"""Taking a decision back. The change returns to the queue, and memory gets a new version if it had been touched."""

from collections.abc import Sequence
from dataclasses import replace

from django.db import transaction
from django.db.models import F, Q

from memoryapp.access.audit_chain import Detail, record_events
from memoryapp.access.permissions import Actor, Right, require
from memoryapp.access.seals import resealing
from memoryapp.db.jobs import lock_store
from memoryapp.editing.rollback_plan import Plan, commit_plan
from memoryapp.entries.version_window import require_restorable
from memoryapp.models import Store, Version
from memoryapp.sources.rewound_turns import quarantine_changes
from reviewapp.changes.operations import Op
from reviewapp.models import Change
from reviewapp.review.decisions import Decision, fate_of, find_changes
from reviewapp.review.retiring import displace_again
from reviewapp.review.reverting import plan_revert
from reviewapp.review.stamps import Seen, stale_among, stamps_of
from reviewapp.review.standing import end_approvals, mark_reverted, outdate
from reviewapp.review.turning_down import let_in
from reviewapp.review.withholding import withhold_replaced

State = Change.State
UNDECIDED = {
    "decided_by": "",
    "decided_at": None,
    "version": None,
    "reverted_in": None,
    "edited_text": "",
    "reason": "",
    "is_private": False,
    "kept": "",
}


@transaction.atomic
def undo(store: Store, change_ids: Sequence[int], *, actor: Actor, seen: Seen | None = None) -> Decision:
    """Returns approved, rejected and reverted changes to the queue, with one version for the lot.

    An approval is skipped if something later rests on it, and any change if it is no longer as `seen`.
    """
    require(actor, store, Right.DECIDE)
    lock_store(store)
    changes = [change for change, _ in find_changes(store, change_ids)]
    skipped = {change.pk: _why_undecided(store, change) for change in changes if not change.decided_by}
    skipped |= stale_among(store, [change for change in changes if change.pk not in skipped], seen)
    skipped |= _doubles(store, [change for change in changes if change.pk not in skipped])
    approved = [change for change in changes if change.state == State.APPROVED and change.pk not in skipped]
    plan = _plan(store, approved, actor)
    skipped |= plan.kept
    undone = [change for change in changes if change.pk not in skipped]
    ids = [change.pk for change in undone]
    let_in(store, ids, actor=actor)
    if plan:
        first = min(change.pk for change in approved if change.pk not in skipped)
        commit_plan(store, plan, actor=actor, cause=Version.Cause.UNDO, cause_id=first, change_ids=plan.taken_back)
        end_approvals(store, plan.taken_back)

    # An entry has one pending change. What was proposed on top of these returns to the next dream, which folds it in.
    outdate(store, Q(target__in=plan.removed) & ~Q(op=Op.CONFLICT), actor=actor)
    store.changes.filter(replaced_by__in=ids, state=State.OUTDATED).update(state=State.REPLACED)
    store.changes.filter(resembles__in=ids).update(resembles=None)
    reopened = store.changes.filter(pk__in=ids)
    with resealing(store, reopened):
        reopened.update(state=State.PENDING, **UNDECIDED)
    behind = displace_again(store, ids)
    quarantine_changes(store)  # a turn that one quotes may have been rewound while it was decided
    events = [("change.undone", _details(change)) for change in undone]
    events += [("change.replaced", {"change": pk}) for pk in sorted(behind)]
    record_events(store, events, actor=actor)
    mark_reverted(store, plan.taken_back, actor=actor)  # the links, moves and marks of an entry that has left
    withhold_replaced(store, actor=actor)
    return Decision(store.version, ids, skipped, stamps_of(store, ids))


def _plan(store: Store, approved: list[Change], actor: Actor) -> Plan:
    """Plans with the blocks of their edits lifted, since the words that come back are among those."""
    if not approved:
        return Plan(store.version)
    require_restorable(store, min(change.version or 2 for change in approved) - 1)
    with transaction.atomic():
        let_in(store, [change.pk for change in approved if change.edited_text], actor=actor)
        plan = plan_revert(store, approved)
        transaction.set_rollback(True)
    if not any(change.edited_text for change in approved if change.pk in plan.kept):
        return plan
    rest = _plan(store, [change for change in approved if change.pk not in plan.kept], actor)
    return replace(rest, kept=plan.kept | rest.kept)


def _doubles(store: Store, changes: list[Change]) -> dict[int, str]:
    """Finds those whose entry another change brings, as when a dream has folded an undone change into a new one."""
    out = [change for change in changes if change.state != State.APPROVED and change.target_id != change.entry_id]
    others = store.changes.filter(entry__in=[change.entry_id for change in out]).exclude(target=F("entry"))
    bringing = dict(others.filter(state__in=(State.PENDING, State.APPROVED)).values_list("entry", "pk"))
    return {
        change.pk: f"change {other} has taken its place"
        for change in out
        if (other := bringing.setdefault(change.entry_id, change.pk)) != change.pk
    }


def _details(change: Change) -> dict[str, Detail]:
    return {"change": change.pk, "entry": change.entry_id, "was": change.state}


def _why_undecided(store: Store, change: Change) -> str:
    if not change.is_pending:
        return fate_of(change)
    undone = store.audit_events.filter(action="change.undone", details__change=change.pk).order_by("number").last()
    if undone is None:
        return "it is waiting for a decision already"
    return f"{Actor(undone.actor_kind, undone.user).name} has already returned it to the queue"
