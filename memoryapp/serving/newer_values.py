"""The newer values that must stand beside a passage from before them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.db.models import Q

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Kind, Status
from memoryapp.core.text import terms
from memoryapp.models import EntryRevision, Store, Turn
from memoryapp.rows.revisions import latest, states
from memoryapp.serving.briefs import Succession
from memoryapp.serving.visibility import LIVE, View, current_in

NEAREST = 3  # of a session's replaced values, so many come with a passage that shares no word with them


@dataclass(frozen=True)
class Replaced:
    """A value that no longer holds."""

    heir: int  # the entry that stands in its place, which need not be current
    newer: EntryState | None  # that entry, if it is
    project: str
    until: datetime
    words: frozenset[str]
    turns: dict[int, int]  # where it was said, by source

    @cached_property
    def topic(self) -> frozenset[str]:
        """The words that it shares with the newer value."""
        return self.words.intersection(terms(self.newer.text)) if self.newer else frozenset()


class NewerValues:
    """Finds the newer values for passages. It reads the store once, so it must not outlive a version."""

    def __init__(self, store: Store, view: View = LIVE) -> None:
        self._store, self._view = store, view

    def beside(self, turn: Turn, text: str) -> list[EntryState] | None:
        """Returns the entries that replace what this part of a turn may say; None if one has left memory."""
        if not self._replaced:
            return []
        words = set(terms(text))
        found = [*self._in_its_session(turn, words), *self._in_its_words(turn, words)]
        if any(old.newer is None for old in found):
            return None
        return list({old.heir: old.newer for old in found if old.newer}.values())

    def _in_its_session(self, turn: Turn, words: set[str]) -> Iterator[Replaced]:
        """Yields replaced values by their session, since an agent repeats a value in words of its own."""
        earlier = [old for old in self._by_source.get(turn.source_id, ()) if not _is_after(turn, old.newer)]
        earlier.sort(key=lambda old: abs(old.turns[turn.source_id] - turn.number))
        return (old for rank, old in enumerate(earlier) if rank < NEAREST or words & old.words)

    def _in_its_words(self, turn: Turn, words: set[str]) -> Iterator[Replaced]:
        """Yields replaced values by their words, since any earlier session may have used them, quoted or not."""
        project = turn.source.project.casefold()
        for old in (old for word in sorted(words) for old in self._by_value.get(word, ())):
            is_near = not (project and old.project) or old.project.casefold() == project
            has_value = 2 * len(words & (old.words - old.topic)) > len(old.words - old.topic)
            if is_near and has_value and words & old.topic and turn.at <= old.until and not _is_after(turn, old.newer):
                yield old

    @cached_property
    def _by_source(self) -> dict[int, list[Replaced]]:
        found = defaultdict(list)
        for old in self._replaced:
            for source in old.turns:
                found[source].append(old)
        return found

    @cached_property
    def _by_value(self) -> dict[str, list[Replaced]]:
        found = defaultdict(list)
        for old in self._replaced:
            for word in old.words - old.topic:
                found[word].append(old)
        return found

    @cached_property
    def _replaced(self) -> list[Replaced]:
        store, view = self._store, self._view
        rows = latest(store) if view.version is None else EntryRevision.objects.at(view.version).filter(store=store)
        stored = states(rows.filter(Q(status=Status.SUPERSEDED) | ~Q(overtaken=[])).exclude(kind=Kind.SESSION))
        pending = {entry.id: entry for entry in view.pending}
        entries = {entry.id: entry for entry in stored} | pending
        succession = Succession(store, view)
        heirs = {pk: succession.heir_of(pk) for pk in entries}
        current = {entry.id: entry for entry in states(current_in(store, view).filter(entry__in=set(heirs.values())))}
        found = []
        for entry in entries.values():
            heir = heirs[entry.id]
            newer = pending.get(heir, current.get(heir))
            about = (heir, newer if newer and newer.is_current else None, entry.project)
            if entry.status == Status.SUPERSEDED:
                turns = {cited.source: cited.turn for cited in entry.evidence}
                until = entry.superseded_at or entry.observed_at
                found.append(Replaced(*about, until, frozenset(terms(entry.text)), turns))
            for text, _, *sources in entry.overtaken:
                found.append(Replaced(*about, entry.observed_at, frozenset(terms(text)), dict.fromkeys(sources, 0)))
        return found


def outdated_sessions(store: Store) -> set[int]:
    """Returns the sources of replaced values. Their summaries and titles have no room for the newer one."""
    superseded = latest(store).filter(status=Status.SUPERSEDED).exclude(kind=Kind.SESSION).order_by()
    overtaken = latest(store).exclude(overtaken=[]).values_list("overtaken", flat=True)
    cited = superseded.values_list("evidence__source", flat=True).distinct()
    return {*filter(None, cited), *(source for values in overtaken for _, _, *known in values for source in known)}


def _is_after(turn: Turn, newer: EntryState | None) -> bool:
    """Tells whether its session had come to the newer value by then."""
    citations = newer.evidence if newer else ()
    return any(cited.source == turn.source_id and cited.turn <= turn.number for cited in citations)
