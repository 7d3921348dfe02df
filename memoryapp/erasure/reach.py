"""What an erasure comes to. A preview and the erasure itself both go by this."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from memoryapp.core.enums import Kind
from memoryapp.core.hashed_phrases import Finder
from memoryapp.models import EntryRevision, Evidence, PageRevision, Source, Store, Turn, id_batches
from memoryapp.privacy.legal_holds import held_sources, is_held
from memoryapp.privacy.text_registry import tables
from memoryapp.privacy.wording import contents, evidence_outside, repeated_quotes


@dataclass
class Reach:
    store: Store
    find: Finder
    entry_ids: Collection[int] = ()
    source_ids: Collection[int] = ()  # those that go whole
    skipped_ids: Collection[int] = ()  # those that keep the words, as do the entries that rest on them alone
    fork_turns: Mapping[int, Collection[int]] = field(default_factory=dict)  # by fork, the numbers of those that go

    def leave_spared(self) -> None:
        """Gives up the sources that are under a hold of their own."""
        self.source_ids = [pk for pk in self.source_ids if pk not in self.spared]
        self.fork_turns = {pk: numbers for pk, numbers in self.fork_turns.items() if pk not in self.spared}

    @property
    def _quotes_that_go(self) -> Q:
        return Q(source__in=self.source_ids) | Q(pk__in=repeated_quotes(self.fork_turns))

    @cached_property
    def going(self) -> set[int]:
        """The entries that go for their words: those named, and claims that have them. Summaries are only masked."""
        revisions, *changes = contents(self.store)
        last: dict[int, str] = {}
        if self.find:
            for rows in (*changes, revisions):
                last.update(rows.exclude(kind=Kind.SESSION).order_by("pk").values_list("entry", "text"))
        ids = list(last)
        worded = {ids[index] for index in self.find.spans_in(list(last.values()))}
        if self.skipped_ids:
            elsewhere = evidence_outside(self.store, self.skipped_ids)
            citing = (rows.filter(evidence__in=elsewhere) for rows in (revisions, *changes))
            worded &= {entry for rows in citing for entry in rows.values_list("entry", flat=True)}
        return {*self.entry_ids, *worded}

    def resting_alone(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        return self.citing(rows).exclude(Exists(_evidence_of(rows).exclude(self._quotes_that_go)))

    def citing(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        return rows.filter(Exists(_evidence_of(rows).filter(self._quotes_that_go)))

    @cached_property
    def matches(self) -> dict[type, list[int]]:
        """The ids of the rows that have the words, by model."""
        searched = ((table, table.rows(self.store, self.skipped_ids)) for table in tables() if table.searched)
        return {table.model: [pk for pk, _ in table.matches(rows, self.find)] for table, rows in searched}

    @cached_property
    def matching_turns(self) -> dict[int, list[int]]:
        """The ids of the turns that have the words, by source; none where only its title or the like does."""
        found: dict[int, list[int]] = {pk: [] for pk in self.matches[Source]}
        for batch in id_batches(self.matches[Turn]):
            for pk, source in Turn.objects.filter(pk__in=batch).values_list("pk", "source"):
                found.setdefault(source, []).append(pk)
        for fork, numbers in self.fork_turns.items():
            found[fork] = list(Turn.objects.filter(source=fork, number__in=numbers).values_list("pk", flat=True))
        return found

    @cached_property
    def touched(self) -> set[int]:
        """Every entry that would show an agent something of what is erased."""
        quotes = repeated_quotes(self.fork_turns).union(self.matches[Evidence])
        pages = set(PageRevision.objects.filter(pk__in=self.matches[PageRevision]).values_list("path", flat=True))
        sources, found = {*self.source_ids, *self.matches[Source]}, set(self.going)
        for rows in contents(self.store):
            matching = set(self.matches[rows.model])
            cited = rows.values_list("pk", "entry", "page", "evidence", "evidence__source")
            found.update(
                entry
                for pk, entry, page, quote, source in cited.iterator()
                if pk in matching or page in pages or quote in quotes or source in sources
            )
        return found

    @cached_property
    def cited(self) -> set[int]:
        """The sources that the entries which go came from."""
        citing = (rows.filter(entry__in=self.going) for rows in contents(self.store))
        return {source for rows in citing for source in rows.values_list("evidence__source", flat=True) if source}

    @cached_property
    def sessions(self) -> set[int]:
        """The sources that stay, and are closed: the agent may have repeated there what goes."""
        return {*self.cited, *self.matching_turns}.difference(self.source_ids, self.skipped_ids)

    @cached_property
    def spared(self) -> set[int]:
        """The sources under a hold of their own."""
        return held_sources(self.store)

    @cached_property
    def frozen(self) -> set[int]:
        """The entries that cite them."""
        citing = (rows.filter(evidence__source__in=self.spared) for rows in contents(self.store))
        return {entry for rows in citing for entry in rows.values_list("entry", flat=True)}

    @cached_property
    def meets_a_hold(self) -> bool:
        if not self.spared or is_held(self.store):
            return is_held(self.store)
        if self.spared & {*self.source_ids, *self.fork_turns} or self.frozen & self.going:
            return True
        waiting = self.spared.difference(self.skipped_ids)
        held = ((table, table.rows_from(self.store, waiting)) for table in tables() if table.source)
        return any(any(table.matches(rows, self.find)) for table, rows in held)

    @property
    def latest_going(self) -> QuerySet[EntryRevision]:
        rows = EntryRevision.objects.filter(store=self.store, valid_to=None).order_by("entry_id")
        return rows.filter(entry__in=self.going) | rows.filter(pk__in=self.resting_alone(rows).values("pk"))


def _evidence_of(rows: QuerySet[Any]) -> QuerySet[Evidence]:
    """Returns a subquery for each row's evidence. Nested ones can take PostgreSQL minutes on stale statistics."""
    return Evidence.objects.filter(**{f"{rows.model._meta.model_name}s": OuterRef("pk")})
