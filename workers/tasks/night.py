"""The start of a night: reads the watched folders, and dreams if there is enough. Other steps are in `upkeep`."""

from django.db import transaction
from django.db.models import F, Sum
from django.utils import timezone

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import SCHEDULE
from memoryapp.accounts.schedule import next_night
from memoryapp.db.jobs import Lease, Task, lock_store, request_job
from memoryapp.ingest.report import MOST_NAMED, Problem, Report
from memoryapp.ingest.watched_folders import read_watched_folders
from memoryapp.models import Store
from reviewapp.dreams.handoff import reserved_dream
from reviewapp.dreams.lifecycle import start_dream, to_read
from reviewapp.models import Night

MOST_NIGHTS = 3  # on this night, whatever is unread is dreamed


def tick() -> None:
    """Requests the nights that are due. Those missed while the machine slept are made up as one."""
    now = timezone.now()
    for store in Store.objects.filter(next_night_at__lte=now):
        with transaction.atomic():
            lock_store(store)
            owed = 0
            while store.next_night_at <= now:  # none, if another beat was quicker
                store.next_night_at = next_night(store.dream_time, store.tzinfo, store.next_night_at)
                owed += 1
            if owed:
                store.save(update_fields=["next_night_at"])
                request_job(store, Task.NIGHT, owed)


def run(lease: Lease) -> None:
    store, nights_owed = lease.job.store, lease.job.target
    problems = _problems(read_watched_folders(store, actor=SCHEDULE))
    with lease.commit():
        unread = to_read(store, SCHEDULE)
        turns = unread.aggregate(turns=Sum(F("turn_count") - F("turns_read")))["turns"] or 0
        waited = _nights_waited(store) + nights_owed
        if store.is_paused:
            _record(store, Night.Outcome.EMPTY, problems=problems)
        elif 0 < turns < store.minimum_turns and waited < MOST_NIGHTS:
            _record(store, Night.Outcome.WAITED, problems=problems, waited=waited)
        else:
            dream = reserved_dream(store) or start_dream(store, actor=SCHEDULE)
            _record(store, Night.Outcome.DREAMED if dream else Night.Outcome.EMPTY, problems=problems, dream=dream)
        request_job(store, Task.PROJECT)  # mends a repository that was damaged during the day
        request_job(store, Task.UPKEEP)


def give_up(lease: Lease, error: str) -> None:
    store = lease.job.store
    waited = _nights_waited(store) + lease.job.target
    _record(store, Night.Outcome.FAILED, problems=[{"path": "", "message": error}], waited=waited)


def _problems(report: Report) -> list[dict[str, object]]:
    """The files that could not be read, then what else an owner should know of the watched folders."""
    remarks = [*(Problem("", notice) for notice in report.notices()), *report.skipped[:MOST_NAMED]]
    if more := report.skipped[MOST_NAMED:]:
        remarks.append(Problem("", f"{len(more):,} more were skipped. `dreamdesk ingest --dry-run FOLDER` lists them."))
    return [*map(vars, report.errors), *(vars(remark) | {"is_remark": True} for remark in remarks)]


def _nights_waited(store: Store) -> int:
    last = store.nights.order_by("pk").last()
    return last.waited if last and not store.dreams.filter(started_at__gt=last.at).exists() else 0


def _record(store: Store, outcome: str, **fields: object) -> None:
    night = store.nights.create(outcome=outcome, **fields)
    record_event(store, f"night.{outcome}", actor=SCHEDULE, night=night.pk)
