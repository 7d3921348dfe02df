"""What a process keeps of a store between recalls. One query tells whether it still holds."""

import threading
import time
from collections import OrderedDict
from collections.abc import Collection
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from django.db import connection

from memoryapp.access.permissions import Actor
from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Status
from memoryapp.core.errors import NotFound
from memoryapp.core.hashed_phrases import Span
from memoryapp.models import EntryRevision, Store, Turn
from memoryapp.privacy.sharing import hidden_sessions
from memoryapp.rows.revision_sql import states_by_row
from memoryapp.search.corpus import Corpus, Mask
from memoryapp.search.embeddings import Embedder, embedder
from memoryapp.search.indexing import Effort
from memoryapp.search.loading import load_entries, load_turns
from memoryapp.search.materials import REVISION
from memoryapp.search.ranking import Question
from memoryapp.serving.briefs import Succession
from memoryapp.serving.newer_values import NewerValues
from memoryapp.serving.visibility import Scope, View, current_in
from memoryapp.serving.withheld_text import Masks

MOST_KEPT = 8  # stores and views
MOST_TURNS_KEPT = 5000
VECTORS_IN_PASSING = 200  # that a recall makes for a backlog; the worker makes the rest
BACKLOG_SECONDS = 5  # between one such go and the next

# Every decision, dream and erasure adds to the audit chain. The counts also catch a change that did not.
STAMPS = """
    SELECT s.version, (SELECT stamp FROM memoryapp_indexstamp WHERE store_id = s.id), s.logs_questions, s.is_paused,
        s.audit_head, (SELECT max(id) FROM memoryapp_evidence),
        (SELECT count(*) || '-' || max(id) FROM memoryapp_block WHERE store_id = s.id),
        (SELECT count(*) || '-' || max(id) FROM memoryapp_withholding WHERE store_id = s.id)
    FROM memoryapp_store AS s WHERE s.id = %s
"""


class Limits:
    """What may be served, as of the store's last event."""

    def __init__(self, store: Store, view: View, stamp: object) -> None:
        self.stamp = stamp
        self.masks = Masks(store, view)
        self.withheld = list(store.withholdings.values_list("entry", flat=True))
        self.states: dict[int, EntryState] = {}  # by revision
        self.remainders: dict[str, Corpus] = {}  # each of one text: what is left of a turn with withheld words
        self.turns: dict[int, tuple[Turn, list[Span]]] = {}  # with the spans that are withheld
        self.questions: dict[str, Question] = {}  # the recurring ones
        self.succession = Succession(store, view)
        self.newer_values = NewerValues(store, view)
        self._store, self._view = store, view
        self._hidden: dict[Actor | None, list[int]] = {}

    def hidden_from(self, reader: Actor | None) -> list[int]:
        """Returns the sources whose passages this reader is not served."""
        if reader not in self._hidden:
            self._hidden[reader] = list(hidden_sessions(self._store, reader))
        return self._hidden[reader]

    @cached_property
    def people(self) -> set[str]:
        named = current_in(self._store, self._view).order_by().values_list("person", flat=True).distinct()
        return {person.casefold() for person in named}

    @cached_property
    def disputes(self) -> dict[int, int | None]:
        """Each entry in conflict, and its counterpart."""
        stored = current_in(self._store, self._view).filter(status=Status.CONFLICT).values_list("entry", "counterpart")
        replaced = {entry.id for entry in self._view.pending}
        pending = {entry.id: entry.counterpart for entry in self._view.pending if entry.status == Status.CONFLICT}
        return {entry: other for entry, other in stored if entry not in replaced} | pending


@dataclass
class _Shelf:
    stamp: object
    corpora: dict[str, tuple[Corpus, float]] = field(default_factory=dict)  # each with when it was loaded
    limits: Limits | None = None
    loading: threading.Lock = field(default_factory=threading.Lock)


class _Key(NamedTuple):
    store: str  # its key, since a restored backup may give its id to another
    view: View | None


_shelves: OrderedDict[_Key, _Shelf] = OrderedDict()
_shelving = threading.Lock()


class Snapshot:
    """A store for the length of one recall. With a view, it writes nothing."""

    def __init__(self, store: Store, view: View | None = None, reader: Actor | None = None) -> None:
        self.reader = reader
        self.model: Embedder | None = embedder()
        with connection.cursor() as cursor:
            cursor.execute(STAMPS, [store.pk])
            if (stamps := cursor.fetchone()) is None:
                raise NotFound(f"The store {store.name} is no longer there.")
        self.store = copy(store)
        self.store.version, _, self.store.logs_questions, self.store.is_paused = stamps[:4]
        self._in_use: dict[str, Corpus] = {}
        self.view, self._writes = view or View(), view is None
        self._shelf = shelf = _shelf_for(_Key(store.key, view), (*stamps[:2], self.model and self.model.id))
        if (limits := shelf.limits) is None or limits.stamp != stamps or len(limits.turns) > MOST_TURNS_KEPT:
            limits = shelf.limits = Limits(self.store, self.view, stamps)
        self.limits = limits

    def corpus(self, sort: str, effort: Effort | None = None) -> Corpus:
        if sort in self._in_use and not effort:  # another thread may load it again, and places must not shift
            return self._in_use[sort]
        with self._shelf.loading:
            corpus, loaded_at = self._shelf.corpora.get(sort, (None, 0.0))
            if corpus is None or (corpus.lacking and (effort or time.monotonic() - loaded_at > BACKLOG_SECONDS)):
                usual = Effort(VECTORS_IN_PASSING) if self._writes else Effort(saves=False)
                load = load_entries if sort == REVISION else load_turns
                corpus = load(self.store, self.view, self.model, effort or usual)
                self._shelf.corpora[sort] = (corpus, time.monotonic())
            self._in_use[sort] = corpus
            return corpus

    def allowed(self, corpus: Corpus, scope: Scope, project: str | None) -> Mask:
        allowed = corpus.admitted(scope)
        if project is not None:
            allowed = allowed & corpus.admitted(Scope(projects=(project,)))
        return allowed & ~np.isin(corpus.entries, self.limits.withheld) if self.limits.withheld else allowed

    def states(self, corpus: Corpus, places: Collection[int]) -> dict[int, EntryState]:
        """Returns the entries at these places, as agents may read them. One that has just been erased is left out."""
        known, items = self.limits.states, {place: corpus.items[place] for place in places}
        if missing := [item.id for item in items.values() if item.id and item.id not in known]:
            read = states_by_row(EntryRevision, missing)
            known.update(zip(read, self.limits.masks.applied(list(read.values())), strict=True))
        pending = {entry.id: entry for entry in self.view.pending}
        found = {place: known.get(item.id) if item.id else pending[item.entry] for place, item in items.items()}
        return {place: entry.with_keys({}) if entry.keys else entry for place, entry in found.items() if entry}

    def rivals(self, entry: EntryState) -> list[int]:
        """Returns the other sides of an entry's dispute, the one that it names first."""
        if entry.status != Status.CONFLICT:
            return []
        sides = {entry.id, entry.counterpart} - {None}
        disputing = [side for side, other in self.limits.disputes.items() if side in sides or other in sides]
        return sorted((side for side in disputing if side != entry.id), key=lambda side: side != entry.counterpart)


def _shelf_for(key: _Key, stamp: object) -> _Shelf:
    with _shelving:
        shelf = _shelves.pop(key, None)
        _shelves[key] = shelf = shelf if shelf and shelf.stamp == stamp else _Shelf(stamp)
        while len(_shelves) > MOST_KEPT:
            _shelves.popitem(last=False)
        return shelf
