"""Finishes the erasures that could not clear every place at once."""

from datetime import timedelta

from django.db.models import Max, Q
from django.utils import timezone

from memoryapp.db.jobs import UNFINISHED, Lease, Task, request_job
from memoryapp.erasure.finishing import finish
from memoryapp.models import Store
from memoryapp.models.privacy import Erasure

LONGEST_WAIT = timedelta(minutes=10)


def run(lease: Lease) -> None:
    finish(lease.job.store)
    with lease.commit():
        pass


def tick() -> None:
    """Requests another try for each unfinished erasure: soon at first, since most causes pass."""
    now = timezone.now()
    unfinished = Store.objects.filter(erasures__state__in=Erasure.UNFINISHED)
    for store in unfinished.annotate(at=Max("erasures__requested_at")):
        recently = now - min((now - store.at) / 2, LONGEST_WAIT)
        if not store.jobs.filter(Q(state__in=UNFINISHED) | Q(due_at__gt=recently), task=Task.ERASE).exists():
            request_job(store, Task.ERASE)
