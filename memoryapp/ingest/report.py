"""What became of the files that were handed in, and the sentences in which every surface says so."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from memoryapp.core.text import count
from memoryapp.erasure.receipts import Receipt
from memoryapp.ingest.transaction import Ingested
from memoryapp.models import Erasure, Turn
from memoryapp.privacy.text_registry import table_of

STATES = ("unchanged", "grown", "new", "incognito")  # from the least that can happen to a source
MOST_NAMED = 20
EXCLUDE = "`dreamdesk exclude {source}{store}` shows what would go, and asks before it erases that."


@dataclass(frozen=True)
class Problem:
    path: str
    message: str


@dataclass
class Report:
    sources: dict[int, Ingested] = field(default_factory=dict)
    errors: list[Problem] = field(default_factory=list)
    skipped: list[Problem] = field(default_factory=list)  # files, links and parts of files that were not read
    left_out: set[str] = field(default_factory=set)  # by the selection or a pause; a keyed hash of each session
    paused_notes: set[str] = field(default_factory=set)  # the names of the files among those that hold notes

    def add(self, results: Iterable[Ingested]) -> None:
        """Adds results. A session that spans files is reported once, with the most that happened to it."""
        for result in results:
            if earlier := self.sources.get(result.source.pk):
                result.state = max(earlier.state, result.state, key=STATES.index)
                result.erasure = result.erasure or earlier.erasure
                result.has_lost_secret |= earlier.has_lost_secret
                result.is_outside |= earlier.is_outside
                result.remaining |= earlier.remaining
                result.turns_off_record += earlier.turns_off_record
                result.turns_rewound += earlier.turns_rewound
            self.sources[result.source.pk] = result

    @property
    def remaining(self) -> list[int]:
        """The stored sources that keep a part of what came as incognito."""
        ids = {pk for result in self.sources.values() for pk in result.remaining}
        return sorted(ids - {pk for pk, result in self.sources.items() if result.state == "incognito"})

    @property
    def receipts(self) -> list[Receipt]:
        """Of the stored sessions that were erased on their own word, as they now stand."""
        ids = {result.erasure.pk for result in self.sources.values() if result.erasure}
        return [Receipt(erasure) for erasure in Erasure.objects.filter(pk__in=ids).order_by("pk")]

    def notices(self, *, offers_command: bool = True) -> list[str]:
        """Returns what the sender must know beyond each source's state. Sources are named by id, never by path."""
        return [*self._remainders(offers_command), *map(_went, self.receipts), *self._others()]

    def _remainders(self, offers_command: bool) -> Iterator[str]:
        kept_out = {pk: result.turns_kept_out for pk, result in self.sources.items() if result.turns_kept_out}
        if kept_out:
            yield f"Kept out for good, as incognito: {count(sum(kept_out.values()), 'turn')} of {_sources(kept_out)}."
        if remaining := self.remaining:
            said = f"Incognito keeps out only what is new. The stored part of {_sources(remaining)} remains"
            store = next(iter(self.sources.values())).source.store.name
            offer = EXCLUDE.format(
                source=remaining[0] if len(remaining) == 1 else "SOURCE",
                store="" if store == "default" else f" --store {store}",
            )
            yield f"{said}, with what was learned from it." + f" {offer}" * offers_command

    def _others(self) -> Iterator[str]:
        if unsaid := {pk: result.turns_off_record for pk, result in self.sources.items() if result.turns_off_record}:
            turns = count(sum(unsaid.values()), "turn")
            yield (
                f"Left out, as someone asked for them not to be remembered: {turns} of {_sources(unsaid)}. "
                "Agents get nothing that rests on those turns, and no passage, until a person reopens the session."
            )
        if rewound := {pk: result.turns_rewound for pk, result in self.sources.items() if result.turns_rewound}:
            yield (
                f"Rewound since they were stored: {count(sum(rewound.values()), 'turn')} of {_sources(rewound)}."
                " Pending changes that quote them are quarantined; what was approved stays."
            )
        if masked := [pk for pk, result in self.sources.items() if result.has_lost_secret]:
            yield f"This copy showed a secret in the stored part of {_sources(masked)}. It is now masked there too."
        if outside := [pk for pk, result in self.sources.items() if result.is_outside]:
            yield (
                f"Notes that lie in a chat export are kept only as outside content: {_sources(outside)}."
                " If you vouch for them, `dreamdesk import-memory` takes them."
            )
        if self.paused_notes:
            files = count(len(self.paused_notes), "file")
            yield f"Learning is paused, so the notes in {files} were not taken. They can come in once it resumes."


def _went(receipt: Receipt) -> str:
    erasure = receipt.erasure
    start = f"The new copy of {_sources(erasure.source_ids)} is itself marked incognito"
    if erasure.is_held:
        return f"{start}. A legal hold keeps what was stored, which is hidden until its release. Receipt {erasure.pk}."
    turns, entries = erasure.removed.get(table_of(Turn).place, 0), erasure.removed.get("entries", 0)
    went = f"{count(turns, 'turn')} and {entries:,} {'entry' if entries == 1 else 'entries'}"
    if erasure.fork_turns:
        went += f", with those that {_sources(dict(erasure.fork_turns))} repeated from it"
    return f"{start}, so what was stored of it is erased: {went}. Receipt {erasure.pk}."


def _sources(ids: Iterable[int]) -> str:
    ids = sorted(ids)
    more = f" and {len(ids) - MOST_NAMED:,} more" if len(ids) > MOST_NAMED else ""
    return f"source{'s' * (len(ids) > 1)} {', '.join(map(str, ids[:MOST_NAMED]))}{more}"
