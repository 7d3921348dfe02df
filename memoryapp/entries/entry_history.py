"""What happened to an entry, version by version, told from its revisions."""

from collections.abc import Iterator
from dataclasses import dataclass

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Status
from memoryapp.models import EntryRevision, Store, Version
from memoryapp.rows.revisions import with_states

BEGAN: dict[str, str] = {Version.Cause.DECISION: "approved", Version.Cause.EDIT: "written"}
BECAME = {
    Status.ACTIVE: "made current",
    Status.CONFLICT: "disputed",
    Status.STALE: "marked stale",
    Status.SUPERSEDED: "superseded",
    Status.EXPIRED: "expired",
    Status.FORGOTTEN: "forgotten",
}


@dataclass(frozen=True)
class Happening:
    version: Version
    what: str
    earlier: EntryState | None = None  # only where the words changed


def entry_history(store: Store, entry_id: int) -> list[Happening]:
    """Lists what happened to an entry, newest first."""
    revisions = with_states(EntryRevision.objects.filter(store=store, entry=entry_id).order_by("valid_from"))
    starts = {row.valid_from: state for row, state in revisions}
    numbers = {*starts, *(row.valid_to for row, _ in revisions if row.valid_to)}
    history: list[Happening] = []
    before = None
    for version in store.versions.filter(number__in=numbers).order_by("number"):
        now = starts.get(version.number)
        if now is None:
            what = "taken out"
        elif before is None:
            what = BEGAN.get(version.cause, "brought back")
        else:
            what = ", ".join(_differences(before, now)) or "confirmed"
        history.append(Happening(version, what, before if before and now and before.text != now.text else None))
        before = now
    return history[::-1]


def _differences(old: EntryState, new: EntryState) -> Iterator[str]:
    signs = {
        "reworded": old.text != new.text,
        BECAME[new.status]: old.status != new.status,
        "pinned" if new.is_pinned else "unpinned": old.is_pinned != new.is_pinned,
        "moved": old.page != new.page,
        "reclassified": (old.kind, old.project) != (new.kind, new.project),
        "reinforced": old.text == new.text and not set(new.evidence) <= set(old.evidence),
        "episodes changed": old.episodes != new.episodes,
        "links changed": old.links != new.links,
        "reweighted": old.weight != new.weight,
    }
    return (sign for sign, is_so in signs.items() if is_so)
