from datetime import UTC, datetime
from itertools import count

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.core.entry_state import Citation, EntryState, Page
from memoryapp.core.enums import Kind, Trust
from memoryapp.editing.commit import commit_version
from memoryapp.models import Entry, Source, Turn
from memoryapp.recall import recall
from memoryapp.rows.revisions import find_entry
from tests.support.hub import serving_models

DAY = datetime(2026, 3, 1, tzinfo=UTC)


class Memory:
    """Approves entries and sessions as they are given, so that no test here depends on what an analyzer finds."""

    def __init__(self, store):
        self.store, self.names = store, count()

    def source(self, *turns, at=DAY, **fields):
        """A turn is a person's text, or a role, a speaker and a text."""
        name, turns = f"s{next(self.names)}", [("human", "", each) if isinstance(each, str) else each for each in turns]
        source = Source.objects.create(
            store=self.store, external_id=name, identity=name, is_published=True, turn_count=len(turns), **fields
        )
        for number, (role, speaker, text) in enumerate(turns):
            Turn.objects.create(source=source, number=number, role=role, speaker=speaker, text=text, at=at)
        return source

    def draft(self, text, *, source=None, kind=Kind.FACT, trust=Trust.PERSON, page="knowledge/notes.md", **fields):
        fields.setdefault("evidence", (Citation((source or self.source(text)).pk, 0, 0, len(text), text),))
        return EntryState(Entry.objects.create(store=self.store).pk, kind, text, page, DAY, trust, **fields)

    def commit(self, *entries):
        pages = [Page(page, "Notes", "") for page in {entry.page for entry in entries}]
        commit_version(self.store, actor=OPERATOR, entries=entries, new_pages=pages)
        return [find_entry(self.store, entry.id) for entry in entries]

    def add(self, text, **fields):
        return self.commit(self.draft(text, **fields))[0]

    def add_all(self, *texts):
        return self.commit(*map(self.draft, texts))

    def record(self, *turns, summary="An exchange.", **fields):
        source = self.source(*turns, **fields)
        page, opens = f"sessions/{source.pk}.md", ((0, len(turns)),)
        return self.add(summary, source=source, kind=Kind.SESSION, page=page, opens=opens)

    def ask(self, question, **options):
        return [result.text for result in recall(self.store, question, **options)]


@pytest.fixture
def memory(store):
    return Memory(store)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with serving_models(monkeypatch, tmp_path) as hub:
        yield hub
