"""Whether the nights are happening. It all comes from rows, so any process can tell for the whole installation."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Case, Exists, Min, OuterRef, Q, QuerySet, Subquery, When
from django.utils import timezone

from memoryapp.db.jobs import due_jobs
from memoryapp.models import Store
from reviewapp.dreams.handoff import waiting_stores
from reviewapp.models import Dream, Night, Reading

PATIENCE = timedelta(hours=1)


@dataclass(frozen=True)
class Health:
    last_good_night: datetime | None  # in any store
    stores_behind: int
    oldest_job_seconds: int
    dreams_waiting: int  # for answers, which is no fault

    @property
    def is_good(self) -> bool:
        return not self.stores_behind and self.oldest_job_seconds < PATIENCE.total_seconds()


def stores_behind() -> QuerySet[Store]:
    """Selects the stores whose last night failed, or whose next is overdue."""
    last = _nights().filter(store=OuterRef("pk")).values("has_failed")[:1]
    overdue = Q(next_night_at__lt=timezone.now() - PATIENCE)
    return Store.objects.alias(has_failed=Subquery(last)).filter(overdue | Q(has_failed=True))


def _nights() -> QuerySet[Any]:
    """Selects nights, the latest first. One is recorded when its dream starts, so the dream tells how it ended."""
    readings = Reading.objects.filter(dream=OuterRef("dream"))
    read_none = Q(Exists(readings), ~Exists(readings.filter(state=Reading.State.READ)), dream__state=Dream.State.DONE)
    failed = Q(outcome=Night.Outcome.FAILED) | Q(dream__state=Dream.State.FAILED) | read_none
    return Night.objects.annotate(has_failed=Case(When(failed, then=True), default=False)).order_by("-pk")


def health() -> Health:
    now, ended_well = timezone.now(), _nights().filter(has_failed=False).exclude(dream__state=Dream.State.RUNNING)
    good = ended_well.values_list("at", flat=True).first()
    waiting_since = due_jobs().aggregate(at=Min("due_at"))["at"] or now
    oldest_job_seconds = max(0, int((now - waiting_since).total_seconds()))
    return Health(good, stores_behind().count(), oldest_job_seconds, waiting_stores().count())
