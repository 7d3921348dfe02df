"""Folds a dream's claims into their net effect on live entries and pending changes. It cannot add a fact."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain

from memoryapp.core.entry_state import Citation, EntryState
from memoryapp.core.enums import LONGEST_EPISODE, Kind, Relation, Status
from memoryapp.core.text import shorten
from reviewapp.changes.operations import CLAIMING, Op, joined
from reviewapp.changes.overruling import Rule
from workers.claims.claim import Hints
from workers.claims.judge_contract import Verdict
from workers.organizer.comparing import (
    are_two_members,
    beats,
    follows,
    is_disputed,
    may_be_rivals,
    precedence,
    quoted,
    says,
    strength,
)
from workers.organizer.judge_limits import BOTH_HOLD, narrowed, overrules, tells_of_change
from workers.organizer.remainders import remainders
from workers.organizer.risk import is_suspect
from workers.organizer.sameness import SAID_ALREADY, bearing_out, enlarged, is_within, repeat, weighed
from workers.organizer.slots import (
    Briefing,
    Dropped,
    Key,
    Overruled,
    Plan,
    Slot,
    attribute_of,
    in_order,
    key_of,
    overlap,
    rests_on,
)

MOST_OVERTAKEN = 10
TURNED_DOWN = "it was rejected or reworded before"
OVERTAKEN = "a later value has overtaken it"
NO_HINTS = Hints()


def organize(
    claims: Iterable[EntryState], slots: Iterable[Slot], is_blocked: Callable[[str], bool], briefing: Briefing
) -> Plan:
    folding = _Folding(slots, is_blocked, briefing)
    for claim in sorted(claims, key=in_order):
        folding.take(claim)
    folding.plan.slots = [slot for slot in folding.plan.slots if slot.proposed]
    return folding.plan


class _Folding:
    def __init__(self, slots: Iterable[Slot], is_blocked: Callable[[str], bool], briefing: Briefing) -> None:
        self.plan, self.is_blocked, self.briefing = Plan(), is_blocked, briefing
        self.left_over: list[EntryState] = []  # the untouched parts of what the claim in hand overtakes
        self.overruled: dict[Slot, tuple[Verdict, Rule]] = {}  # of the verdicts on the claim in hand
        self.doubted: list[Slot] = []  # those that the claim in hand may replace, or be replaced by
        self.records: dict[int, Slot] = {}  # by source
        self.wordings: dict[Slot, set[Key]] = defaultdict(set)  # all that say what the slot says now
        self.holding: dict[Key, dict[Slot, None]] = defaultdict(dict)  # by wording or attribute, in order
        self.held_before: dict[Key, list[tuple[EntryState, Slot]]] = defaultdict(list)
        self.disputing: dict[Slot, list[Slot]] = defaultdict(list)
        slots = list(slots)
        self.live = {slot.live.id: slot for slot in slots if slot.live}
        for slot in slots:
            self._register(slot)
            for former in (*slot.former, *([slot.live] if slot.live and slot.entry.id != slot.live.id else ())):
                self.held_before[key_of(former)].append((former, slot))
        self.rejected = {key_of(entry): (change, entry) for change, entry in briefing.rejected.items()}
        self.turned_down: dict[tuple[int, int], list[Citation]] = defaultdict(list)
        for cited in chain(briefing.forgotten, *(entry.evidence for entry in briefing.rejected.values())):
            self.turned_down[cited.source, cited.turn].append(cited)

    def take(self, claim: EntryState) -> Slot | Dropped:
        hints = self.briefing.hints.get(claim, NO_HINTS)
        sourced = claim.sourced_episodes.items()
        claim = claim.with_episodes({text: source for text, source in sourced if not self.is_blocked(text)})
        claim = claim.keeping_keys(lambda key: not self.is_blocked(key))
        self.doubted = []
        folded = self._record(claim) if claim.kind == Kind.SESSION else self._claim(claim, hints)
        overruled = self._take_overruled(folded)
        if hints.page_description and (is_suspect(claim) or (isinstance(folded, Dropped) and folded.is_kept_out)):
            self.plan.tainted.setdefault(hints.page_description, []).append(claim)
        elif hints.page_description and isinstance(folded, Slot) and not self.is_blocked(hints.page_description):
            folded.descriptions.setdefault(claim.subject, hints.page_description)
        if isinstance(folded, Dropped):
            self.plan.drop(replace(folded, overruled=() if folded.is_kept_out else tuple(overruled)))
            if folded.is_kept_out or is_suspect(folded.claim):
                self.plan.withheld += folded.claim.evidence
        else:
            folded.tending, folded.cause, folded.worth = None, "claim", max(folded.worth, hints.worth)
            if hints.bundle:
                sources = [0] if self.briefing.is_by_model else claim.sources
                folded.bundles |= {(source, hints.bundle) for source in sources}
            folded.overruled += overruled
            self._note_rival(claim, folded)
            self._register(folded, claim)
            self.plan.touch(folded)
        left_over, self.left_over = self.left_over, []
        for kept in map(self.take, left_over):
            if isinstance(folded, Slot) and isinstance(kept, Slot) and claim.kind == Kind.PROCEDURE:
                folded.links.append((Relation.REASON, kept))
        return folded

    def _note_rival(self, claim: EntryState, folded: Slot) -> None:
        standing = (slot for slot in self.doubted if slot is not folded and slot in self.wordings)
        if other := next((slot for slot in standing if may_be_rivals(claim, slot.entry)), None):
            folded.rival = other, other.entry.text

    def _take_overruled(self, folded: Slot | Dropped) -> list[Overruled]:
        noted, self.overruled = self.overruled, {}
        if not self.briefing.is_by_model:
            return []
        # A claim that has joined an entry after all, by another of its wordings, was not kept from it.
        rivalled = (Rule.SYMBOLS, Rule.ATTRIBUTE)
        return [(said, slot, rule) for slot, (said, rule) in noted.items() if slot is not folded or rule in rivalled]

    def _register(self, slot: Slot, *agreeing: EntryState) -> None:
        if not slot.is_filled:
            return
        entry = slot.entry
        if entry.kind == Kind.SESSION:
            self.records |= dict.fromkeys(entry.sources, slot)
            return
        keys = {key for wording in (entry, *agreeing) for key in (key_of(wording), attribute_of(wording)) if key}
        self.wordings[slot] |= keys
        for key in keys:
            self.holding[key][slot] = None
        if slot.disputes and slot not in self.disputing[slot.disputes]:
            self.disputing[slot.disputes].append(slot)

    def _unregister(self, slot: Slot) -> None:
        self.held_before[key_of(slot.entry)].append((slot.entry, slot))
        for key in self.wordings.pop(slot, ()):
            del self.holding[key][slot]

    def _record(self, claim: EntryState) -> Slot | Dropped:
        if self.briefing.is_record_blocked(claim.text):
            return Dropped(claim, TURNED_DOWN, is_kept_out=True)
        if slot := self.records.get(claim.sources[0]):
            return repeat(claim.with_episodes({shorten(claim.text, LONGEST_EPISODE): claim.sources[0]}), slot)
        return Slot(proposed=claim)

    def _claim(self, claim: EntryState, hints: Hints) -> Slot | Dropped:
        verdicts = {**self.briefing.verdicts.get(key_of(claim), {}), key_of(claim): Verdict.SAME}
        found = self._slots_concerned(claim, hints, verdicts)
        agreeing = [slot for slot in found if found[slot] == Verdict.SAME]
        same = max(agreeing, key=lambda slot: precedence(slot, claim), default=None)
        rivals = sorted((slot for slot in found if found[slot] != Verdict.SAME), key=strength, reverse=True)
        is_live = same and same.live and says(same.live, claim)
        resembled = None if is_live else self._rejection_of(claim, verdicts)
        if isinstance(resembled, Dropped):
            return resembled
        if not is_live and self._was_corrected(claim, hints, verdicts, same):
            return Dropped(claim, TURNED_DOWN, is_kept_out=True)
        for former, slot, _ in () if same else self._formerly(claim, hints, verdicts):
            if claim.observed_at <= former.observed_at and not (slot.is_filled and follows(claim, slot.entry)):
                return self._late(claim, hints, slot) if slot.is_filled else Dropped(claim, SAID_ALREADY)

        beaten = [slot for slot in rivals if found[slot] == Verdict.REPLACES and beats(claim, slot.entry, hints)]
        settles = same and beaten and is_disputed(same) and tells_of_change(claim, hints)
        if same and not settles:
            if hints.is_tentative:
                return Dropped(claim, "it is only a passing remark")
            larger = enlarged(same.entry, claim, self.briefing) if self._is_open(same) else None
            same.proposed = larger or same.proposed
            folded = same if larger else repeat(claim, same)
            if isinstance(folded, Slot):
                self._absorb(claim, folded, [slot for slot in agreeing if slot is not same])
                self._retire(claim, folded, beaten if tells_of_change(claim, hints) else [])
            self._note_left_alone(claim, [slot for slot in rivals if slot in self.wordings], Rule.REPEAT)
            return folded
        folded = self._differ(claim, hints, rivals, found, [*beaten, *([same] if same else [])])
        if isinstance(folded, Slot):
            folded.resembles = resembled
            for slot in (rival for rival in rivals if rival is not folded and rival in self.wordings):
                if found[slot] == Verdict.REPLACES and slot not in beaten:
                    self._note_left_alone(claim, [slot], Rule.WEAKER)
                elif slot is not folded.disputes:
                    self._note_left_alone(claim, [slot], Rule.ONE_RIVAL)
        return folded

    def _late(self, claim: EntryState, hints: Hints, slot: Slot) -> Dropped:
        """Drops a claim that is older than the slot's value. If that value still waits, its reviewer sees both."""
        verdicts = {**self.briefing.verdicts.get(key_of(claim), {}), key_of(claim): Verdict.SAME}
        is_known = any(verdict == Verdict.SAME for _, _, verdict in self._formerly(claim, hints, verdicts))
        is_undecided = slot.brings_words and not (slot.live and claim.observed_at <= slot.live.observed_at)
        if is_undecided and not (is_known or hints.is_tentative):
            slot.displaced.append(Slot(live=slot.live, proposed=claim, worth=hints.worth))
        return Dropped(claim, OVERTAKEN, slot)

    def _note_left_alone(self, claim: EntryState, rivals: list[Slot], rule: Rule) -> None:
        said = self.briefing.verdicts.get(key_of(claim), {})
        for slot in rivals:
            if (verdict := said.get(key_of(slot.entry))) in (Verdict.REPLACES, Verdict.CONFLICTS):
                self.overruled.setdefault(slot, (verdict, rule))

    def _is_open(self, slot: Slot) -> bool:
        """Whether its words can still change: nobody has approved them, and nothing disputes them."""
        return not (slot.live or slot.disputes or self.disputing.get(slot))

    def _absorb(self, claim: EntryState, holder: Slot, others: list[Slot]) -> None:
        """Folds into the claim's slot the open ones that the claim has shown to say the same."""
        for slot in others:
            if slot.resembles or not is_within(slot.entry, claim, holder.entry, self.briefing):
                continue
            if not self._is_open(slot):
                self.overruled[slot] = Verdict.SAME, Rule.SETTLED
                continue
            assert holder.proposed
            holder.proposed = joined(holder.proposed, slot.entry)
            holder.withdrawn += [*filter(None, [slot.pending_id]), *slot.withdrawn]
            holder.displaced, slot.displaced = [*holder.displaced, *slot.displaced], []
            holder.bundles |= slot.bundles
            holder.descriptions = slot.descriptions | holder.descriptions
            holder.worth, holder.value = max(holder.worth, slot.worth), max(holder.value, slot.value)
            slot.proposed = slot.pending_id = None
            self.wordings[holder] |= self.wordings[slot]
            for key in self.wordings.pop(slot):
                del self.holding[key][slot]
                self.holding[key][holder] = None

    def _heard(self, claim: EntryState, hints: Hints, key: Key, verdict: Verdict, slot: Slot) -> Verdict:
        """Returns what a verdict on one of the slot's wordings comes to, and notes any rule that changed it."""
        heard, note = weighed(verdict, claim, hints, key, slot.entry, self.briefing, is_open=self._is_open(slot))
        if note:
            self.overruled[slot] = note
        return heard

    def _slots_concerned(self, claim: EntryState, hints: Hints, verdicts: dict[Key, Verdict]) -> dict[Slot, Verdict]:
        """The slots that say the same as the claim, or something else about the same thing."""
        found: dict[Slot, Verdict] = {}
        for key, verdict in verdicts.items():
            for slot in self.holding.get(key, ()):
                if key == key_of(claim):
                    found[slot] = Verdict.SAME
                elif found.get(slot, Verdict.RELATED) in (Verdict.RELATED, Verdict.MAY_REPLACE):
                    heard = self._heard(claim, hints, key, verdict, slot)
                    found[slot] = found.get(slot, heard) if heard == Verdict.RELATED else heard
        for slot in self.holding.get(attribute_of(claim) or key_of(claim), ()):
            # Two ways of doing one task can both work, so of procedures the judge knows better.
            if slot not in found or (found[slot] in BOTH_HOLD and claim.kind != Kind.PROCEDURE):
                if self.briefing.is_by_model and verdicts.get(key_of(slot.entry)) == Verdict.SAME:
                    continue
                if any(overlap(cited, theirs) for cited in claim.evidence for theirs in slot.entry.evidence):
                    continue  # what rests on the same words is no other value
                is_contested = claim.person != slot.entry.person and not tells_of_change(claim, hints)
                verdict = Verdict.CONFLICTS if is_contested and claim.trust == slot.entry.trust else Verdict.REPLACES
                found[slot], rule = narrowed(verdict, claim, slot.entry, hints, False)
                if not rule and slot not in self.overruled:
                    self.overruled[slot] = verdicts.get(key_of(slot.entry), Verdict.UNRELATED), Rule.ATTRIBUTE
        for former, slot, verdict in self._formerly(claim, hints, verdicts):
            if slot.is_filled and verdict == Verdict.SAME and found.get(slot) != Verdict.SAME:
                # Saying corrected words again disputes the correction. To undo it takes a word of change.
                is_own = claim.person == slot.entry.person and former not in slot.corrected
                is_deliberate = is_own or tells_of_change(claim, hints)
                found[slot] = Verdict.REPLACES if is_deliberate else Verdict.CONFLICTS  # an old value is back
        for slot in [slot for slot, verdict in found.items() if self._is_anothers(claim, slot.entry, verdict)]:
            if (verdict := found.pop(slot)) not in BOTH_HOLD:
                self.overruled[slot] = verdict, Rule.PEOPLE
        self.doubted = [slot for slot, verdict in found.items() if verdict == Verdict.MAY_REPLACE]
        found = {slot: verdict for slot, verdict in found.items() if verdict not in BOTH_HOLD}
        # Superseding one side of a dispute retires the other too, so it has to beat both.
        sides = ((self._other_side(slot), verdict) for slot, verdict in found.items() if verdict == Verdict.REPLACES)
        return {side: verdict for side, verdict in sides if side in self.wordings} | found

    def _is_anothers(self, claim: EntryState, other: EntryState, verdict: Verdict) -> bool:
        return verdict != Verdict.SAME and are_two_members(claim, other, self.briefing.members)

    def _other_side(self, slot: Slot) -> Slot:
        is_live_dispute = slot.entry.status == Status.CONFLICT
        return slot.disputes or (self.live.get(slot.entry.counterpart or 0, slot) if is_live_dispute else slot)

    def _formerly(
        self, claim: EntryState, hints: Hints, verdicts: dict[Key, Verdict]
    ) -> Iterator[tuple[EntryState, Slot, Verdict]]:
        """The earlier values that the claim repeats or rivals."""
        project, _, words = key_of(claim)
        # History does not say whose a value was, so the same words are known by their date.
        yield from (
            (former, slot, Verdict.SAME)
            for former, slot in self.held_before.get((project, "", words), ())
            if former.observed_at == claim.observed_at
        )
        for key, verdict in verdicts.items():
            for former, slot in self.held_before.get(key, ())[-MOST_OVERTAKEN:]:
                if (key_of(claim), key) in self.briefing.fuller or self._is_anothers(claim, former, verdict):
                    continue
                if narrowed(verdict, claim, former, hints, self.briefing.is_by_model)[0] in (
                    Verdict.SAME,
                    Verdict.REPLACES,
                ):
                    yield former, slot, verdict

    def _was_corrected(self, claim: EntryState, hints: Hints, verdicts: dict[Key, Verdict], same: Slot | None) -> bool:
        """Whether it says what a person has reworded since. A paraphrase of the new words too bears those out."""
        return any(
            former in slot.corrected and claim.observed_at <= former.observed_at and (not same or says(former, claim))
            for former, slot, verdict in self._formerly(claim, hints, verdicts)
            if verdict == Verdict.SAME
        )

    def _rejection_of(self, claim: EntryState, verdicts: dict[Key, Verdict]) -> Dropped | int | None:
        """The rejected change that the claim resembles, or why it stays out if it brings nothing new."""
        spans = [span for cited in claim.evidence for span in self.turned_down.get((cited.source, cited.turn), ())]
        if self.is_blocked(claim.text) or rests_on(claim, spans):
            return Dropped(claim, TURNED_DOWN, is_kept_out=True)
        alike = (self.rejected[key] for key in verdicts if key in self.rejected and verdicts[key] == Verdict.SAME)
        for change, entry in alike:
            is_quoted_alike = quoted(claim) <= quoted(entry)
            if says(entry, claim) or is_quoted_alike or set(claim.sources) <= set(entry.sources):
                return Dropped(claim, TURNED_DOWN, is_kept_out=True)
            return change
        return None

    def _differ(
        self, claim: EntryState, hints: Hints, rivals: list[Slot], found: dict[Slot, Verdict], beaten: list[Slot]
    ) -> Slot | Dropped:
        for slot in rivals:
            is_late = claim.observed_at < slot.entry.observed_at and found[slot] == Verdict.REPLACES
            if is_late and overrules(slot.entry, claim, NO_HINTS):
                self.left_over += remainders(claim, slot.entry)
                return self._late(claim, hints, slot)
        if not rivals:
            return Dropped(claim, "it is only a passing remark") if hints.is_tentative else Slot(proposed=claim)
        if rivals[0] not in beaten:
            return Slot(proposed=claim, disputes=rivals[0])
        slot = max(beaten, key=lambda rival: (rival.live is not None, rival is rivals[0]))
        if is_suspect(claim) and slot.brings_words and not is_suspect(slot.entry):
            return Slot(proposed=claim, disputes=slot)  # or it would take a sound claim into quarantine with it
        overtaken = self._overtake(slot, claim, slot)
        if slot.live and self._agrees(claim, slot.live):
            slot.proposed = bearing_out(slot.live, claim)  # the old value is back before its replacement was approved
        else:
            slot.proposed = replace(claim, overtaken=overtaken)
            slot.disputes = None
        slot.tending = None
        self._retire(claim, slot, [other for other in (*beaten, *self.disputing.pop(slot, ())) if other is not slot])
        return slot

    def _agrees(self, claim: EntryState, live: EntryState) -> bool:
        is_same = self.briefing.verdicts.get(key_of(claim), {}).get(key_of(live)) == Verdict.SAME
        return is_same or says(live, claim)

    def _overtake(self, slot: Slot, claim: EntryState, winner: Slot) -> tuple[tuple[str, str, int], ...]:
        """Empties the slot of its value, and returns the history of those that were never approved.

        The winner keeps each such claim whole, so that its reviewer can still have it.
        """
        self.left_over += remainders(slot.entry, claim)
        self._unregister(slot)
        earlier, slot.displaced, slot.rival = slot.displaced, [], None
        winner.displaced += earlier
        before = slot.proposed
        if before is None or not slot.brings_words:
            return ()
        winner.displaced.append(slot.set_aside())
        # History is shown to agents, so what would need an approval of its own stays out of it.
        if is_suspect(before) or slot.resembles:
            return before.overtaken
        return (*before.overtaken, (before.text, before.observed_at.isoformat(), before.sources[0]))[-MOST_OVERTAKEN:]

    def _retire(self, claim: EntryState, winner: Slot, others: list[Slot]) -> None:
        """Ends the other slots that the claim beats: a pending one is withdrawn, and a live one expires."""
        for slot in dict.fromkeys(others):
            if slot not in self.wordings or is_suspect(claim):
                continue
            overtaken = self._overtake(slot, claim, winner)
            if winner.proposed and winner.op in CLAIMING:
                history = sorted({*winner.proposed.overtaken, *overtaken}, key=lambda value: (value[1], value[0]))
                winner.proposed = replace(winner.proposed, overtaken=tuple(history[-MOST_OVERTAKEN:]))
            if slot.pending_id:
                winner.withdrawn.append(slot.pending_id)
            winner.withdrawn += slot.withdrawn
            slot.proposed = slot.pending_id = slot.disputes = None
            slot.withdrawn = []
            self._retire(claim, winner, self.disputing.pop(slot, []))
            sides = (slot.live, winner.live)
            goes_along = all(side and side.status == Status.CONFLICT for side in sides) and winner.op == Op.SUPERSEDE
            if slot.live and not goes_along:
                self.plan.touch(slot.tend(Op.EXPIRE, "obsolete", claim.evidence))
