"""The inbox: what waits in each store."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from memoryapp.access.permissions import RIGHTS, Right, stores_of
from memoryapp.accounts.stores import may_create_stores
from memoryapp.models import Membership, Store
from memoryapp.views.middleware import actor_of
from reviewapp.monitoring.store_status import Morning, mornings


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    """Shows the inbox, or takes someone with one store straight to it."""
    rows = _rows(request)
    if len(rows) != 1:
        return _inbox(request, rows)
    [(store, role, morning)] = rows
    if role == Membership.Role.AUDITOR:
        return redirect("audit", store.name)
    return redirect("review" if morning and morning.pending else "memory", store.name)


@require_safe
def inbox(request: HttpRequest) -> HttpResponse:
    return _inbox(request, _rows(request))


def _inbox(request: HttpRequest, rows: list[tuple[Store, str, Morning | None]]) -> HttpResponse:
    waiting = [morning.pending for _, _, morning in rows if morning and morning.pending]
    may_create = may_create_stores(actor_of(request))
    context = {"rows": rows, "waiting": sum(waiting), "busy": len(waiting), "may_create": may_create}
    return render(request, "home.html", context | {"sees_queues": any(morning for _, _, morning in rows)})


def _rows(request: HttpRequest) -> list[tuple[Store, str, Morning | None]]:
    """Lists each store with the role held and, if that may see the queue, its morning; the most pressing first."""
    actor = actor_of(request)
    stores = list(stores_of(actor))
    held = {} if actor.owns_all else dict(Membership.objects.filter(user=actor.user).values_list("store", "role"))
    roles = {store.pk: Membership.Role.OWNER if actor.owns_all else held[store.pk] for store in stores}
    found = mornings([store for store in stores if Right.INSPECT in RIGHTS[roles[store.pk]]])
    found.sort(key=lambda morning: (not morning.alerts, -morning.risky, -morning.pending))
    by_store = {morning.store: morning for morning in found}
    ordered = dict.fromkeys([*by_store, *stores])
    return [(store, roles[store.pk], by_store.get(store)) for store in ordered]
