"""Prometheus metrics. They are counted from rows at each scrape, and name no store."""

from collections.abc import Iterator
from datetime import datetime

from django.db.models import Count, Max, Min, Model, QuerySet, Sum
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from memoryapp.models import Erasure, Job, Recall, Source, Store, Verification
from memoryapp.models.sources import PARKED_AFTER
from reviewapp.models import Change, Dream
from reviewapp.models.spending import ModelCall
from reviewapp.monitoring.health import health


class FromRows(Collector):
    def collect(self) -> Iterator[Metric]:
        state, unread = health(), Source.objects.unread()
        pending = Change.objects.filter(state=Change.State.PENDING)
        gauges = {
            "last_good_night_timestamp_seconds": ("When a night last went well.", _epoch(state.last_good_night)),
            "stores": ("Stores.", Store.objects.count()),
            "stores_behind": ("Stores whose last night failed, or whose next is overdue.", state.stores_behind),
            "stores_with_findings": (
                "Stores that last failed verify.",
                Verification.objects.exclude(findings=[]).count(),
            ),
            "oldest_job_seconds": ("How long the oldest due job has waited.", state.oldest_job_seconds),
            "dreams_waiting": ("Dreams that wait for answers.", state.dreams_waiting),
            "unread_sources": ("Sources that wait for a dream.", unread.count()),
            "parked_sources": (
                "Sources that nights pass over.",
                unread.filter(failed_nights__gte=PARKED_AFTER).count(),
            ),
            "oldest_pending_timestamp_seconds": (
                "When the oldest undecided change was dreamt.",
                _epoch(pending.aggregate(at=Min("dream__started_at"))["at"]),
            ),
        }
        for name, (meaning, value) in gauges.items():
            yield GaugeMetricFamily(f"dreamdesk_{name}", meaning, value)
        yield _by("pending_changes", "Undecided changes.", pending, "risk")
        yield _by("jobs", "Jobs; finished ones count for a week.", Job.objects.all(), "task", "state")
        yield _by("dreams", "Dreams.", Dream.objects.all(), "state")
        yield _by("erasures", "Erasures.", Erasure.objects.all(), "state")
        spent = ModelCall.objects.exclude(outcome="").aggregate(
            requests=Count("pk"), inputs=Sum("input_tokens"), outputs=Sum("output_tokens"), cost=Sum("cost_usd")
        )
        counters = {
            "recalls": ("Reads of memory.", Recall.objects.aggregate(last=Max("pk"))["last"]),
            "model_requests": ("Requests to models.", spent["requests"]),
            "model_input_tokens": ("Tokens sent to models.", spent["inputs"]),
            "model_output_tokens": ("Tokens that models wrote.", spent["outputs"]),
            "model_cost_dollars": ("What models have cost.", spent["cost"]),
        }
        for name, (meaning, value) in counters.items():
            yield CounterMetricFamily(f"dreamdesk_{name}", meaning, float(value or 0))


def _by(name: str, meaning: str, rows: QuerySet[Model], *labels: str) -> Metric:
    family = GaugeMetricFamily(f"dreamdesk_{name}", meaning, labels=labels)
    for *values, count in rows.order_by(*labels).values_list(*labels).annotate(Count("pk")):
        family.add_metric(values, count)
    return family


def _epoch(moment: datetime | None) -> float:
    return moment.timestamp() if moment else 0
