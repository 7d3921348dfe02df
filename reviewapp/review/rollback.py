"""Rolling a store back, and reverting one dream or one change. Each makes a new version, and has a preview."""

from django.db import transaction

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import Actor, Right, require
from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Status
from memoryapp.core.errors import DreamdeskError, NotFound
from memoryapp.core.text import count
from memoryapp.db.jobs import lock_store
from memoryapp.editing.rollback_plan import Plan, commit_plan, difference, plan_for
from memoryapp.entries.version_window import require_restorable, what_made
from memoryapp.models import Store, Version
from memoryapp.rows.revisions import latest
from reviewapp.models import Change
from reviewapp.review.describing import revised_without_echoes
from reviewapp.review.reverting import plan_revert, unwind
from reviewapp.review.stamps import stamp_of, who_made
from reviewapp.review.standing import approvals_on, begin_approvals, end_approvals, mark_reinstated, mark_reverted
from reviewapp.review.withholding import withhold_replaced

Cause = Version.Cause
LOOK_AGAIN = "Nothing was done. Look at it again."
# These change what may come back, and make no version.
DEEDS = {"change.rejected": "rejected a change", "change.undone": "undone a decision", "block.lifted": "lifted a block"}


def plan_rollback(store: Store, number: int) -> Plan:
    """Plans memory as in that version, less what was forgotten or turned down since, and the changes to match."""
    require_restorable(store, number)
    exact = difference(store, store.version, number)
    wanted: dict[int, EntryState | None] = {state.id: state for state in exact.entries} | dict.fromkeys(exact.removed)
    exact.pages = revised_without_echoes(store, exact.pages, exact.entries)
    plan = plan_for(store, wanted, exact.pages)
    kept_out, present = set(plan.kept_out), dict(latest(store).filter(entry__in=wanted).values_list("entry", "status"))
    then, now = _approvals_apart(store, number)
    changes = store.changes.only("store", "entry", "target", "rival", "state", "decided_by").in_bulk([*then, *now])

    # An entry that stays as it is keeps its decisions, and so does one whose standing depends on which of two holds.
    staying = {pk for pk, status in present.items() if pk in kept_out or status == Status.FORGOTTEN}
    twice = [changes[pk] for pk in then.keys() & now.keys()]
    redecided = {change.target_id or change.rival_id or 0 for change in twice if change.entry_id in staying}
    tied = {pk for pk in redecided & present.keys() if (state := wanted[pk]) and state.status != present[pk]}
    then, now = (
        {pk: at for pk, at in some.items() if changes[pk].entry_id not in staying | tied} for some in (then, now)
    )

    rejected = [changes[pk] for pk in then if changes[pk].state == Change.State.REJECTED]
    kept_out |= {change.entry_id for change in rejected if change.target_id != change.entry_id}
    barred = {pk: at for pk, at in then.items() if changes[pk].entry_id in kept_out}
    barred |= {change.pk: then[change.pk] for change in rejected}
    if barred or tied:
        unwound = unwind(store, barred, number, by_force=True)
        wanted = {pk: state for pk, state in (wanted | unwound.entries).items() if pk not in tied}
        plan = plan_for(store, wanted, exact.pages | unwound.pages)
        plan.kept_out = sorted(kept_out)
        plan.kept = {c.pk: f"{c.decided_by} has rejected it since" for c in rejected if c.entry_id not in kept_out}

    gone = {pk for pk, state in wanted.items() if state is None or state.status == Status.FORGOTTEN}
    plan.reinstated = {pk: at for pk, at in then.items() if pk not in barred and changes[pk].entry_id not in gone}
    plan.taken_back = sorted((now.keys() | approvals_on(store, plan.removed)) - plan.reinstated.keys())
    return plan


def _approvals_apart(store: Store, number: int) -> tuple[dict[int, int], dict[int, int]]:
    """Returns the approvals in force in that version and not now, and those of which the reverse is true."""
    then = set(store.approvals.filter(valid_from__lte=number, valid_to__gt=number).values_list("change", "version"))
    now = set(store.approvals.filter(valid_from__gt=number, valid_to=None).values_list("change", "version"))
    return dict(then - now), dict(now - then)


