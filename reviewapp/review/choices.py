"""A reviewer's choice on a change that is no conflict: to retire its rival, or to retire nothing."""

from collections.abc import Sequence

from django.db.models import Q

from memoryapp.core.errors import DreamdeskError
from memoryapp.models import Store
from memoryapp.rows.revisions import with_states
from reviewapp.changes.operations import Op
from reviewapp.models import Change
from reviewapp.review.approvals import Keep, Proposal
from reviewapp.review.retiring import reopen_displaced, rivals_for
from reviewapp.review.stamps import last_change_to, rejection_of_target


def checked_choice(change: Change, keep: str, has_displaced: bool) -> Keep:
    """Returns what a choice of sides means for this change, or refuses it."""
    if keep == Keep.NEW and change.rival_id:
        return Keep.NEW
    if keep in (Keep.BOTH, Keep.APART) and (has_displaced or change.rival_id or change.op == Op.SUPERSEDE):
        return Keep.APART
    lacks = "names no entry that it may replace" if keep == Keep.NEW else "has no other side to keep"
    if keep == Keep.OLD:
        lacks = "keeping the old means rejecting it"
    raise DreamdeskError(f"Change {change.pk} is not a conflict, and {lacks}. Approve or reject it.")


def why_not_retired(store: Store, change: Change) -> str:
    """Says why the change cannot retire its rival. Empty if it can."""
    if rival := rivals_for(store, [change]).get(change.pk):
        return rival.obstacle
    deed = last_change_to(store, Q(entry=change.rival_id))
    gone = f"entry {change.rival_id} has changed or gone since the dream compared the two"
    return rejection_of_target(store, change) or (f"{gone}; {deed}" if deed else gone)


def kept_too(store: Store, displaced: Sequence[Proposal]) -> list[Proposal]:
    """Reopens displaced claims, to be approved as entries of their own. One that cannot be stays in the queue."""
    ids = [change.pk for change, _ in displaced]
    reopen_displaced(store, ids)
    proposals = with_states(store.changes.filter(pk__in=ids))
    for change, _ in proposals:
        change.kept = Keep.APART
    return proposals
