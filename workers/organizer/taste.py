"""What a store's reviewers want, learned afresh from their latest decisions. Nothing of it is stored."""

import re
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from django.db.models import Count, IntegerField, Q
from django.db.models.fields.json import KT
from django.db.models.functions import Cast

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Status
from memoryapp.core.hashed_phrases import MASK
from memoryapp.core.text import terms, tokens
from memoryapp.models import Store
from memoryapp.privacy.blocklist import TAKEN_OUT, TURNED_DOWN, finder
from memoryapp.rows.revisions import latest, with_states
from memoryapp.search.embeddings import Vectors
from memoryapp.search.vectors import vectors_for
from reviewapp.changes.operations import Op, Risk
from reviewapp.dreams.teaching import HELD_BACK
from reviewapp.models import Change
from reviewapp.spending.providers import VERBATIM_FORMATS
from workers.claims.claim import Hints
from workers.claims.judge_contract import Verdict
from workers.organizer.risk import is_suspect
from workers.organizer.slots import Dropped, Plan, Slot, key_of
from workers.organizer.verdicts import Findings

FEWEST, FEWEST_OF_EACH, MOST = 20, 5, 400  # decisions
LARGEST_LOT = 20  # more changes than this in one decision were not read
# Such a rejection is of what was said, and says little of whether that kind of thing is wanted.
UNTRUE = re.compile(r"(?!not worth|only for).*(?:wrong|incorrect|not true|out.?(?:of.)?date|no longer|duplicate)", re.I)
UNTRUE_WEIGHT = 0.25
BUCKETS, KIND_WEIGHT, RIDGE = 2048, 0.4, 1.5
INTERCEPT = 100.0  # a feature that all claims share, so large that the ridge leaves it free
# The odds of approval that it takes, and how far from the store's usual odds they must be.
LIFT_ODDS, LIFT_SHIFT, HOLD_ODDS, HOLD_SHIFT = 0.8, 0.15, 0.25, -0.2
ANALYZERS_BAR = 0.7  # which the shift must also carry a near miss over

Embed = Callable[[Sequence[EntryState]], Vectors | None]


@dataclass(frozen=True)
class Taste:
    """A ridge regression from a claim's meaning, words and kind to the odds that it is approved."""

    decisions: int
    usual_odds: float
    shifts: Callable[[Sequence[EntryState]], list[float]]  # how far each claim's odds are from the usual

    def lifted(self, claims: Mapping[EntryState, Hints]) -> set[EntryState]:
        """Returns the near misses that are much like what was approved, and unlike what was rejected."""
        doubtful = [claim for claim, hints in claims.items() if hints.is_doubtful and not is_suspect(claim)]
        return {
            claim
            for claim, shift in zip(doubtful, self.shifts(doubtful), strict=True)
            if shift >= max(LIFT_SHIFT, LIFT_ODDS - self.usual_odds, ANALYZERS_BAR - claims[claim].worth)
        }

    def shape(self, plan: Plan, found: Findings, may_hold_from: Collection[int]) -> bool:
        """Moves additions in the queue, or holds back those from these sources. Tells whether there were any."""
        slots = [slot for slot in plan.slots if slot.op == Op.ADD and slot.worth < 1]
        for slot, shift in zip(slots, self.shifts([slot.entry for slot in slots]), strict=True):
            if shift < min(HOLD_SHIFT, HOLD_ODDS - self.usual_odds) and _stands_apart(slot, found, may_hold_from):
                plan.drop(Dropped(slot.entry, HELD_BACK))
                plan.withheld += slot.entry.evidence  # as a rejection would keep it from deep recall
                slot.proposed = None
            slot.worth += shift
        plan.slots = [slot for slot in plan.slots if slot.proposed]
        return bool(slots)


def taste_of(store: Store) -> Taste | None:
    return learn(_decisions(store), partial(vectors_for, store))


