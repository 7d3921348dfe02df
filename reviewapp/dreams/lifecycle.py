"""Starting a dream, and moving it on from batch to batch. The jobs that it queues are done by the workers."""

from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version

from django.conf import settings
from django.db import transaction
from django.db.models import F, Max, Q, QuerySet
from django.utils import timezone

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import SCHEDULE, Actor, Right, require
from memoryapp.db.jobs import UNFINISHED, Task, lock_store, request_job, request_jobs, take_over
from memoryapp.models import Job, Source, Store
from memoryapp.models.sources import PARKED_AFTER
from memoryapp.privacy.typed_text import CONSOLE, FEEDBACK
from reviewapp.changes.operations import Op
from reviewapp.dreams import ageing
from reviewapp.dreams.unjudged import take_over_findings
from reviewapp.models import Change, Dream, Reading
from reviewapp.spending.grouping import grouped, sizes_of
from reviewapp.spending.providers import BUILTIN, HANDOFF, NotSetUp, configured_provider

# The first batch is small, so that review starts soon. Each then doubles, since each loads all that is known.
FIRST_SOURCES = 16
FIRST_TURNS = 4000
FIRST_GROUPS = 4  # where a model reads


@transaction.atomic
def start_dream(store: Store, *, actor: Actor, again: bool = False) -> Dream | None:
    """Starts one over all unread sources, or takes over an unfinished one. None if there is nothing to dream.

    With `again` it also reads what has been read before.
    """
    require(actor, store, Right.DECIDE)
    lock_store(store)
    ageing.withdraw_overtaken(store)
    sources = to_read(store, actor, again=again)
    if dream := store.dreams.filter(state=Dream.State.RUNNING).first():
        if dream.analyzer == BUILTIN != settings.CONFIG.model_provider:  # planned anew, or each is a request by itself
            left = dream.readings.filter(state=Reading.State.WAITING, first_turn=F("source__turns_read"))
            left.filter(source__in=sources).delete()
        dream.attempt += 1
        dream.is_again |= again
        dream.analyzer = settings.CONFIG.model_provider  # for what is left; each reading names its own
        dream.save(update_fields=["attempt", "is_again", "analyzer"])
        take_over(dream_jobs(store))
    elif sources.exists() or store.changes.filter(state=Change.State.OUTDATED).exists() or ageing.is_due(store):
        prefix = f"dream/{timezone.now().astimezone(store.tzinfo).date()}-"
        dream = store.dreams.create(
            branch=f"{prefix}{store.dreams.filter(branch__startswith=prefix).count() + 1}",
            analyzer=settings.CONFIG.model_provider,
            analyzer_version=version("dreamdesk"),
            started_by=actor.name,
            is_again=again,
        )
    else:
        return None

    # A source that has grown since an earlier attempt is read again, or this dream would leave turns unread.
    dream.readings.filter(end_turn__lt=F("source__turn_count")).delete()
    take_over_findings(dream)
    _plan(dream, sources.exclude(readings__dream=dream), again)
    sources.update(turns_taken=F("turn_count"))
    record_event(store, "dream.started", actor=actor, dream=dream.pk, attempt=dream.attempt)
    organize_when_read(store)
    return dream


def to_read(store: Store, actor: Actor, *, again: bool = False) -> QuerySet[Source]:
    """Selects the sources that a dream would read if it started now."""
    unread = Source.objects.unread().filter(store=store)
    if not again:
        return unread.filter(failed_nights__lt=PARKED_AFTER) if actor == SCHEDULE else unread
    sources = store.sources.filter(is_published=True, is_incognito=False, turn_count__gt=0).exclude(
        format__in=(CONSOLE, FEEDBACK)
    )
    # One that a spending cap cut short goes on where it stopped, or the oldest sources would never be reached.
    last = store.dreams.filter(is_again=True, analyzer=settings.CONFIG.model_provider).order_by("pk").last()
    if last and last.readings.filter(state=Reading.State.SKIPPED).exists():
        left = last.readings.exclude(state=Reading.State.READ).values("source")
        return sources.filter(Q(pk__in=left) | Q(pk__in=unread))
    return sources


def parked(store: Store) -> QuerySet[Source]:
    return Source.objects.unread().filter(store=store, failed_nights__gte=PARKED_AFTER)


def kept_nothing(dream: Dream) -> bool:
    """Tells whether it has read sources, and found no claim in them to propose."""
    claims = dream.changes.filter(cause=Change.Cause.CLAIM).exclude(op=Op.RECORD)
    was_read = dream.readings.filter(state=Reading.State.READ)
    return dream.state == Dream.State.DONE and was_read.exists() and not claims.exists()


