"""The list of dreams, the page of each, and "Dream now"."""

from collections import Counter
from dataclasses import dataclass

from django.contrib import messages
from django.db.models import Case, Count, F, Min, Sum, When
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from memoryapp.access.permissions import Right
from memoryapp.core.errors import DreamdeskError
from memoryapp.entries.version_window import oldest_restorable
from memoryapp.models import Source
from memoryapp.views.middleware import StoreRequest, page_of, store_page
from reviewapp.dreams.handoff import is_waiting, open_requests, reserved_dream
from reviewapp.dreams.lifecycle import kept_nothing, parked, start_dream
from reviewapp.dreams.pauses import why_paused
from reviewapp.dreams.teaching import how_taught
from reviewapp.models import Change, Dream, Reading
from reviewapp.monitoring.store_status import mornings
from reviewapp.spending.estimates import estimate_unread, month_spend
from reviewapp.spending.providers import BUILTIN

PER_PAGE = 25
MOST_SHOWN = 10
TROUBLE_FIRST = Case(When(state=Reading.State.FAILED, then=0), When(state=Reading.State.SKIPPED, then=1), default=2)


@dataclass(frozen=True)
class Progress:
    readings: Counter[str]  # by state
    changes: Counter[str]  # likewise
    readers: str  # the analyzers or models that ran
    state: str  # the dream's, or "waiting" while it waits for answers, or "paused"
    requests: int  # that are open
    pause: str  # why it is paused

    @property
    def sources(self) -> int:
        return self.readings.total()

    @property
    def done(self) -> int:
        return self.sources - self.readings[Reading.State.WAITING]

    @property
    def is_reverted(self) -> bool:
        """Whether all that was approved of it has been taken back."""
        return bool(self.changes[Change.State.REVERTED] and not self.changes[Change.State.APPROVED])

    @property
    def proposed(self) -> int:
        return self.changes.total()


def progress_of(dream: Dream) -> Progress:
    return _progress([dream])[dream.pk]


@store_page(Right.INSPECT, "GET")
def dreams(request: StoreRequest) -> HttpResponse:
    store = request.store
    paged = page_of(request, store.dreams.order_by("-pk"), PER_PAGE)
    progress, estimate = _progress(list(paged)), estimate_unread(store)
    passed_over = parked(store).order_by("pk")
    nights = list(store.nights.order_by("-pk")[:7])
    running = store.dreams.filter(state=Dream.State.RUNNING).first()
    context = {
        "paged": paged,
        "rows": [(dream, progress[dream.pk], sum(dream.dropped.values())) for dream in paged],
        "running": running,
        "running_progress": running and progress_of(running),
        "has_newer": running and Source.objects.unread().filter(store=store, turns_taken__lt=F("turn_count")).exists(),
        "unread": Source.objects.unread().filter(store=store).count(),
        "outdated": store.changes.filter(state=Change.State.OUTDATED).count(),
        "estimate": estimate,
        "month": estimate.provider != BUILTIN and month_spend(),
        "parked": passed_over[:MOST_SHOWN],
        "parked_count": passed_over.count(),
        "morning": mornings([store])[0],
        "nights": nights,
        "problems": nights[0].problems[:MOST_SHOWN] if nights and "manage" in request.may else [],  # they name files
    }
    return render(request, "review/dreams.html", context)


@store_page(Right.INSPECT, "GET")
def dream(request: StoreRequest, dream_id: int) -> HttpResponse:
    found = get_object_or_404(request.store.dreams, pk=dream_id)
    context = {"dream": found, "progress": progress_of(found), "dropped": sum(found.dropped.values())}
    if "HX-Request" in request.headers:
        in_queue = "queue" in request.GET
        response = render(
            request, "review/dreaming.html" if in_queue else "review/standing.html", context | {"swap": True}
        )
        if found.state != Dream.State.RUNNING and not in_queue:
            response["HX-Refresh"] = "true"
        return response

    first = found.changes.filter(state=Change.State.APPROVED).aggregate(first=Min("version"))["first"]
    tab = "dropped" if request.GET.get("show") == "dropped" else "sources"
    rows = (
        found.dropped_claims.select_related("source").order_by("reason", "pk")
        if tab == "dropped"
        else found.readings.defer("findings").select_related("source").order_by(TROUBLE_FIRST, "pk")
    )
    context |= {
        "tab": tab,
        "kept_nothing": kept_nothing(found),
        "taught": how_taught(found),
        "can_revert": first and first > oldest_restorable(request.store),
        "paged": page_of(request, rows, 2 * PER_PAGE),
        "reasons": Counter(found.dropped).most_common(),
        "prompts": found.readings.exclude(prompt_version="").values_list("prompt_version", flat=True).distinct(),
        "tokens": found.readings.aggregate(input=Sum("input_tokens"), output=Sum("output_tokens")),
    }
    return render(request, "review/dream.html", context)


@store_page(Right.DECIDE, "POST")
def dream_now(request: StoreRequest) -> HttpResponse:
    store = request.store
    try:
        started = store.dreams.filter(state=Dream.State.RUNNING).first()
        # Asking again would take a running dream over, and do its sources in flight twice. One that waits has none.
        if started is None or (is_waiting(started) and not reserved_dream(store)) or why_paused(started):
            started = start_dream(store, actor=request.actor)
    except DreamdeskError as error:
        messages.warning(request, str(error))
        return redirect("dreams", store.name)
    if started is None:
        messages.info(request, "Nothing is unread, so there is nothing to dream about.")
    if "watch" not in request.POST:
        return redirect("review", store.name)
    return redirect("dream", store.name, started.pk) if started else redirect("dreams", store.name)


def _progress(dreams: list[Dream]) -> dict[int, Progress]:
    readings: dict[int, Counter[str]] = {dream.pk: Counter() for dream in dreams}
    changes: dict[int, Counter[str]] = {dream.pk: Counter() for dream in dreams}
    readers: dict[int, set[str]] = {dream.pk: set() for dream in dreams}
    by_reader = Reading.objects.filter(dream__in=dreams).values_list("dream", "state", "model")
    for pk, state, model, number in by_reader.annotate(Count("pk")):
        readings[pk][state] += number
        readers[pk].add(model)
    by_state = Change.objects.filter(dream__in=dreams).values_list("dream", "state")
    for pk, state, number in by_state.annotate(Count("pk")):
        changes[pk][state] = number
    return {
        dream.pk: Progress(readings[dream.pk], changes[dream.pk], _named(dream, readers[dream.pk]), *_standing(dream))
        for dream in dreams
    }


def _standing(dream: Dream) -> tuple[str, int, str]:
    if pause := why_paused(dream):
        return "paused", 0, pause
    return ("waiting", open_requests(dream.store).count(), "") if is_waiting(dream) else (dream.state, 0, "")


def _named(dream: Dream, readers: set[str]) -> str:
    """Names the analyzers that ran. A source that is taken verbatim needs none."""
    return ("; ".join(sorted(readers - {"", "verbatim"})) or dream.analyzer).replace(BUILTIN, "built-in")
