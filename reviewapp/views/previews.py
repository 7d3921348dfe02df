"""Recall now and after approval, for a question and for the saved cases. These pages write nothing."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from memoryapp.access.permissions import Right
from memoryapp.recall import notice, suggestion
from memoryapp.views.middleware import StoreRequest, ids_in, store_page
from reviewapp.cases.previews import Preview, compare
from reviewapp.cases.saving import LONGEST_QUESTION
from reviewapp.changes.operations import Risk
from reviewapp.models import Change, Dream

RECALLS_SHOWN = 10
MOST_SHIFTS = 50


@store_page(Right.INSPECT, "GET")
def preview(request: StoreRequest) -> HttpResponse:
    store, dream = request.store, _dream(request)
    question, project = (request.GET.get(name, "").strip()[:LONGEST_QUESTION] for name in ("q", "project"))
    context: dict[str, object] = {"dream": dream, "question": question, "project": project}
    if question:
        context |= {
            "found": compare(store, question, project, dream.pk if dream else None),
            "search_notice": notice() or suggestion(store, question),
        }
    elif "audit" in request.may:  # the log of questions is for those who may read the audit log
        context["recalls"] = store.recalls.exclude(question="").order_by("-pk")[:RECALLS_SHOWN]
    return render(request, "evaluation/preview.html", context)


@store_page(Right.INSPECT, "GET")
def effects(request: StoreRequest) -> HttpResponse:
    """Shows what approval would do to the cases, as a page or as the part that another page fetches."""
    store, dream = request.store, _dream(request)
    context: dict[str, object] = {"dream": dream}
    if store.cases.exists():
        plan = Preview(store)
        lot = plan.of_dream(dream.pk if dream else None)
        shifts = plan.shifts(lot)
        passing, lost = sum(outcome.passed for outcome in plan.now), sum(shift.is_lost for shift in shifts)
        context |= {
            "total": len(plan.now),
            "passing": passing,
            "passing_after": passing + len(shifts) - 2 * lost,
            "lost": lost,
            "gained": len(shifts) - lost,
            "shifts": shifts[:MOST_SHIFTS],
            "more": len(shifts[MOST_SHIFTS:]),
            "waiting": len(lot),
            "quarantined": (dream or store).changes.filter(state=Change.State.PENDING, risk=Risk.QUARANTINED).count(),
        }
    is_part = "HX-Request" in request.headers
    return render(request, "evaluation/shifts.html" if is_part else "evaluation/effects.html", context)


def _dream(request: StoreRequest) -> Dream | None:
    named = request.GET.get("dream")
    return get_object_or_404(request.store.dreams, pk=ids_in([named])[0]) if named else None
