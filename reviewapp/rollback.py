"""Rolling a store back, and reverting one dream or one change. Each makes a new version, and has a preview."""

from collections.abc import Iterable
from dataclasses import fields, replace
from functools import cache, partial
from itertools import groupby

from django.db import transaction

from memoryapp.access import Actor, Right, require
from memoryapp.audit import record_event
from memoryapp.errors import DreamdeskError, NotFound
from memoryapp.jobs import lock_store
from memoryapp.models import EntryRevision, Store, Version
from memoryapp.placing import Revised
from memoryapp.plans import Plan, commit_plan, difference, pages_at, plan_for, states_at
from memoryapp.revisions import states, with_states
from memoryapp.state import EntryState
from memoryapp.timeline import require_restorable
from memoryapp.vocabulary import Status
from reviewapp.approvals import as_edited, effect_of, order_of
from reviewapp.models import Change
from reviewapp.stamps import stamp_of, who_made

Cause = Version.Cause
GROWING = ("evidence", "episodes", "opens", "links")
LOOK_AGAIN = "Nothing was done. Look at it again."
# These change what may come back, and make no version.
DEEDS = {"change.rejected": "rejected a change", "change.undone": "undone a decision", "block.lifted": "lifted a block"}
Step = tuple[EntryState | None, EntryState]  # an entry before and after a change


def plan_rollback(store: Store, number: int) -> Plan:
    require_restorable(store, number)
    exact = difference(store, store.version, number)
    return plan_for(store, {state.id: state for state in exact.entries} | dict.fromkeys(exact.removed), exact.pages)


def plan_stamp(store: Store, plan: Plan) -> str:
    """The stamp of a preview. Its version is not enough, since a rejection makes none and yet keeps words out."""
    entries = [(entry.id, entry.text, entry.status, entry.episodes) for entry in plan.entries]
    return stamp_of(store, plan.base, entries, plan.removed, plan.kept_out, sorted(plan.kept))


def roll_back(store: Store, number: int, *, actor: Actor, seen: int | None = None, stamp: str | None = None) -> Version:
    return carry_out_rollback(store, number, actor=actor, seen=seen, stamp=stamp)[0]


@transaction.atomic
def carry_out_rollback(
    store: Store, number: int, *, actor: Actor, seen: int | None = None, stamp: str | None = None
) -> tuple[Version, Plan]:
    """Restores a version as a new one. `seen` and `stamp` are the version and the stamp of its preview."""
    _begin(store, actor)
    _require_seen(store, seen)
    plan = plan_rollback(store, number)
    _require_previewed(store, plan, stamp)
    version = commit_plan(store, plan, actor=actor, cause=Cause.ROLLBACK, cause_id=number)
    record_event(store, "store.rolled_back", actor=actor, to=number, version=version.number)
    return version, plan


def changes_to_revert(store: Store, cause: str, cause_id: int) -> list[Change]:
    """The approved ones of a dream, or the one change, if the time for that has not passed."""
    noun, rows = ("dream", store.dreams) if cause == Cause.REVERT_DREAM else ("change", store.changes)
    if not rows.filter(pk=cause_id).exists():
        raise NotFound(f"{store.name} has no {noun} {cause_id}.")
    changes = store.changes.filter(**{"dream" if noun == "dream" else "pk": cause_id}, state=Change.State.APPROVED)
    changes = changes.only("store", "entry", "version")
    if not changes:
        raise DreamdeskError(f"Nothing of {noun} {cause_id} is approved, so there is nothing to revert.")
    require_restorable(store, min(change.version or 2 for change in changes) - 1)
    return list(changes)


def revert(
    store: Store, cause: str, cause_id: int, *, actor: Actor, seen: int | None = None, stamp: str | None = None
) -> Version:
    return carry_out_revert(store, cause, cause_id, actor=actor, seen=seen, stamp=stamp)[0]


@transaction.atomic
def carry_out_revert(
    store: Store, cause: str, cause_id: int, *, actor: Actor, seen: int | None = None, stamp: str | None = None
) -> tuple[Version, Plan]:
    _begin(store, actor)
    _require_seen(store, seen)
    changes = changes_to_revert(store, cause, cause_id)
    plan = plan_revert(store, changes)
    _require_previewed(store, plan, stamp)
    if not plan:
        why = next(iter(plan.kept.values()), "it has no effect on memory any more")
        raise DreamdeskError(f"Nothing was reverted: {why}.")
    ids = sorted(change.pk for change in changes if change.pk not in plan.kept)
    version = commit_plan(store, plan, actor=actor, cause=cause, cause_id=cause_id, change_ids=ids)
    record_event(store, "change.reverted", actor=actor, changes=ids, version=version.number)
    return version, plan


