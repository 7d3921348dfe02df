"""What approving pending changes would do to the cases, and to any question. Nothing is written."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from memoryapp.core.entry_state import EntryState
from memoryapp.core.patterns import BadPattern
from memoryapp.models import Store
from memoryapp.rows.revisions import with_states
from memoryapp.search.rehearsal import Ask, rehearse
from memoryapp.serving.visibility import LIVE, View
from reviewapp.cases.running import Outcome, run_case, run_cases, says
from reviewapp.cases.saving import cases_of
from reviewapp.changes.operations import CLAIMING, Op, Risk
from reviewapp.models import Change
from reviewapp.models.cases import Case
from reviewapp.review.approvals import Lot, plan_approval

MOST_VIEWS = 48  # that are loaded only to tell on which changes a case depends


@dataclass(frozen=True)
class Shift:
    """A case that approval would gain or lose."""

    now: Outcome
    after: Outcome
    changes: list[Change]  # that it depends on

    @property
    def case(self) -> Case:
        return self.now.case

    @property
    def is_lost(self) -> bool:
        return self.now.passed


class Preview:
    """The queue as it stands when this is made. A lot is any of its changes, by id, as if approved together."""

    def __init__(self, store: Store) -> None:
        self.store = store
        rows = store.changes.filter(state=Change.State.PENDING).exclude(risk=Risk.QUARANTINED).order_by("pk")
        self._proposals = {change.pk: (change, state) for change, state in with_states(rows)}
        self.changes = {pk: change for pk, (change, _) in self._proposals.items()}
        self._bringing = {
            change.entry_id: pk for pk, change in self.changes.items() if change.entry_id != change.target_id
        }
        self._tried: dict[frozenset[int], dict[int, bool]] = {}  # whether each case passes

    @cached_property
    def now(self) -> list[Outcome]:
        return run_cases(self.store, cases_of(self.store))

    def of_dream(self, dream_id: int | None) -> set[int]:
        """Returns one dream's changes with those that they wait for; without a dream, the whole queue."""
        return self._with_prerequisites(
            pk for pk, change in self.changes.items() if dream_id in (None, change.dream_id)
        )

    def plan(self, change_ids: Collection[int]) -> Lot:
        return plan_approval(self.store, [self._proposals[pk] for pk in change_ids if pk in self._proposals])

    def asker(self, lot: Lot) -> Ask:
        return rehearse(self.store, View(pending=tuple(lot.entries.values())) if lot.entries else LIVE)

    def shifts(self, change_ids: Collection[int], *, only_lost: bool = False) -> list[Shift]:
        """Returns the cases that approving these changes would lose or gain, the lost first."""
        before = [outcome for outcome in self.now if outcome.passed or not (only_lost or outcome.error)]
        if not before or not (lot := self.plan(change_ids)).entries:
            return []
        ask = self.asker(lot)
        pairs = [(now, after) for now in before if (after := run_case(ask, now.case)).passed != now.passed]
        turned = [now.case for now, _ in pairs]
        found = [
            Shift(now, after, _by_words(lot, now, after) or self._by_trying(lot, now, after, turned))
            for now, after in pairs
        ]
        return sorted(found, key=lambda shift: not shift.is_lost)

    def _by_trying(self, lot: Lot, now: Outcome, after: Outcome, cases: Sequence[Case]) -> list[Change]:
        """Finds by trial the changes that made a result fall out of the best, or rise among them."""

        def turns_it(changes: Sequence[Change]) -> bool:
            ids = frozenset(self._with_prerequisites(change.pk for change in changes))
            if now.case.pk not in self._tried.get(ids, ()):
                if len(self._tried) >= MOST_VIEWS:
                    return False
                ask = self.asker(self.plan(ids))  # one view serves them all
                self._tried.setdefault(ids, {}).update((case.pk, run_case(ask, case).passed) for case in cases)
            return self._tried[ids][now.case.pk] != now.passed

        everything = [change for change, _ in lot.approved]
        if len(everything) == 1:
            return everything
        in_sight = {entry.id for entry in (*now.results, *after.results)}
        suspects = [change for change in everything if in_sight & {change.entry_id, change.target_id}]
        if alone := [change for change in suspects if turns_it([change])]:
            return alone
        if not suspects or not (turns_it(suspects) or len(self._tried) >= MOST_VIEWS):
            suspects = everything
        while len(suspects) > 1:
            halves = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
            if not (half := next(filter(turns_it, halves), None)):
                break
            suspects = half
        if len(suspects) <= len(in_sight):  # so few that each can be left out in turn
            for change in list(suspects):
                if (rest := [other for other in suspects if other != change]) and turns_it(rest):
                    suspects = rest
        return suspects

    def _with_prerequisites(self, change_ids: Iterable[int]) -> set[int]:
        found: set[int] = set()
        for first in change_ids:
            pk: int | None = first
            while pk and pk not in found:
                found.add(pk)
                pk = self._bringing.get(self.changes[pk].target_id or 0)
        return found


