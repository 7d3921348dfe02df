"""What sets cases going, or takes them away. Every command loads this, so it loads little."""

from collections.abc import Collection
from typing import Any

from django.db.models import Q
from django.dispatch import receiver

from memoryapp.db.jobs import Task, request_job
from memoryapp.editing.commit import version_made
from memoryapp.erasure import erasing, excluding
from memoryapp.models import Entry, EntryRevision, Evidence, Source, Store
from reviewapp.dreams.lifecycle import changes_published
from reviewapp.models import Change


@receiver([changes_published, version_made])
def request_flagging(store: Store, **_: Any) -> None:
    """The job runs recalls, which are too slow to do under the store's lock."""
    if store.changes.filter(state=Change.State.PENDING, store__cases__isnull=False).exists():
        request_job(store, Task.CASES)


@receiver(erasing)
def go_with_entries(store: Store, entry_ids: Collection[int], **_: Any) -> None:
    request_flagging(store)
    store.cases.filter(entry__in=entry_ids).delete()


@receiver(excluding)
def go_with_sources(store: Store, sources: list[Source], **_: Any) -> None:
    """So does one made from an entry that ever rested on them alone, since it may hold the words of that time."""
    elsewhere = Evidence.objects.filter(source__store=store).exclude(source__in=sources)
    alone = EntryRevision.objects.filter(evidence__source__in=sources).exclude(evidence__in=elsewhere)
    resting = Q(entryrevisions__evidence__in=elsewhere) | Q(changes__evidence__in=elsewhere)
    standing = Entry.objects.filter(resting, cases__store=store)
    unfounded = Q(entry__isnull=False) & ~Q(entry__in=standing)
    store.cases.filter(Q(source__in=sources) | Q(entry__in=alone.values("entry")) | unfounded).delete()