def plan_stamp(store: Store, plan: Plan) -> str:
    """Stamps a preview. Its version is not enough, since a rejection makes none and yet keeps words out."""
    entries = [(entry.id, entry.text, entry.status, entry.episodes) for entry in plan.entries]
    return stamp_of(store, plan.base, entries, plan.removed, plan.kept_out, sorted(plan.kept), sorted(plan.reinstated))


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
    _follow(store, plan, actor)
    return version, plan


def changes_to_revert(store: Store, cause: str, cause_id: int) -> list[Change]:
    """Returns a dream's approved changes, or the one change, if the time for a revert has not passed."""
    noun = _require_known(store, cause, cause_id)
    found = store.changes.filter(**{"dream" if noun == "dream" else "pk": cause_id})
    changes = found.filter(state=Change.State.APPROVED).only("store", "entry", "version")
    if not changes:
        if last := found.filter(state=Change.State.REVERTED).order_by("reverted_in").last():
            deed = who_made(store, last.reverted_in or store.version)
            raise DreamdeskError(f"What {noun} {cause_id} did is no longer in memory: {deed}.")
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
    _require_known(store, cause, cause_id)
    _require_seen(store, seen)
    changes = changes_to_revert(store, cause, cause_id)
    plan = plan_revert(store, changes)
    _require_previewed(store, plan, stamp)
    if not plan:
        raise DreamdeskError(f"Nothing was reverted: {next(iter(plan.kept.values()))}.")
    version = commit_plan(store, plan, actor=actor, cause=cause, cause_id=cause_id, change_ids=plan.taken_back)
    _follow(store, plan, actor)
    return version, plan


def outcome_of(version: Version, plan: Plan) -> str:
    """Says what a rollback or a revert has done, and what it has left."""
    told = [f"{what_made(version)}."]
    if plan.taken_back:
        told.append(f"Took back {count(len(plan.taken_back), 'approval')}.")
    if plan.reinstated:
        told.append(f"Brought back {count(len(plan.reinstated), 'approval')}.")
    if plan.kept:
        told.append(f"Left {count(len(plan.kept), 'change')} alone.")
    if plan.kept_out:
        told.append(f"{len(plan.kept_out)} {'entry stays' if len(plan.kept_out) == 1 else 'entries stay'} out.")
    return " ".join([*told, f"Memory is at version {version.number}."])


def _follow(store: Store, plan: Plan, actor: Actor) -> None:
    """Brings the changes into step with the version that has just been made."""
    end_approvals(store, [*plan.taken_back, *plan.reinstated])
    begin_approvals(store, plan.reinstated)
    mark_reverted(store, plan.taken_back, actor=actor)
    mark_reinstated(store, plan.reinstated, actor=actor)
    withhold_replaced(store, actor=actor)


def _begin(store: Store, actor: Actor) -> None:
    require(actor, store, Right.MANAGE)
    lock_store(store)


def _require_known(store: Store, cause: str, cause_id: int) -> str:
    """Returns "dream" or "change", if this store has the one that is to be reverted."""
    noun, rows = ("dream", store.dreams) if cause == Cause.REVERT_DREAM else ("change", store.changes)
    if not rows.filter(pk=cause_id).exists():
        raise NotFound(f"{store.name} has no {noun} {cause_id}.")
    return noun


def _require_seen(store: Store, seen: int | None) -> None:
    if seen not in (None, store.version):
        raise DreamdeskError(f"Memory has changed since this preview: {who_made(store, store.version)}. {LOOK_AGAIN}")


def _require_previewed(store: Store, plan: Plan, stamp: str | None) -> None:
    if stamp in (None, plan_stamp(store, plan)):
        return
    event = store.audit_events.filter(action__in=DEEDS).order_by("number").last()
    deed = f": {Actor(event.actor_kind, event.user).name} has {DEEDS[event.action]}" if event else ""
    raise DreamdeskError(f"What it would do has changed since this preview{deed}. {LOOK_AGAIN}")
