"""The timeline of versions, memory as it was, and the ways back."""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime, time

from django import forms
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render

from memoryapp.access.permissions import Right, require
from memoryapp.core.enums import CURRENT
from memoryapp.core.errors import DreamdeskError, NotFound
from memoryapp.editing.rollback_plan import Plan, difference, edits_of, pages_at
from memoryapp.entries.version_window import find_version, oldest_restorable, version_at, what_made
from memoryapp.models import EntryRevision, Version
from memoryapp.rows.revisions import states
from memoryapp.views.middleware import Day, StoreRequest, number_in, page_of, store_page
from reviewapp.changes.diffs import file_diffs
from reviewapp.models import Change
from reviewapp.review import rollback
from reviewapp.review.reverting import plan_revert

PER_PAGE, PAGES_NAMED, FILES_PER_PAGE, LAST_NUMBER = 40, 3, 15, 2**31 - 1


class Moment(forms.Form):
    day = Day()
    clock = forms.TimeField(required=False)


class Pair(forms.Form):
    old = forms.IntegerField(min_value=1, max_value=LAST_NUMBER)
    new = forms.IntegerField(min_value=1, max_value=LAST_NUMBER)


@store_page(Right.INSPECT, "GET")
def history(request: StoreRequest) -> HttpResponse:
    store = request.store
    shown = store.versions.all() if "audit" in request.may else store.versions.filter(is_pruned=False)
    paged = page_of(request, shown.order_by("-number"), PER_PAGE)
    span = (paged[-1].number, paged[0].number)
    touched: dict[int | None, dict[str, None]] = defaultdict(dict)
    revised = EntryRevision.objects.filter(Q(valid_from__range=span) | Q(valid_to__range=span), store=store)
    for began, ended, page in revised.order_by("page").values_list("valid_from", "valid_to", "page").distinct():
        touched[began][page] = touched[ended][page] = None
    rows = [
        (version, what_made(version), paths[:PAGES_NAMED], len(paths[PAGES_NAMED:]))
        for version in paged
        for paths in [[path.removesuffix(".md") for path in touched[version.number]]]
    ]
    return render(
        request, "history/timeline.html", {"paged": paged, "rows": rows, "oldest": oldest_restorable(request.store)}
    )


@store_page(Right.INSPECT, "GET")
def version(request: StoreRequest, number: int) -> HttpResponse:
    store, shown = request.store, _open(request, number)
    # The version before the oldest has been pruned, and the diff would show its text.
    hidden = "audit" not in request.may and store.versions.filter(number=number - 1, is_pruned=True).exists()
    began, ended = store.approvals.filter(valid_from=number), store.approvals.filter(valid_to=number)
    if shown.cause == Version.Cause.ROLLBACK:
        back = list(began.values_list("change", flat=True))
        ids = {
            "Taken back": list(ended.exclude(change__in=back).values_list("change", flat=True)),
            "Approved again": back,
        }
    else:
        ids = {"Approved" if shown.cause == Version.Cause.DECISION else "Taken back": shown.change_ids}
    context = {"lists": [] if hidden else _listed(request, ids), "is_oldest": hidden}
    plan = Plan(number) if hidden else difference(store, number - 1, number)
    return render(request, "history/version.html", _about(request, shown) | _diffs(request, plan) | context)


@store_page(Right.INSPECT, "GET")
def compare(request: StoreRequest) -> HttpResponse:
    form = Pair(request.GET)
    try:
        if not form.is_valid():
            raise NotFound(f"Give two version numbers, from 1 to {request.store.version}.")
        old, new = (_open(request, form.cleaned_data[name]) for name in ("old", "new"))
    except NotFound as error:
        messages.warning(request, str(error))
        return redirect("history", request.store.name)
    plan = difference(request.store, old.number, new.number)
    return render(request, "history/compare.html", {"old": old, "new": new, **_diffs(request, plan)})


@store_page(Right.INSPECT, "GET")
def as_of(request: StoreRequest) -> HttpResponse:
    """Goes to the version of a given moment. A day without a time means its end."""
    store, form = request.store, Moment(request.GET)
    if form.is_valid():
        moment = datetime.combine(form.cleaned_data["day"], form.cleaned_data["clock"] or time.max, store.tzinfo)
        number = version_at(store, moment)
        if "audit" in request.may or not find_version(store, number).is_pruned:
            return redirect("version-memory", store.name, number)
        messages.warning(request, "That day's version has been pruned. An owner or an auditor can still read it.")
    else:
        messages.warning(request, "Give a date such as 2026-03-14.")
    return redirect("history", store.name)


