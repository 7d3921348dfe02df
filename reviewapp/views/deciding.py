"""What the forms of the review pages post to."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render

from memoryapp.access.permissions import Right
from memoryapp.core.errors import DreamdeskError, Forbidden, NotFound
from memoryapp.core.text import count
from memoryapp.views.middleware import StoreRequest, number_in, store_page
from reviewapp.changes.operations import Op, Risk
from reviewapp.models import Change
from reviewapp.models.policy import Policy
from reviewapp.review import decisions, disputes
from reviewapp.review.approvals import Keep
from reviewapp.review.cards import reworded
from reviewapp.review.decisions import Decision
from reviewapp.review.queue_order import matching, outline
from reviewapp.review.stamps import as_field, stamps_of
from reviewapp.review.undoing import undo as undo_changes
from reviewapp.views.answers import Outcome, answer, following, ids_in, is_script, joined, remember, seen_in
from reviewapp.views.queue import FORMS, change_page, dispute_context, filters_in

MOST_LISTED = 100  # in a confirmation
RESOLVED: dict[str, str] = {
    Keep.NEW: "Kept the new side of",
    Keep.OLD: "Kept the old side of",
    Keep.BOTH: "Kept both sides of",
    Keep.APART: "Kept both as true in",
}


@store_page(Right.DECIDE, "POST")
def approve(request: StoreRequest, change_id: int) -> HttpResponse:
    text, description = request.POST.get("text"), request.POST.get("description")

    def decide() -> Decision:
        _require_deliberate(request, change_id)
        return decisions.approve(
            request.store, [change_id], actor=request.actor, text=text, description=description, seen=seen_in(request)
        )

    return _decide_one(request, change_id, "Approved" if text is None else "Edited and approved", decide)


@store_page(Right.DECIDE, "POST")
def reject(request: StoreRequest, change_id: int) -> HttpResponse:
    return _decide_one(request, change_id, "Rejected", lambda: _reject(request, [change_id]))


@store_page(Right.DECIDE, "POST")
def resolve(request: StoreRequest, change_id: int) -> HttpResponse:
    keep, text, description = request.POST.get("keep", ""), request.POST.get("text"), request.POST.get("description")

    def decide() -> Decision:
        if keep != Keep.OLD:
            _require_deliberate(request, change_id)
        return decisions.resolve(
            request.store,
            change_id,
            keep,
            actor=request.actor,
            text=text,
            description=description,
            seen=seen_in(request),
        )

    is_conflict = request.store.changes.filter(pk=change_id, op=Op.CONFLICT).exists()
    approved = "Approved" if text is None else "Edited and approved"
    if is_conflict:
        return _decide_one(request, change_id, RESOLVED.get(keep, ""), decide)
    return _decide_one(request, change_id, approved if keep == Keep.NEW else f"Retired nothing. {approved}", decide)


@store_page(Right.DECIDE, "POST")
def preview(request: StoreRequest, change_id: int) -> HttpResponse:
    change = get_object_or_404(request.store.changes, pk=change_id)
    context: dict[str, Any]
    try:
        text = decisions.checked_edit(request.store, change, request.POST.get("text", ""))
        context = {"preview": text != change.text and reworded(change.text, text), "length": len(text)}
    except DreamdeskError as error:
        context = {"refusal": str(error)}
    if is_script(request):
        return render(request, "review/preview.html", {**context, **FORMS})
    return change_page(request, change_id, **context)


@store_page(Right.DECIDE, "POST")
def bulk(request: StoreRequest) -> HttpResponse:
    """Asks first, and then acts on exactly the changes that it listed."""
    store, post = request.store, request.POST
    is_approval, ids = post.get("action") != "reject", ids_in(post, "ids")
    if "matching" in post:
        rows = matching(store, filters_in(QueryDict(post["matching"])), Policy.of(store).old_days)
        ids = [place.change_id for place in outline(rows)]
    if not ids:
        return answer(request, Outcome("Nothing is selected, so nothing was done.", "warning"))
    if "confirmed" not in post and "confirmed" not in request.GET:
        return _confirm(request, ids, is_approval)

    def decide() -> Decision:
        if is_approval:
            return decisions.approve(store, ids, actor=request.actor, in_bulk=True, seen=seen_in(request))
        return _reject(request, ids)

    return _decide_lot(request, ids, "Approved" if is_approval else "Rejected", decide)


@store_page(Right.DECIDE, "POST")
def undo(request: StoreRequest) -> HttpResponse:
    ids = ids_in(request.POST, "ids")
    if not ids:
        return answer(request, Outcome("No decision is named, so nothing was undone.", "warning"))
    return _decide_lot(
        request, ids, "", lambda: undo_changes(request.store, ids, actor=request.actor, seen=seen_in(request))
    )


@store_page(Right.DECIDE, "POST")
def settle(request: StoreRequest, entry_id: int) -> HttpResponse:
    apart = "apart" in request.POST

    def act() -> Outcome:
        version = disputes.settle(
            request.store, entry_id, actor=request.actor, apart=apart, seen=request.GET.get("seen")
        )
        text = "Kept each side as true." if apart else f"Kept entry {entry_id}, and retired what disputed it."
        return Outcome(text, undo_route="reopen-dispute", undo_ids=str(version.number))

    return _on_dispute(request, act)


@store_page(Right.DECIDE, "POST")
def reopen(request: StoreRequest) -> HttpResponse:
    def act() -> Outcome:
        disputes.reopen(request.store, number_in(request.POST, "ids"), actor=request.actor)
        return Outcome("The dispute is open again.")

    return _on_dispute(request, act)


def _reject(request: StoreRequest, ids: list[int]) -> Decision:
    """Rejects with a stock reason, what was typed, or both."""
    reason = ". ".join(filter(None, (request.POST.get("stock"), request.POST.get("reason", "").strip())))
    private = "private" in request.POST
    return decisions.reject(
        request.store, ids, actor=request.actor, reason=reason, private=private, seen=seen_in(request)
    )


def _undoable(text: str, decision: Decision) -> Outcome:
    text = f"{text} {decision.side_effects}".strip()
    return Outcome(text, undo_route="undo", undo_ids=joined(decision.decided), undo_seen=as_field(decision.stamps))


def _require_deliberate(request: StoreRequest, change_id: int) -> None:
    waiting = request.store.changes.filter(pk=change_id, state=Change.State.PENDING, risk=Risk.QUARANTINED)
    if "deliberate" not in request.POST and waiting.exists():
        raise DreamdeskError(
            f"Change {change_id} is quarantined. To approve it, tick the box that says you have read it."
        )


def _decide_one(request: StoreRequest, change_id: int, done: str, decide: Callable[[], Decision]) -> HttpResponse:
    get_object_or_404(request.store.changes, pk=change_id)
    onward = [] if is_script(request) else following(request, change_id)
    try:
        decision = decide()
    except DreamdeskError as error:
        if is_script(request):
            return answer(request, Outcome(str(error), "warning"), status=400)
        # Shown again with what was typed, so that nothing of it is lost.
        return change_page(request, change_id, 400, outcome=Outcome(str(error), "warning"))
    if change_id not in decision.decided:
        outcome = Outcome(f"Nothing was done to change {change_id}: {decision.skipped[change_id]}.", "warning")
        return answer(request, outcome, [change_id, *onward])
    with_it = "".join(f" Approved change {pk} with it." for pk in decision.decided if pk != change_id)
    left = "".join(f" Change {pk} is not approved: {why}." for pk, why in decision.skipped.items())
    return answer(request, _undoable(f"{done} change {change_id}.{with_it}{left}", decision), onward)


def _decide_lot(request: StoreRequest, ids: list[int], done: str, decide: Callable[[], Decision]) -> HttpResponse:
    """Decides several changes, and tells what was done and skipped. `done` is empty for an undo."""
    onward = [] if is_script(request) else following(request, ids[0])
    try:
        decision = decide()
    except (NotFound, Forbidden):
        raise
    except DreamdeskError as error:
        if is_script(request):
            return answer(request, Outcome(str(error), "warning"), status=400)
        if done:
            return _confirm(request, ids, done == "Approved", 400, outcome=Outcome(str(error), "warning"))
        return answer(request, Outcome(str(error), "warning"))
    decided, told = decision.decided, []
    if decided:
        which = f"change {decided[0]}" if len(decided) == 1 else count(len(decided), "change")
        told.append(f"{done} {which}." if done else f"Returned {which} to the queue.")
    first = {why: pk for pk, why in decision.skipped.items()}
    commonest = Counter(decision.skipped.values()).most_common(3)
    for why, number in commonest:
        told.append(f"Skipped change {first[why]}: {why}." if number == 1 else f"Skipped {number}, each because {why}.")
    if untold := len(decision.skipped) - sum(number for _, number in commonest):
        told.append(f"Skipped {untold} more.")
    text = " ".join(told)
    outcome = _undoable(text, decision) if done and decided else Outcome(text, "success" if decided else "warning")
    return answer(request, outcome, [*ids, *onward])


def _confirm(request: StoreRequest, ids: list[int], is_approval: bool, status: int = 200, **more: Any) -> HttpResponse:
    store = request.store
    stamps = stamps_of(store, ids)
    if is_approval:
        foreseen = decisions.foresee(store, ids, actor=request.actor)
    else:
        found = [change for change, _ in decisions.find_changes(store, ids)]
        skipped = {change.pk: decisions.fate_of(change) for change in found if not change.is_pending}
        foreseen = Decision(store.version, skipped=skipped)
    going = [pk for pk in ids if pk not in foreseen.skipped]
    skipped_first = list(foreseen.skipped)[:MOST_LISTED]
    rows = store.changes.only("op", "text", "risk", "store").in_bulk([*going[:MOST_LISTED], *skipped_first])
    context = {
        "is_approval": is_approval,
        "number": len(going),
        "ids": joined(going),
        "seen": as_field({pk: stamps[pk] for pk in going}),
        "listed": [rows[pk] for pk in going[:MOST_LISTED] if pk in rows],
        "unlisted": max(0, len(going) - MOST_LISTED),
        "risky": store.changes.filter(pk__in=going).exclude(risk=Risk.LOW).count(),
        "skipped": [(rows[pk], foreseen.skipped[pk]) for pk in skipped_first if pk in rows],
        "skipped_count": len(foreseen.skipped),
        "in_dialog": is_script(request),
    }
    template = "review/confirm_dialog.html" if is_script(request) else "review/confirm.html"
    return render(request, template, {**context, **FORMS, **more}, status=status)


def _on_dispute(request: StoreRequest, act: Callable[[], Outcome]) -> HttpResponse:
    try:
        outcome = act()
    except (NotFound, Forbidden):
        raise
    except DreamdeskError as error:
        outcome = Outcome(str(error), "warning")
    if is_script(request):
        context = {**dispute_context(request), "outcome": outcome, "swap": True, "on_disputes": True}
        return render(request, "review/answer.html", context)
    remember(request, outcome)
    return redirect("disputes", request.store.name)