def _plan(dream: Dream, sources: QuerySet[Source], again: bool) -> None:
    """Gives each source a reading, in a batch and, where a model will read it beside others, in a group."""
    planned = dream.readings.aggregate(last=Max("batch"))["last"]
    first_batch = max(dream.batches_started, 0 if planned is None else planned + 1)
    newest_first = sources.order_by(F("started_at").desc(nulls_first=True), "external_id", "pk")
    readings = {
        source: Reading(dream=dream, source_id=source, first_turn=0 if again else read, end_turn=end, batch=first_batch)
        for source, read, end in newest_first.values_list("pk", "turns_read", "turn_count")
    }
    groups = [[readings[source] for source in group] for group in _groups(sources, again)]
    if not groups:
        _batch_by_size(list(readings.values()))
    elif dream.analyzer != HANDOFF:  # there, each batch would be one more round to answer
        for number, group in enumerate(groups):
            for reading in group:
                reading.batch += (number // FIRST_GROUPS + 1).bit_length() - 1
    in_order = dict.fromkeys([*(reading.source_id for group in groups for reading in group), *readings])
    Reading.objects.bulk_create(readings[source] for source in in_order)
    for group in groups:
        Reading.objects.filter(pk__in=[reading.pk for reading in group]).update(group=group[0].pk)


def _groups(sources: QuerySet[Source], again: bool) -> Iterator[list[int]]:
    with suppress(NotSetUp):  # no model will read them
        provider = configured_provider()
        yield from ([size.source for size in group] for group in grouped(sizes_of(sources, again=again), provider))


def _batch_by_size(readings: list[Reading]) -> None:
    batch, count, turns = 0, 0, 0
    for reading in readings:
        if count >= FIRST_SOURCES << batch or turns >= FIRST_TURNS << batch:
            batch, count, turns = batch + 1, 0, 0
        count, turns = count + 1, turns + reading.end_turn - reading.first_turn
        reading.batch += batch


def organize_when_read(store: Store) -> None:
    """Queues the organizer, then the next batch. Call it as each reading or batch ends, in its transaction.

    In that order, and a batch at a time, so that the organizer never stands behind thousands of jobs in the broker.
    """
    dream = store.dreams.filter(state=Dream.State.RUNNING).first()
    if dream is None:
        return
    waiting = dream.readings.filter(state=Reading.State.WAITING)
    batch = first_waiting_batch(dream)
    is_organizing = store.jobs.filter(task=Task.ORGANIZE, target=dream.pk, state__in=UNFINISHED).exists()
    if not is_organizing and (batch is None or ready_readings(dream).exists()):
        request_job(store, Task.ORGANIZE, dream.pk)
    if batch is not None and dream.analyzer == HANDOFF:  # whoever answers is given all at once
        batch = waiting.aggregate(last=Max("batch"))["last"]
    if batch is not None and batch >= dream.batches_started:
        request_analyses(store, waiting.filter(batch__range=(dream.batches_started, batch)))
        store.dreams.filter(pk=dream.pk).update(batches_started=batch + 1)


def request_analyses(store: Store, readings: QuerySet[Reading]) -> None:
    """Queues a job for each group among the readings, and for each reading that is in none."""
    request_jobs(store, Task.ANALYZE, sorted({group or pk for group, pk in readings.values_list("group", "pk")}))


def readings_of(job: Job) -> QuerySet[Reading]:
    """Selects the readings that an analysis job still has to do."""
    return Reading.objects.filter(Q(group=job.target) | Q(pk=job.target, group=None), state=Reading.State.WAITING)


def first_waiting_batch(dream: Dream) -> int | None:
    return dream.readings.filter(state=Reading.State.WAITING).order_by("batch").values_list("batch", flat=True).first()


def ready_readings(dream: Dream) -> QuerySet[Reading]:
    """Selects the readings of the batches that are read and not yet published."""
    batch, unsettled = first_waiting_batch(dream), dream.readings.filter(is_settled=False)
    return unsettled if batch is None else unsettled.filter(batch__lt=batch)


def dream_jobs(store: Store) -> QuerySet[Job]:
    """Selects the unfinished jobs of the store's one running dream."""
    return store.jobs.filter(task__in=(Task.ANALYZE, Task.ORGANIZE), state__in=UNFINISHED)
