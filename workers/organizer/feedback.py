"""Turns reports on entries into proposals: an episode, a change of weight or a stale mark."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from memoryapp.core.entry_state import Citation
from memoryapp.core.enums import LONGEST_EPISODE, Kind, Status, Trust
from memoryapp.core.text import shorten
from reviewapp.changes.operations import Op, joined
from workers.organizer.slots import Plan, Slot

FACTORS = {"helped": 1.2, "failed": 0.8, "wrong": 0.5}
LIGHTEST, HEAVIEST = 0.1, 2.0


@dataclass(frozen=True)
class Report:
    id: int
    entry: int
    verdict: str
    cited: Citation
    trust: Trust
    has_note: bool


def take_reports(plan: Plan, slots: Mapping[int, Slot], reports: Iterable[Report]) -> list[int]:
    """Folds reports into the plan, and returns their ids. One whose entry is being replaced has to wait."""
    taken = []
    for report in sorted(reports, key=lambda report: report.verdict == "wrong"):
        slot = slots.get(report.entry)
        if slot and slot.proposed and slot.op == Op.SUPERSEDE:
            continue
        taken.append(report.id)
        if slot and slot.live and not (slot.tending and slot.cause == "obsolete"):
            _fold(slot, report)
            plan.touch(slot)
    return taken


def _fold(slot: Slot, report: Report) -> None:
    assert slot.live
    live, before = slot.live, slot.proposed
    is_called_wrong = slot.tending == Op.STALE and slot.cause == "feedback"
    if slot.tending and not is_called_wrong:  # a report says more than silence does
        before = None
    weight = round(min(HEAVIEST, max(LIGHTEST, (before or live).weight * FACTORS[report.verdict])), 3)
    if report.verdict == "failed" and weight >= live.weight == LIGHTEST:
        weight = LIGHTEST - 0.001  # only a fall in weight keeps it from counting as a confirmation
    brought = replace(live.with_episodes({}).with_keys({}), evidence=(report.cited,), trust=report.trust, links=())
    if report.verdict == "wrong" or is_called_wrong:
        # A dispute has its own mark, which a stale one would wipe out.
        slot.tending = None if live.status == Status.CONFLICT else Op.STALE
    else:
        slot.tending = None
        if report.has_note and live.kind in (Kind.PROCEDURE, Kind.LESSON):
            note = shorten(f"Reported that it {report.verdict}: {report.cited.quote}", LONGEST_EPISODE)
            brought = brought.with_episodes({note: report.cited.source})
    proposed = replace(joined(before, brought), trust=min(before.trust, report.trust)) if before else brought
    slot.proposed = replace(proposed.with_episodes({}) if slot.tending else proposed, weight=weight)
    slot.cause = "feedback"
