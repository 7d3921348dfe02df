"""How a decision is answered. A script gets the parts of its page that have changed; a plain form, a redirect."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse

from memoryapp.views.middleware import StoreRequest
from reviewapp.models import Change
from reviewapp.models.policy import Policy
from reviewapp.review import disputes
from reviewapp.review.cards import cards_for
from reviewapp.review.queue_order import matching, outline
from reviewapp.review.stamps import from_field, stamps_of
from reviewapp.views.queue import FORMS, PER_PAGE, filters_in


@dataclass(frozen=True)
class Outcome:
    """A message, with the form that would undo what it tells of."""

    text: str
    tags: str = "success"
    undo_route: str = ""
    undo_ids: str = ""
    undo_seen: str = ""


def is_script(request: StoreRequest) -> bool:
    return "HX-Request" in request.headers


def ids_in(post: QueryDict, name: str) -> list[int]:
    """Reads ids from a form. One field may hold many, since Django takes at most a thousand fields."""
    return list(dict.fromkeys(map(int, re.findall(r"\b[0-9]{1,18}\b", ",".join(post.getlist(name))))))


def seen_in(request: StoreRequest) -> dict[int, str]:
    """Reads the stamps of what the form showed. A button that shares its form has them in its address."""
    return from_field(request.POST.get("seen") or request.GET.get("seen", ""))


def joined(ids: Sequence[int]) -> str:
    return ",".join(map(str, ids))


def answer(request: StoreRequest, outcome: Outcome, onward: Sequence[int] = (), status: int = 200) -> HttpResponse:
    """Answers a decision. A plain form goes on to the first of `onward` that is pending."""
    store, old_days = request.store, Policy.of(request.store).old_days
    if not is_script(request):
        remember(request, outcome)
        queue = _queue_ids(request)
        at = next((queue.index(pk) for pk in onward if pk in queue), 0)
        query = QueryDict(request.POST.get("back", ""), mutable=True)
        query.setlist("start", [str(at - at % PER_PAGE)] if at >= PER_PAGE else [])
        query.pop("page", None)
        url = f"{reverse('review', args=[store.name])}?{query.urlencode()}".rstrip("?")
        return redirect(f"{url}#change-{queue[at]}" if at else url)

    # The page says what it shows, so it also learns of what another reviewer has decided meanwhile.
    shown = from_field(request.POST.get("shown", ""))
    touched = {pk for pk, stamp in stamps_of(store, shown).items() if stamp != shown[pk]}
    rows = store.changes.filter(pk__in=shown).values_list("pk", "state", "target", "rival", "entry")
    entries = {entry for pk, _, *others in rows if pk in touched for entry in others if entry}
    for pk, state, target, rival, _ in rows:
        # No stamp covers a rival's words, so a card that could not retire its rival is drawn afresh too.
        if state == Change.State.PENDING and ((target or rival) in entries or (rival and pk in onward)):
            touched.add(pk)
    whole = "whole" in request.POST
    cards = cards_for(store, touched, old_days=old_days, whole=whole)
    context = {"outcome": outcome, "cards": cards.values(), "swap": True, "whole": whole, **FORMS}
    if "back" in request.POST:
        context["total"] = matching(store, filters_in(QueryDict(request.POST["back"])), old_days).count()
    return render(
        request, "review/answer.html", {**context, "dispute_count": len(disputes.disputes_in(store))}, status=status
    )


def remember(request: StoreRequest, outcome: Outcome) -> None:
    """Keeps the outcome for the page that a redirect leads to; `review/base.html` reads the tags."""
    level = messages.SUCCESS if outcome.tags == "success" else messages.WARNING
    tags = f"{outcome.undo_route} {outcome.undo_ids} {outcome.undo_seen}".strip()
    messages.add_message(request, level, outcome.text, tags)


def following(request: StoreRequest, change_id: int) -> list[int]:
    queue = _queue_ids(request)
    return queue[queue.index(change_id) :][:PER_PAGE] if change_id in queue else []


def _queue_ids(request: StoreRequest) -> list[int]:
    filters = filters_in(QueryDict(request.POST.get("back", "")))
    return [place.change_id for place in outline(matching(request.store, filters, Policy.of(request.store).old_days))]
