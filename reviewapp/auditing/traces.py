"""Where an entry came from, who let it in, and what has become of it since."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from memoryapp.core.entry_state import EntryState
from memoryapp.entries.entry_history import entry_history
from memoryapp.models import EntryRevision, Store, Version
from memoryapp.rows.revisions import find_entry, states
from reviewapp.changes.operations import CLAIMING, Op
from reviewapp.changes.queries import bearing_on
from reviewapp.models import Change
from reviewapp.review.approvals import Keep

EFFECT_ON_TARGET: dict[str, str] = {
    Op.REINFORCE: "reinforced",
    Op.RECORD: "extended",
    Op.SUPERSEDE: "superseded",
    Op.CONFLICT: "disputed",
    Op.STALE: "marked stale",
    Op.EXPIRE: "expired",
    Op.MERGE: "moved",
    Op.MOVE: "moved",
    Op.LINK: "linked",
}
BY_CAUSE: dict[str, str] = {
    Version.Cause.RESTORE: "restored",
    Version.Cause.ROLLBACK: "rolled back",
    Version.Cause.REVERT_DREAM: "reverted",
    Version.Cause.REVERT_CHANGE: "reverted",
    Version.Cause.UNDO: "undone",
}


@dataclass(frozen=True)
class Step:
    action: str
    actor: str
    at: datetime
    version: int | None
    change: Change | None = None  # None where no change of its own made the step, as in an edit or a rollback


def last_state(store: Store, entry_id: int) -> EntryState:
    """Returns an entry's newest state, even if a rollback, a revert or an undo has taken it out of memory."""
    found = states(EntryRevision.objects.filter(store=store, entry=entry_id).order_by("-valid_from")[:1])
    return found[0] if found else find_entry(store, entry_id)


def trace(store: Store, entry_id: int) -> list[Step]:
    decided = list(_decided(store, entry_id))
    explained = {step.version for step in decided}
    others = [
        Step(BY_CAUSE.get(event.version.cause, event.what), event.version.actor, event.version.at, event.version.number)
        for event in entry_history(store, entry_id)
        if event.version.number not in explained
    ]
    return sorted([*decided, *others], key=lambda step: step.version or 0)


def _decided(store: Store, entry_id: int) -> Iterator[Step]:
    changes = store.changes.filter(bearing_on(entry_id), version__isnull=False)  # reverted ones too
    for change in changes.select_related("dream").order_by("version", "pk"):
        dream = change.dream
        at = change.decided_at or dream.started_at
        if change.altered_id == entry_id:
            op = Op.SUPERSEDE if change.kept == Keep.NEW else change.op
            actions = [] if change.kept == Keep.APART and op in CLAIMING else [EFFECT_ON_TARGET[op]]
        else:
            yield Step("proposed", dream.branch, min(dream.finished_at or dream.started_at, at), None, change)
            actions = ["approved"]
        if change.edited_text and change.entry_id == entry_id:
            actions.insert(0, "edited")
        yield from (Step(action, change.decided_by, at, change.version, change) for action in actions)
