"""Brings changes into step with memory after an upgrade from a release whose reverts and rollbacks left them alone."""

from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Exists, F, OuterRef

from memoryapp.access.permissions import WORKER
from memoryapp.access.seals import seal_older_rows
from memoryapp.db.jobs import lock_store
from memoryapp.editing.rollback_plan import commit_plan
from memoryapp.models import Store, Version
from reviewapp.models import Approval, Change
from reviewapp.review.reverting import plan_revert
from reviewapp.review.standing import Approvals, end_approvals, mark_reinstated, mark_reverted
from reviewapp.review.withholding import withhold_replaced

State = Change.State


def reconcile_after_upgrade() -> None:
    """Seals and reconciles every store once the last migration has run, since any of them may still rewrite rows."""
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        for store in Store.objects.all():
            seal_older_rows(store)
            reconcile(store)


@transaction.atomic
def reconcile(store: Store) -> None:
    """Marks each change as memory has it. What was rejected while a rollback had brought it back leaves memory."""
    lock_store(store)
    _take_out_rejected(store)
    own = Approval.objects.filter(change=OuterRef("pk"))
    ended = store.changes.filter(Exists(own), ~Exists(own.filter(valid_to=None)), state=State.APPROVED)
    mark_reverted(store, list(ended.values_list("pk", flat=True)), actor=WORKER)
    mark_reinstated(store, _unmarked(store), actor=WORKER)
    withhold_replaced(store, actor=WORKER)


def _unmarked(store: Store) -> Approvals:
    """Finds the approvals in force of which their changes know nothing."""
    rows = store.approvals.filter(valid_to=None).exclude(change__state=State.APPROVED, change__version=F("version"))
    return dict(rows.values_list("change", "version"))


def _take_out_rejected(store: Store) -> None:
    """Takes rejected changes out of memory, unless a later approval or edit, as the newer decision, rests on one."""
    unmarked = _unmarked(store)
    refused = store.changes.filter(state=State.REJECTED).exclude(target=F("entry")).values("entry")
    changes = store.changes.filter(pk__in=unmarked).order_by("pk")
    rejected = list(changes.filter(state=State.REJECTED) | changes.filter(entry__in=refused))
    for change in rejected:
        change.version = unmarked[change.pk]
    if rejected and (plan := plan_revert(store, rejected)):
        cause, ids = Version.Cause.REVERT_CHANGE, plan.taken_back
        commit_plan(store, plan, actor=WORKER, cause=cause, cause_id=ids[0], change_ids=ids)
        end_approvals(store, ids)
