"""Checks a store's rows against their seals, and the seals against the audit log."""

from collections.abc import Iterator
from itertools import groupby

from django.db import transaction

from memoryapp.access.audit_chain import SEAL_FIELDS, SEALS, chain_end, hash_of_seals
from memoryapp.access.sealed_rows import KINDS, RowKind
from memoryapp.access.seals import MISMATCH, all_mismatches
from memoryapp.db.jobs import lock_store
from memoryapp.models import Store, User


def seal_faults(store: Store) -> list[str]:
    """Names each row that is not as it was sealed, or was not when Dreamdesk came to change it."""
    return [*altered_rows(store), *_logged_rows(store), *_altered_seals(store)]


def altered_rows(store: Store) -> list[str]:
    """Names each row that differs from its seal now."""
    if not all_mismatches(store):
        return []
    with transaction.atomic():
        lock_store(store)  # the first look held up nobody, and may have met a write halfway
        return [_finding(found.kind, found.row, found.subject, found.how) for found in all_mismatches(store)]


def _logged_rows(store: Store) -> Iterator[str]:
    kinds = {kind.name: kind for kind in KINDS}
    for event in store.audit_events.filter(action=MISMATCH).order_by("number"):
        try:
            kind = kinds[event.details["kind"]]
            finding = _finding(kind, event.details["row"], event.details[kind.detail], event.details["how"])
        except (LookupError, TypeError, ValueError):  # the event itself was altered, which the chain's check reports
            continue
        yield f"{finding} Audit event {event.number} recorded that on {event.at:%Y-%m-%d}."


def _altered_seals(store: Store) -> Iterator[str]:
    length, _ = chain_end(store)
    events = store.audit_events.filter(number__lte=length, details__has_key=SEALS)
    carried = {number: details[SEALS] for number, details in events.values_list("number", "details").iterator()}
    seals = store.seals.filter(event__lte=length).order_by("event", "pk").values_list("event", *SEAL_FIELDS)
    actual = {
        number: hash_of_seals([seal[1:] for seal in group])
        for number, group in groupby(seals.iterator(), key=lambda seal: seal[0])
    }
    for number in sorted({*carried, *actual}):
        # An event that is missing is for the chain's check to report.
        if carried.get(number) != actual.get(number) and store.audit_events.filter(number=number).exists():
            yield f"The seals of audit event {number} were altered, so the rows that it wrote cannot be trusted."


def _finding(kind: RowKind, row: int, subject: int, how: str) -> str:
    name = str(subject)
    if kind.subject == "user":
        name = User.objects.filter(pk=subject).values_list("username", flat=True).first() or f"user {subject}"
    return f"{kind.wording.format(row=row, subject=name)} was {how} outside Dreamdesk."
