"""The job that organizes a batch of a dream's findings, and publishes its changes in one transaction."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from django.db.models import F
from django.db.models.functions import Greatest
from django.utils import timezone

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import WORKER
from memoryapp.core.entry_state import EntryState
from memoryapp.db.jobs import Lease, Task, request_job
from memoryapp.models import Source, Store
from memoryapp.privacy.blocklist import TURNED_DOWN, blocked_in
from memoryapp.privacy.closures import close_for_requests
from memoryapp.search.vectors import drop_recent
from memoryapp.sources.rewound_turns import quarantine_changes
from reviewapp.changes.operations import Op, Risk
from reviewapp.dreams.ageing import due_entries
from reviewapp.dreams.lifecycle import first_waiting_batch, organize_when_read, ready_readings
from reviewapp.models import Dream, Reading
from reviewapp.review.withholding import withhold_replaced
from reviewapp.spending.providers import BUILTIN, VERBATIM_FORMATS, NotNow
from reviewapp.triage import triage
from workers.judge.wording import wording_of
from workers.organizer.arranging import arrange
from workers.organizer.briefs import propose_briefs
from workers.organizer.feedback import take_reports
from workers.organizer.fold import organize
from workers.organizer.judging import have_judged
from workers.organizer.load import Known, load_claims, load_known, load_reports
from workers.organizer.repeats import gathered
from workers.organizer.risk import assess, drop_reasons, echoes, is_suspect
from workers.organizer.saving import save_plan
from workers.organizer.slots import Briefing, Plan, Slot, gist
from workers.organizer.taste import taste_of
from workers.organizer.verdicts import Findings

ECHOED = (Risk.QUARANTINED, "It repeats part of a quarantined claim.")


@dataclass
class Batch:
    dream: Dream
    readings: list[Reading]
    is_last: bool
    known: Known
    plan: Plan
    found: Findings
    lifted: set[EntryState]
    taught_by: int = 0  # decisions
    reports: list[int] = field(default_factory=list)


@dataclass
class Unjudged(Exception):
    """A cap or a usage limit has kept the model from judging these readings."""

    dream: Dream
    readings: list[Reading]
    is_last: bool
    reason: str


def publish(lease: Lease) -> None:
    # Judging is slow and may cost money, so it is done once, outside the transaction. Folding is quick, and is done
    # again inside it if anyone has decided, erased or excluded anything meanwhile.
    store = lease.job.store
    seen = _standing(store)
    try:
        batch = _organized(lease)
    except Unjudged as stop:
        with lease.commit():
            _set_aside(stop)
            organize_when_read(store)
        return
    with lease.commit():
        if batch and _standing(store) != seen:
            batch = _organized(lease, batch)
        if batch:
            _publish(batch)
        organize_when_read(store)
    _drop_caches()


def give_up(lease: Lease, error: str) -> None:
    """Ends the dream as failed. What earlier batches published stands, and every other source stays unread."""
    if dream := lease.job.store.dreams.filter(pk=lease.job.target, state=Dream.State.RUNNING).first():
        dream.error = error
        unsettled = dream.readings.filter(is_settled=False)
        lost = unsettled.filter(state__in=(Reading.State.WAITING, Reading.State.READ))
        lost.update(state=Reading.State.SKIPPED, error="The dream failed before it was published.")
        unsettled.update(is_settled=True, findings=[])
        _finish(dream, Dream.State.FAILED)


def _set_aside(stop: Unjudged) -> None:
    """Leaves the sources unread. Their findings are paid for, so they stay for the next dream to take over."""
    rows = stop.dream.readings.filter(pk__in=[reading.pk for reading in stop.readings])
    rows.filter(state=Reading.State.READ).update(state=Reading.State.SKIPPED, error=stop.reason)
    rows.update(is_settled=True)
    if stop.is_last:
        stop.dream.refresh_from_db()
        _finish(stop.dream, Dream.State.DONE)
        request_job(stop.dream.store, Task.PROJECT)


def _drop_caches() -> None:
    """Clears the caches once no dream has batches left, or they would fill with every store of the night."""
    if not Dream.objects.filter(state=Dream.State.RUNNING, batches_published__gt=0).exists():
        for drop in (gist.cache_clear, wording_of.cache_clear, drop_reasons, drop_recent):
            drop()


def _standing(store: Store) -> int:
    """A number that rises whenever the organizer's input may have changed."""
    return Store.objects.values_list("audit_length", flat=True).get(pk=store.pk)


