"""One hash chain per store. An event is written in the transaction of the write that it records."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC

from django.db import transaction
from django.utils import timezone

from memoryapp.access.permissions import Actor
from memoryapp.core.errors import DreamdeskError
from memoryapp.models import AuditEvent, Store

Detail = int | str | list[int] | None  # a string is an enum's value or a hash, never anyone's words
SEALS = "seals"  # the detail by which an event carries the seals that were made since the one before
SEAL_FIELDS = ("kind", "row", "subject", "digest", "is_removal")


def record_event(store: Store, action: str, *, actor: Actor, **details: Detail) -> None:
    record_events(store, [(action, details)], actor=actor)


@transaction.atomic
def record_events(store: Store, events: Iterable[tuple[str, Mapping[str, Detail]]], *, actor: Actor) -> None:
    if not (events := list(events)):
        return
    chain = Store.objects.select_for_update(no_key=True).filter(pk=store.pk)
    number, head = chain.values_list("audit_length", "audit_head").get()
    now, rows = timezone.now(), list[AuditEvent]()
    seals = list(store.seals.filter(event=number + 1).order_by("pk").values_list(*SEAL_FIELDS))
    for action, details in events:
        number += 1
        if actor.grant and actor.grant.token_id:
            details = {**details, "by_token": actor.grant.token_id}
        if seals and not rows:
            details = {**details, SEALS: hash_of_seals(seals)}
        row = AuditEvent(
            store=store, number=number, at=now, action=action, actor_kind=actor.kind, user=actor.user, details=details
        )
        row.hash = head = _link(head, row)
        rows.append(row)
    AuditEvent.objects.bulk_create(rows)
    chain.update(audit_length=number, audit_head=head)


def chain_end(store: Store) -> tuple[int, str]:
    """Returns the log's length and its last hash, as they are in the database now."""
    return Store.objects.values_list("audit_length", "audit_head").get(pk=store.pk)


def chain_faults(store: Store) -> Iterator[str]:
    length, head = chain_end(store)
    number, previous = 0, ""
    for event in store.audit_events.filter(number__lte=length).order_by("number").iterator():
        if event.number != number + 1:
            yield f"The audit log lacks the events from {number + 1} to {event.number - 1}."
        elif event.hash != _link(previous, event):
            yield f"Audit event {event.number} was altered."
        number, previous = event.number, event.hash
    if (number, previous) != (length, head):
        yield f"The audit log does not end as recorded: it should have {length} events, and its last is {number}."


def _link(previous: str, event: AuditEvent) -> str:
    at = event.at.astimezone(UTC).isoformat()
    fields = [previous, event.store_id, event.number, at, event.action, event.actor_kind, event.user_id, event.details]
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def hash_of_seals(seals: Sequence[tuple[object, ...]]) -> str:
    """Hashes an event's seals, each given as its `SEAL_FIELDS`."""
    return hashlib.sha256(json.dumps(seals).encode()).hexdigest()


def chain_head(store: Store) -> str:
    """Returns the log's length and last hash. Kept elsewhere, they show later that it has not been rewritten."""
    length, head = chain_end(store)
    return f"{length}:{head}"


def head_faults(store: Store, head: str) -> list[str]:
    found = re.fullmatch(r"([0-9]{1,9}):([0-9a-f]{64})", head.strip().lower())
    if not found:
        raise DreamdeskError("That is not a chain head. One is an event's number, a colon and 64 hexadecimal digits.")
    faults = list(chain_faults(store))
    if not store.audit_events.filter(number=found[1], hash=found[2]).exists():
        faults.append(f"Event {found[1]} lacks that hash: the log has been rewritten or cut, or is another store's.")
    return faults
