"""Finding entries in the console, and what a list shows beside each. Nothing here counts as a recall."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time

from django.db.models import Case, Count, Q, QuerySet, When

from memoryapp.access.permissions import Actor, Right, own_sources, rights_of, say_over_entries
from memoryapp.core.entry_state import EntryState, Page
from memoryapp.core.enums import CURRENT, SHOWN, Kind, Status
from memoryapp.entries.page_names import Directory
from memoryapp.erasure.removal import WITHHELD
from memoryapp.models import EntryRevision, Store
from memoryapp.privacy.sharing import hidden_sessions, session_of
from memoryapp.privacy.typed_text import CONSOLE
from memoryapp.recall import find
from memoryapp.rows.revisions import latest, states
from memoryapp.serving.withheld_text import Masks, mask_summaries
from memoryapp.wiki.render import DOMAINS

MOST_RANKED = 50
PAST_TOO, PINNED = "any", "pinned"  # statuses that only a filter has


@dataclass(frozen=True)
class Filters:
    q: str = ""
    kind: str = ""
    status: str = ""  # empty for the current ones
    project: str = ""
    source: str = ""  # an id, or CONSOLE for all that was written by hand
    since: date | None = None
    until: date | None = None


@dataclass(frozen=True)
class Listed:
    entry: EntryState
    page: Page | None  # an expired entry's may be gone
    links: list[tuple[str, Page]]
    is_changeable: bool
    is_held: bool


def matching(
    store: Store, filters: Filters, directory: Directory, page: Page | None = None, *, actor: Actor
) -> list[int]:
    """Entries' ids: the best matches first if there is a search, and otherwise in the wiki's order.

    A summary counts only if the reader's directory has its page.
    """
    rows = _filtered(store, filters, page).exclude(entry__in=directory.hidden_entries)
    by_domain = Case(*(When(page__startswith=f"{domain}/", then=rank) for rank, domain in enumerate(DOMAINS)))
    history_last = Case(When(status__in=CURRENT, then=0), default=1)
    ordered = rows.order_by(by_domain, "page", history_last, "entry_id")

    def ids_of(rows: QuerySet[EntryRevision]) -> list[int]:
        return [pk for pk, path in rows.values_list("entry", "page") if path in directory or not session_of(path)]

    if not filters.q:
        return ids_of(ordered)
    found = sorted(find(store, filters.q, limit=MOST_RANKED, actor=actor), key=lambda entry: entry.kind == Kind.SESSION)
    ranked = [entry.id for entry in found]
    allowed = set(ids_of(ordered.filter(entry__in=ranked)))
    # The ranking knows only current entries and whole words, and stops at the best.
    literal = ordered.filter(*(Q(text__icontains=word) for word in filters.q.split()[:20]))
    return list(dict.fromkeys([*(pk for pk in ranked if pk in allowed), *ids_of(literal)]))


def listed(store: Store, entry_ids: Sequence[int], directory: Directory, *, actor: Actor) -> list[Listed]:
    """Returns the rows of a list, in the order of the ids."""
    shown = latest(store).exclude(status=Status.FORGOTTEN).exclude(entry__in=directory.hidden_entries)
    entries = {entry.id: entry for entry in _masked(store, states(shown.filter(entry__in=entry_ids)), actor)}
    entries = {pk: entry for pk, entry in entries.items() if entry.page in directory or not session_of(entry.page)}
    ends = {link.entry for entry in entries.values() for link in entry.links}
    # 0 is no entry's id. It keeps the number of queries the same whether or not anything is linked.
    places = dict(latest(store).filter(entry__in=[0, *ends], status__in=CURRENT).values_list("entry", "page"))
    has_say, held = say_over_entries(actor, store), held_entries(store)

    def row(entry: EntryState) -> Listed:
        linked = sorted({(link.relation, places.get(link.entry, entry.page)) for link in entry.links})
        links = [(str(how), directory[path]) for how, path in linked if path != entry.page and path in directory]
        return Listed(entry, directory.get(entry.page), links, entry.is_current and has_say(entry), entry.id in held)

    return [row(entries[pk]) for pk in entry_ids if pk in entries]


def readable(store: Store, entries: list[EntryState], *, actor: Actor) -> list[EntryState]:
    """Returns the entries as the actor may read them, less others' held ones and closed or others' summaries."""
    hidden = hidden_sessions(store, actor) if any(entry.kind == Kind.SESSION for entry in entries) else ()
    held = held_from(store, actor)
    return _masked(store, [e for e in entries if session_of(e.page) not in hidden and e.id not in held], actor)


def held_entries(store: Store) -> set[int]:
    """Returns the entries that wait for their erasure, which only a legal hold puts off for long."""
    return set(store.withholdings.filter(cause=WITHHELD).values_list("entry", flat=True))


def held_from(store: Store, actor: Actor) -> frozenset[int]:
    """Returns the held entries that a member may not see: all but those of their own sessions."""
    if not (held := held_entries(store)) or Right.INSPECT in rights_of(actor, store):
        return frozenset()
    rows, own = latest(store).filter(entry__withholdings__cause=WITHHELD), own_sources(actor, store).values("pk")
    excluded = store.sources.filter(is_incognito=True).exclude(pk__in=own)
    theirs = rows.filter(evidence__source__in=own).exclude(evidence__source__in=excluded)
    return frozenset(held.difference(theirs.values_list("entry", flat=True)))


def _masked(store: Store, entries: list[EntryState], actor: Actor) -> list[EntryState]:
    """Masks, for a member as for an agent, the words in summaries and quotes that are turned down or undecided."""
    return entries if Right.INSPECT in rights_of(actor, store) else mask_summaries(store, entries)


def directory_for(store: Store, *, actor: Actor) -> Directory:
    """Returns the pages that the actor may know of. For members, a session's name is masked like its summary."""
    hidden = hidden_sessions(store, actor)
    directory = Directory(page for page in Directory.of(store).values() if session_of(page.path) not in hidden)
    if Right.INSPECT not in rights_of(actor, store):
        named = [page for path, page in directory.items() if path.startswith("sessions/")]
        directory.update((page.path, page) for page in Masks(store).page_names(named))
    if held := held_from(store, actor):  # a page's name or description may be in their words
        directory.hidden_entries, rows = held, latest(store).filter(status__in=SHOWN)
        partial = set(rows.filter(entry__in=held).values_list("page", flat=True))
        others = set(rows.filter(page__in=partial).exclude(entry__in=held).values_list("page", flat=True))
        for page in [directory.pop(path) for path in partial if path in directory]:
            if page.path in others:
                directory[page.path] = replace(page, description=page.name)
    return directory


