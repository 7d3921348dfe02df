"""What each operation does to entries. Approval, the dream's branch and the console's diff all use this."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from enum import StrEnum

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Status

MOST_EPISODES = 12
MOST_KEYS = 8  # the first stay: they were written for the words that the entry has


class Op(StrEnum):
    ADD = "add"
    REINFORCE = "reinforce"
    SUPERSEDE = "supersede"
    CONFLICT = "conflict"
    RECORD = "record"
    # These keep their entry's words. The change's `entry` and `target` are both that entry.
    STALE = "stale"
    EXPIRE = "expire"
    MERGE = "merge"  # all that is on the entry's page goes to the change's page
    MOVE = "move"
    LINK = "link"


CLAIMING = (Op.ADD, Op.SUPERSEDE, Op.CONFLICT)  # these bring new words
AGEING = (Op.STALE, Op.EXPIRE)
TIDYING = (Op.MERGE, Op.MOVE, Op.LINK)


class Risk(StrEnum):
    QUARANTINED = "quarantined"
    HIGH = "high"
    LOW = "low"


def effect(op: str, proposed: EntryState, target_id: int | None, entries: Mapping[int, EntryState]) -> list[EntryState]:
    """Returns the new state of each entry that it touches. `entries` holds the target, and those in conflict."""
    target = entries.get(target_id or 0)
    if target is None:
        return [] if op in (*AGEING, *TIDYING) else [proposed]
    if op == Op.SUPERSEDE:
        # A new value settles a dispute, so every side of it is retired.
        rivals, at = rivals_of(target, entries.values()), proposed.observed_at
        retired = [replace(entry, status=Status.SUPERSEDED, superseded_at=at) for entry in (target, *rivals)]
        return [*retired, replace(proposed, counterpart=target.id)]
    if op == Op.CONFLICT:
        pairs = ((target, proposed), (proposed, target))
        return [replace(side, status=Status.CONFLICT, counterpart=other.id) for side, other in pairs]
    if op == Op.STALE:  # its age starts again, so that it has as long to be confirmed before it expires
        return [replace(target, status=Status.STALE, weight=proposed.weight, confirmed_at=None)]
    if op == Op.EXPIRE:
        return [replace(target, status=Status.EXPIRED)]
    if op == Op.MERGE:
        return [replace(entry, page=proposed.page) for entry in entries.values() if entry.page == target.page]
    if op == Op.MOVE:
        return [replace(target, page=proposed.page)]
    if op == Op.LINK:
        return [replace(target, links=tuple(sorted({*target.links, *proposed.links})))]
    borne_out = replace(joined(target.reworded(proposed.text), proposed), weight=proposed.weight)
    if proposed.weight < target.weight:  # a report of failure confirms nothing
        return [borne_out]
    status = Status.ACTIVE if target.status == Status.STALE else target.status
    return [replace(borne_out, status=status, confirmed_at=None)]


def rivals_of(target: EntryState, entries: Iterable[EntryState]) -> list[EntryState]:
    """Returns the other sides of the target's dispute, if it is in one."""
    if target.status != Status.CONFLICT:
        return []
    sides = {target.id, target.counterpart} - {None}
    disputed = (entry for entry in entries if entry.status == Status.CONFLICT and entry.id != target.id)
    return [entry for entry in disputed if sides & {entry.id, entry.counterpart}]


def joined(first: EntryState, second: EntryState) -> EntryState:
    """Returns the first entry with the evidence, episodes, keys and links of the second added."""
    episodes = first.sourced_episodes
    episodes |= {text: source for text, source in second.sourced_episodes.items() if text not in episodes}
    keys = first.sourced_keys
    had = {key.casefold() for key in keys}
    brought = second.reworded(first.text).sourced_keys
    keys |= {key: source for key, source in brought.items() if key.casefold() not in had}
    keyed = first.with_keys(dict(list(keys.items())[:MOST_KEYS]))
    return replace(
        keyed.with_episodes(dict(list(episodes.items())[-MOST_EPISODES:])),
        evidence=tuple(sorted({*first.evidence, *second.evidence})),
        opens=tuple(sorted({*first.opens, *second.opens})),
        links=tuple(sorted({*first.links, *second.links})),
        observed_at=max(first.observed_at, second.observed_at),
        trust=max(first.trust, second.trust),
    )
