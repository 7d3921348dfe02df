"""The Celery app. Its messages hold a job's id and nothing else, since brokers keep what they carry."""

import logging
import math
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from celery import Celery
from django.conf import settings
from django.db.models import Q
from kombu.transport.sqlalchemy import Transport

from memoryapp.core.errors import describe, outage
from memoryapp.db import broker
from memoryapp.db.jobs import LEASE, Task, announce_next, announce_with
from memoryapp.models import Job
from reviewapp.installation.model_settings import follow_file
from workers import runner
from workers.tasks.table import WITHOUT_DISK

logger = logging.getLogger(__name__)

# As a transport option this would be passed on to SQLAlchemy, which refuses it.
Transport.polling_interval = 0.2

BACKLOG = 500  # messages in a queue
PAUSE_SECONDS = 1  # after a message that the broker did not take, or each of a batch would wait out its own timeout

app = Celery("dreamdesk")
app.config_from_object(settings, namespace="CELERY")


_last_outage = _last_refusal = -math.inf


@contextmanager
def _noting_outages() -> Iterator[None]:
    """Logs an outage instead of raising it. The rows still say what is to be done, so a later tick does it."""
    global _last_outage
    try:
        yield
    except Exception as error:
        if not outage(error):
            raise
        _last_outage = time.monotonic()
        logger.warning("Jobs must wait. %s", describe(error))


@app.task(name="dreamdesk.run_job")
@_noting_outages()
def run_job(job_id: int) -> None:
    follow_file()
    began = time.monotonic()
    job = runner.run_job(job_id)
    if job is None:
        return
    if job.error:
        logger.warning("Job %s (%s) failed: %s", job_id, job.task, job.error)
    if job.task == Task.ANALYZE:
        announce_next(job)
    if logger.isEnabledFor(logging.INFO):
        state = Job.objects.filter(pk=job_id).values_list("state", flat=True).first()
        facts = {"job": job_id, "task": job.task, "store": job.store_id, "state": state}
        logger.info("Job ran.", extra=facts | {"seconds": round(time.monotonic() - began, 3)})


@app.task(name="dreamdesk.tick")
@_noting_outages()
def tick() -> None:
    from workers.tasks.ticks import TICKS  # loads the redaction scanner, which beat is spared

    # Nobody could renew a lease during an outage, so those who are still at work get the time to.
    is_settled = time.monotonic() - _last_outage > LEASE.total_seconds()
    without_disk = Q(task__in=WITHOUT_DISK)
    for queue, among in ((settings.ANALYSIS_QUEUE, without_disk), (settings.GIT_QUEUE, ~without_disk)):
        runner.sweep(with_running=is_settled, with_queued=not is_backlogged(queue), among=among)
    for request_due_jobs in TICKS:
        request_due_jobs()
    broker.drop_delivered()


def is_backlogged(*queues: str) -> bool:
    """Whether workers are so busy that announcing the waiting jobs again would only make the line longer."""
    try:
        return any(broker.waiting_in(queue) >= BACKLOG for queue in queues or settings.QUEUES)
    except Exception as error:  # nothing could be sent, and the rest of the tick needs no broker
        logger.warning("Jobs must wait. %s", describe(error))
        return True


def send_job(job_id: int, task: str) -> None:
    """Puts the job's id in its queue. What is not sent is found by a later sweep."""
    global _last_refusal
    if time.monotonic() - _last_refusal < PAUSE_SECONDS:
        return
    queue = settings.ANALYSIS_QUEUE if task in WITHOUT_DISK else settings.GIT_QUEUE
    try:
        run_job.apply_async((job_id,), retry=False, queue=queue)
    except Exception as error:
        _last_refusal = time.monotonic()
        logger.warning("Jobs must wait. %s", describe(error))


def run_worker(threads: int, *options: str) -> None:
    # Only pickle makes root a danger to a worker, and messages here are JSON.
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    # Threads work alike on every system, and share one copy of the analyzer.
    pool = ["--pool=threads", f"--concurrency={threads}"]
    app.start(["--quiet", "worker", *pool, "--without-mingle", "--without-gossip", "--without-heartbeat", *options])


def run_beat() -> None:
    app.start(["--quiet", "beat"])


announce_with(send_job)  # every process that loads Celery sends the jobs that it requests
