"""Reading the audit log: filters, and the forms in which it is exported."""

import csv
import io
import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any

from django.db.models import OuterRef, Q, QuerySet, Subquery, TextField
from django.db.models.functions import Cast

from memoryapp.access.audit_chain import chain_head, record_event
from memoryapp.access.permissions import Actor, Right, require
from memoryapp.models import AuditEvent, Store

# The details under which events name each kind of row.
DETAILS = {
    "entry": "entry|entries|retired",
    "source": "source|sources|skipped",
    "change": "change|changes",
    "dream": "dream|dreams",
    "token": "token|by_token",
    "member": "member",
}
COLUMNS = ("number", "at", "action", "actor", "actor_kind", "details", "hash")


@dataclass(frozen=True)
class Filter:
    action: str = ""  # whole, or the part before the dot
    actor: str = ""  # a user's name, or a kind such as "policy"
    since: date | None = None
    until: date | None = None
    entry: int | None = None
    source: int | None = None
    token: int | None = None


def period(store: Store, since: date | None, until: date | None, field: str = "at") -> Q:
    """Returns the condition for a span of whole days in the store's zone."""
    ends = (("gte", since, time.min), ("lte", until, time.max))
    return Q(**{f"{field}__{test}": datetime.combine(day, at, store.tzinfo) for test, day, at in ends if day})


def events_of(store: Store) -> QuerySet[AuditEvent]:
    return store.audit_events.alias(words=Cast("details", TextField())).select_related("user").order_by("number")


def naming(kind: str, ids: Collection[int]) -> Q:
    """Returns the condition on `events_of` for events that name these rows. SQLite cannot look in JSON lists."""
    if not ids:
        return Q(pk=None)
    named = Q(words__regex=rf'"({DETAILS[kind]})": (\[([0-9]+, )*)?({"|".join(map(str, ids))})[],}}]')
    return Q(words__contains=str(*ids)) & named if len(ids) == 1 else named


def find_events(store: Store, wanted: Filter) -> QuerySet[AuditEvent]:
    events = events_of(store).filter(period(store, wanted.since, wanted.until))
    if wanted.action:
        events = events.filter(Q(action=wanted.action) | Q(action__startswith=f"{wanted.action}."))
    if wanted.actor:
        events = events.filter(Q(user__username=wanted.actor) | Q(actor_kind=wanted.actor))
    for kind, pk in (("entry", wanted.entry), ("source", wanted.source), ("token", wanted.token)):
        if pk is not None:
            events = events.filter(naming(kind, [pk]))
    return events


def events_json(events: QuerySet[AuditEvent]) -> list[dict[str, Any]]:
    """Returns the events with all that their hashes are made of, so that they can be checked without Dreamdesk."""
    before = AuditEvent.objects.filter(store=OuterRef("store"), number=OuterRef("number") - 1)
    return [
        {
            "number": event.number,
            "at": event.at.astimezone(UTC).isoformat(),
            "action": event.action,
            "actor": event.user.username if event.user else event.actor_kind,
            "actor_kind": event.actor_kind,
            "user_id": event.user_id,
            "store_id": event.store_id,
            "details": event.details,
            "previous": event.previous or "",
            "hash": event.hash,
        }
        for event in events.annotate(previous=Subquery(before.values("hash"))).iterator()
    ]


def as_csv(events: Iterable[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(COLUMNS)
    for event in events:
        # A bare hash such as 12e3… would be read as a number.
        cells = event | {"details": json.dumps(event["details"], sort_keys=True), "hash": f"sha256:{event['hash']}"}
        writer.writerow(text_cell(str(cells[name])) for name in COLUMNS)
    return text.getvalue()


def text_cell(text: str) -> str:
    """Escapes a cell that begins like a formula, which a spreadsheet would run."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def export_log(store: Store, wanted: Filter, format: str, *, actor: Actor) -> str:
    require(actor, store, Right.AUDIT)
    record_event(store, "log.exported", actor=actor, format=format)
    head, events = chain_head(store), events_json(find_events(store, wanted))
    return as_csv(events) if format == "csv" else json.dumps({"store": store.name, "head": head, "events": events})
