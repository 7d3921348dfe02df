"""What the organizer works on: each entry's place, and what is known about the claims that come to it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from memoryapp.core.entry_state import Citation, EntryState, Page
from memoryapp.core.enums import PERSONAL, Kind, Relation
from memoryapp.core.symbols import exact_tokens
from reviewapp.changes.operations import CLAIMING, Op, joined
from reviewapp.changes.overruling import Rule
from workers.claims.claim import Hints
from workers.claims.judge_contract import Verdict
from workers.claims.relative_dates import dates_alone
from workers.judge.lexicon import is_about_speaker

FILLERS = {"a", "an", "the", "please"}

# Project, person and words: by content, so that a verdict outlives an approval made while the judge worked.
Key = tuple[str, str, tuple[str, ...]]
Overruled = tuple[Verdict, "Slot", Rule]  # what a model said of a claim and that slot, and why code did otherwise


@dataclass(eq=False)
class Slot:
    """One entry's place: what is live there, and the one change that is proposed for it."""

    live: EntryState | None = None
    proposed: EntryState | None = None
    disputes: "Slot | None" = None
    pending_id: int | None = None  # the stored change behind `proposed`, which a new one would replace
    is_touched: bool = False
    tending: Op | None = None  # set where the change keeps the entry's words and brings no claim
    cause: str = "claim"
    former: list[EntryState] = field(default_factory=list)  # the values that it held before
    corrected: list[EntryState] = field(default_factory=list)  # those of them that a person reworded, dated then
    withdrawn: list[int] = field(default_factory=list)  # other pending changes that this one makes needless
    displaced: list["Slot"] = field(default_factory=list)  # undecided claims that this batch has put behind this one
    rival: "tuple[Slot, str] | None" = None  # one that it may replace or be replaced by, and what that said then
    resembles: int | None = None  # a rejected change
    worth: float = 0  # as the analyzers of this batch saw it
    value: float = 0  # of the pending change
    bundles: set[tuple[int, str]] = field(default_factory=set)  # by source and label; a model's need no source
    links: list[tuple[Relation, "Slot"]] = field(default_factory=list)  # to be added, once their ends have ids
    descriptions: dict[str, str] = field(default_factory=dict)  # that its claims' analyzer gave, by their subject
    overruled: list[Overruled] = field(default_factory=list)
    page: Page | None = None  # where a new entry goes, or an old one moves

    @property
    def is_filled(self) -> bool:
        return bool(self.live or self.proposed)

    @property
    def brings_words(self) -> bool:
        """Whether it holds a claim whose words nobody has approved."""
        return self.proposed is not None and self.op in CLAIMING

    @property
    def id(self) -> int:
        """Its entry's id: 0 if it is empty, or new and not yet stored."""
        entry = self.live or self.proposed
        return entry.id if entry else 0

    @property
    def entry(self) -> EntryState:
        """The entry as it would stand after approval."""
        if self.live and self.tending:
            return self.live
        if self.live and self.proposed and self.op in (Op.REINFORCE, Op.RECORD):
            return joined(self.live, self.proposed)
        entry = self.proposed or self.live
        assert entry
        return entry

    @property
    def target(self) -> EntryState | None:
        return self.live or (self.disputes.entry if self.disputes else None)

    @property
    def op(self) -> Op:
        assert self.proposed
        if self.tending:
            return self.tending
        if self.proposed.kind == Kind.SESSION:
            return Op.RECORD
        if self.live:
            return Op.REINFORCE if self.proposed.id == self.live.id else Op.SUPERSEDE
        return Op.CONFLICT if self.disputes else Op.ADD

    def set_aside(self) -> "Slot":
        """Copies its claim, before another takes its place. The copy names the stored change if that has all of it."""
        stored = None if self.is_touched else self.pending_id
        kept = {name: getattr(self, name) for name in ("live", "proposed", "resembles", "worth", "value")}
        return Slot(pending_id=stored, **kept)

    def tend(self, op: Op, cause: str, evidence: tuple[Citation, ...] = ()) -> "Slot":
        """Proposes an operation that keeps the words. It brings no episodes, or a rejection would block them."""
        assert self.live
        self.proposed = replace(
            self.live.with_episodes({}).with_keys({}), evidence=evidence or self.live.evidence, links=()
        )
        self.tending, self.cause = op, cause
        return self


@dataclass
class Briefing:
    """All that the organizer is told beside the claims and the slots."""

    hints: Mapping[EntryState, Hints]
    verdicts: Mapping[Key, Mapping[Key, Verdict]]  # both ways round
    rejected: Mapping[int, EntryState]  # by change
    forgotten: list[Citation]
    is_record_blocked: Callable[[str], bool]  # a summary is masked rather than dropped
    is_by_model: bool = False
    fuller: Collection[tuple[Key, Key]] = ()  # of two that are the same, the first says more
    amended: Mapping[tuple[Key, Key], Verdict] = field(default_factory=dict)  # what was said, before symbols counted
    projects: Mapping[int, str] = field(default_factory=dict)  # of the claims' sources
    members: Mapping[int, int] = field(default_factory=dict)  # who handed each source in, where a member did


@dataclass(frozen=True)
class Dropped:
    claim: EntryState
    reason: str
    overtaken_by: Slot | None = None
    is_kept_out: bool = False  # a person turned its words down, so they are not even shown
    overruled: tuple[Overruled, ...] = ()


@dataclass
class Plan:
    slots: list[Slot] = field(default_factory=list)  # those with a new change
    dropped: Counter[str] = field(default_factory=Counter)
    withheld: list[Citation] = field(default_factory=list)  # behind claims that must not return by deep recall
    discarded: list[Dropped] = field(default_factory=list)
    # By description, the suspect or unwanted claims that it was written beside.
    tainted: dict[str, list[EntryState]] = field(default_factory=dict)

    def touch(self, slot: Slot) -> None:
        if not slot.is_touched:
            slot.is_touched = True
            self.slots.append(slot)

    def drop(self, dropped: Dropped) -> None:
        self.dropped[dropped.reason] += 1
        self.discarded.append(dropped)


def key_of(entry: EntryState) -> Key:
    is_personal = entry.kind in PERSONAL or is_about_speaker(entry.text, entry.person)
    return entry.project.casefold(), entry.person.casefold() if is_personal else "", gist(entry.text)


def attribute_of(entry: EntryState) -> Key | None:
    """A key that two values of one thing share, where the analyzer has named that thing."""
    if not entry.attribute:
        return None
    person = entry.person.casefold() if entry.kind in PERSONAL else ""
    return entry.project.casefold(), person, (*gist(entry.subject), "", *gist(entry.attribute))


@lru_cache(maxsize=20_000)
def gist(text: str) -> tuple[str, ...]:
    return tuple(token for token in exact_tokens(dates_alone(text)) if token not in FILLERS)


def in_order(claim: EntryState) -> tuple[object, ...]:
    """Sorts claims by content alone, so that neither ids nor the order in which jobs ended matter."""
    first = claim.evidence[0]
    return claim.observed_at, first.turn, first.start, claim.text, claim.project, claim.person, claim.episodes


def rests_on(claim: EntryState, spans: Iterable[Citation]) -> bool:
    spans = list(spans)
    return all(any(overlap(cited, span) for span in spans) for cited in claim.evidence)


def overlap(first: Citation, second: Citation) -> bool:
    is_one_turn = (first.source, first.turn) == (second.source, second.turn)
    return is_one_turn and first.start < second.end and second.start < first.end
