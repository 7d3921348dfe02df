"""Background jobs, as rows with leases.

The danger: a broker loses messages and repeats them, a worker can be killed at any line, and one that seemed dead can
come back after its job was given to another. Work would then be dropped, done twice, or saved over an erasure.

The principle: the row is the truth, and a message only says that one is waiting. A job is requested in the transaction
that makes it necessary. A worker claims it with a lease, and a sweep announces again whatever was lost. Each claim or
takeover raises `attempt`, and `Lease.commit` saves the result and ends the job in one transaction, only if the attempt
still holds. So whatever a job does outside that block must be safe to do again.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet, Window
from django.db.models.functions import RowNumber
from django.utils import timezone

from memoryapp.models import Job, Store

LEASE = timedelta(seconds=settings.CONFIG.lease_seconds)
# The broker holds no more of one store's jobs of one task, or other stores would stand behind thousands.
SHARE = 32
ACTIVE = (Job.State.QUEUED, Job.State.RUNNING)
UNFINISHED = (*ACTIVE, Job.State.WAITING)

# None in a command, which does its jobs itself or leaves them to a worker's sweep.
_send: Callable[[int, str], None] | None = None


class Task(StrEnum):
    """The kinds of job. `workers.tasks.table` says who does each."""

    NIGHT = "night"
    ANALYZE = "analyze"
    ORGANIZE = "organize"
    PROJECT = "project"
    UPKEEP = "upkeep"
    ERASE = "erase"
    DIGEST = "digest"
    INDEX = "index"
    MIRROR = "mirror"
    TRIAL = "trial"
    CASES = "cases"
    CHECK_MODEL = "check_model"


class LeaseLost(Exception):
    """Someone else has taken the job over, so this attempt's work is void."""


@dataclass(frozen=True)
class Lease:
    job: Job

    def _held(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt, state=Job.State.RUNNING)

    def check(self) -> None:
        """Raises if the job was taken over. Call it before a step that cannot be undone, such as asking a model."""
        if not self._held().exists():
            raise LeaseLost

    def renew(self) -> None:
        self._held().update(due_at=timezone.now() + LEASE)

    def retry(self, delay: timedelta, error: str) -> None:
        self._held().update(state=Job.State.QUEUED, due_at=timezone.now() + delay, error=error)

    def set_aside(self, reason: str = "") -> None:
        """Leaves the job to wait for as long as it takes, at no cost in tries. `take_over` queues it again."""
        if not self._held().update(state=Job.State.WAITING, tries=0, error=reason):
            raise LeaseLost

    @transaction.atomic
    def hand_back(self, error: str) -> None:
        """Queues the job again after an outage, and gives its try back even if another holds it by now."""
        Job.objects.filter(pk=self.job.pk, tries__gt=0).update(tries=F("tries") - 1)
        self.retry(LEASE / 3, error)

    @contextmanager
    def commit(self, error: str = "") -> Iterator[None]:
        """One transaction for the job's result and its end, so that neither happens without the other."""
        with transaction.atomic():
            lock_store(self.job.store)
            if not self._held().update(state=Job.State.FAILED if error else Job.State.DONE, error=error):
                raise LeaseLost
            yield


def lock_store(store: Store) -> None:
    """Makes this transaction the store's only writer, and brings `store` up to date."""
    store.refresh_from_db(from_queryset=Store.objects.select_for_update(no_key=True))


@transaction.atomic
def request_job(store: Store, task: str, target: int = 0) -> Job:
    waiting = store.jobs.filter(task=task, target=target, state=Job.State.QUEUED, tries=0).first()
    job = waiting or store.jobs.create(task=task, target=target)
    announce(job.pk, task)
    return job


def request_jobs(store: Store, task: str, new_targets: Iterable[int]) -> None:
    """Queues a job for each target, in rising order, and announces the first `SHARE` of them."""
    for job in Job.objects.bulk_create(Job(store=store, task=task, target=target) for target in new_targets)[:SHARE]:
        announce(job.pk, task)


def announce_with(send: Callable[[int, str], None]) -> None:
    """Sets how this process hands a job's id and task to the broker."""
    global _send
    _send = send


def announce(job_id: int, task: str) -> None:
    """Tells the broker of the job after the commit. A broker that is down only delays it until the next sweep."""
    transaction.on_commit(lambda: _send and _send(job_id, task), robust=True)


def announce_next(ended: Job) -> None:
    """Announces the job that is `SHARE` places behind the one that ended, to keep the store's share filled."""
    behind = Job.objects.filter(store=ended.store_id, task=ended.task, target__gt=ended.target).order_by("target")
    for job_id, state in behind.values_list("pk", "state")[SHARE - 1 : SHARE]:
        if state == Job.State.QUEUED:
            announce(job_id, ended.task)


def foremost(jobs: QuerySet[Job]) -> QuerySet[Job]:
    """The first `SHARE` of the jobs, for each store and task."""
    place = Window(RowNumber(), partition_by=(F("store"), F("task")), order_by=("target", "pk"))
    return jobs.alias(place=place).filter(place__lte=SHARE).order_by("pk")


def due_jobs() -> QuerySet[Job]:
    """The jobs that are queued, and those whose lease has run out."""
    return Job.objects.filter(state__in=ACTIVE, due_at__lte=timezone.now()).order_by("pk")


@transaction.atomic
def claim(job_id: int) -> Lease | None:
    taken = due_jobs().filter(pk=job_id)
    changes = {"attempt": F("attempt") + 1, "tries": F("tries") + 1, "due_at": timezone.now() + LEASE}
    if not taken.update(state=Job.State.RUNNING, **changes):
        return None
    return Lease(Job.objects.select_related("store").get(pk=job_id))


def take_over(jobs: QuerySet[Job]) -> None:
    """Queues unfinished jobs again at once, whoever holds them."""
    unfinished = jobs.filter(state__in=UNFINISHED)
    first = list(foremost(unfinished).values_list("pk", "task"))  # before the update, if `jobs` goes by their state
    unfinished.update(state=Job.State.QUEUED, attempt=F("attempt") + 1, tries=0, due_at=timezone.now(), error="")
    for job_id, task in first:
        announce(job_id, task)
