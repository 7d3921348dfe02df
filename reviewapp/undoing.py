"""Taking a decision back. The change returns to the queue, and memory gets a new version if it had been touched."""

from collections.abc import Sequence

from django.db import transaction

from memoryapp.access import Actor, Right, require
from memoryapp.audit import Detail, record_events
from memoryapp.jobs import lock_store
from memoryapp.models import Store, Version
from memoryapp.plans import commit_plan
from memoryapp.seals import resealing
from memoryapp.timeline import require_restorable
from reviewapp.decisions import Decision, fate_of, find_changes
from reviewapp.models import Change
from reviewapp.operations import Op
from reviewapp.rollback import plan_revert
from reviewapp.stamps import Seen, stale_among, stamps_of
from reviewapp.turning_down import let_in
from reviewapp.withholding import withhold_replaced

State = Change.State
UNDECIDED = {
    "decided_by": "",
    "decided_at": None,
    "version": None,
    "edited_text": "",
    "reason": "",
    "is_private": False,
    "kept": "",
}


@transaction.atomic
def undo(store: Store, change_ids: Sequence[int], *, actor: Actor, seen: Seen | None = None) -> Decision:
    """One version for the lot. An approval is skipped if something later rests on it."""
    require(actor, store, Right.DECIDE)
    lock_store(store)
    changes = [change for change, _ in find_changes(store, change_ids)]
    skipped = {
        change.pk: _why_waiting(store, change) if change.is_pending else fate_of(change)
        for change in changes
        if change.state not in (State.APPROVED, State.REJECTED)
    }
    skipped |= stale_among(store, [change for change in changes if change.pk not in skipped], seen)
    approved = [change for change in changes if change.state == State.APPROVED and change.pk not in skipped]
    if approved:
        require_restorable(store, min(change.version or 2 for change in approved) - 1)
        plan = plan_revert(store, approved)
        skipped |= plan.kept
    undone = [change for change in changes if change.pk not in skipped]
    ids = [change.pk for change in undone]
    let_in(store, ids, actor=actor)

    removed: list[int] = []
    if approved := [change for change in approved if change.pk not in skipped]:
        if any(change.edited_text for change in approved):  # the words that come back were blocked until now
            plan = plan_revert(store, approved)
        if plan:
            taken_back = [change.pk for change in approved]
            commit_plan(
                store, plan, actor=actor, cause=Version.Cause.UNDO, cause_id=taken_back[0], change_ids=taken_back
            )
        removed = plan.removed

    # An entry has one pending change. What was proposed on top of these returns to the next dream, which folds it in.
    on_top = store.changes.filter(state=State.PENDING, target__in=removed).exclude(op=Op.CONFLICT)
    outdated = list(on_top.values_list("pk", flat=True))
    store.changes.filter(pk__in=outdated).update(state=State.OUTDATED)
    store.changes.filter(replaced_by__in=ids, state=State.OUTDATED).update(state=State.REPLACED)
    store.changes.filter(resembles__in=ids).update(resembles=None)
    reopened = store.changes.filter(pk__in=ids)
    with resealing(store, reopened):
        reopened.update(state=State.PENDING, **UNDECIDED)
    events: list[tuple[str, dict[str, Detail]]] = [
        ("change.undone", {"change": each.pk, "entry": each.entry_id, "was": each.state}) for each in undone
    ]
    record_events(store, [*events, *(("change.outdated", {"change": pk}) for pk in outdated)], actor=actor)
    withhold_replaced(store, actor=actor)
    return Decision(store.version, ids, skipped, stamps_of(store, ids))


def _why_waiting(store: Store, change: Change) -> str:
    undone = store.audit_events.filter(action="change.undone", details__change=change.pk).order_by("number").last()
    if undone is None:
        return "it is waiting for a decision already"
    return f"{Actor(undone.actor_kind, undone.user).name} has already returned it to the queue"
