"""Sharing a session with the store, and reopening one that was closed."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from memoryapp.access.permissions import Right, sources_of
from memoryapp.models import Sharing, Source
from memoryapp.privacy import closures
from memoryapp.privacy.sharing import set_shared
from memoryapp.views.middleware import StoreRequest, ids_in, refusal_shown, store_page


def audience_of(request: StoreRequest, source: Source) -> dict[str, object]:
    """Returns the context of `memory/audience.html`, which says whom a session is served to."""
    causes = list(closures.closures_in_force(request.store).filter(source=source))
    return {
        "closures": causes,
        "causes": list(dict.fromkeys(closure.get_cause_display() for closure in causes)),
        "may_reopen": closures.may_reopen(request.actor, request.store, causes),
        "is_shared": Sharing.objects.filter(source=source).exists(),
        "withheld": request.store.withholdings.filter(cause=closures.Cause.OFF_RECORD, cause_id=source.pk).count(),
        "has_team": request.store.memberships.exclude(role="owner").exists(),
    }


@store_page(Right.READ, "POST")
def share(request: StoreRequest, source_id: int, is_shared: bool) -> HttpResponse:
    source = get_object_or_404(sources_of(request.actor, request.store), pk=source_id)
    with refusal_shown(request):
        state = "shared with everyone in this store" if is_shared else "private"
        if set_shared(request.store, [source], is_shared, actor=request.actor):
            messages.success(request, f"This session is now {state}.")
        else:
            messages.info(request, f"This session was {state} already.")
    return redirect("source", request.store.name, source_id)


@store_page(Right.READ, "POST")
def reopen(request: StoreRequest, source_id: int) -> HttpResponse:
    source = get_object_or_404(sources_of(request.actor, request.store), pk=source_id)
    with refusal_shown(request):
        closures.reopen(request.store, source, actor=request.actor, seen=ids_in(request.POST.getlist("seen")))
        messages.success(request, "Reopened. Agents can search this session again, if its record is approved.")
    return redirect("source", request.store.name, source_id)
