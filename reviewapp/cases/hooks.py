"""What new versions and erasures do to cases. Every command loads this, so it imports little."""

from collections.abc import Collection

from django.db.models import Q

from memoryapp.db.jobs import Task, request_job
from memoryapp.models import Entry, EntryRevision, Evidence, Source, Store
from reviewapp.models import Change


def request_flagging(store: Store) -> None:
    """Queues the job that flags changes which would lose a case. Its recalls are too slow for the store's lock."""
    if store.changes.filter(state=Change.State.PENDING, store__cases__isnull=False).exists():
        request_job(store, Task.CASES)


def go_with_entries(store: Store, entry_ids: Collection[int]) -> None:
    request_flagging(store)
    store.cases.filter(entry__in=entry_ids).delete()


def go_with_sources(store: Store, sources: list[Source]) -> None:
    """Deletes the cases made from these sources, or from an entry that ever rested on them alone."""
    elsewhere = Evidence.objects.filter(source__store=store).exclude(source__in=sources)
    alone = EntryRevision.objects.filter(evidence__source__in=sources).exclude(evidence__in=elsewhere)
    resting = Q(entryrevisions__evidence__in=elsewhere) | Q(changes__evidence__in=elsewhere)
    standing = Entry.objects.filter(resting, cases__store=store)
    unfounded = Q(entry__isnull=False) & ~Q(entry__in=standing)
    store.cases.filter(Q(source__in=sources) | Q(entry__in=alone.values("entry")) | unfounded).delete()
