"""Pages by the names that people give them: in a [[link]], or as the place for an entry."""

from collections.abc import Iterable
from dataclasses import replace

from memoryapp.core.entry_state import Page
from memoryapp.core.enums import Kind
from memoryapp.core.errors import DreamdeskError
from memoryapp.core.text import shorten, slug
from memoryapp.models import PageRevision, Store
from memoryapp.rows.revisions import pages
from memoryapp.wiki.descriptions import description_of
from memoryapp.wiki.page_moves import LONGEST_NAME, NOTES, clear_of, differ_in_symbols, page_slug, skill_page


class Directory(dict[str, Page]):
    """The pages of memory, by path."""

    hidden_entries: frozenset[int] = frozenset()  # those that its reader may not see

    def __init__(self, listed: Iterable[Page]) -> None:
        super().__init__((page.path, page) for page in listed)
        self._names: dict[str, Page] = {}

    @classmethod
    def of(cls, store: Store) -> "Directory":
        listed = pages(PageRevision.objects.filter(store=store, valid_to=None))
        return cls(replace(page, description=description_of(page)) for page in listed)

    def named(self, name: str) -> Page | None:
        """Finds a page by path, name or file name, in any case. One that has moved gives the page that it moved to."""
        if not self._names:
            # Of two pages with one name the later wins, so topics come after sessions.
            ranked = sorted(self.values(), key=lambda page: (not page.path.startswith("sessions/"), not page.moved_to))
            self._names = {page.link.removesuffix("/SKILL").rpartition("/")[2]: page for page in ranked}
            self._names |= {key.casefold(): page for page in ranked for key in (page.name, page.link)}
        page = self._names.get(name.strip().casefold().removesuffix(".md"))
        return page and self.get(page.moved_to, page)

    def place(self, name: str, kind: Kind, project: str) -> Page:
        """Returns the page of that name, which may be a new one. Without a name, the usual one for such an entry."""
        if not name and kind in NOTES:
            return self._as_known(NOTES[kind])
        page = self.named(name) if name else None
        if page and not page.path.startswith("sessions/") and not differ_in_symbols(name, page.name):
            return page
        if name and not slug(name):
            raise DreamdeskError(f"{name!r} cannot name a page. Use some letters or digits.")
        name = shorten(name or (project if slug(project) else "General"), LONGEST_NAME)
        if kind == Kind.PROCEDURE:
            return self._as_known(skill_page(name))
        domain = "notes" if kind in NOTES else "knowledge"
        return self._as_known(Page(f"{domain}/{page_slug(name)}.md", name, ""))

    def _as_known(self, page: Page) -> Page:
        """Returns the stored page of this name, if any. Its path need not be the one that the name would get now."""
        domain, wanted = page.path.partition("/")[0], page_slug(page.name)
        namesakes = (old for path, old in self.items() if path.startswith(domain) and page_slug(old.name) == wanted)
        page = clear_of(page, self)
        known = self.get(page.path) or next(namesakes, page)
        return self.get(known.moved_to, known)
