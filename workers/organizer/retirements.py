"""Stores what a reviewer must see beside a change: the claims that it displaced, and the entry that it may replace.

A displaced claim is a change of its own, stored as `replaced`, so that approving, erasing and auditing it need nothing
new. The newest sessions are read first, so both kinds also come to changes that are in the queue already.
"""

from collections.abc import Mapping

from django.db.models import QuerySet

from memoryapp.models import Store
from memoryapp.privacy.blocklist import exact_fingerprint
from reviewapp.changes.operations import Op, Risk
from reviewapp.models import Change
from workers.organizer.load import Known
from workers.organizer.risk import as_displacing, assess
from workers.organizer.slots import Plan, Slot

Ratings = Mapping[Slot, tuple[Risk, str]]


class Retirements:
    """One batch's. Make it before the changes that the batch takes over are marked as replaced."""

    def __init__(self, store: Store, plan: Plan, known: Known) -> None:
        self._store, self._plan, self._returning = store, plan, known.returning
        self._waiting = [slot for slot in known.all_slots if slot.pending_id and not slot.is_touched]
        self._displacing = [slot for slot in (*plan.slots, *self._waiting) if slot.displaced]
        self.unstored = [aside for slot in self._displacing for aside in slot.displaced if not aside.pending_id]
        is_open = (Change.State.PENDING, Change.State.OUTDATED)
        winners = self._displaced().filter(replaced_by__state__in=is_open).values_list("replaced_by", flat=True)
        self._had_displaced = {pk for pk in winners if pk}
        self._heirs = self._heirs_of_returning()
        offering = store.changes.filter(state=Change.State.PENDING, rival__isnull=False)
        self._offers = {row[0]: row[1:] for row in offering.values_list("entry", "rival", "target_fingerprint")}

    def rated(self, risks: Ratings) -> Ratings:
        """Raises the risk of each change that displaces a claim, and rates the claims that are not stored yet."""
        rated, heirs = dict(risks), set(self._heirs.values())
        for slot in self._plan.slots:
            if slot.displaced or slot in heirs or self._had_displaced & {slot.pending_id, *slot.withdrawn}:
                rated[slot] = as_displacing(*risks[slot])
        for aside in self.unstored:
            rated[aside] = assess(aside.op, aside.entry, aside.cause, aside.resembles is not None)
            if aside.entry.overtaken:
                rated[aside] = as_displacing(*rated[aside])
        return rated

    def name_rivals(self, changes: Mapping[Slot, Change]) -> None:
        """Gives each pair in doubt to the later one's change if that can take it, and otherwise to the earlier's."""
        for slot in self._plan.slots:
            if slot.op == Op.ADD and slot.id in self._offers:
                changes[slot].rival_id, changes[slot].target_fingerprint = self._offers[slot.id]
        for slot in self._plan.slots:
            if slot.rival is None:
                continue
            other, said = slot.rival
            if not other.is_filled or other.entry.text != said:  # it has been overtaken since
                continue
            is_earlier = slot.entry.observed_at < other.entry.observed_at
            for holder, rival in [(other, slot)] * is_earlier + [(slot, other)]:
                if holder.proposed and holder.op == Op.ADD and holder.id not in self._offers:
                    self._offer(holder, rival, changes.get(holder))
                    break

    def mark_displaced(self, changes: Mapping[Slot, Change]) -> None:
        """Puts each displaced claim behind the change that took its place. All of these must be stored by now."""
        rows = self._store.changes
        for slot in self._displacing:
            winner = changes.get(slot) or rows.get(pk=slot.pending_id or 0)
            ids = [aside.pending_id or changes[aside].pk for aside in slot.displaced]
            rows.filter(pk__in=ids).update(state=Change.State.REPLACED, replaced_by=winner, is_displaced=True)
            if slot not in changes:
                winner.risk, winner.risk_reason = as_displacing(winner.risk, winner.risk_reason)
                winner.save(update_fields=["risk", "risk_reason"])
        for pk in self._had_displaced & self._returning.keys():
            behind = self._displaced().filter(replaced_by=pk)
            if heir := self._heirs.get(pk):
                behind.update(replaced_by=changes[heir])
            else:
                behind.update(state=Change.State.OUTDATED)

    def _displaced(self) -> QuerySet[Change]:
        return self._store.changes.filter(state=Change.State.REPLACED, is_displaced=True)

    def _heirs_of_returning(self) -> dict[int, Slot]:
        """Finds the slot that now holds the claim of each outdated change that had displaced others."""
        wanted = {
            cited: pk for pk in self._had_displaced & self._returning.keys() for cited in self._returning[pk].evidence
        }
        return {
            wanted[cited]: slot
            for slot in (self._plan.slots if wanted else ())
            for holder in (*slot.displaced, slot)
            if holder.proposed and not holder.tending and holder.op != Op.RECORD
            for cited in holder.proposed.evidence
            if cited in wanted
        }

    def _offer(self, holder: Slot, rival: Slot, unsaved: Change | None) -> None:
        self._offers[holder.id] = entry, mark = rival.entry.id, exact_fingerprint(self._store, rival.entry.text)
        if unsaved:
            unsaved.rival_id, unsaved.target_fingerprint = entry, mark
        else:
            self._store.changes.filter(pk=holder.pending_id or 0).update(rival=entry, target_fingerprint=mark)