def _organized(lease: Lease, judged: Batch | None = None) -> Batch | None:
    store = lease.job.store
    dream = store.dreams.filter(pk=lease.job.target, state=Dream.State.RUNNING).first()
    if dream is None:
        return None
    # Asked first: if more readings end meanwhile, they only wait for the next round.
    is_all_read = first_waiting_batch(dream) is None
    ready = ready_readings(dream)
    number = ready.order_by("batch").values_list("batch", flat=True).first()
    if number is None and not is_all_read:
        return None
    readings = list(ready.filter(batch=number or 0).select_related("source").order_by("pk"))
    if judged and not {reading.pk for reading in readings} <= {reading.pk for reading in judged.readings}:
        return None
    is_last = is_all_read and not ready.exclude(batch=number or 0).exists()

    known = load_known(store)
    claims, erased = load_claims(dream, readings, known, is_last)
    taste = taste_of(store) if claims else None
    lifted = taste.lifted(claims) if taste else set()
    lifted &= judged.lifted if judged else lifted  # no other near miss has been judged
    claims = {claim: hints for claim, hints in claims.items() if not hints.is_doubtful or claim in lifted}
    refused = (cited for entry in known.rejected.values() for cited in entry.evidence)
    claims = gathered(claims, [*known.forgotten, *refused])
    try:
        found = judged.found if judged else have_judged(dream, claims, known, lease)
    except NotNow as reason:
        raise Unjudged(dream, readings, is_last, str(reason)) from reason
    briefing = Briefing(claims, found.verdicts, known.rejected, known.forgotten, blocked_in(store, TURNED_DOWN))
    handed_in = store.sources.exclude(handed_in_by=None).values_list("pk", "handed_in_by")
    briefing = replace(briefing, members=dict(handed_in))
    if dream.analyzer != BUILTIN:
        projects = dict(store.sources.values_list("pk", "project"))
        briefing = replace(briefing, is_by_model=True, fuller=found.fuller, amended=found.amended, projects=projects)
    plan = organize(claims, known.all_slots, blocked_in(store), briefing)
    for dropped in erased:
        plan.drop(dropped)
    batch = Batch(dream, readings, is_last, known, plan, found, lifted)
    if taste and (taste.shape(plan, found, _sifted(dream, readings)) or lifted):
        batch.taught_by = taste.decisions
    if is_last:
        batch.reports = take_reports(plan, known.slots, load_reports(store))
        for due in due_entries(store):
            if (slot := known.slots.get(due.entry)) and slot.live and not slot.proposed:
                plan.touch(slot.tend(due.op, due.cause))
    arrange(plan, known.all_slots, known.pages, found, known.offered)
    if is_last:
        propose_briefs(store, plan, known)
    return batch


def _sifted(dream: Dream, readings: list[Reading]) -> set[int]:
    """The sources whose claims the built-in analyzer chose. A model's, an import's and a suggestion's all go on."""
    return {
        row.source_id for row in readings if dream.analyzer == BUILTIN and row.source.format not in VERBATIM_FORMATS
    }


def _publish(batch: Batch) -> None:
    dream, store = batch.dream, batch.dream.store
    changes = save_plan(dream, batch.plan, batch.known, _risks(batch))
    quarantine_changes(store)  # a session may have been rewound since it was read
    close_for_requests([reading.source for reading in batch.readings])  # or have taken something back
    store.feedback.filter(pk__in=batch.reports).update(is_taken=True)
    _settle(batch.readings)
    counts = (Counter(dream.dropped), *(Counter(reading.dropped) for reading in batch.readings))
    dream.dropped = sum(counts, batch.plan.dropped)
    dream.base_version = dream.base_version or store.version
    dream.batches_published += 1
    dream.commit = ""  # its branch is written again, and ends further on
    dream.taught_by = batch.taught_by or dream.taught_by
    dream.lifted += len({claim.text for claim in batch.lifted} & {change.text for change in changes})
    dream.save(update_fields=["dropped", "base_version", "batches_published", "commit", "taught_by", "lifted"])
    triage(store, changes)
    if batch.is_last:
        _finish(dream, Dream.State.DONE)
    request_job(store, Task.PROJECT)


def _risks(batch: Batch) -> dict[Slot, tuple[Risk, str]]:
    suspects: dict[int, list[EntryState]] = defaultdict(list)
    proposed = (slot.proposed for slot in (*batch.known.all_slots, *batch.plan.slots) if slot.proposed)
    for entry in filter(is_suspect, (*proposed, *(dropped.claim for dropped in batch.plan.discarded))):
        for source in entry.sources:
            suspects[source].append(entry)
    risks = {}
    for slot in batch.plan.slots:
        assert slot.proposed
        risks[slot] = assess(slot.op, slot.proposed, slot.cause, slot.resembles is not None)
        is_open_record = slot.op == Op.RECORD and risks[slot][0] != Risk.QUARANTINED
        if is_open_record and echoes(slot.proposed, suspects[slot.proposed.sources[0]]):
            risks[slot] = ECHOED
    return risks


def _settle(readings: list[Reading]) -> None:
    """Marks the readings' turns as read, or counts a failed night for their sources."""
    for reading in readings:
        source = Source.objects.filter(pk=reading.source_id)
        if reading.state == Reading.State.READ:
            source.update(turns_read=Greatest("turns_read", reading.end_turn), failed_nights=0)
        elif reading.state == Reading.State.FAILED:
            source.filter(turns_read__lt=reading.end_turn).update(failed_nights=F("failed_nights") + 1)
    Reading.objects.filter(pk__in=[reading.pk for reading in readings]).update(is_settled=True, findings=[])


def _finish(dream: Dream, state: str) -> None:
    dream.state, dream.finished_at = state, timezone.now()
    dream.save(update_fields=["state", "finished_at", "error"])
    record_event(dream.store, f"dream.{state}", actor=WORKER, dream=dream.pk)
    withhold_replaced(dream.store, actor=WORKER)