def plan_revert(store: Store, changes: Iterable[Change]) -> Plan:
    """Takes back what these approved changes did, newest first, and leaves what others have done since."""
    wanted: dict[int, EntryState | None] = {}
    kept: dict[int, str] = {}
    old_pages: Revised = {}
    newest_first = sorted(changes, key=lambda change: (change.version, change.pk), reverse=True)
    for version, lot in groupby(newest_first, key=lambda change: change.version or 0):
        done = _steps_of(store, version)
        ids = {after.id for steps in done.values() for _, after in steps}
        now = states_at(store, store.version, ids) | wanted
        were = cache(partial(pages_at, store, version - 1))
        for change in sorted(lot, key=lambda change: list(done).index(change.pk), reverse=True):
            steps = done[change.pk]
            if why := _obstacle(change, steps, now):
                kept[change.pk] = why
                continue
            for before, after in steps:
                if present := now.get(after.id):
                    now[after.id] = wanted[after.id] = before and _taken_back(before, after, present)
                    if before and before.page != after.page and before.page in were():
                        old_pages[before.page] = were()[before.page]
    plan = plan_for(store, wanted, old_pages)
    plan.kept = kept
    return plan


def _steps_of(store: Store, version: int) -> dict[int, list[Step]]:
    """What each change of a version did, in the order done. Rows show only the sum, so they are done again."""
    result = {state.id: state for state in states(EntryRevision.objects.filter(store=store, valid_from=version))}
    live = states_at(store, version - 1, list(result))
    approved = store.changes.filter(version=version, state=Change.State.APPROVED)
    lot = with_states(approved.only("store", "entry", "op", "target", "kept", "edited_text"))
    done: dict[int, list[Step]] = {}
    for change, proposed in sorted(lot, key=lambda pair: order_of(pair[0])):
        made = effect_of(change, as_edited(change, proposed), live)
        done[change.pk] = [(live.get(state.id), state) for state in made if state.id in result]
        live |= {state.id: state for state in made}
    # The last word on an entry is its row, which has the dates and evidence ids that it was stored with.
    last = {after.id: (steps, at) for steps in done.values() for at, (_, after) in enumerate(steps)}
    for pk, (steps, at) in last.items():
        steps[at] = (steps[at][0], result[pk])
    return done


def _obstacle(change: Change, steps: list[Step], now: dict[int, EntryState | None]) -> str:
    for before, after in steps:
        present = now.get(after.id)
        if after.id != change.entry_id:
            continue
        if present is None:
            return f"entry {after.id} is no longer in memory"
        if present.status == Status.FORGOTTEN:
            return f"entry {after.id} has been forgotten since"
        if before is None and after.is_current and present.status == Status.SUPERSEDED:
            return f"entry {after.id} has been superseded since; revert that change first"
        if before is None and (present.text != after.text or not set(present.evidence) <= set(after.evidence)):
            return f"entry {after.id} has been edited or borne out since; revert that first, or forget the entry"
    return ""


def _taken_back(before: EntryState, after: EntryState, present: EntryState) -> EntryState:
    """Each field goes back, unless something else has changed it since."""
    values = {}
    for name in (each.name for each in fields(present)):
        old, new, value = (getattr(state, name) for state in (before, after, present))
        if value == new:
            values[name] = old
        elif name in GROWING:
            values[name] = tuple(item for item in value if item in old or item not in new)
    state, sources = replace(present, **values), before.sourced_episodes | present.sourced_episodes
    return before if present == after else state.with_episodes({text: sources[text] for text in state.episodes})


def _begin(store: Store, actor: Actor) -> None:
    require(actor, store, Right.MANAGE)
    lock_store(store)


def _require_seen(store: Store, seen: int | None) -> None:
    if seen not in (None, store.version):
        raise DreamdeskError(f"Memory has changed since this preview: {who_made(store, store.version)}. {LOOK_AGAIN}")


def _require_previewed(store: Store, plan: Plan, stamp: str | None) -> None:
    if stamp in (None, plan_stamp(store, plan)):
        return
    event = store.audit_events.filter(action__in=DEEDS).order_by("number").last()
    deed = f": {Actor(event.actor_kind, event.user).name} has {DEEDS[event.action]}" if event else ""
    raise DreamdeskError(f"What it would do has changed since this preview{deed}. {LOOK_AGAIN}")