@store_page(Right.INSPECT, "GET")
def version_memory(request: StoreRequest, number: int) -> HttpResponse:
    """Shows what agents could recall in that version."""
    shown, known = _open(request, number), pages_at(request.store, number)
    rows = EntryRevision.objects.at(number).filter(store=request.store, status__in=CURRENT)
    counts = dict(rows.order_by("page").values_list("page").annotate(Count("pk")))
    chosen = request.GET.get("path", "")
    rows = rows.filter(page=chosen) if chosen else rows
    paged = page_of(request, rows.order_by("page", "entry").values_list("pk", flat=True), 100)
    entries = states(rows.filter(pk__in=list(paged)).order_by("page", "entry"))
    context = {
        "listed": [(known[path], count) for path, count in counts.items() if path in known],
        "entries": [(known.get(entry.page), entry) for entry in entries],
        "chosen": chosen,
        "paged": paged,
    }
    return render(request, "history/memory.html", _about(request, shown) | context)


@store_page(Right.MANAGE, "GET", "POST")
def roll_back(request: StoreRequest, number: int) -> HttpResponse:
    store = request.store
    return _confirm(
        request,
        f"Roll back to version {number}",
        lambda: rollback.plan_rollback(store, number),
        lambda seen, stamp: rollback.carry_out_rollback(store, number, actor=request.actor, seen=seen, stamp=stamp),
    )


@store_page(Right.MANAGE, "GET", "POST")
def revert(request: StoreRequest, dream_id: int | None = None, change_id: int = 0) -> HttpResponse:
    store = request.store
    which = (Version.Cause.REVERT_CHANGE, change_id) if dream_id is None else (Version.Cause.REVERT_DREAM, dream_id)
    return _confirm(
        request,
        f"Revert change {change_id}" if dream_id is None else f"Revert dream {dream_id}",
        lambda: plan_revert(store, rollback.changes_to_revert(store, *which)),
        lambda seen, stamp: rollback.carry_out_revert(store, *which, actor=request.actor, seen=seen, stamp=stamp),
    )


def _confirm(
    request: StoreRequest, title: str, plan: Callable[[], Plan], do: Callable[[int, str | None], tuple[Version, Plan]]
) -> HttpResponse:
    context: dict[str, object] = {"title": title}
    try:
        if request.method == "POST":
            made, done = do(number_in(request.POST, "seen"), request.POST.get("stamp"))
            messages.success(request, rollback.outcome_of(made, done))
            return redirect("version", request.store.name, made.number)
        planned = plan()
        ids = {"To be taken back": planned.taken_back, "To be approved again": list(planned.reinstated)}
        context |= {
            "lists": _listed(request, ids),
            "plan": planned,
            "stamp": rollback.plan_stamp(request.store, planned),
            **_diffs(request, planned),
        }
    except NotFound:
        raise
    except DreamdeskError as error:
        if request.method == "POST":
            messages.warning(request, str(error))
            return redirect(request.path)
        context["refusal"] = str(error)
    return render(request, "history/confirm.html", context)


def _listed(request: StoreRequest, ids: dict[str, list[int]]) -> list[tuple[str, list[Change], int]]:
    """Returns under each heading its first changes, and how many more it has."""
    rows = request.store.changes.order_by("pk")
    return [
        (heading, list(rows.filter(pk__in=sorted(some)[:PER_PAGE])), len(some[PER_PAGE:]))
        for heading, some in ids.items()
        if some
    ]


def _open(request: StoreRequest, number: int) -> Version:
    found = find_version(request.store, number)
    if found.is_pruned:
        require(request.actor, request.store, Right.AUDIT)
    return found


def _about(request: StoreRequest, shown: Version) -> dict[str, object]:
    following = request.store.versions.filter(number=shown.number + 1).first()
    return {
        "version": shown,
        "deed": what_made(shown),
        "following": following,
        "oldest": oldest_restorable(request.store),
    }


def _diffs(request: StoreRequest, plan: Plan) -> dict[str, object]:
    """Renders one page of the files that differ, since a rollback may touch thousands."""
    ids = [*(entry.id for entry in plan.entries), *plan.removed]
    earlier = EntryRevision.objects.at(plan.base).filter(store=request.store, entry__in=ids)
    were = {entry: (page, status) for entry, page, status in earlier.values_list("entry", "page", "status")}
    paths = sorted({*(page for page, _ in were.values()), *(entry.page for entry in plan.entries), *plan.pages})
    paged = page_of(request, paths, FILES_PER_PAGE)
    was_current = {entry for entry, (_, status) in were.items() if status in CURRENT}
    is_current = {entry.id for entry in plan.entries if entry.is_current}
    return {
        "diffs": file_diffs(edits_of(request.store, plan, only=paged if paged.has_other_pages() else None)),
        "paged": paged,
        "tally": {
            "in": len(is_current - was_current),
            "out": len(was_current - is_current),
            "changed": len(is_current & was_current),
        },
    }
