"""A pending change that would lose a case is of high risk, for as long as it would."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping

from django.db import transaction
from django.db.models import QuerySet

from memoryapp.access.audit_chain import Detail, record_events
from memoryapp.access.permissions import WORKER
from memoryapp.db.jobs import UNFINISHED, Task, lock_store
from memoryapp.models import Job, Store
from reviewapp.cases.previews import Preview
from reviewapp.changes.operations import Risk
from reviewapp.models import Change

# Without "also", the loss is all that makes it risky.
REASON = re.compile(r"It would (also )?lose saved cases? [0-9][0-9, ]*(?: and [0-9]+ more)?\.")
MOST_NAMED = 5
MOST_ROUNDS = 6

Losses = Mapping[int, Collection[int]]  # case ids, by change id


def find_losses(store: Store) -> Losses:
    """Finds the cases that each pending change would lose. One can hide another's loss, so likely lots are tried."""
    if not store.cases.exists():
        return {}
    preview, losses = Preview(store), defaultdict[int, set[int]](set)
    changes = preview.changes
    passing = [outcome for outcome in preview.now if outcome.passed] if changes else []
    relied_on = {entry.id for outcome in passing for entry in outcome.results}
    lots = (
        frozenset(changes),
        frozenset(pk for pk, change in changes.items() if _unflagged(change)[0] == Risk.LOW),
        frozenset(pk for pk, change in changes.items() if change.target_id in relied_on),
        frozenset(pk for pk, change in changes.items() if REASON.search(change.risk_reason)),
    )
    for lot in dict.fromkeys(lots):
        _sift(preview, lot, losses)
    return losses


def record_losses(store: Store, losses: Losses) -> None:
    """Flags these changes and unflags all others. Call it under the store's lock."""
    flagged = _pending(store).filter(risk_reason__contains="lose saved case").values_list("pk", flat=True)
    _flag(store, dict.fromkeys(flagged, ()) | dict(losses))


def flag_now(store: Store) -> None:
    """Does the waiting job here, for a command, which cannot count on a worker."""
    waiting = store.jobs.filter(task=Task.CASES, state__in=UNFINISHED)
    if job_ids := list(waiting.values_list("pk", flat=True)):
        waiting.filter(tries=0).update(tries=1)  # what is asked for from now on gets a job of its own
        losses = find_losses(store)
        with transaction.atomic():
            lock_store(store)
            record_losses(store, losses)
            waiting.filter(pk__in=job_ids).update(state=Job.State.DONE)


def harmless(store: Store, change_ids: Collection[int]) -> list[int]:
    """Returns the changes that a policy may approve together, and flags the rest. Call it under the store's lock."""
    losses = defaultdict[int, set[int]](set)
    rest = _sift(Preview(store), change_ids, losses)
    _flag(store, losses)
    return sorted(rest)


def _sift(preview: Preview, change_ids: Collection[int], losses: defaultdict[int, set[int]]) -> set[int]:
    """Takes out those that lose a case until the rest lose none, since another may take a removed one's place."""
    rest = set(change_ids)
    for _ in range(MOST_ROUNDS):
        if not rest or not (lost := preview.shifts(rest, only_lost=True)):
            return rest
        for shift in lost:
            for change in shift.changes:
                losses[change.pk].add(shift.case.pk)
                rest.discard(change.pk)
    return set()


def _flag(store: Store, losses: Losses) -> None:
    events: list[tuple[str, dict[str, Detail]]] = []
    existing = set(store.cases.values_list("pk", flat=True))
    for change in _pending(store).filter(pk__in=losses).order_by("pk"):
        risk, reason = _unflagged(change)
        if cases := sorted(existing.intersection(losses[change.pk])):
            risk, reason = Risk.HIGH, f"{reason} {_sentence(cases, risk)}".strip()
        if (risk, reason) != (change.risk, change.risk_reason):
            store.changes.filter(pk=change.pk).update(risk=risk, risk_reason=reason)
            events.append(("change.flagged" if cases else "change.unflagged", {"change": change.pk, "cases": cases}))
    if events:
        record_events(store, events, actor=WORKER)


def _pending(store: Store) -> QuerySet[Change]:
    return store.changes.filter(state=Change.State.PENDING).exclude(risk=Risk.QUARANTINED)


def _unflagged(change: Change) -> tuple[str, str]:
    if found := REASON.search(change.risk_reason):
        return Risk.HIGH if found[1] else Risk.LOW, REASON.sub("", change.risk_reason).strip()
    return change.risk, change.risk_reason


def _sentence(cases: list[int], risk: str) -> str:
    named = ", ".join(map(str, cases[:MOST_NAMED]))
    more = f" and {len(cases) - MOST_NAMED} more" if len(cases) > MOST_NAMED else ""
    return f"It would {'also ' * (risk == Risk.HIGH)}lose saved case{'s' * (len(cases) > 1)} {named}{more}."