def _by_words(lot: Lot, now: Outcome, after: Outcome) -> list[Change]:
    """Finds the changes that bring or retire the words on which a case turns, if they explain all of it."""
    if after.error:
        return []
    failing, found = after if now.passed else now, dict[int, Change]()
    for pattern in (*failing.missing, *failing.unwanted):
        brought = {entry.id for entry in after.matched[pattern]}
        retired = {entry.id for entry in now.matched[pattern] if _no_longer_says(lot.entries.get(entry.id), pattern)}
        causes = {
            change.pk: change
            for change, proposed in lot.approved
            if (change.entry_id in brought and _brings(change, proposed, pattern))
            or (change.target_id in retired and change.op in (Op.SUPERSEDE, Op.CONFLICT, Op.EXPIRE, Op.REINFORCE))
        }
        if not causes:
            return []
        found |= causes
    return [found[pk] for pk in sorted(found)]


def _brings(change: Change, proposed: EntryState, pattern: str) -> bool:
    return change.op in CLAIMING or (change.op == Op.REINFORCE and not _no_longer_says(proposed, pattern))


def _no_longer_says(entry: EntryState | None, pattern: str) -> bool:
    with suppress(BadPattern):
        return entry is not None and not (entry.is_current and says(entry, pattern))
    return True


@dataclass(frozen=True)
class Row:
    entry: EntryState
    mark: str = ""  # new, changed or gone
    change: Change | None = None  # that makes it so
    is_pending: bool = False  # it is not in memory yet


@dataclass(frozen=True)
class Comparison:
    now: list[Row]
    after: list[Row]
    changes: int  # that would be approved


def compare(store: Store, question: str, project: str = "", dream_id: int | None = None) -> Comparison:
    """Runs a recall now, and as if the queue or one dream's part of it were approved."""
    preview = Preview(store)
    lot = preview.plan(preview.of_dream(dream_id))
    now, after = rehearse(store, LIVE)(question, project), preview.asker(lot)(question, project)
    touching = {pk: change for change, _ in lot.approved for pk in (change.target_id, change.entry_id)}
    coming = {change.entry_id for change, _ in lot.approved if change.entry_id != change.target_id}
    before, staying = {entry.id: _as_served(entry) for entry in now}, {entry.id for entry in after}

    def afterwards(entry: EntryState) -> Row:
        mark = "new" if entry.id not in before else "changed" if before[entry.id] != _as_served(entry) else ""
        return Row(entry, mark, touching.get(entry.id) if mark else None, entry.id in coming)

    rows = [Row(entry) if entry.id in staying else Row(entry, "gone", touching.get(entry.id)) for entry in now]
    return Comparison(rows, [afterwards(entry) for entry in after], len(lot.approved))


def _as_served(entry: EntryState) -> tuple[object, ...]:
    return entry.text, entry.episodes, entry.status