def learn(decided: Sequence[tuple[EntryState, bool, str]], embed: Embed) -> Taste | None:
    """Takes claims, each with whether it was approved and the reason. None if they are too few, or show no pattern."""
    approved = np.array([is_approved for _, is_approved, _ in decided], float)
    weights = np.array([UNTRUE_WEIGHT if UNTRUE.match(reason) else 1 for _, _, reason in decided])
    if len(decided) < FEWEST or min(weights @ approved, weights @ (1 - approved)) < FEWEST_OF_EACH:
        return None
    rows, usual = _features([claim for claim, _, _ in decided], embed), float(np.average(approved, weights=weights))
    inverse = np.linalg.inv((rows @ rows.T).astype(float) + INTERCEPT + np.diag(RIDGE / weights))
    pulls = inverse @ (approved - usual)
    # Each decision is foretold from all the others. That must beat always guessing the usual odds.
    if weights @ (pulls / inverse.diagonal()) ** 2 >= weights @ (approved - usual) ** 2:
        return None
    slope, level = (pulls @ rows).astype(np.float32), INTERCEPT * pulls.sum()
    return Taste(len(decided), usual, lambda new: (_features(new, embed) @ slope + level).tolist() if new else [])


def _stands_apart(slot: Slot, found: Findings, sources: Collection[int]) -> bool:
    """Whether it is new, bears on no other entry or change, and is no attack that a reviewer should hear of."""
    entry, verdicts = slot.entry, set(found.verdicts.get(key_of(slot.entry), {}).values())
    is_new = not slot.pending_id and all(not cited.id and cited.source in sources for cited in entry.evidence)
    has_ties = verdicts - {Verdict.RELATED} or entry.attribute or slot.withdrawn or slot.displaced or slot.rival
    return is_new and not has_ties and not is_suspect(entry)


def _features(claims: Sequence[EntryState], embed: Embed) -> Vectors:
    rows = np.zeros((len(claims), BUCKETS), np.float32)
    for row, claim in zip(rows, claims, strict=True):
        words = {*tokens(claim.text), *terms(claim.text)}  # "I", "we" and "never" say as much as the subject does
        row[[zlib.crc32(word.encode()) % BUCKETS for word in words]] = max(1, len(words)) ** -0.5
        row[zlib.crc32(f"kind {claim.kind}".encode()) % BUCKETS] = KIND_WEIGHT
    vectors = embed(claims)
    return rows if vectors is None else np.hstack([rows, vectors])


def _decisions(store: Store) -> list[tuple[EntryState, bool, str]]:
    """Loads people's latest decisions on additions, without those whose words or sources have been taken back."""
    decided = store.changes.exclude(decided_at=None)
    lots = decided.values("decided_at").annotate(size=Count("pk")).filter(size__gt=LARGEST_LOT).values("decided_at")
    unread = store.audit_events.filter(action="queue.approved").values_list(
        Cast(KT("details__version"), IntegerField())
    )
    approved = Q(state=Change.State.APPROVED) & ~Q(version__in=unread) & ~Q(decided_by="policy")
    blocked = store.blocks.filter(cause__in=TURNED_DOWN).values("cause_id")  # lifting a block ends its rejection
    rows = decided.filter(approved | Q(state=Change.State.REJECTED, pk__in=blocked), op=Op.ADD)
    rows = rows.exclude(decided_at__in=lots).exclude(risk=Risk.QUARANTINED)
    rows = rows.exclude(evidence__source__format__in=VERBATIM_FORMATS)
    # Under a legal hold, what was excluded or erased is still in its rows.
    rows = rows.exclude(evidence__source__is_incognito=True).exclude(entry__in=store.withholdings.values("entry"))
    rows = rows.exclude(entry__in=latest(store).filter(status=Status.FORGOTTEN).values("entry"))
    pairs = with_states(rows.order_by("-decided_at", "pk")[:MOST])
    texts = finder(store, TAKEN_OUT).mask_all([claim.text for _, claim in pairs])
    return [
        (claim, change.state == Change.State.APPROVED, change.reason)
        for (change, claim), text in zip(pairs, texts, strict=True)
        if MASK not in text
    ]