def entries_by_page(store: Store, directory: Directory) -> dict[str, int]:
    current = latest(store).filter(status__in=CURRENT).exclude(entry__in=directory.hidden_entries)
    counted = current.order_by().values_list("page").annotate(Count("pk"))
    return {path: number for path, number in counted if path in directory}


def projects(store: Store, directory: Directory) -> list[str]:
    named = (
        latest(store)
        .filter(status__in=SHOWN)
        .exclude(Q(project="") | Q(entry__in=directory.hidden_entries))
        .order_by("project")
    )
    return list({name: None for name, path in named.values_list("project", "page").distinct() if path in directory})


def _filtered(store: Store, filters: Filters, page: Page | None) -> QuerySet[EntryRevision]:
    usual = SHOWN if page else CURRENT  # a page shows its history
    statuses = {"": usual, PINNED: CURRENT, PAST_TOO: (*SHOWN, Status.EXPIRED)}.get(filters.status, (filters.status,))
    wanted = {
        "page": page and page.path,
        "kind": filters.kind,
        "project": filters.project,
        "is_pinned": filters.status == PINNED,
        "observed_at__gte": filters.since and datetime.combine(filters.since, time.min, store.tzinfo),
        "observed_at__lte": filters.until and datetime.combine(filters.until, time.max, store.tzinfo),
    }
    rows = latest(store).filter(status__in=statuses, **{name: value for name, value in wanted.items() if value})
    if filters.source:
        by = "format" if filters.source == CONSOLE else "pk"
        rows = rows.filter(pk__in=rows.filter(**{f"evidence__source__{by}": filters.source}).values("pk"))
    return rows.exclude(status=Status.FORGOTTEN)
