"""Erasing: each page previews first, and ends on the receipt."""

from collections.abc import Sequence
from functools import partial

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from memoryapp.access.permissions import Right, rights_of, stores_of
from memoryapp.core.errors import DreamdeskError, Forbidden, NotFound
from memoryapp.erasure import requests
from memoryapp.erasure.finishing import finish
from memoryapp.erasure.previews import Changed, accept_as_seen, preview
from memoryapp.models import Source
from memoryapp.views.middleware import StoreRequest, ids_in, store_page


@store_page(Right.READ, "GET", "POST")
def erase(request: StoreRequest) -> HttpResponse:
    store, actor = request.store, request.actor
    if entries := ids_in(request.GET.getlist("entry")):
        title = f"Erase entry {entries[0]}" if len(entries) == 1 else f"Erase {len(entries)} entries"
        return _confirm(request, requests.of_entries(store, entries, actor=actor), title)
    if sources := ids_in(request.GET.getlist("source")):
        return _confirm(request, requests.of_source(store, sources[0], actor=actor), f"Erase source {sources[0]}")
    if "everything" in request.GET:
        return _confirm(request, requests.of_store(store, actor=actor), f"Erase all of {store.name}")
    return redirect("erase-words", store.name)


@store_page(Right.READ, "GET", "POST")
def exclude(request: StoreRequest, source_id: int) -> HttpResponse:
    asked = requests.of_exclusion(request.store, source_id, actor=request.actor)
    return _confirm(request, asked, f"Exclude source {source_id}")


@sensitive_post_parameters("phrases")
@store_page(Right.MANAGE, "GET", "POST")
def erase_words(request: StoreRequest) -> HttpResponse:
    """Previews and erases phrases. They travel only in request bodies, so that no log or history has them."""
    typed = request.POST.get("phrases", "")
    if request.method != "POST":
        return render(request, "privacy/words.html")
    phrases = [line.strip() for line in typed.splitlines() if line.strip()]
    stores = [store for store in stores_of(request.actor) if Right.MANAGE in rights_of(request.actor, store)]
    as_typed = partial(requests.of_phrases, phrases=phrases, actor=request.actor)
    try:
        if "confirm" not in request.POST:
            previews = [preview(as_typed(store), with_samples=True) for store in stores]
            return render(request, "privacy/matches.html", {"typed": typed, "phrases": phrases, "previews": previews})
        chosen = [store for store in stores if store.name in request.POST.getlist("store")]
        if not chosen:
            raise DreamdeskError("No store was ticked, so nothing was erased.")
        return _carry_out(request, [(_as_chosen(request, shown, phrases), shown) for shown in map(as_typed, chosen)])
    except (NotFound, Forbidden):
        raise
    except DreamdeskError as error:
        return render(request, "privacy/words.html", {"typed": typed, "error": error}, status=400)


def _as_chosen(request: StoreRequest, shown: requests.Request, phrases: list[str]) -> requests.Request:
    store = shown.store
    whole, skipped = (
        list(Source.objects.filter(store=store, pk__in=ids_in(request.POST.getlist(name))).values_list("pk", flat=True))
        for name in ("whole", "skip")
    )
    if not (whole or skipped):
        return shown
    return requests.of_phrases(store, phrases, actor=request.actor, whole_sources=whole, skipped_sources=skipped)


def _confirm(request: StoreRequest, asked: requests.Request, title: str) -> HttpResponse:
    is_named = asked.kind != requests.Kind.STORE or request.POST.get("name", "").strip() == request.store.name
    if request.method == "POST" and is_named:
        try:
            return _carry_out(request, [(asked, asked)])
        except Changed as error:
            messages.warning(request, str(error))
            return redirect(request.get_full_path())
    context = {"title": title, "seen": preview(asked), "kind": asked.kind, "is_misnamed": request.method == "POST"}
    return render(request, "privacy/confirm.html", context, status=400 if context["is_misnamed"] else 200)


def _carry_out(request: StoreRequest, asked: Sequence[tuple[requests.Request, requests.Request]]) -> HttpResponse:
    """Carries out requests, each paired with the one previewed. If any preview has changed, nothing is erased."""
    erasures = []
    with transaction.atomic():
        for chosen, shown in asked:
            names = request.POST.getlist(f"name-{shown.store.pk}")
            stamp = request.POST.get(f"seen-{shown.store.pk}", "")
            erasures.append(accept_as_seen(requests.with_names(chosen, names), stamp, shown))
    for erasure in erasures:
        finish(erasure.store)
    first = next((erasure for erasure in erasures if erasure.store == request.store), erasures[0])
    if others := [erasure.store.name for erasure in erasures if erasure != first]:
        messages.info(request, f"Each store has a receipt of its own. See also {', '.join(others)}.")
    return redirect("receipt", first.store.name, first.pk)
