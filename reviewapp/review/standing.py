"""Keeps each change's state in step with memory: it is approved exactly while its approval is in force.

An `Approval` row says in which versions one was. The callers hold the store's lock.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping

from django.db.models import F, Q

from memoryapp.access.audit_chain import record_event, record_events
from memoryapp.access.permissions import Actor
from memoryapp.access.seals import resealing
from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Status
from memoryapp.editing.rollback_plan import states_at
from memoryapp.models import Store
from memoryapp.rows.revisions import with_states
from reviewapp.changes.operations import Op
from reviewapp.models import Approval, Change
from reviewapp.review.approvals import WORDED, Keep, Proposal
from reviewapp.review.turning_down import keep_out_original

State = Change.State
Approvals = Mapping[int, int]  # by change, the version in which it was approved
DECISION = ("state", "decided_by", "decided_at", "version", "edited_text", "kept", "reason", "is_private")


def begin_approvals(store: Store, approvals: Approvals) -> None:
    """Puts these in force from the store's newest version."""
    Approval.objects.bulk_create(
        Approval(store=store, change_id=pk, version=version, valid_from=store.version)
        for pk, version in approvals.items()
    )


def end_approvals(store: Store, change_ids: Collection[int]) -> None:
    store.approvals.filter(change__in=change_ids, valid_to=None).update(valid_to=store.version)


def approvals_on(store: Store, entry_ids: Collection[int]) -> set[int]:
    """Returns the changes to these entries whose approvals are in force."""
    return set(store.approvals.filter(valid_to=None, change__entry__in=entry_ids).values_list("change", flat=True))


def by_version(approvals: Approvals) -> dict[int, list[int]]:
    lots = defaultdict(list)
    for pk, version in approvals.items():
        lots[version].append(pk)
    return lots


def as_approved(store: Store, change_ids: Collection[int], version: int) -> list[Proposal]:
    """Returns these changes, unsaved, with the edit and the choice of sides that they had in this version.

    An undo takes those off a change, so they are then read from what the approval put into memory.
    """
    found = with_states(store.changes.filter(pk__in=change_ids))
    if undone := [change for change, _ in found if change.version != version]:
        results = states_at(store, version, [change.entry_id for change in undone])
        edits = store.audit_events.filter(action="change.edited", details__change__in=[c.pk for c in undone])
        edited = set(edits.values_list("details__change", flat=True))
        choices = store.audit_events.filter(action="change.approved", details__version=version)
        chosen = dict(choices.values_list("details__change", "details__kept"))
        for change in undone:
            result = results.get(change.entry_id)
            was_edited = change.pk in edited and change.op in WORDED and result and result.text != change.text
            change.edited_text = result.text if result and was_edited else ""
            change.kept = _kept(result) if result and change.op == Op.CONFLICT else chosen.get(change.pk, "")
    return found


def mark_reverted(store: Store, change_ids: Collection[int], *, actor: Actor) -> None:
    """Marks changes as taken back, and keeps who approved them. Call `end_approvals` first."""
    rows = store.changes.filter(pk__in=change_ids, state=State.APPROVED)
    ends = dict(store.approvals.filter(change__in=rows).order_by("pk").values_list("change", "valid_to"))
    for version, ids in by_version(
        {pk: ends.get(pk) or store.version for pk in rows.values_list("pk", flat=True)}
    ).items():
        lot = store.changes.filter(pk__in=ids)
        with resealing(store, lot):
            lot.update(state=State.REVERTED, reverted_in=version)
        record_event(store, "change.reverted", actor=actor, changes=sorted(ids), version=version)


def mark_reinstated(store: Store, approvals: Approvals, *, actor: Actor) -> None:
    """Gives changes back the decisions that they had, now that memory has their effect again."""
    if not approvals:
        return
    versions = {version.number: version for version in store.versions.filter(number__in=set(approvals.values()))}
    changes, successors = [], set()
    for number, ids in by_version(approvals).items():
        for change, proposed in as_approved(store, ids, number):
            if change.version != number:
                change.decided_by, change.decided_at = versions[number].actor, versions[number].at
                if change.edited_text:
                    keep_out_original(store, change, proposed, actor=actor)
            successors.add(change.replaced_by_id)
            change.state, change.version, change.reason, change.is_private = State.APPROVED, number, "", False
            changes.append(change)
    rows = store.changes.filter(pk__in=approvals)
    with resealing(store, rows):
        Change.objects.bulk_update(changes, DECISION, batch_size=100)
        rows.update(reverted_in=None, replaced_by=None)
    record_event(store, "change.reinstated", actor=actor, changes=sorted(approvals), version=store.version)

    # A later dream may have folded one of them into a change of its own, which would now propose what memory has.
    brought = [change.entry_id for change in changes if change.target_id != change.entry_id]
    outdate(store, Q(pk__in=successors - {None}) | Q(entry__in=brought) & ~Q(target=F("entry")), actor=actor)


def outdate(store: Store, which: Q, *, actor: Actor) -> None:
    """Hands these pending changes to the next dream, which folds their claims into memory as it then is."""
    ids = list(store.changes.filter(which, state=State.PENDING).order_by("pk").values_list("pk", flat=True))
    if ids:
        store.changes.filter(pk__in=ids).update(state=State.OUTDATED)
        record_events(store, [("change.outdated", {"change": pk}) for pk in ids], actor=actor)


def _kept(result: EntryState) -> str:
    if result.status != Status.ACTIVE:
        return Keep.BOTH
    return Keep.NEW if result.counterpart else Keep.APART
