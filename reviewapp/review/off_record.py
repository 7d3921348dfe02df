"""What a request not to remember does to a stored session, and to what a dream had already taken from it."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from memoryapp.access.permissions import WORKER
from memoryapp.db.jobs import lock_store
from memoryapp.erasure.forget import forget_in_rows
from memoryapp.models import Evidence, Source
from memoryapp.privacy.closures import Cause, close_sessions
from memoryapp.rows.revisions import current_claims
from memoryapp.serving.export import rewrite_all
from reviewapp.changes.operations import Op
from reviewapp.models import Change
from reviewapp.review.decisions import reject

REASON = "Its speaker later asked for it not to be remembered."


def honour_request(source: Source, covered: Collection[int]) -> None:
    """Closes the session, rejects what is proposed from these turns alone, and forgets what was approved."""
    store = source.store
    with transaction.atomic():
        lock_store(store)
        if source.closures.filter(cause=Cause.OFF_RECORD, cause_id__gte=max(covered)).exists():
            return  # done before, and a person may have restored something since
        close_sessions(store, [source.pk], Cause.OFF_RECORD, max(covered), actor=WORKER)
        quotes = [pk for pk, turn in source.evidence.values_list("pk", "turn") if turn in covered]
        others = Evidence.objects.filter(source__store=store).exclude(pk__in=quotes)

        def resting_on_them(rows: QuerySet[Any]) -> QuerySet[Any]:
            return rows.filter(evidence__in=quotes).exclude(evidence__in=others).distinct()

        pending = resting_on_them(store.changes.filter(state=Change.State.PENDING).exclude(op=Op.RECORD))
        if changes := list(pending.values_list("pk", flat=True)):
            reject(store, changes, actor=WORKER, reason=REASON, private=True)
        if entries := list(resting_on_them(current_claims(store)).values_list("entry", flat=True)):
            forget_in_rows(store, entries, WORKER)
    if entries:
        rewrite_all(store)
