"""Which page a new entry goes on."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from memoryapp.core.entry_state import EntryState, Page
from memoryapp.core.enums import Kind
from memoryapp.core.symbols import spelled_out
from memoryapp.core.text import shorten, slug, terms
from memoryapp.wiki.page_moves import LONGEST_NAME, NOTES, clear_of, page_slug, skill_page
from memoryapp.wiki.skills import command_in
from workers.judge.wording import Wording

FEWEST_FOR_A_PAGE = 3  # entries that name a thing, where the analyzer named no subject
GENERAL = "General"
# A hash, or a ticket's number.
AN_ID = re.compile(r"(?=.*\d)[0-9a-f-]{7,}|[a-z]*[#_-]?0\d{2,}|[a-z]*#\d+", re.IGNORECASE)

Name = tuple[str, tuple[str, ...]]  # a page's folder and the stems of its name


def page_for(entry: EntryState) -> Page:
    if entry.kind in NOTES:
        return NOTES[entry.kind]
    subject = shorten(entry.subject, LONGEST_NAME)
    if entry.kind == Kind.SESSION:
        name = subject or f"Session {entry.sources[0]}"
        return Page(f"sessions/{entry.observed_at:%Y-%m}/{entry.sources[0]}.md", name, name)
    if entry.kind == Kind.PROCEDURE:  # a skill is for every use, so no one use's id names it
        subject = " ".join(word for word in subject.split() if not AN_ID.fullmatch(word))
    # Two projects' "tests" are two topics.
    in_project = subject and entry.project and page_slug(entry.project) not in page_slug(subject)
    name = f"{entry.project}: {subject}" if in_project else subject or entry.project
    if not slug(name):
        name = GENERAL
    if entry.kind == Kind.PROCEDURE:
        return skill_page(name, command_in(entry.text))
    return Page(f"knowledge/{page_slug(name)}.md", name, "")


def is_topic(page: Page) -> bool:
    return page.path.startswith(("knowledge/", "skills/")) and not page.moved_to


def name_of(page: Page) -> Name:
    """A key for the page's name, equal for "Backups", "backup" and "the backups"."""
    return page.path.partition("/")[0], tuple(sorted(_name_terms(page.name))) or (page.name,)


class Shelves:
    """The pages that exist or are proposed, for finding the one that a person would have chosen."""

    def __init__(self, pages: Iterable[Page], entries: Sequence[EntryState], new: Sequence[EntryState]) -> None:
        self.pages = {page.path: page for page in pages}
        self._taken = dict(self.pages)  # and those that this batch has named
        self._sizes = Counter(entry.page for entry in entries)
        self._named: dict[Name, Page] = {}
        self._by_word: dict[tuple[str, str], dict[Page, frozenset[str]]] = defaultdict(dict)
        projects = {entry.page: entry.project for entry in entries}
        for page in sorted(self.pages.values(), key=lambda page: (-self._sizes[page.path], page.path)):
            self._add(page, projects.get(page.path, ""))
        people = {entry.person for entry in (*entries, *new) if entry.kind == Kind.PREFERENCE and entry.person}
        self._has_members = len(people) > 1
        for entry in new:
            if entry.subject and entry.kind != Kind.SESSION:
                self._add(page_for(entry), entry.project)
        self._add_recurring([entry for entry in new if _is_loose(entry) and not self.mentioned_by(entry)])

    def page_for(self, entry: EntryState) -> Page:
        if entry.kind == Kind.PREFERENCE and self._has_members and slug(entry.person):
            person = shorten(entry.person, LONGEST_NAME)
            return Page(f"notes/habits-{slug(person)}.md", f"How {person} works", f"How {person} wants work to be done")
        page = (_is_loose(entry) and self.mentioned_by(entry)) or page_for(entry)
        return self._onward(self._named.get(name_of(page), page) if is_topic(page) else page)

    def mentioned_by(self, entry: EntryState) -> Page | None:
        """The knowledge page of its project whose name it holds; of several, the one that it names first."""
        words = _name_terms(entry.text)
        for word in words:
            pages = self._by_word.get((entry.project, word), {})
            if found := [page for page, name in pages.items() if name.issubset(words)]:
                return self._onward(max(found, key=lambda page: len(pages[page])))
        return None

    def twins(self) -> Iterable[tuple[Page, Page]]:
        """Each page that has a larger one of the same name, with that one."""
        pairs = ((page, self._named[name_of(page)]) for page in self.pages.values() if is_topic(page))
        return [(page, larger) for page, larger in pairs if page != larger and not larger.moved_to]

    def _add(self, page: Page, project: str) -> None:
        if not page.path.startswith(("knowledge/", "skills/")) or self._named.setdefault(name_of(page), page) != page:
            return
        name = frozenset(_name_terms(page.name)) - set(_name_terms(project))
        for word in name if page.path.startswith("knowledge/") and page.name != GENERAL else ():
            self._by_word[project, word][page] = name

    def _add_recurring(self, loose: Sequence[EntryState]) -> None:
        naming: dict[tuple[str, str], list[EntryState]] = defaultdict(list)
        for entry in loose:
            for name in _names_in(entry.text).values():
                naming[entry.project, name].append(entry)
        for (project, name), entries in sorted(naming.items(), key=lambda pair: pair[0]):
            if len(entries) >= FEWEST_FOR_A_PAGE:
                self._add(page_for(replace(entries[0], subject=name)), project)

    def _onward(self, page: Page) -> Page:
        if page.path not in self.pages or self.pages[page.path].name != page.name:
            page = clear_of(page, self._taken)
        page = self._taken.setdefault(page.path, page) if is_topic(page) else self.pages.get(page.path, page)
        return self.pages.get(page.moved_to, page)


def _name_terms(text: str) -> list[str]:
    return terms(spelled_out(text))


def _is_loose(entry: EntryState) -> bool:
    return entry.kind in (Kind.FACT, Kind.DECISION, Kind.LESSON) and not entry.subject


def _names_in(text: str) -> Mapping[str, str]:
    """Proper names and identifiers outside code spans, as they are written, by stem."""
    prose = re.sub(r"`[^`]*`", " ", text)
    stems = Wording(prose).names
    written = re.findall(r"[^\W\d][\w-]{2,}", prose)
    return {
        stem: word
        for word in written
        for stem in stems
        if stem in (word.casefold(), *terms(word)[:1]) and not word.isupper()
    }
