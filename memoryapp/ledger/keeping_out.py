"""Incognito rules, pauses, what a store keeps and for how long, and folders that it no longer watches."""

from datetime import datetime
from pathlib import Path

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import OPERATOR
from memoryapp.erasure.retention import set_retention
from memoryapp.ingest import watched_folders
from memoryapp.ledger.base import Json, Part, Restored, events_of_deleted, last_events
from memoryapp.models import Store

KEEPING_EVENTS = ("privacy.set", "retention.set")  # the second stands only in older logs


def write_rules(store: Store) -> list[Json]:
    rules, events = list(store.incognito_rules.order_by("pk")), last_events(store, "rule", "rule.added")
    return [{"kind": rule.kind, "pattern": rule.pattern, "event": events.get(rule.pk)} for rule in rules]


def apply_rules(restored: Restored, written: list[Json]) -> None:
    store = restored.store
    for rule in restored.news(written, "rule.added"):
        # Not through `add_rule`, which would clean again a pattern that must stay as it is.
        if not store.incognito_rules.filter(kind=rule["kind"], pattern=rule["pattern"]).exists():
            added = store.incognito_rules.create(kind=rule["kind"], pattern=rule["pattern"])
            record_event(store, "rule.added", actor=OPERATOR, rule=added.pk, kind=added.kind)


def write_pauses(store: Store) -> list[Json]:
    pauses = store.pauses.order_by("started_at").values_list("started_at", "ended_at")
    return [{"start": start.isoformat(), "end": end and end.isoformat()} for start, end in pauses]


def apply_pauses(restored: Restored, written: list[Json]) -> None:
    store = restored.store
    for pause in written:
        start, end = datetime.fromisoformat(pause["start"]), pause["end"] and datetime.fromisoformat(pause["end"])
        known, running = store.pauses.filter(started_at=start).first(), store.pauses.filter(ended_at=None).first()
        if known is None:
            # One that began here since the restore takes over from the ledger's.
            store.pauses.create(started_at=start, ended_at=end or (running.started_at if running else None))
            record_event(store, "learning.paused", actor=OPERATOR)
        if end and (known is None or known.ended_at is None):
            store.pauses.filter(started_at=start).update(ended_at=end)
            record_event(store, "learning.resumed", actor=OPERATOR)
    store.is_paused = store.pauses.filter(ended_at=None).exists()
    store.save(update_fields=["is_paused"])


def write_keeping(store: Store) -> Json:
    return {"days": store.transcript_days, "logs_questions": store.logs_questions, "at": _keeping_set_at(store)}


def apply_keeping(restored: Restored, written: Json) -> None:
    """Applies the newer retention, since a shorter one than the owner last chose would destroy transcripts."""
    store = restored.store
    if written["at"] > _keeping_set_at(store):
        logs_questions = store.logs_questions and written["logs_questions"]
        set_retention(store, written["days"], actor=OPERATOR, logs_questions=logs_questions)


def _keeping_set_at(store: Store) -> float:
    event = store.audit_events.filter(action__in=KEEPING_EVENTS).order_by("number").last()
    return event.at.timestamp() if event else 0


def write_unwatched(store: Store) -> list[str]:
    return events_of_deleted(store, "folder.watched", "folder", store.watched_folders.all())


def apply_unwatched(restored: Restored, written: list[str]) -> None:
    ended = restored.rows_made_by(written, "folder.watched", "folder")
    for folder in restored.store.watched_folders.filter(pk__in=ended):
        watched_folders.unwatch(restored.store, Path(folder.path), actor=OPERATOR)


PARTS = [
    Part("rules", write_rules, apply_rules),
    Part("pauses", write_pauses, apply_pauses),
    Part("keeping", write_keeping, apply_keeping),
    Part("unwatched", write_unwatched, apply_unwatched),
]
