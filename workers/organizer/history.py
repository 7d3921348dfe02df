"""A project's sessions side by side, for finding what recurs. No analyzer can see that, since each reads one source."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import datetime

from django.db.models import F, QuerySet
from django.db.models.functions import Length

from memoryapp.core.entry_state import Citation, EntryState
from memoryapp.core.hashed_phrases import MASK
from memoryapp.core.transcripts import MEMORY_MARKER, Role
from memoryapp.models import Store, Turn
from memoryapp.privacy.blocklist import finder
from reviewapp.models import Dream, Reading
from reviewapp.spending.grouping import circles
from workers.llm.recurrence import MOST_SESSIONS, sessions_of, taken_back


@dataclass(frozen=True)
class Said:
    source: int
    turn: int
    text: str
    at: datetime
    person: str
    project: str

    def citing(self, start: int, end: int) -> Citation:
        return Citation(self.source, self.turn, start, end, self.text[start:end])


@dataclass(frozen=True)
class History:
    """The latest sessions of one project that the same people may read, less the incognito and the closed."""

    store: Store
    project: str
    sources: Sequence[int]
    read: Set[int]  # those of them that this dream read
    entries: Sequence[EntryState]  # all that the project has: live, retired, pending, rejected or just found
    forgotten: Sequence[Citation]

    @property
    def rows(self) -> QuerySet[Turn]:
        return Turn.objects.filter(source__in=self.sources, number__lt=F("source__turn_count"))

    def short_rows(self, role: Role, longest: int) -> QuerySet[Turn]:
        return self.rows.filter(role=role).alias(length=Length("text")).filter(length__lte=longest)

    def turns(self, role: Role, longest: int) -> list[Said]:
        """Returns the main threads' turns of this role and up to this length that may be quoted, oldest first."""
        return self.quotable(self.short_rows(role, longest).filter(thread=""))

    def quotable(self, rows: QuerySet[Turn]) -> list[Said]:
        """Returns those of these turns that hold no memory and no blocked words, oldest first."""
        fields = ("source", "number", "text", "at", "speaker", "source__person")
        values = list(rows.order_by("at", "source", "number").values_list(*fields))
        blocked = finder(self.store).spans_in([row[2] for row in values])
        return [
            Said(source, number, text, at, speaker or person, self.project)
            for place, (source, number, text, at, speaker, person) in enumerate(values)
            if place not in blocked and MASK not in text and MEMORY_MARKER not in text
        ]


def histories(dream: Dream, entries: Sequence[EntryState], forgotten: Sequence[Citation]) -> Iterator[History]:
    """Yields each history that this dream has added to."""
    store = dream.store
    if not (read := set(dream.readings.filter(state=Reading.State.READ).values_list("source", flat=True))):
        return
    sessions = sessions_of(store).exclude(pk__in=taken_back(store)).order_by("-started_at", "-pk")
    projects = dict(sessions.values_list("pk", "project"))
    together: dict[Hashable, list[int]] = defaultdict(list)
    for source, circle in circles(store, sessions).items():
        together[circle].append(source)
    by_project = defaultdict(list)
    for entry in entries:
        by_project[entry.project.casefold()].append(entry)
    for sources in (sources[:MOST_SESSIONS] for sources in together.values()):
        if new := read.intersection(sources):
            project = projects[sources[0]]
            own = [entry for name in sorted({"", project.casefold()}) for entry in by_project[name]]
            yield History(store, project, sources, new, own, forgotten)
