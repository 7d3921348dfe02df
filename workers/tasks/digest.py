"""Sends a store's morning digest by one channel."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import SCHEDULE, WORKER
from memoryapp.accounts.schedule import next_night
from memoryapp.core.errors import DreamdeskError
from memoryapp.db.jobs import UNFINISHED, Lease, Task, lock_store
from memoryapp.models import Store
from reviewapp.dreams.handoff import is_waiting
from reviewapp.dreams.pauses import why_paused
from reviewapp.models import Dream
from reviewapp.models.policy import Digest
from reviewapp.monitoring.digests import Channel, channels_of, end_orphaned_destinations, request_digest
from workers.tasks.digest_mail import Undelivered, compose, send_email, send_webhook

MOST_TRIES = 3
RETRY_DELAY = timedelta(minutes=5)
PATIENCE = timedelta(hours=1)  # for a night that is under way, as after the machine has slept


def tick() -> None:
    """Requests the digests that are due, once their night is over. Missed mornings are made up as one."""
    now = timezone.now()
    for digest in Digest.objects.filter(next_at__lte=now).select_related("store"):
        store = digest.store
        if _is_night(store):
            continue
        with transaction.atomic():
            lock_store(store)
            due = Digest.objects.filter(pk=digest.pk, next_at__lte=now)  # none, if another beat was quicker
            if due.update(next_at=next_night(digest.at, store.tzinfo, now)):
                request_digest(store, actor=SCHEDULE)


def run(lease: Lease) -> None:
    store, channel = lease.job.store, Channel(lease.job.target)
    end_orphaned_destinations(store)  # of owners who left under release 0.4
    digest = Digest.of(store)
    if channel not in channels_of(digest):
        with lease.commit():
            return
    letter = compose(store, with_text=digest.with_text)
    try:
        if channel == Channel.EMAIL:
            send_email(letter, digest.recipients)
        else:
            send_webhook(letter, digest.webhook)
    except Undelivered as error:
        if lease.job.tries >= MOST_TRIES:
            raise DreamdeskError(str(error)) from None
        _note(lease, str(error))
        lease.retry(RETRY_DELAY * lease.job.tries, str(error))
        return
    with lease.commit():
        _note(lease, "")
        record_event(store, "digest.sent", actor=WORKER, channel=channel.name.lower(), texts=len(letter.texts))


def give_up(lease: Lease, error: str) -> None:
    _note(lease, error)
    record_event(lease.job.store, "digest.failed", actor=WORKER, channel=Channel(lease.job.target).name.lower())


def _note(lease: Lease, error: str) -> None:
    name = Channel(lease.job.target).name.lower()
    Digest.objects.filter(store=lease.job.store).update(**{f"{name}_at": timezone.now(), f"{name}_error": error})


def _is_night(store: Store) -> bool:
    now = timezone.now()
    running = store.dreams.filter(state=Dream.State.RUNNING, started_at__gt=now - PATIENCE)
    return (
        store.next_night_at <= now
        or store.jobs.filter(task=Task.NIGHT, state__in=UNFINISHED).exists()
        or any(not (is_waiting(dream) or why_paused(dream)) for dream in running)
    )
