"""What a store approves without a person. Nothing, until an owner names classes of low-risk changes."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import Actor, Right, require
from memoryapp.core.enums import PERSONAL, Kind, Trust
from memoryapp.core.errors import DreamdeskError
from memoryapp.db.jobs import lock_store
from memoryapp.models import Store
from reviewapp.changes.operations import Op
from reviewapp.models import Change
from reviewapp.models.policy import Policy
from reviewapp.review.withholding import withhold_replaced

LONGEST_WAIT = 365
STATED = Q(op=Op.ADD, trust=Trust.PERSON)


@dataclass(frozen=True)
class ChangeClass:
    label: str
    covers: Q


CLASSES = {
    "repeats": ChangeClass(
        "More evidence for an approved entry, with no new words",
        Q(op=Op.REINFORCE, episodes=[]) & ~Q(cause=Change.Cause.SILENCE),
    ),
    "episodes": ChangeClass(
        "New episodes of an approved entry, from a person or a tool's result",
        Q(op=Op.REINFORCE, trust__gte=Trust.TOOL) & ~Q(episodes=[]),
    ),
    "preferences": ChangeClass("New preferences and habits that a person stated", STATED & Q(kind__in=PERSONAL)),
    "facts": ChangeClass(
        "New facts and decisions that a person stated", STATED & Q(kind__in=(Kind.FACT, Kind.DECISION))
    ),
    "procedures": ChangeClass(
        "New procedures and lessons, from a person or a tool's result",
        Q(op=Op.ADD, trust__gte=Trust.TOOL, kind__in=(Kind.PROCEDURE, Kind.LESSON)),
    ),
    "records": ChangeClass("Session summaries, which also open their turns to deep recall", Q(op=Op.RECORD)),
    "tidying": ChangeClass("Links, moves and merges of pages", Q(op__in=(Op.LINK, Op.MOVE, Op.MERGE))),
    "ageing": ChangeClass(
        "Marking as stale what has gone unused, and lifting that mark once it is used again",
        Q(op__in=(Op.STALE, Op.REINFORCE), cause=Change.Cause.SILENCE),
    ),
}


@transaction.atomic
def set_policy(
    store: Store,
    *,
    actor: Actor,
    classes: Collection[str] | None = None,
    withholds: bool | None = None,
    old_days: int | None = None,
) -> Policy:
    """Saves the settings that are not None. The classes apply from the next dream on, not to the present queue."""
    require(actor, store, Right.MANAGE)
    lock_store(store)
    policy = Policy.of(store)
    if classes is not None:
        if unknown := sorted(set(classes) - CLASSES.keys()):
            raise DreamdeskError(f"{unknown[0]!r} is not a class of changes. Choose from {', '.join(CLASSES)}.")
        policy.classes = [name for name in CLASSES if name in classes]
    if withholds is not None:
        policy.withholds = withholds
    if old_days is not None:
        if not 1 <= old_days <= LONGEST_WAIT:
            raise DreamdeskError(f"A change can be flagged as old after 1 to {LONGEST_WAIT} days, not {old_days}.")
        policy.old_days = old_days
    policy.save()
    numbers = {"withholds": int(policy.withholds), "old_days": policy.old_days}
    record_event(store, "policy.set", actor=actor, classes=",".join(policy.classes), **numbers)
    withhold_replaced(store, actor=actor)
    return policy
