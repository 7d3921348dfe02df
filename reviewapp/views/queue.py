"""The pages on which changes are reviewed. What their forms post to is in `deciding`."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from django.conf import settings
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, render
from django.utils.html import format_html_join

from memoryapp.access.permissions import Right
from memoryapp.core.enums import KIND_LABELS, LONGEST_TEXT
from memoryapp.core.text import storable
from memoryapp.models import PageRevision, Source, Store
from memoryapp.rows.revisions import states
from memoryapp.views.middleware import StoreRequest, number_in, page_of, store_page
from memoryapp.wiki.descriptions import LONGEST_DESCRIPTION
from reviewapp.changes.branches import edits_for
from reviewapp.changes.diffs import file_diffs
from reviewapp.changes.operations import Op, Risk
from reviewapp.models import Change
from reviewapp.models.policy import Policy
from reviewapp.monitoring.store_status import queues
from reviewapp.review.cards import Card, add_excerpts, cards_for, reworded, side_of
from reviewapp.review.decisions import LONGEST_REASON
from reviewapp.review.disputes import dispute_stamp, disputed, disputes_in
from reviewapp.review.queue_order import RECORDS, Filters, Place, Section, matching, outline
from reviewapp.spending.providers import BUILTIN
from reviewapp.views.dreams import progress_of

PER_PAGE = 20
SHOWS: dict[str, str] = {Risk.QUARANTINED: "Quarantined", Risk.HIGH: "High risk", Risk.LOW: "Routine", "old": "Old"}
REASONS = ("Not worth remembering", "Only for that one task", "Wrong", "Out of date")
# What a card asks about, and the queue has no use for. Django raises and logs for each name that is missing.
UNSET = dict.fromkeys(("whole", "swap", "names", "length", "refusal"), "")
FORMS = {
    "longest_text": LONGEST_TEXT,
    "longest_description": LONGEST_DESCRIPTION,
    "longest_reason": LONGEST_REASON,
    "reasons": format_html_join("", '<button class="small" name="stock" value="{0}">{0}</button>', zip(REASONS)),
}


@dataclass(frozen=True)
class Group:
    section: Section
    path: str  # empty for cards that stand alone
    cards: list[Card]
    size: int  # on all pages of the queue
    name: str = ""
    is_new: bool = False

    @property
    def ids(self) -> str:
        return ",".join(str(card.change.pk) for card in self.cards)

    @property
    def seen(self) -> str:
        return ",".join(card.seen for card in self.cards)


@store_page(Right.INSPECT, "GET")
def review(request: StoreRequest) -> HttpResponse:
    store, filters = request.store, filters_in(request.GET)
    [morning] = queues([store])
    places = outline(matching(store, filters, morning.old_days))
    start = number_in(request.GET, "start") or PER_PAGE * max(0, number_in(request.GET, "page") - 1)
    start = start if start < len(places) else max(0, len(places) - PER_PAGE)
    dream = store.dreams.order_by("pk").last()
    context = {
        "groups": _groups(store, places, start, morning.old_days),
        "total": len(places),
        "start": start,
        "end": min(start + PER_PAGE, len(places)),
        "previous": max(0, start - PER_PAGE),
        "filters": filters,
        "choices": _choices(store, filters),
        "morning": morning,
        "pending": morning.pending,
        "dream": dream,
        "progress": dream and progress_of(dream),
        "outdated": store.changes.filter(state=Change.State.OUTDATED).count(),
        "is_free": settings.CONFIG.model_provider == BUILTIN,
        "unread": Source.objects.unread().filter(store=store).count(),
    }
    return render(request, "review/queue.html", {**context, **UNSET, **_frame(store)})


@store_page(Right.INSPECT, "GET")
def decided(request: StoreRequest) -> HttpResponse:
    store = request.store
    rows = store.changes.filter(state__in=(Change.State.APPROVED, Change.State.REJECTED, Change.State.REVERTED))
    by = request.GET.get("by", "")
    narrowed = {"me": {"decided_by": request.actor.name}, "policy": {"decided_by": "policy"}}.get(by, {})
    state = request.GET.get("state", "")
    rows = rows.filter(**narrowed, **({"state": state} if state else {}))
    if dream := number_in(request.GET, "dream"):
        rows = rows.filter(dream=dream)
    ids = rows.order_by("-decided_at", "-pk").values_list("pk", flat=True)
    paged = page_of(request, ids, 2 * PER_PAGE)
    cards = cards_for(store, list(paged), old_days=Policy.of(store).old_days)
    context = {"paged": paged, "cards": [cards[pk] for pk in paged if pk in cards], "by": by, "state": state}
    return render(request, "review/decided.html", {**context, "dream_id": dream, **_frame(store)})


@store_page(Right.INSPECT, "GET")
def disputes(request: StoreRequest) -> HttpResponse:
    return render(request, "review/disputes.html", dispute_context(request))


@store_page(Right.INSPECT, "GET")
def change(request: StoreRequest, change_id: int) -> HttpResponse:
    if request.headers.get("HX-Request"):  # a card asks for its page's diff when that is opened
        row = get_object_or_404(request.store.changes, pk=change_id)
        return render(request, "review/page_diff.html", {"diffs": file_diffs(edits_for([row]).get(row.pk, {}))})
    return change_page(request, change_id)


def change_page(request: StoreRequest, change_id: int, status: int = 200, **more: Any) -> HttpResponse:
    row = get_object_or_404(request.store.changes, pk=change_id)
    card = cards_for(request.store, [change_id], old_days=Policy.of(request.store).old_days, whole=True)[change_id]
    context = {"card": card, "diffs": file_diffs(edits_for([row]).get(row.pk, {})), "whole": True, **FORMS, **more}
    return render(request, "review/change.html", context, status=status)


def dispute_context(request: StoreRequest) -> dict[str, Any]:
    paged = page_of(request, disputes_in(request.store), PER_PAGE)
    rows = disputed(request.store).filter(entry__in=[pk for ids in paged for pk in ids])
    sides = {entry.id: side_of(entry) for entry in states(rows)}
    add_excerpts(list(sides.values()))
    listed = [[sides[pk] for pk in ids if pk in sides] for ids in paged]
    for first, *others in filter(None, listed):
        for other in reversed(others):
            first.html, other.html = reworded(first.entry.text, other.entry.text)
    stamped = [(shown, dispute_stamp(request.store, (side.entry for side in shown))) for shown in listed]
    return {"paged": paged, "disputes": stamped, "dispute_count": paged.paginator.count}


def filters_in(query: QueryDict) -> Filters:
    words = {name: storable(query.get(name, "")).strip()[:200] for name in ("q", "show", "op", "kind", "project")}
    return Filters(**words, dream=number_in(query, "dream") or None)


def _frame(store: Store) -> dict[str, Any]:
    return {"dispute_count": len(disputes_in(store)), **FORMS}


def _choices(store: Store, filters: Filters) -> list[tuple[str, str, str, dict[str, str]]]:
    """Lists for each filter its name, its label, its value and its options."""
    projects = store.changes.filter(state=Change.State.PENDING).values_list("project", flat=True).distinct()
    return [
        ("show", "Risk or age", filters.show, SHOWS),
        ("op", "Operation", filters.op, {op: op.capitalize() for op in Op}),
        ("kind", "Kind", filters.kind, KIND_LABELS),
        ("project", "Project", filters.project, {name: name for name in sorted({*projects, filters.project}) if name}),
    ]


def _groups(store: Store, places: list[Place], start: int, old_days: int) -> list[Group]:
    shown = places[start : start + PER_PAGE]
    cards = cards_for(store, [place.change_id for place in shown], old_days=old_days)
    sizes = Counter((place.section, place.group) for place in places)
    standing = PageRevision.objects.filter(store=store, valid_to=None, path__in={place.group for place in shown})
    names = {**dict(standing.values_list("path", "name")), RECORDS: "Session summaries", "": ""}
    groups = []
    for (section, path), alike in groupby(shown, lambda place: (place.section, place.group)):
        if found := [cards[place.change_id] for place in alike if place.change_id in cards]:
            name = names.get(path, found[0].change.page_name)
            groups.append(Group(section, path, found, sizes[section, path], name, path not in names))
    return groups
