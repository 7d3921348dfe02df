"""Takes out of Git the versions that can no longer be restored, and old dreams that are decided."""

from django.db import transaction
from django.db.models import QuerySet

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import SCHEDULE
from memoryapp.db.jobs import Task, lock_store, request_job
from memoryapp.db.locks import repository_lock
from memoryapp.entries.version_window import version_at, window_start
from memoryapp.models import Store, Version
from memoryapp.privacy.legal_holds import holds_in_force
from reviewapp.models import Change, Dream
from reviewapp.repository.projection import project


def prunable(store: Store) -> tuple[QuerySet[Version], QuerySet[Dream]]:
    """The versions and dreams that are due. A version cannot be parted by source, so any hold keeps them all."""
    if holds_in_force(store).exists():
        return store.versions.none(), store.dreams.none()
    start = window_start(store)
    undecided = store.changes.filter(state=Change.State.PENDING).values("dream")
    over = store.dreams.filter(is_pruned=False, finished_at__lt=start).exclude(state=Dream.State.RUNNING)
    return store.versions.filter(number__lt=version_at(store, start), is_pruned=False), over.exclude(pk__in=undecided)


def prune(store: Store) -> int:
    """Returns how many versions went. Their rows stay, for traces and for the auditor."""
    with repository_lock(store), transaction.atomic():
        lock_store(store)
        old_versions, old_dreams = prunable(store)
        dreams, versions = list(old_dreams.values_list("pk", flat=True)), old_versions.update(is_pruned=True)
        if not (versions or dreams):
            return 0
        store.dreams.filter(pk__in=dreams).update(is_pruned=True, commit="")
        store.versions.update(commit="")  # Git is then built afresh
        oldest = version_at(store, window_start(store))
        record_event(store, "store.pruned", actor=SCHEDULE, oldest=oldest, versions=versions, dreams=dreams)
        request_job(store, Task.PROJECT)
    project(store)
    return versions
