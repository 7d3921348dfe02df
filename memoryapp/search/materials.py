"""What the index is made from: the words and standing of a revision or a turn."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Kind, Status, Trust
from memoryapp.core.transcripts import MEMORY_MARKER, Outcome, Role
from memoryapp.models import EntryRevision, Source, Store, Turn, id_batches
from memoryapp.rows.revision_sql import states_by_row

REVISION, TURN = "revision", "turn"  # the index's two sorts of row, by its column for each
OWN_DIGEST = 16  # characters
MOST_TITLES = 3

BY_TRUST = {Trust.OUTSIDE: 0.85, Trust.AGENT: 0.94, Trust.TOOL: 0.98, Trust.PERSON: 1.0}
BY_ROLE = {Role.HUMAN: 1.0, Role.DOCUMENT: 1.0, Role.COMMAND: 0.95, Role.AGENT: 0.95, Role.TOOL_CALL: 0.85}
BY_OUTCOME = {Outcome.SUCCESS.value: 1.02, Outcome.FAILURE.value: 0.92}
STALE = 0.85
KIND_WORDS: dict[str, str] = {
    Kind.PROCEDURE: "procedure steps command",
    Kind.READING_STYLE: "reading style format length",
    Kind.QUESTION_PATTERN: "question habit",
}


@dataclass(frozen=True)
class Material:
    text: str  # what is embedded
    more: str  # also searched for words
    labels: str
    standing: float  # multiplies its score
    day: int
    entry: int = 0
    hints: str = ""  # words from elsewhere by which it may be asked for
    keys: tuple[str, ...] = ()

    def digest(self, store: Store) -> str:
        """Returns a hash of its own words, followed by one of its hints."""
        own = store.digest("indexed", self.text, self.more, self.labels, *self.keys)
        return own[:OWN_DIGEST] + store.digest("hints", self.hints)[OWN_DIGEST:]


def materials_of(sort: str, ids: Sequence[int]) -> dict[int, Material]:
    read = _revisions if sort == REVISION else _turns
    return {pk: material for batch in id_batches(ids) for pk, material in read(batch)}


def entry_material(entry: EntryState, sources: Iterable[tuple[str, str]], replaced: str) -> Material:
    """Returns what an entry is indexed by.

    `sources` has the outcome and title of each that bears it out, and `replaced` is the text that it follows.
    """
    outcomes, titles = zip(*(list(sources) or [("", "")]), strict=True)
    standing = BY_TRUST[entry.trust] * min(max(entry.weight, 0.1), 4.0) ** 0.2
    standing *= 1 + 0.04 * math.log2(min(len(outcomes), 8))
    if entry.kind == Kind.PROCEDURE:  # a lesson is no worse for coming from a failure
        standing *= max(BY_OUTCOME.get(outcome, 1.0) for outcome in outcomes)
    if entry.status == Status.STALE:
        standing *= STALE
    # Not its quotes, which may hold what a reviewer edited out.
    labels = " ".join(
        [entry.subject, entry.attribute, entry.project, entry.person, KIND_WORDS.get(entry.kind, entry.kind)]
    )
    # A terse entry often leaves its topic to the session's title, and an update to what it replaced.
    hints = "" if entry.kind == Kind.SESSION else "\n".join([*titles[:MOST_TITLES], replaced])
    day = entry.observed_at.toordinal()
    return Material(entry.text, "\n".join(entry.episodes), labels, standing, day, entry.id, hints, entry.keys)


def pending_materials(store: Store, pending: Sequence[EntryState]) -> list[Material]:
    """Returns the materials of those of a view's entries that are current."""
    replaced = {entry.id: entry.text for entry in pending if entry.status == Status.SUPERSEDED}
    return _of_entries([entry for entry in pending if entry.is_current], replaced)


def _revisions(ids: Sequence[int]) -> Iterable[tuple[int, Material]]:
    found = states_by_row(EntryRevision, ids)
    return zip(found, _of_entries(list(found.values()), {}), strict=True)


def _of_entries(entries: Sequence[EntryState], replaced: dict[int, str]) -> list[Material]:
    rows = Source.objects.filter(pk__in={pk for entry in entries for pk in entry.sources})
    sources = {pk: (outcome, title) for pk, outcome, title in rows.values_list("pk", "outcome", "title")}
    replaced = _superseded(entry.counterpart for entry in entries) | replaced
    return [
        entry_material(
            entry, [sources[pk] for pk in entry.sources if pk in sources], replaced.get(entry.counterpart or 0, "")
        )
        for entry in entries
    ]


def _superseded(entry_ids: Iterable[int | None]) -> dict[int, str]:
    rows = EntryRevision.objects.filter(entry__in=set(entry_ids) - {None}, valid_to=None, status=Status.SUPERSEDED)
    return dict(rows.values_list("entry", "text"))


def _turns(ids: Sequence[int]) -> Iterator[tuple[int, Material]]:
    rows = Turn.objects.filter(pk__in=ids).values_list("pk", "text", "speaker", "role", "at")
    for pk, text, speaker, role, at in rows:
        said = "" if MEMORY_MARKER in text else text
        yield pk, Material(said, "", speaker, BY_ROLE.get(Role(role), 0.0), at.toordinal())
