"""What a change could retire beside its target: the entry that it may replace, and the claims that it displaced."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from django.db.models import F, QuerySet

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Status
from memoryapp.core.symbols import exact_tokens
from memoryapp.models import Source, Store
from memoryapp.privacy.blocklist import blocked_in, fingerprints
from memoryapp.privacy.closures import close_for_requests
from memoryapp.rows.revisions import latest, states, with_states
from memoryapp.sources.rewound_turns import quarantine_changes
from reviewapp.changes.operations import Op, Risk
from reviewapp.models import Change
from reviewapp.review.withholding import CAUSE

State = Change.State


@dataclass(frozen=True)
class Rival:
    """An entry that an addition may replace, or be replaced by."""

    entry: EntryState
    change: Change | None  # that would add it, while it is not in memory
    is_later: bool

    @property
    def obstacle(self) -> str:
        """Says why the addition cannot retire it now. Empty if it can."""
        if self.is_later:
            return f"entry {self.entry.id} was said later, so this cannot replace it"
        # Approving that change along with this one would do more than this card shows.
        if self.change and (self.change.op != Op.ADD or self.change.risk != Risk.LOW):
            return f"the entry that it may replace is change {self.change.pk}, which needs a decision of its own first"
        return ""


def rivals_for(store: Store, changes: Collection[Change]) -> dict[int, Rival]:
    """Returns each pending change's rival, if that is as the dream saw it, and neither disputed nor withheld."""
    offering = [change for change in changes if change.rival_id and change.is_pending]
    if not offering:
        return {}
    wanted = {change.rival_id for change in offering}
    wanted -= set(store.withholdings.filter(entry__in=wanted).exclude(cause=CAUSE).values_list("entry", flat=True))
    coming = store.changes.filter(state=State.PENDING, entry__in=wanted).exclude(target=F("entry"))
    found: dict[int | None, tuple[Change | None, EntryState]] = {pair[1].id: pair for pair in with_states(coming)}
    found |= {entry.id: (None, entry) for entry in states(latest(store).filter(entry__in=wanted))}
    rivals = {}
    for change in (change for change in offering if change.rival_id in found):
        bringing, entry = found[change.rival_id]
        is_as_seen = change.target_fingerprint in fingerprints(store, entry.text)
        if is_as_seen and entry.is_current and entry.status != Status.CONFLICT:
            rivals[change.pk] = Rival(entry, bringing, entry.observed_at > change.observed_at)
    return rivals


def displaced_rows(store: Store, winners: Collection[int] | QuerySet[Change]) -> QuerySet[Change]:
    rows = store.changes.filter(replaced_by__in=winners, is_displaced=True, state=State.REPLACED)
    return rows.order_by("observed_at", "pk")


def displaced_by(store: Store, changes: Collection[Change]) -> dict[int, list[tuple[Change, EntryState]]]:
    """Returns the claims that each pending change has displaced, the oldest first and each wording once."""
    risky = {change.pk: change for change in changes if change.is_pending and change.risk != Risk.LOW}
    by_words: dict[int, dict[tuple[str, ...], tuple[Change, EntryState]]] = defaultdict(dict)
    for row, entry in with_states(displaced_rows(store, risky)) if risky else ():
        winner, words = risky[row.replaced_by_id or 0], tuple(exact_tokens(row.text))
        if words != tuple(exact_tokens(winner.text)):
            by_words[winner.pk].pop(words, None)
            by_words[winner.pk][words] = row, entry
    return {pk: list(claims.values()) for pk, claims in by_words.items()}


def reopen_displaced(store: Store, change_ids: Sequence[int]) -> None:
    """Makes displaced claims pending again. Their turns may have been rewound or taken back since they last were."""
    store.changes.filter(pk__in=change_ids).update(state=State.PENDING)
    quarantine_changes(store)
    close_for_requests(list(Source.objects.filter(evidence__changes__in=change_ids).distinct()))


def return_displaced(store: Store, rejected: Sequence[Change]) -> list[int]:
    """Returns to the queue the latest claim that each of these had displaced, and gives their ids.

    How any others stand to that one is for the next dream to judge, unless they are its own history.
    """
    if not (behind := displaced_by(store, rejected)):
        return []
    is_blocked, chosen = blocked_in(store), []
    others = store.changes.filter(state=State.PENDING).exclude(pk__in=[change.pk for change in rejected])
    for claims in behind.values():
        last, _ = claims[-1]
        is_taken = last.op == Op.SUPERSEDE and others.filter(target=last.target_id).exclude(op=Op.CONFLICT).exists()
        if not (is_taken or is_blocked(last.text)):
            chosen.append(last.pk)
            history = displaced_rows(store, [last.replaced_by_id or 0]).exclude(pk=last.pk)
            history.filter(text__in=[text for text, *_ in last.overtaken]).update(replaced_by=last)
    reopen_displaced(store, chosen)
    return chosen


def displace_again(store: Store, reopened: Sequence[int]) -> set[int]:
    """Puts undecided claims back behind the changes that had displaced them, now that those are pending again."""
    rows = store.changes.filter(replaced_by__in=reopened, is_displaced=True, state=State.PENDING)
    winners = dict(rows.values_list("pk", "replaced_by"))
    rows.update(state=State.REPLACED)
    for pk, winner in winners.items():
        store.changes.filter(replaced_by=pk).update(replaced_by=winner)
    return set(winners)
