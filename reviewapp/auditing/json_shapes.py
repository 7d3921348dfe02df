"""The JSON shapes that programs depend on. Fields may be added, but never removed or renamed."""

from django.db.models import QuerySet

from memoryapp.core.entry_state import EntryState
from memoryapp.models import Store
from memoryapp.rows.revisions import with_states
from memoryapp.serving.json_shapes import Json, entry_json
from reviewapp.auditing.traces import Step
from reviewapp.changes.overruling import told
from reviewapp.changes.recurrence import sessions_of
from reviewapp.dreams.handoff import is_waiting, open_requests
from reviewapp.dreams.pauses import why_paused
from reviewapp.models import Change, Dream, Reading
from reviewapp.review.retiring import Rival, displaced_by, rivals_for
from reviewapp.review.stamps import stamps_of

CONTENT_FIELDS = ("kind", "text", "page", "project", "person", "observed_at", "episodes", "evidence")


def change_json(change: Change, proposed: EntryState) -> Json:
    content = entry_json(proposed)
    return {
        "id": change.pk,
        "dream": change.dream_id,
        "op": change.op,
        "state": change.state,
        "risk": change.risk,
        "risk_reason": change.risk_reason,
        "private": change.is_private,
        "reverted_in": change.reverted_in,
        "value": change.value,
        "resembles": change.resembles_id,
        "overruled": [told(*note) for note in change.overruled],
        "entry": change.entry_id,
        "target": change.target_id,
        "kept": change.kept,
        "rival": change.rival_id,
        **{name: content[name] for name in CONTENT_FIELDS},
    }


def stamped_json(store: Store, changes: QuerySet[Change]) -> list[Json]:
    """Returns changes with their stamps, which a decision can send back to say what it saw."""
    stamps = stamps_of(store, list(changes.values_list("pk", flat=True)))
    found = with_states(changes.filter(pk__in=stamps))
    sessions = sessions_of(store, found)
    listed = [change for change, _ in found]
    rivals, displaced = rivals_for(store, listed), displaced_by(store, listed)
    return [
        change_json(change, proposed)
        | {"stamp": stamps[change.pk], "recurs_in": sessions.get(change.pk, 0)}
        | _rival_json(rivals.get(change.pk))
        | {"displaced": [change_json(*claim) for claim in displaced.get(change.pk, ())]}
        for change, proposed in found
    ]


def _rival_json(rival: Rival | None) -> Json:
    shape: Json = {"may_replace": None, "may_be_replaced_by": None}
    if rival:
        content = entry_json(rival.entry)
        other = {"entry": rival.entry.id, "change": rival.change and rival.change.pk}
        shape["may_be_replaced_by" if rival.is_later else "may_replace"] = other | {
            name: content[name] for name in CONTENT_FIELDS
        }
    return shape


def dream_json(dream: Dream | None) -> Json:
    if dream is None:
        counts = dict.fromkeys(("sources", "changes", "dropped", "waiting"), 0)
        return {"id": None, "state": "idle", "branch": None, **counts, "cost_usd": 0.0, "errors": []}
    failed = dream.readings.filter(state=Reading.State.FAILED).order_by("source")
    errors: list[Json] = [{"source": reading.source_id, "message": reading.error} for reading in failed]
    pause = why_paused(dream)
    return {
        "id": dream.pk,
        "state": "paused" if pause else "waiting" if is_waiting(dream) else dream.state,
        "waiting": open_requests(dream.store).count() if dream.state == Dream.State.RUNNING else 0,
        "branch": dream.branch if dream.state == Dream.State.DONE else None,
        "sources": dream.readings.filter(state=Reading.State.READ).count(),
        "changes": dream.count_changes(),
        "dropped": sum(dream.dropped.values()),
        "cost_usd": float(dream.cost_usd),
        "errors": errors + ([{"source": None, "message": dream.error or pause}] if dream.error or pause else []),
    }


def step_json(step: Step) -> Json:
    return {
        "action": step.action,
        "actor": step.actor,
        "at": step.at.isoformat(),
        "version": step.version,
        "change": step.change and step.change.pk,
    }
