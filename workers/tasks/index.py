"""Makes the vectors that a store's index lacks: after approvals, an upgrade or a change of model."""

from hashlib import sha256

from django.conf import settings
from django.db.models import Value
from django.db.models.functions import Concat, Left

from memoryapp.db.jobs import UNFINISHED, Lease, Task, request_job
from memoryapp.models import Job, Store
from memoryapp.models.search import IndexStamp
from memoryapp.recall import catch_up

VECTORS_PER_JOB = 2000  # so that other jobs get their turn
HALF = 16  # characters of `filled`: one half tells the stamp, and the other the model


def run(lease: Lease) -> None:
    store = lease.job.store
    aim = IndexStamp.objects.get_or_create(store=store)[0].stamp[:HALF] + _model()
    lacking = catch_up(store, most=VECTORS_PER_JOB)
    with lease.commit():
        if not lacking:
            IndexStamp.objects.filter(store=store).update(filled=aim)


def give_up(lease: Lease, error: str) -> None:
    """Marks the index as filled, so that it is tried at the next version or night and not at every tick."""
    IndexStamp.objects.filter(store=lease.job.store).update(filled=_aim())


def tick() -> None:
    if settings.CONFIG.embedding_model == "off":
        return
    under_way = Job.objects.filter(task=Task.INDEX, state__in=UNFINISHED).values("store")
    for row in IndexStamp.objects.exclude(filled=_aim()).exclude(store__in=under_way).select_related("store"):
        request_job(row.store, Task.INDEX)


def nightly(store: Store) -> None:
    """Has the index tried again, since the model may have been out of reach last time."""
    IndexStamp.objects.filter(store=store).update(filled="")


def _aim() -> Concat:
    """What `filled` is once the index is whole. In SQL, so that a tick need not read every store."""
    return Concat(Left("stamp", HALF), Value(_model()))


def _model() -> str:
    return sha256(settings.CONFIG.embedding_model.encode()).hexdigest()[:HALF]
