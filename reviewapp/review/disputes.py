"""Conflicts of which both sides were kept, and settling them later."""

from collections.abc import Iterable
from dataclasses import replace

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import Actor, Right, require
from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Status
from memoryapp.core.errors import DreamdeskError, NotFound
from memoryapp.db.jobs import lock_store
from memoryapp.editing.commit import commit_version
from memoryapp.editing.rollback_plan import difference, plan_for, states_at
from memoryapp.entries.version_window import require_restorable
from memoryapp.models import EntryRevision, Store, Version
from memoryapp.rows.revisions import find_entry, latest, states
from reviewapp.review.stamps import last_change_to, stamp_of

SETTLED = "conflict.resolved"


def disputed(store: Store) -> QuerySet[EntryRevision]:
    return latest(store).filter(status=Status.CONFLICT)


def disputes_among(sides: Iterable[tuple[int, int | None]]) -> list[list[int]]:
    """Groups entries and their counterparts into disputes, the newest first."""
    counterparts = dict(sides)
    dispute_of = {entry: {entry} for entry in counterparts}
    for entry, other in counterparts.items():
        if other in dispute_of:
            joined = dispute_of[entry] | dispute_of[other]
            dispute_of |= dict.fromkeys(joined, joined)
    return sorted(map(sorted, set(map(frozenset, dispute_of.values()))), key=max, reverse=True)


def disputes_in(store: Store) -> list[list[int]]:
    return disputes_among(disputed(store).values_list("entry", "counterpart"))


def dispute_stamp(store: Store, sides: Iterable[EntryState]) -> str:
    return stamp_of(store, *sorted((side.id, side.text) for side in sides))


@transaction.atomic
def settle(store: Store, entry_id: int, *, actor: Actor, apart: bool = False, seen: str | None = None) -> Version:
    """Keeps this side and retires the others or, with `apart`, keeps them all as true.

    It refuses if the dispute no longer has the stamp `seen`.
    """
    require(actor, store, Right.DECIDE)
    lock_store(store)
    kept = find_entry(store, entry_id)
    if kept.status != Status.CONFLICT:
        deed = last_change_to(store, Q(entry=entry_id))
        raise DreamdeskError(f"Entry {entry_id} is {kept.status}, and not in dispute: {deed}. Nothing was done.")
    [ids] = [ids for ids in disputes_in(store) if entry_id in ids]
    rivals = states(disputed(store).filter(entry__in=ids).exclude(entry=entry_id))
    if seen not in (None, dispute_stamp(store, [kept, *rivals])):
        deed = last_change_to(store, Q(entry__in=ids) | Q(counterpart__in=ids))
        raise DreamdeskError(f"The dispute has changed since you saw it: {deed}. Nothing was done.")
    if apart or not rivals:
        entries = [_standing(side, None) for side in (kept, *rivals)]
    else:
        retired = [replace(side, status=Status.SUPERSEDED, superseded_at=timezone.now()) for side in rivals]
        entries = [_standing(kept, rivals[-1].id), *retired]
    version = commit_version(store, actor=actor, entries=entries, cause=Version.Cause.EDIT)
    retired_ids = [entry.id for entry in entries if not entry.is_current]
    record_event(store, SETTLED, actor=actor, entry=entry_id, retired=retired_ids, version=version.number)
    return version


@transaction.atomic
def reopen(store: Store, number: int, *, actor: Actor) -> Version:
    """Undoes the settling that made this version."""
    require(actor, store, Right.DECIDE)
    lock_store(store)
    if not store.audit_events.filter(action=SETTLED, details__version=number).exists():
        raise NotFound(f"Version {number} of {store.name} did not settle a dispute.")
    require_restorable(store, number - 1)
    before = {entry.id: entry for entry in difference(store, number, number - 1).entries}
    if states_at(store, store.version, before) != states_at(store, number, before):
        deed = last_change_to(store, Q(entry__in=before))
        raise DreamdeskError(f"Its entries have changed since: {deed}. Nothing was undone.")
    entries = plan_for(store, before, {}).entries
    version = commit_version(store, actor=actor, entries=entries, cause=Version.Cause.EDIT)
    record_event(store, "conflict.reopened", actor=actor, entries=sorted(before), version=version.number)
    return version


def _standing(side: EntryState, replaced: int | None) -> EntryState:
    return replace(side, status=Status.ACTIVE, counterpart=replaced, confirmed_at=None)
