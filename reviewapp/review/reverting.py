"""What taking approvals back would do to memory. It writes nothing; an undo, a revert and a rollback all use it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cache, partial

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Status
from memoryapp.editing.rollback_plan import Plan, pages_at, plan_for, states_at
from memoryapp.models import EntryRevision, Store
from memoryapp.rows.revisions import states
from memoryapp.wiki.page_moves import Revised
from reviewapp.models import Change
from reviewapp.review.approvals import as_edited, effect_of, order_of
from reviewapp.review.standing import Approvals, approvals_on, as_approved, by_version

GROWING = ("evidence", "episodes", "keys", "opens", "links")
# Taking back a later step on one of these would bring the earlier step's value back, so the later goes first.
STACKED = ("text", "page", "status", "weight")
Step = tuple[EntryState | None, EntryState]  # an entry before and after a change


@dataclass
class Unwound:
    """Memory without some approvals."""

    entries: dict[int, EntryState | None] = field(default_factory=dict)  # None for one that leaves
    pages: Revised = field(default_factory=dict)
    kept: dict[int, str] = field(default_factory=dict)  # why, for each approval that something later rests on


def plan_revert(store: Store, changes: Iterable[Change]) -> Plan:
    """Takes back what these approved changes did, and leaves what others have done since."""
    going = list(changes)
    kept: dict[int, str] = {}
    while True:
        unwound = unwind(store, {change.pk: change.version or 0 for change in going}, store.version)
        plan = plan_for(store, unwound.entries, unwound.pages)
        going = [change for change in going if change.pk not in unwound.kept]
        stuck = {change.pk for change in going if change.entry_id in plan.kept_out}
        kept |= unwound.kept | dict.fromkeys(stuck, "the words that it replaced have been turned down or forgotten")
        if not stuck:
            break
        going = [change for change in going if change.pk not in stuck]
    if not going:  # a plan also tidies disputes and pages, which is no reason for a version
        return Plan(store.version, kept=kept)
    plan.kept = kept
    plan.taken_back = sorted({change.pk for change in going} | approvals_on(store, plan.removed))
    return plan


def unwind(store: Store, approvals: Approvals, base: int, *, by_force: bool = False) -> Unwound:
    """Takes approvals out of the version `base`, newest first. `by_force` goes past what rests on them."""
    unwound = Unwound()
    for version, ids in sorted(by_version(approvals).items(), reverse=True):
        done = _steps_of(store, version)
        touched = {after.id for _, steps in done for _, after in steps}
        now: dict[int, EntryState | None] = {**states_at(store, base, touched)}
        now |= {pk: unwound.entries[pk] for pk in touched if pk in unwound.entries}
        were, wanted = cache(partial(pages_at, store, version - 1)), set(ids)
        for change, steps in (pair for pair in reversed(done) if pair[0].pk in wanted):
            if not by_force and (why := _obstacle(change, steps, now)):
                unwound.kept[change.pk] = why
                continue
            own = now.get(change.entry_id)
            if own and own.status == Status.SUPERSEDED:  # what it had retired stays so, behind its successor
                steps = [(before, after) for before, after in steps if after.id == change.entry_id or not by_force]
            for before, after in steps:
                if present := now.get(after.id):
                    now[after.id] = unwound.entries[after.id] = before and _taken_back(before, after, present)
                    if before and before.page != after.page and before.page in were():
                        unwound.pages[before.page] = were()[before.page]
    return unwound


def _steps_of(store: Store, version: int) -> list[tuple[Change, list[Step]]]:
    """Replays a version's changes in order to learn what each did, since rows show only the sum."""
    result = {state.id: state for state in states(EntryRevision.objects.filter(store=store, valid_from=version))}
    live = states_at(store, version - 1, list(result))
    lot = as_approved(store, store.versions.get(number=version).change_ids, version)
    done: list[tuple[Change, list[Step]]] = []
    for change, proposed in sorted(lot, key=lambda pair: order_of(pair[0])):
        made = effect_of(change, as_edited(change, proposed), live)
        done.append((change, [(live.get(state.id), state) for state in made if state.id in result]))
        live |= {state.id: state for state in made}
    # The last word on an entry is its row, which has the dates and evidence ids that it was stored with.
    last = {after.id: (steps, at) for _, steps in done for at, (_, after) in enumerate(steps)}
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
        if before is not None:
            values = ([getattr(state, name) for state in (before, after, present)] for name in STACKED)
            if any(old != new != value for old, new, value in values):
                return f"entry {after.id} has been changed in the same way since; take that back first"
        elif after.is_current and present.status == Status.SUPERSEDED:
            return f"entry {after.id} has been superseded since; revert that change first"
        elif present.text != after.text or not set(present.evidence) <= set(after.evidence):
            return f"entry {after.id} has been edited or borne out since; revert that first, or forget the entry"
        elif after.status == Status.CONFLICT != present.status and present.counterpart:
            return f"entry {after.id} has won its dispute since; take that back first"
    return ""


def _taken_back(before: EntryState, after: EntryState, present: EntryState) -> EntryState:
    """Puts each field back, unless something else has changed it since."""
    values = {}
    for name in (column.name for column in fields(present)):
        old, new, value = (getattr(state, name) for state in (before, after, present))
        if value == new:
            values[name] = old
        elif name in GROWING:
            values[name] = tuple(item for item in value if item in old or item not in new)
    state, sources = replace(present, **values), before.sourced_episodes | present.sourced_episodes
    key_sources = before.sourced_keys | present.sourced_keys
    state = state.with_keys({key: key_sources[key] for key in state.keys})
    return before if present == after else state.with_episodes({text: sources[text] for text in state.episodes})
