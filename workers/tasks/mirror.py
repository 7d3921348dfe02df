"""Keeps a store's mirrors and hosted agents in step."""

from django.db.models import Q

from memoryapp.db.jobs import UNFINISHED, Lease, Task, request_job
from memoryapp.models import Store
from memoryapp.serving.export import mirrors, refresh, stale_mirrors
from reviewapp.agents import hosted


def run(lease: Lease) -> None:
    refresh(lease.job.store)
    hosted.follow(lease.job.store)
    with lease.commit():
        pass


def tick() -> None:
    """Requests a job where a mirror is stale. It compares stamps: what is served can change without a version."""
    for store in Store.objects.filter(Q(exports__mirror__follows=True) | Q(hosted__isnull=False)).distinct():
        is_under_way = store.jobs.filter(task=Task.MIRROR, state__in=UNFINISHED).exists()
        if not is_under_way and (stale_mirrors(store) or hosted.due(store)):
            request_job(store, Task.MIRROR)


def nightly(store: Store) -> None:
    """Mends a folder that was deleted, or could not be written."""
    mirrors(store).update(stamp="")
    refresh(store)
