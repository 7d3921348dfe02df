"""The auditor's pages, and everyone's download of their own data."""

from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone

from memoryapp.access.audit_chain import SEALS, chain_head, head_faults
from memoryapp.access.audit_queries import Filter, events_of, export_log, find_events, naming
from memoryapp.access.permissions import Right, own_sources
from memoryapp.core.errors import DreamdeskError
from memoryapp.models import AuditEvent
from memoryapp.models.privacy import Verification
from memoryapp.views.entry_search import held_entries
from memoryapp.views.middleware import Day, StoreRequest, attachment, page_of, store_page
from reviewapp.auditing import packs, provenance
from reviewapp.auditing.verification import NOT_REBUILT, REBUILD, check_store, repair_repository

PER_PAGE, MOST_IDS = 50, 6
ROUTES = {"entry": "entry-audit", "entries": "entry-audit", "source": "source-audit", "sources": "source-audit"}
ROUTES |= {"version": "version", "dream": "dream", "change": "change", "changes": "change"}


class LogFilter(forms.Form):
    action = forms.CharField(required=False)
    actor = forms.CharField(required=False)
    since = Day(required=False)
    until = Day(required=False)
    entry = forms.IntegerField(required=False, min_value=1)
    source = forms.IntegerField(required=False, min_value=1)
    token = forms.IntegerField(required=False, min_value=1)


class Period(forms.Form):
    since = Day(label="From")
    until = Day(label="To")


@store_page(Right.AUDIT, "GET")
def log(request: StoreRequest) -> HttpResponse:
    store, form = request.store, LogFilter(request.GET)
    events = store.audit_events.none()
    if form.is_valid():
        wanted, format = Filter(**form.cleaned_data), request.GET.get("format", "")
        if format in ("csv", "json"):
            return _download(request, "audit", format, export_log(store, wanted, format, actor=request.actor))
        events = find_events(store, wanted)
    context = {
        "form": form,
        "actions": store.audit_events.order_by("action").values_list("action", flat=True).distinct(),
        "verification": Verification.objects.filter(store=store).first(),
        **_events(request, events),
    }
    return render(request, "audit/log.html", context, status=400 if form.errors else 200)


@store_page(Right.AUDIT, "GET", "POST")
def checks(request: StoreRequest) -> HttpResponse:
    """A POST checks a chain head that was kept elsewhere."""
    store, today = request.store, timezone.localdate()
    verification = Verification.objects.filter(store=store).first()
    steps = dict.fromkeys(finding.get("step", "") for finding in verification.findings) if verification else {}
    context: dict[str, Any] = {
        "head": chain_head(store),
        "verification": verification,
        "steps": [step for step in steps if step not in ("", REBUILD)],
        "may_rebuild": REBUILD in steps,
        "form": Period(initial={"since": today - timedelta(days=30), "until": today}),
    }
    if request.method == "POST":
        context["kept"] = request.POST.get("head", "")
        try:
            context["head_faults"] = head_faults(store, context["kept"])
        except DreamdeskError as error:
            context["head_faults"] = [str(error)]
    return render(request, "audit/checks.html", context)


@store_page(Right.AUDIT, "POST")
def verify(request: StoreRequest) -> HttpResponse:
    """A repair changes no memory: Git is only built again from the database."""
    if "repair" in request.POST and not repair_repository(request.store, actor=request.actor):
        messages.warning(request, NOT_REBUILT)
    check_store(request.store, actor=request.actor)
    return redirect("checks", request.store.name)


@store_page(Right.AUDIT, "GET")
def entry(request: StoreRequest, entry_id: int) -> HttpResponse:
    store = request.store
    if "pack" in request.GET:
        return _download(request, f"entry-{entry_id}", "zip", packs.entry_pack(store, entry_id, actor=request.actor))
    found = provenance.entry_provenance(store, entry_id)
    context = {
        "found": found,
        "last": (found["revisions"] or found["changes"] or [None])[-1],
        "held": held_entries(store),
    }
    return render(request, "audit/entry.html", context | _events(request, packs.entry_events(store, entry_id)))


@store_page(Right.AUDIT, "GET")
def source(request: StoreRequest, source_id: int) -> HttpResponse:
    found = provenance.source_provenance(request.store, source_id)
    events = events_of(request.store).filter(naming("source", [source_id]))
    return render(
        request, "audit/source.html", {"found": found, "held": held_entries(request.store), **_events(request, events)}
    )


@store_page(Right.AUDIT, "GET")
def period_pack(request: StoreRequest) -> HttpResponse:
    form = Period(request.GET)
    try:
        if not form.is_valid():
            raise DreamdeskError("Give both dates, such as 2026-03-14.")
        since, until = form.cleaned_data["since"], form.cleaned_data["until"]
        pack = packs.period_pack(request.store, since, until, actor=request.actor)
    except DreamdeskError as error:
        messages.warning(request, str(error))
        return redirect("checks", request.store.name)
    return _download(request, f"{since}-to-{until}", "zip", pack)


@store_page(Right.READ, "GET", "POST")
def my_data(request: StoreRequest) -> HttpResponse:
    if request.method == "POST":
        is_whole = "whole" in request.POST
        pack = packs.personal_pack(request.store, actor=request.actor, whole_store=is_whole)
        return _download(request, "all" if is_whole else request.actor.name, "zip", pack)
    return render(request, "audit/my_data.html", {"sources": own_sources(request.actor, request.store).count()})


def _events(request: StoreRequest, events: QuerySet[AuditEvent]) -> dict[str, object]:
    paged = page_of(request, events.order_by("-number"), PER_PAGE)
    members = dict(request.store.memberships.values_list("user", "user__username"))

    def detail(name: str, value: Any) -> tuple[str, list[tuple[object, str]], int]:
        values = value if isinstance(value, list) else [value]
        route = ROUTES.get(name)
        shown = [
            (
                members.get(each, each) if name == "member" else each,
                reverse(route, args=[request.store.name, each]) if route else "",
            )
            for each in values[:MOST_IDS]
        ]
        return name.replace("_", " "), shown, len(values[MOST_IDS:])

    def details(event: AuditEvent) -> list[object]:
        return [
            detail(name, value) for name, value in event.details.items() if name != SEALS and value not in (None, [])
        ]

    return {"paged": paged, "events": [(event, details(event)) for event in paged]}


def _download(request: StoreRequest, name: str, suffix: str, content: str | bytes) -> HttpResponse:
    return attachment(f"dreamdesk-{request.store.name}-{name}", suffix, content)
