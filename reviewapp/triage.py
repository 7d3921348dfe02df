"""What happens to a dream's new changes before a person sees them: flagging, approval by policy, and withholding."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from django.db.models import F, Q

from memoryapp.access.permissions import WORKER, policy_of
from memoryapp.models import Store
from memoryapp.privacy.typed_text import FEEDBACK, SUGGESTION
from memoryapp.rows.revisions import latest
from reviewapp.cases.flagging import harmless
from reviewapp.cases.hooks import request_flagging
from reviewapp.changes.operations import MOST_EPISODES, Op, Risk
from reviewapp.models import Change
from reviewapp.models.policy import Policy
from reviewapp.review.decisions import approve
from reviewapp.review.policy import CLASSES
from reviewapp.review.withholding import withhold_replaced


def triage(store: Store, changes: Sequence[Change]) -> None:
    """Takes in a batch's new changes. Call it in the transaction that publishes them."""
    request_flagging(store)
    _approve_by_policy(store, changes)
    withhold_replaced(store, actor=WORKER)


def _approve_by_policy(store: Store, changes: Sequence[Change]) -> None:
    classes = [CLASSES[name].covers for name in Policy.of(store).classes if name in CLASSES]
    if not classes:
        return
    covered = _covered(store, Q(pk__in=[change.pk for change in changes]) & reduce(or_, classes))
    if covered and store.cases.exists():
        covered = harmless(store, covered)
    if covered:
        # A policy for repeats lets no new words in, and keys would change what the entry is found by.
        store.changes.filter(pk__in=covered, op=Op.REINFORCE).update(keys=[], key_sources=[])
        approve(store, covered, actor=policy_of(store), in_bulk=True)


def _covered(store: Store, wanted: Q) -> list[int]:
    rows = store.changes.filter(wanted, state=Change.State.PENDING, risk=Risk.LOW, resembles=None)
    # Nothing that an agent sends may write memory by itself.
    rows = rows.exclude(cause=Change.Cause.FEEDBACK).exclude(evidence__source__format__in=(SUGGESTION, FEEDBACK))
    # A repeat in other words is new text.
    worded_alike = latest(store).filter(entry__targeted_by__in=rows, text=F("entry__targeted_by__text"))
    rows = rows.filter(~Q(op=Op.REINFORCE) | Q(entry__in=worded_alike.values("entry")))
    # Once a person has taken a decision on an entry back, that entry is for people to decide.
    undone = set(store.audit_events.filter(action="change.undone").values_list("details__entry", flat=True))
    # No policy removes anything, and an entry with too many episodes loses its oldest.
    had = dict(latest(store).filter(entry__in=rows.values("target")).values_list("entry", "episodes"))
    return [
        pk
        for pk, entry, op, episodes in rows.values_list("pk", "entry", "op", "episodes")
        if entry not in undone and (op != Op.REINFORCE or len({*had[entry], *episodes}) <= MOST_EPISODES)
    ]
