"""Runs job rows, in a Celery worker or in a command alike."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from datetime import timedelta

from django.conf import settings
from django.db import Error, connection
from django.db.models import F, Q
from django.utils import timezone

from memoryapp.core.errors import DreamdeskError, describe, outage
from memoryapp.db.jobs import LEASE, UNFINISHED, Lease, LeaseLost, Task, announce, claim, due_jobs, foremost
from memoryapp.db.outages import outlast
from memoryapp.models import Job
from reviewapp.dreams.handoff import withdraw_requests
from reviewapp.dreams.lifecycle import dream_jobs
from reviewapp.models import Dream, Reading
from reviewapp.spending.providers import BUILTIN
from workers.llm.enclosure import interruption
from workers.llm.handoff import awaiting_answers
from workers.llm.pausing import pausing
from workers.tasks.table import handler_for

MOST_TRIES = 3
MODEL_THREADS = 4
RETRY_DELAY = timedelta(seconds=1)
KEEP_FINISHED = timedelta(days=7)


def run_job(job_id: int) -> Job | None:
    """Claims and runs a job, and returns it with this try's `error`. An outage is raised, and costs the job no try.

    Returns None if the job is done or held by another, so a repeated message is harmless.
    """
    lease = claim(job_id)
    if lease is None:
        return None
    lease.job.error = ""
    try:
        with suppress(LeaseLost):
            _try(lease)
    except Exception as error:
        if outage(error):
            threading.Thread(target=_hand_back, args=(lease, describe(error)), daemon=True).start()
        raise
    return lease.job


def _try(lease: Lease) -> None:
    handler = handler_for(Task(lease.job.task))
    try:
        if lease.job.tries > MOST_TRIES:
            raise DreamdeskError(f"Its worker died {MOST_TRIES} times. It may need more memory.")
        with _renewing(lease), awaiting_answers(lease), pausing(lease):
            handler.run(lease)
    except Exception as error:  # one job's fault must not end the night
        if isinstance(error, LeaseLost) or outage(error):
            raise
        lease.job.error = message = describe(error)
        if lease.job.tries < MOST_TRIES and not isinstance(error, DreamdeskError):
            lease.retry(RETRY_DELAY * lease.job.tries, message)
            return
        with lease.commit(message):
            withdraw_requests(lease.job)
            if handler.give_up:
                handler.give_up(lease, message)


def _hand_back(lease: Lease, error: str) -> None:
    """Queues the job again once the outage ends. It has its own thread, so that the process can still exit."""
    with closing(connection):
        outlast(lambda: lease.hand_back(error), math.inf)


def finish_dream(dream: Dream, progress: Callable[[int, int], None] = lambda done, total: None) -> None:
    """Does the dream's jobs here, alongside any worker, and returns when it has ended or only waits for answers."""
    total = dream.readings.count()
    while dream.state == Dream.State.RUNNING:
        due = list((due_jobs() & dream_jobs(dream.store)).values_list("pk", flat=True))
        done = total - dream.readings.filter(state=Reading.State.WAITING).count()
        for number, _ in enumerate(run_all(due, _threads(dream)), done + 1):
            progress(min(number, total), total)
        if not due:
            states = set(dream_jobs(dream.store).values_list("state", flat=True))
            if states == {Job.State.WAITING}:
                return
            time.sleep(0.1)
        dream.refresh_from_db()
    if dream.store.cases.exists():
        from reviewapp.cases.flagging import flag_now  # loads search

        flag_now(dream.store)


def _threads(dream: Dream) -> int:
    """How many jobs to run at once. A model's wait on the network; the built-in analyzer's only on each other."""
    is_seen_by_others = not connection.in_atomic_block
    return max(MODEL_THREADS, settings.CONFIG.worker_threads) if dream.analyzer != BUILTIN and is_seen_by_others else 1


def run_all(job_ids: list[int], threads: int) -> Iterator[Job | None]:
    def run_apart(job_id: int) -> Job | None:
        with closing(connection):
            return run_job(job_id)

    if threads == 1:
        yield from map(run_job, job_ids)
        return
    ended = threading.Event()
    pool = ThreadPoolExecutor(threads, initializer=interruption.set, initargs=(ended,))
    try:
        yield from pool.map(run_apart, job_ids)
    finally:
        ended.set()  # which ends the programs that are running as models
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not start what is still queued


def sweep(*, with_running: bool = True, with_queued: bool = True, among: Q | None = None) -> None:
    """Announces again the jobs whose message or worker was lost."""
    now, due = timezone.now(), due_jobs().filter(among or Q())
    # A job that only stands in a long queue has its message still, so it is not announced at every sweep.
    lost = due.exclude(announced_at__gte=F("due_at"), announced_at__gt=now - LEASE)
    lost = lost if with_running else lost.filter(state=Job.State.QUEUED)
    lost = lost if with_queued else lost.filter(state=Job.State.RUNNING)
    tasks = dict(lost.filter(pk__in=foremost(due).values("pk")).values_list("pk", "task")[:5000])
    Job.objects.filter(pk__in=tasks).update(announced_at=now)
    for job_id, task in tasks.items():
        announce(job_id, task)
    Job.objects.exclude(state__in=UNFINISHED).filter(due_at__lt=now - KEEP_FINISHED).delete()


@contextmanager
def _renewing(lease: Lease) -> Iterator[None]:
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(LEASE.total_seconds() / 3):
            with suppress(Error):  # the next round tries again
                lease.renew()
            connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
