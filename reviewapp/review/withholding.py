"""Keeps an entry from agents while its replacement waits, in a store whose owner has asked for that."""

from django.db.models import QuerySet

from memoryapp.access.audit_chain import record_events
from memoryapp.access.permissions import Actor
from memoryapp.db.jobs import Task, request_job
from memoryapp.models import Store, Withholding
from reviewapp.changes.operations import Op, Risk
from reviewapp.models import Change

CAUSE = "replacement"


def withhold_replaced(store: Store, *, actor: Actor) -> None:
    """Brings the withholdings into step with the queue. Call it, under the store's lock, after any change to that."""
    waiting = store.changes.filter(state=Change.State.PENDING, op=Op.SUPERSEDE, store__policy__withholds=True)
    # A planted instruction must not be able to silence an entry.
    wanted = dict(waiting.exclude(risk=Risk.QUARANTINED).values_list("pk", "target"))
    rows = store.withholdings.filter(cause=CAUSE)
    had = dict(rows.values_list("cause_id", "entry"))
    if wanted == had:
        return
    rows.exclude(cause_id__in=wanted).delete()
    new = wanted.keys() - had.keys()
    Withholding.objects.bulk_create(
        Withholding(store=store, entry_id=wanted[pk], cause=CAUSE, cause_id=pk) for pk in sorted(new)
    )
    events = [("entry.released", {"entry": had[pk], "change": pk}) for pk in sorted(had.keys() - wanted.keys())]
    events += [("entry.withheld", {"entry": wanted[pk], "change": pk}) for pk in sorted(new)]
    record_events(store, events, actor=actor)
    if store.exports.exists():
        request_job(store, Task.MIRROR)


def end_withholdings(store: Store, going: QuerySet[Change]) -> None:
    """Releases the entries that these changes withhold. Call it before the changes are deleted."""
    store.withholdings.filter(cause=CAUSE, cause_id__in=going.values("pk")).delete()
