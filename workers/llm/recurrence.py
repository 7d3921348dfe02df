"""What a project's other sessions show of the ones being read: the commands that recur, and what was said before."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from math import log, sqrt
from typing import Any

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Length

from memoryapp.core.enums import Kind
from memoryapp.core.hashed_phrases import MASK
from memoryapp.core.local_time import local_time
from memoryapp.core.text import terms
from memoryapp.core.transcripts import MEMORY_MARKER, Role, Transcript, Turn
from memoryapp.models import Closure, Source, Store
from memoryapp.models import Turn as TurnRow
from memoryapp.privacy.blocklist import finder
from memoryapp.privacy.typed_text import CONSOLE, FEEDBACK
from reviewapp.spending.grouping import SESSION_HEADER, TURN_HEADER, circles
from reviewapp.spending.providers import VERBATIM_FORMATS
from workers.analyzers.tool_work.calls import LONGEST_LINE
from workers.llm.tool_work import command_name

MOST_SESSIONS = 200  # the latest, so that a night's cost does not grow with the history
LONGEST_TURN, FEWEST_TERMS = 600, 3


@dataclass(frozen=True)
class Earlier:
    """A typed turn of another session, as a transcript of that one turn."""

    source: int
    number: int
    transcript: Transcript

    def has(self, name: str) -> bool:
        """Tells whether any turn of its session has the name."""
        return TurnRow.objects.filter(source=self.source, text__icontains=name).exists()


class Recurrence:
    def __init__(self, group: list[Source]) -> None:
        self._store, self._own = group[0].store, {source.pk for source in group}
        sessions = sessions_of(self._store).filter(project__iexact=group[0].project)
        if last := max((source.started_at for source in group if source.started_at), default=None):
            sessions = sessions.filter(started_at__lte=last)
        circle = circles(self._store, self._store.sources.filter(pk=group[0].pk))[group[0].pk]
        latest = circles(self._store, sessions.order_by("-started_at", "-pk"))
        self._sources = [source for source, own in latest.items() if own == circle][:MOST_SESSIONS]

    def runs(self) -> dict[str, int]:
        """Counts the sessions in which each command was run."""
        sources = defaultdict(set)
        for source, tool, text in self._turns(Role.TOOL_CALL, LONGEST_LINE).values_list("source", "tool", "text"):
            sources[tool, text].add(source)
        named: dict[str, set[int]] = defaultdict(set)
        for (tool, text), ids in sources.items():
            named[command_name(tool, text)] |= ids
        return {name: len(ids) for name, ids in named.items() if name}

    def said_before(self, typed: list[str], most_bytes: int) -> list[Earlier]:
        """Returns the other sessions' typed turns that are most like these, in the order in which they were said."""
        turns = self._sayable()
        words = [set(terms(turn.transcript.turns[0].text)) for turn in turns]
        likeness = _likeness(words, [set(terms(text[:LONGEST_TURN])) for text in typed])
        chosen = []
        for place in sorted(range(len(turns)), key=lambda place: -likeness[place]):
            size = len(turns[place].transcript.turns[0].text.encode()) + TURN_HEADER + SESSION_HEADER // 4
            if likeness[place] and len(words[place]) >= FEWEST_TERMS and size <= most_bytes:
                most_bytes -= size
                chosen.append(place)
        return [turns[place] for place in sorted(chosen)]

    def _sayable(self) -> list[Earlier]:
        """Returns the typed turns that no claim has quoted yet, and that nobody has taken back."""
        closed = taken_back(self._store)
        rows = self._turns(Role.HUMAN, LONGEST_TURN).filter(thread="").exclude(source__in=self._own)
        rows = rows.filter(source__failed_nights=0)  # what a model refused to read must not spoil other requests
        fields = ("source", "number", "text", "at", "speaker", "source__format", "source__person", "source__project")
        rows = rows.exclude(source__in=closed).order_by("at", "source", "number")
        values = list(rows.values_list(*fields, "utc_offset"))
        claims = self._store.changes.filter(evidence__source__in=self._sources).exclude(kind=Kind.SESSION)
        quoted = set(claims.values_list("evidence__source", "evidence__turn"))
        blocked, zone = finder(self._store).spans_in([row[2] for row in values]), self._store.tzinfo
        return [
            Earlier(
                source,
                number,
                Transcript(
                    format, [Turn(Role.HUMAN, text, local_time(at, zone, offset), speaker)], person=by, project=project
                ),
            )
            for place, (source, number, text, at, speaker, format, by, project, offset) in enumerate(values)
            if (source, number) not in quoted
            and place not in blocked
            and MASK not in text
            and MEMORY_MARKER not in text
        ]

    def _turns(self, role: Role, longest: int) -> QuerySet[TurnRow]:
        rows = TurnRow.objects.filter(source__in=self._sources, role=role, number__lt=F("source__turn_count"))
        return rows.alias(length=Length("text")).filter(length__lte=longest)


def sessions_of(store: Store) -> QuerySet[Source]:
    """Returns the sources in which something can recur. Under a legal hold, an excluded one still has its turns."""
    sessions = store.sources.published().filter(is_incognito=False)
    return sessions.exclude(format__in=(*VERBATIM_FORMATS, CONSOLE, FEEDBACK))


def taken_back(store: Store) -> QuerySet[Closure, Any]:
    """Returns the ids of the closed sessions. Reopening one does not put back what was to be kept off the record."""
    in_force = Q(reopened_at=None) | Q(cause=Closure.Cause.OFF_RECORD)
    return Closure.objects.filter(in_force, source__store=store).values("source")


def _likeness(earlier: list[set[str]], present: list[set[str]]) -> list[float]:
    """Returns each earlier turn's cosine to the present one that is most like it, with words weighed by rarity."""
    spread = Counter(word for words in (*earlier, *present) for word in words)
    weight = {word: log(1 + (len(earlier) + len(present)) / count) ** 2 for word, count in spread.items()}
    lengths = [sqrt(sum(weight[word] for word in words)) for words in present]
    places = defaultdict(list)
    for place, words in enumerate(present):
        for word in words:
            places[word].append(place)
    cosines = []
    for words in earlier:
        shared: dict[int, float] = defaultdict(float)
        for word in words:
            for place in places[word]:
                shared[place] += weight[word]
        best = max((total / lengths[place] for place, total in shared.items()), default=0)
        cosines.append(round(best and best / sqrt(sum(weight[word] for word in words)), 6))
    return cosines
