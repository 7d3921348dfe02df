"""Forgotten entries, blocks, legal holds and receipts."""

import json
import re
from typing import Any

from django.contrib import messages
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from memoryapp.access.permissions import Right
from memoryapp.core.errors import DreamdeskError
from memoryapp.erasure import forget as forgetting
from memoryapp.erasure import unblock
from memoryapp.erasure.previews import remaining_offers
from memoryapp.erasure.receipts import Receipt, erasures_of, find_receipt
from memoryapp.models.privacy import Erasure
from memoryapp.privacy.legal_holds import place_hold
from memoryapp.views.editing import seen_version
from memoryapp.views.middleware import (
    StoreRequest,
    attachment,
    ids_in,
    next_url,
    page_of,
    refusal_shown,
    store_page,
)
from memoryapp.views.submissions import sent_once

PER_PAGE = 50


@store_page(Right.READ, "POST")
def forget(request: StoreRequest) -> HttpResponse:
    if ids := ids_in(request.POST.getlist("entry")):
        with refusal_shown(request):
            before = request.store.version
            forgetting.forget(request.store, ids, actor=request.actor, seen=seen_version(request))
            messages.success(request, forgetting.describe_forgotten(request.store, ids, since=before))
    else:
        messages.warning(request, "No entry was selected.")
    return redirect(next_url(request, reverse("forgotten", args=[request.store.name])))


@store_page(Right.READ, "GET")
def forgotten(request: StoreRequest) -> HttpResponse:
    return _listing(request, "forgotten", forgetting.forgotten(request.store, actor=request.actor))


@store_page(Right.READ, "POST")
def restore(request: StoreRequest, entry_id: int) -> HttpResponse:
    with refusal_shown(request):
        forgetting.restore(request.store, entry_id, actor=request.actor, seen=seen_version(request))
        messages.success(request, f"Entry {entry_id} is back in memory.")
    return redirect("forgotten", request.store.name)


@store_page(Right.MANAGE, "GET", "POST")
def blocks(request: StoreRequest) -> HttpResponse:
    """Lists blocks. A search is a POST, since an address would put erased words in the browser's history."""
    words = request.POST.get("words", "").strip()
    found = unblock.list_blocks(request.store, actor=request.actor, words=words)
    return _listing(request, "blocks", found, words=words)


@store_page(Right.MANAGE, "POST")
def lift_block(request: StoreRequest, block_id: int) -> HttpResponse:
    with refusal_shown(request):
        unblock.lift_block(request.store, block_id, actor=request.actor)
        messages.success(request, "Lifted. Later sessions can bring those words again.")
    return redirect("blocks", request.store.name)


@store_page(Right.AUDIT, "GET", "POST")
@sent_once("That hold was placed already. No second one was placed.")
def holds(request: StoreRequest) -> HttpResponse:
    store, error = request.store, None
    if request.method == "POST":
        try:
            source_id = _source_number(request.POST.get("source", "").strip())
            hold = place_hold(store, source_id, actor=request.actor, reason=request.POST.get("reason", ""))
        except DreamdeskError as refusal:
            error = refusal
        else:
            messages.success(request, f"Hold {hold.pk} is in force.")
            return redirect("holds", store.name)
    rows = store.holds.select_related("source").order_by(F("released_at").desc(nulls_first=True), "-pk")
    waiting = store.erasures.filter(state=Erasure.State.DEFERRED).count()
    return _listing(request, "holds", rows, error=error, typed=request.POST or request.GET, waiting=waiting)


@store_page(Right.READ, "GET")
def receipts(request: StoreRequest) -> HttpResponse:
    return _listing(request, "receipts", [Receipt(erasure) for erasure in erasures_of(request.actor, request.store)])


@store_page(Right.READ, "GET")
def receipt(request: StoreRequest, erasure_id: int) -> HttpResponse:
    found = find_receipt(request.store, erasure_id, actor=request.actor)
    if "json" not in request.GET:
        offers = remaining_offers(found.erasure, request.actor)
        return render(request, "privacy/receipt.html", {"receipt": found, "erasure": found.erasure, "offers": offers})
    return attachment(f"receipt-{erasure_id}", "json", json.dumps(found.json(), indent=2, cls=DjangoJSONEncoder))


def _listing(request: StoreRequest, name: str, rows: Any, **context: object) -> HttpResponse:
    context["paged"] = page_of(request, rows, PER_PAGE)
    return render(request, f"privacy/{name}.html", context, status=400 if context.get("error") else 200)


def _source_number(typed: str) -> int | None:
    if typed and not re.fullmatch("[0-9]{1,18}", typed):
        raise DreamdeskError("A source is given by its number, which its page shows.")
    return int(typed) if typed else None
