"""Keeps forgotten entries out of the summaries that enter memory later, by an approval or a rollback."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath

from memoryapp.core.entry_state import EntryState, Page
from memoryapp.core.enums import Kind, Status
from memoryapp.core.hashed_phrases import Finder, masked
from memoryapp.models import Store
from memoryapp.privacy.blocklist import Cause, finder
from memoryapp.privacy.wording import mentions
from memoryapp.rows.revisions import latest, states


class ForgottenMentions:
    """Masks mentions of forgotten entries in a summary or its page, and returns anything else as it is."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def entry(self, entry: EntryState) -> EntryState:
        if entry.kind != Kind.SESSION:
            return entry
        return replace(entry, text=self._mask(entry.text, entry.page), subject=self._mask(entry.subject, entry.page))

    def page(self, page: Page) -> Page:
        if not page.path.startswith("sessions/"):
            return page
        return replace(page, name=self._mask(page.name, page.path), description=self._mask(page.description, page.path))

    def _mask(self, text: str, path: str) -> str:
        finders = filter(None, (self._blocked, self._by_source.get(PurePosixPath(path).stem)))
        return masked(text, (span for find in finders for span in find.spans(text)))

    @cached_property
    def _blocked(self) -> Finder:
        return finder(self._store, [Cause.FORGOTTEN])

    @cached_property
    def _by_source(self) -> dict[str, Finder]:
        """By the source's id, after which its page is named."""
        texts: dict[str, list[str]] = defaultdict(list)
        for entry in states(latest(self._store).filter(status=Status.FORGOTTEN).exclude(kind=Kind.SESSION)):
            for source in entry.sources:
                texts[str(source)] += [entry.text, *(cited.quote for cited in entry.evidence)]
        return {source: mentions(self._store, words) for source, words in texts.items()}
