"""The wiki as an agent may see it: without what is withheld, private, or outside its profile."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from time import process_time

from django.db.models import Count, Max

from memoryapp.access.permissions import Actor
from memoryapp.core.entry_state import EntryState, Page
from memoryapp.core.enums import CURRENT, SHOWN, Kind
from memoryapp.core.patterns import BadPattern, compile_pattern, reporting_timeouts
from memoryapp.models import Evidence, PageRevision, Store
from memoryapp.privacy.blocklist import masker
from memoryapp.privacy.sharing import hidden_sessions, session_of
from memoryapp.rows.revisions import latest, pages, states
from memoryapp.serving.newer_values import outdated_sessions
from memoryapp.serving.visibility import EVERYTHING, Scope, servable
from memoryapp.serving.withheld_text import mask_summaries
from memoryapp.wiki.descriptions import DESCRIBED, description_of
from memoryapp.wiki.render import INDEX, Wiki

GREP_SECONDS = 5  # of processor time, for the whole store


class ServedPages:
    """The pages that a reader is served. With `history`, they also show replaced values, as they do on main."""

    def __init__(
        self, store: Store, scope: Scope = EVERYTHING, *, history: bool = False, reader: Actor | None = None
    ) -> None:
        self._store, self._history = store, history
        self._rows = latest(store).filter(status__in=SHOWN if history else CURRENT)
        self.entries: dict[str, list[int]] = defaultdict(list)  # by page
        self.places: dict[int, str] = {}  # the page of each that is current
        withheld, partial = set(store.withholdings.values_list("entry", flat=True)), set()
        hidden = _hidden_summaries(store, reader)
        for entry, project, kind, page, status in self._rows.values_list("entry", "project", "kind", "page", "status"):
            if entry in withheld or session_of(page) in hidden or not scope.admits(project, kind, page):
                partial.add(page)
                continue
            self.entries[page].append(entry)
            if status in CURRENT:
                self.places[entry] = page
        is_all, unserved = history and scope == EVERYTHING, partial - self.entries.keys()
        self._pages = [
            replace(page, description=_served_description(page, page.path in partial))
            for page in pages(PageRevision.objects.filter(store=store, valid_to=None))
            if page.path in self.entries
            or (is_all and not {page.path, page.moved_to} & unserved)
            or (page.moved_to in self.entries and scope == EVERYTHING)
        ]

    def pages(self, under: str | tuple[str, ...] = "") -> list[Page]:
        """Lists the pages. A session's is named after its summary, so it loses its name if that is masked."""
        listed = [page for page in self._pages if page.path.startswith(under)]
        plain = {}
        if any(page.path.startswith("sessions/") for page in listed):
            rows = self._rows.filter(kind=Kind.SESSION)
            summaries = states(rows.filter(page=listed[0].path) if len(listed) == 1 else rows)
            for entry, masked in zip(summaries, mask_summaries(self._store, summaries), strict=True):
                if (entry.subject, entry.text) != (masked.subject, masked.text):
                    name = masked.subject or "Session"
                    plain[entry.page] = Page(entry.page, name, name)
        listed = [plain.get(page.path, page) for page in listed]
        names = masker(self._store).mask_all([text for page in listed for text in (page.name, page.description)])
        return [replace(page, name=names[2 * at], description=names[2 * at + 1]) for at, page in enumerate(listed)]

    def files(self, path: str | None = None) -> dict[str, str]:
        """Returns the text of each file behind this page; of all, if none is named."""
        loaded = states(self._rows if path is None else self._rows.filter(page=path))
        admitted = {entry for entries in self.entries.values() for entry in entries}
        entries = mask_summaries(self._store, [entry for entry in loaded if entry.id in admitted])
        if not self._history:
            entries = [replace(entry, overtaken=()) for entry in entries]
        listed = self.pages("" if path is None or path == INDEX else path)
        # Only a folder can be loaded as skills. A tool's answer is no template, and keeps commands as they are.
        wiki = Wiki(listed, entries, self.places, escapes_skills=self._history)
        return wiki.files(None if path is None else [path])


def _served_description(page: Page, is_partial: bool) -> str:
    """A description may be in the words of an entry that is not served."""
    if is_partial:
        return "" if page.path.startswith(DESCRIBED) else page.name
    return description_of(page)


def served_stamp(store: Store, *more: object) -> str:
    """Returns a digest that changes whenever the served pages may, also when the past is rewritten."""
    state = [
        store.versions.order_by("number").values_list("number", "commit").last(),
        sorted(store.withholdings.values_list("entry", flat=True)),
        sorted(hidden_sessions(store, None)),
        store.blocks.aggregate(Count("pk"), Max("pk")),
        Evidence.objects.filter(source__store=store).aggregate(Count("pk"), Max("pk")),
    ]
    return store.digest(repr([*state, *more]))


def served_entries(store: Store, scope: Scope, entry_ids: list[int], reader: Actor | None = None) -> list[EntryState]:
    """Returns those of the entries that may be served, in the order given."""
    found = {entry.id: entry for entry in states(servable(store).filter(entry__in=entry_ids))}
    hidden = _hidden_summaries(store, reader) if any(entry.kind == Kind.SESSION for entry in found.values()) else ()
    asked = (found[pk] for pk in entry_ids if pk in found)
    entries = (replace(entry, overtaken=()) for entry in asked if session_of(entry.page) not in hidden)
    return mask_summaries(store, [entry for entry in entries if scope.admits(entry.project, entry.kind, entry.page)])


def grep(store: Store, scope: Scope, pattern: str, under: str = "", reader: Actor | None = None) -> list[int]:
    """Returns the ids of the entries whose text or episodes match, page by page."""
    matches, found, summaries = _matcher(pattern), [], set()
    rows = servable(store).order_by("page", "entry_id")
    for entry, project, kind, page, *texts in rows.values_list("entry", "project", "kind", "page", "text", "episodes"):
        if page.startswith(under) and scope.admits(project, kind, page) and matches(*texts):
            found.append(entry)
            if kind == Kind.SESSION:
                summaries.add(entry)
    # A count must not tell of words that are masked or private.
    summaries -= {e.id for e in served_entries(store, scope, list(summaries), reader) if matches(e.text, e.episodes)}
    return [entry for entry in found if entry not in summaries]


def _hidden_summaries(store: Store, reader: Actor | None) -> frozenset[int]:
    """Returns the sources whose summary and title are not served."""
    return hidden_sessions(store, reader) | outdated_sessions(store)


def _matcher(pattern: str) -> Callable[[str, Sequence[str]], bool]:
    """Returns a test of an entry's text and episodes.

    The pattern counts both as plain text and as an expression, since commands are full of its signs.
    """
    literal = pattern.casefold()
    try:
        expression = compile_pattern(pattern)
    except BadPattern:
        expression = None
    deadline = process_time() + GREP_SECONDS

    def is_match(text: str) -> bool:
        if literal in text.casefold():
            return True
        with reporting_timeouts(pattern):
            return bool(expression and expression.search(text, timeout=max(deadline - process_time(), 0)))

    return lambda text, episodes: any(map(is_match, (text, *episodes)))
