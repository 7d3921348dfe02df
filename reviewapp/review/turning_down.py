"""Keeps from agents the words that a reviewer has rejected or edited out, and lets them in again on an undo."""

from collections.abc import Collection

from django.db.models import Q

from memoryapp.access.permissions import Actor
from memoryapp.core.entry_state import EntryState
from memoryapp.core.symbols import exact_tokens
from memoryapp.core.text import tokens
from memoryapp.models import Closure, Evidence, Store
from memoryapp.privacy.blocklist import TURNED_DOWN, Cause, block_all, unblock
from memoryapp.privacy.closures import close_sessions, closures_in_force, drop_closures
from reviewapp.changes.operations import Op
from reviewapp.models import Change
from reviewapp.review.approvals import WORDED

FEWEST_QUOTED_WORDS = 3
CLOSING = (Closure.Cause.PRIVATE, Closure.Cause.REWORDED)


def keep_out_rejected(store: Store, change: Change, proposed: EntryState, *, private: bool, actor: Actor) -> None:
    if change.target_id != change.entry_id:
        _keep_out(store, change, proposed, Cause.REJECTED)
    elif change.op in WORDED:  # turning down more for an entry says nothing against the entry
        block_all(store, change.episodes, Cause.REJECTED, change.pk)
    if private:
        close_sessions(store, proposed.sources, Closure.Cause.PRIVATE, change.pk, actor=actor)


def keep_out_original(store: Store, change: Change, entry: EntryState, *, actor: Actor) -> None:
    """Keeps what was edited out from reaching agents by way of a later dream or a passage."""
    if exact_tokens(change.text) == exact_tokens(change.edited_text):
        return
    _keep_out(store, change, entry, Cause.EDITED)
    if change.op != Op.RECORD:
        close_sessions(store, entry.sources, Closure.Cause.REWORDED, change.pk, actor=actor)


def let_in(store: Store, change_ids: Collection[int], *, actor: Actor) -> None:
    """Lifts the blocks and closures that the decisions on these changes made."""
    unblock(store, TURNED_DOWN, change_ids)
    turned_down = store.changes.filter(Q(state=Change.State.REJECTED) | ~Q(edited_text="")).exclude(pk__in=change_ids)
    quotes = Evidence.objects.filter(changes__in=change_ids, is_turned_down=True)
    quotes.exclude(changes__in=turned_down).update(is_turned_down=False)
    drop_closures(store, CLOSING, change_ids, actor=actor)


def closed_by(store: Store, change_ids: Collection[int]) -> list[int]:
    """Returns the sources that the decisions on these changes have closed."""
    closures = closures_in_force(store).filter(cause__in=CLOSING, cause_id__in=change_ids)
    return sorted(set(closures.values_list("source", flat=True)))


def _keep_out(store: Store, change: Change, proposed: EntryState, cause: str) -> None:
    # A summary with nothing to tell is a stock phrase, which other sessions' records need too.
    quoted = {token for cited in proposed.evidence for token in tokens(cited.quote)}
    if change.op != Op.RECORD or len(quoted.intersection(tokens(change.text))) >= FEWEST_QUOTED_WORDS:
        block_all(store, [change.text], cause, change.pk)
        Evidence.objects.filter(pk__in=[cited.id for cited in proposed.evidence]).update(is_turned_down=True)
