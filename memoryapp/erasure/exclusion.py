"""Making sources incognito as they are handed in: all that remains of one is that it was excluded."""

from collections.abc import Sequence

from django.db import transaction

from memoryapp.access.audit_chain import record_events
from memoryapp.access.permissions import Actor
from memoryapp.db.jobs import Task, request_job
from memoryapp.erasure.removal import remove
from memoryapp.erasure.requests import accept, excluding
from memoryapp.erasure.sources import blank_sources
from memoryapp.models import Erasure, Source, Store


@transaction.atomic
def make_incognito(store: Store, sources: Sequence[Source], *, actor: Actor) -> Erasure | None:
    """Excludes sources, and returns the erasure of those that were stored, if any.

    The caller holds the intake and repository locks.
    """
    unstored, erasure = [source for source in sources if not source.turn_count], None
    if stored := [source for source in sources if source.turn_count]:
        erasure = accept(excluding(store, stored, actor))
        remove(erasure)
        request_job(store, Task.PROJECT)
        for source in stored:
            source.refresh_from_db()
    blank_sources(unstored)
    record_events(store, [("source.incognito", {"source": source.pk}) for source in unstored], actor=actor)
    return erasure
