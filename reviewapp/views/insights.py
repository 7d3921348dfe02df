from collections.abc import Mapping, Sequence
from decimal import Decimal

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from memoryapp.access.permissions import Right
from memoryapp.core.enums import KIND_LABELS
from memoryapp.entries.page_names import Directory
from memoryapp.models import Store
from memoryapp.views.entry_search import listed
from memoryapp.views.middleware import StoreRequest, page_of, store_page
from reviewapp.changes.operations import Risk
from reviewapp.monitoring import insights as figures
from reviewapp.monitoring.charts import Chart, Series, bars, columns, whole
from reviewapp.monitoring.insights import Period, Rate
from reviewapp.spending.prices import dollars
from reviewapp.trials.figures import measured_saving

PERIODS = {"month": ("30 days", 30, 1), "quarter": ("13 weeks", 13, 7), "year": ("52 weeks", 26, 14)}
AGES = ("Under a day", "1 to 2 days", "3 to 6 days", "7 to 13 days", "14 to 27 days", "28 days and up")
RISKS = {Risk.LOW: ("Low risk", "main"), Risk.HIGH: ("High risk", "warn"), Risk.QUARANTINED: ("Quarantined", "bad")}
LABELS = KIND_LABELS | {figures.UPKEEP: "Upkeep"}
FIRST_FEW, PER_PAGE = 5, 50

Context = dict[str, object]


@store_page(Right.INSPECT, "GET")
def insights(request: StoreRequest) -> HttpResponse:
    store = request.store
    chosen = wanted if (wanted := request.GET.get("period", "")) in PERIODS else next(iter(PERIODS))
    name, steps, days = PERIODS[chosen]
    period = Period(store, steps, days)
    labels = [f"{day.day} {day:%b}" for day in period.first_days]
    use = figures.use(period)
    context = {
        "periods": [(key, option[0], key == chosen) for key, option in PERIODS.items()],
        "period": name,
        "step": "Day" if days == 1 else f"{days} days from",
        "growth": _growth(period, labels),
        "approvals": _approvals(period),
        "queue": _queue(store),
        "unused": _unused(request),
        "misses": _misses(period, labels, use, with_text="audit" in request.may),
        "cost": _cost(period, labels, use),
        "saving": _saving(store),
    }
    return render(request, "evaluation/insights.html", context)


@store_page(Right.INSPECT, "GET")
def never_recalled(request: StoreRequest) -> HttpResponse:
    store, directory = request.store, Directory.of(request.store)
    ids = figures.never_recalled(store).values_list("entry", flat=True)
    paged = page_of(request, ids, PER_PAGE)
    rows = listed(store, list(paged), directory, actor=request.actor)
    return render(request, "evaluation/never_recalled.html", {"paged": paged, "rows": rows, "directory": directory})


def _growth(period: Period, labels: Sequence[str]) -> Context:
    grown = figures.growth(period)
    series = [Series("Entries", "main", grown.entries), Series("Session summaries", "soft", grown.summaries)]
    now = grown.entries[-1]
    return {"chart": columns("Memory growth", labels, series), "now": now, "change": f"{now - grown.before:+,}"}


def _approvals(period: Period) -> Context:
    found = figures.approvals(period)
    decided = sum(rate.decided for rate in found.by_kind.values())
    rejected = sum(rate.rejected for rate in found.by_kind.values())
    return {
        "by_kind": _rates("Approval rate by kind", {LABELS[kind]: rate for kind, rate in found.by_kind.items()}),
        "by_analyzer": _rates("Approval rate by analyzer", found.by_analyzer),
        "decided": decided,
        "rate": _share(decided - rejected, decided),
        "by_policy": found.by_policy,
    }


def _rates(title: str, rates: Mapping[str, Rate]) -> Chart:
    series = [
        Series("Approved", "main", [rate.approved for rate in rates.values()]),
        Series("Edited, then approved", "soft", [rate.edited for rate in rates.values()]),
        Series("Rejected", "warn", [rate.rejected for rate in rates.values()]),
    ]
    notes = [f"{_share(rate.decided - rate.rejected, rate.decided)} of {rate.decided:,}" for rate in rates.values()]
    return bars(title, list(rates), series, notes, as_shares=True)


def _queue(store: Store) -> Context:
    queue = figures.queue_ages(store)
    series = [Series(*RISKS[risk], queue.by_risk[risk]) for risk in RISKS]
    totals = [sum(counts) for counts in zip(*(part.values for part in series), strict=True)]
    return {
        "chart": bars("Queue age", AGES, series, [whole(total) for total in totals]),
        "waiting": sum(totals),
        "oldest_days": (timezone.now() - queue.oldest).days if queue.oldest else 0,
    }


def _unused(request: StoreRequest) -> Context:
    store = request.store
    kinds = figures.recalled_by_kind(store)
    never, total = sum(counts[False] for counts in kinds.values()), sum(counts.total() for counts in kinds.values())
    series = [
        Series("Never recalled", "warn", [counts[False] for counts in kinds.values()]),
        Series("Recalled", "main", [counts[True] for counts in kinds.values()]),
    ]
    notes = [f"{counts[False]:,} of {counts.total():,}" for counts in kinds.values()]
    return {
        "chart": bars("Entries never recalled", [LABELS[kind] for kind in kinds], series, notes),
        "never": never,
        "total": total,
        "share": _share(never, total),
        "first": figures.never_recalled(store).values_list("entry", "text")[:FIRST_FEW],
    }


def _misses(period: Period, labels: Sequence[str], use: figures.Use, *, with_text: bool) -> Context:
    missed, asked = sum(use.missed), sum(use.missed) + sum(use.found)
    series = [Series("Found nothing", "warn", use.missed), Series("Found something", "main", use.found)]
    return {
        "chart": columns("Questions that found nothing", labels, series),
        "missed": missed,
        "asked": asked,
        "share": _share(missed, asked),
        "questions": figures.misses(period) if with_text else [],
    }


def _cost(period: Period, labels: Sequence[str], use: figures.Use) -> Context:
    spent = figures.nights(period)
    cost, served = sum(spent.dollars), sum(use.tokens)
    tokens = [Series("Used by dreams", "warn", spent.tokens), Series("Served to agents", "main", use.tokens)]
    return {
        "tokens": columns("Tokens", labels, tokens, is_stacked=False),
        "money": columns("Night cost", labels, [Series("Cost", "warn", spent.dollars)], written=_dollars, unit="$"),
        "dollars": _dollars(cost),
        "used": sum(spent.tokens),
        "served": served,
        "per_thousand": _dollars(1000 * cost / served) if cost and served else "",
    }


def _saving(store: Store) -> Context | None:
    if not (saving := measured_saving(store)):
        return None
    return vars(saving) | {"share": f"{saving.share:.0%}", "points": f"{100 * saving.correct.value:+.0f}"}


def _share(part: int, total: int) -> str:
    """Writes a percentage, which is never 0% or 100% unless it is exactly that."""
    if not total:
        return "–"
    percent = round(100 * part / total)
    return f"{percent if part in (0, total) else min(max(percent, 1), 99)}%"


def _dollars(amount: float) -> str:
    return dollars(Decimal(f"{amount:.6f}"))
