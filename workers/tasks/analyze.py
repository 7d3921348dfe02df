"""The job that analyzes the unread turns of a source, or of a group that a model reads together."""

from collections import Counter
from datetime import timedelta

from django.db.models import F, Q
from django.utils import timezone

from memoryapp.core.enums import LONGEST_TEXT
from memoryapp.core.text import shorten
from memoryapp.db.jobs import Lease
from memoryapp.models import Store
from memoryapp.privacy.blocklist import blocked_in
from memoryapp.privacy.closures import close_if_repeating
from reviewapp.dreams.lifecycle import organize_when_read, readings_of
from reviewapp.models import Dream, DroppedClaim, Reading
from reviewapp.spending.grouping import share_costs
from reviewapp.spending.providers import BUILTIN, VERBATIM_FORMATS, NotNow
from workers.analyzers import verbatim
from workers.claims.verifier import Dropped, Fault, Verifier
from workers.tasks.readings import Result, as_saved, transcript_of

KEEP_REPLIES = timedelta(days=7)
MOST_DROPPED_SHOWN = 50  # for one source; all are counted
BUILTIN_NAMES = {"embeddings": BUILTIN, "lexical": f"{BUILTIN}, without the embedding model"}


def run(lease: Lease) -> None:
    # A reading is gone if its source has turned incognito.
    readings = list(readings_of(lease.job).select_related("source__store", "dream__store").order_by("pk"))
    try:
        results = _read(readings, lease)
    except NotNow as reason:
        results = [Result({"state": Reading.State.SKIPPED, "error": str(reason)})] * len(readings)
    with lease.commit():
        for reading, result in zip(readings, results, strict=True):
            counts = Counter(str(drop.reason) for drop in result.dropped)
            fields = {"state": Reading.State.READ, "dropped": counts, **result.fields}
            if readings_of(lease.job).filter(pk=reading.pk).update(**fields):
                _save_dropped(reading, result.dropped)
                close_if_repeating(reading.source, reading.first_turn, reading.end_turn)
        if len(readings) > 1:
            share_costs(Reading.objects.filter(group=lease.job.target))
        if not readings or _is_last_of_its_batch(readings[0]):
            organize_when_read(lease.job.store)


def give_up(lease: Lease, error: str) -> None:
    """Marks the readings as failed. Their sources stay unread, and the dream goes on without them."""
    readings_of(lease.job).update(state=Reading.State.FAILED, error=error)
    organize_when_read(lease.job.store)


def drop_used_replies(store: Store) -> None:
    """Deletes the saved replies that are old, or whose source has been read."""
    if not store.dreams.filter(state=Dream.State.RUNNING).exists():
        is_old = Q(at__lt=timezone.now() - KEEP_REPLIES)
        store.saved_replies.filter(is_old | Q(source__turns_read__gte=F("source__turn_count"))).delete()


def _is_last_of_its_batch(reading: Reading) -> bool:
    return not Reading.objects.filter(dream=reading.dream_id, batch=reading.batch, state=Reading.State.WAITING).exists()


def _read(readings: list[Reading], lease: Lease) -> list[Result]:
    if readings and readings[0].dream.analyzer != BUILTIN and readings[0].source.format not in VERBATIM_FORMATS:
        from workers.tasks.model_reading import read_with_model  # loads pydantic

        return read_with_model(readings, lease)
    return [_read_without_model(reading) for reading in readings]


def _read_without_model(reading: Reading) -> Result:
    transcript, first = transcript_of(reading), reading.first_turn
    if reading.source.format in VERBATIM_FORMATS:
        claims, name, zone = verbatim.analyze(transcript, first), "verbatim", None
    else:
        from workers.analyzers import builtin  # loads NumPy

        claims, name = builtin.analyze(transcript, first), BUILTIN_NAMES[builtin.method()]
        zone = reading.source.store.tzinfo
    findings, dropped = Verifier(transcript, first, zone).sift(claims)
    dropped = [drop for drop in dropped if not drop.claim.hints.is_doubtful]  # nobody has missed a near miss
    return Result({"model": name, "findings": [as_saved(finding, transcript) for finding in findings]}, dropped)


def _save_dropped(reading: Reading, dropped: list[Dropped]) -> None:
    if not dropped:
        return
    is_blocked = blocked_in(reading.source.store)
    # Those of an earlier attempt at this reading would be shown twice.
    DroppedClaim.objects.filter(dream=reading.dream, source=reading.source, reason__in=list(Fault)).delete()
    DroppedClaim.objects.bulk_create(
        DroppedClaim(
            dream=reading.dream,
            source=reading.source,
            text="" if is_blocked(drop.claim.text) else shorten(" ".join(drop.claim.text.split()), LONGEST_TEXT),
            reason=drop.reason,
        )
        for drop in dropped[:MOST_DROPPED_SHOWN]
    )
