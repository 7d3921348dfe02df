"""A readable part of the graph of pages, links and sources: few nodes, and each leads to a closer view."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from memoryapp.access.permissions import Actor, sources_of
from memoryapp.core.errors import NotFound
from memoryapp.entries.page_links import ties
from memoryapp.entries.page_names import Directory
from memoryapp.models import Store
from memoryapp.privacy.typed_text import CONSOLE, FEEDBACK
from memoryapp.rows.revisions import current_claims
from memoryapp.views.entry_search import directory_for, held_from

MOST_NODES = 22  # on each side
MOST_CITES, MOST_LINKS = 3, 1  # the strongest edges that each page keeps


class Key(NamedTuple):
    """A node. Its sort is also the field of `Focus` that opens it."""

    sort: str  # page, project, source or month
    value: str


BY_HAND = Key("source", CONSOLE)
Pairs = Counter[tuple[Key, Key]]


@dataclass(frozen=True)
class Focus:
    project: str | None = None  # empty for the global entries
    month: str | None = None
    page: str | None = None
    source: str | None = None
    part: int = 1  # of the pages, where there are more than fit


@dataclass
class Graph:
    sources: list[Key]
    pages: list[Key]
    centre: Key | None
    sizes: Counter[Key]  # in entries
    cites: Pairs  # from a source to a page, in entries
    links: Pairs
    all_pages: int
    all_sources: int
    part: int
    labels: dict[Key, str]


@dataclass
class _Entry:
    page: Key
    project: Key
    sources: set[Key]


def graph(store: Store, focus: Focus, *, actor: Actor) -> Graph:
    """Picks the nodes and edges to show. Summaries only repeat their sources, and a member sees only their own."""
    directory = directory_for(store, actor=actor)
    entries, months = _load(store, actor)
    linked = [tie for tie in ties(store, directory) if tie.entry in entries]
    centre = Key("page", focus.page) if focus.page else Key("source", focus.source) if focus.source else None
    if centre and centre.value not in directory and centre not in months:
        raise NotFound
    scope = {
        pk: entry
        for pk, entry in entries.items()
        if focus.project in (None, entry.project.value)
        and (focus.month is None or any(months[source].value == focus.month for source in entry.sources))
    }
    crowded = len({entry.page for entry in scope.values()}) > MOST_NODES
    by_project = crowded and not centre and len({entry.project for entry in scope.values()}) > 1
    node_of: Callable[[_Entry], Key] = (lambda entry: entry.project) if by_project else (lambda entry: entry.page)

    links: Pairs = Counter()
    for tie in linked:
        end = entries.get(tie.to_entry or 0)
        ends = (node_of(entries[tie.entry]), node_of(end) if end else Key("page", tie.to_page))
        if ends[0] != ends[1] and tie.entry in scope:
            links[min(ends), max(ends)] += 1
    sizes = Counter(map(node_of, scope.values()))
    nearness = _nearness(centre, list(scope.values()), links) if centre else sizes
    ranked = sorted((key for key in nearness if key in sizes and key != centre), key=lambda key: (-nearness[key], key))
    part = max(1, min(focus.part, -(-len(ranked) // MOST_NODES)))
    pages = ranked[(part - 1) * MOST_NODES : part * MOST_NODES]

    shown = {*pages, centre}
    on_show = [entry for entry in scope.values() if node_of(entry) in shown]
    # Around one page, only its own sources; the others' would crowd them out.
    feeding = [entry for entry in on_show if entry.page == centre] if focus.page else on_show
    origins = {source for entry in feeding for source in entry.sources if focus.month in (None, months[source].value)}
    by_month = by_project and len(origins) > MOST_NODES and len({months[source] for source in origins} - {BY_HAND}) > 1
    cites: Pairs = Counter()
    weights: Counter[Key] = Counter()
    for entry in on_show:
        for origin in {months[source] if by_month else source for source in entry.sources & origins}:
            cites[origin, node_of(entry)] += 1
            weights[origin] += 1
    others = sorted(set(weights) - {centre}, reverse=True)
    sources = (others if by_month else sorted(others, key=lambda key: -weights[key]))[:MOST_NODES]
    shown |= set(sources)
    cites = _strongest(cites, MOST_CITES, shown, centre)
    links = _strongest(links, MOST_LINKS if len(links) > MOST_NODES else MOST_NODES, shown, centre)
    labels = _labels(store, directory, [key for key in shown if key])
    return Graph(sources, pages, centre, sizes + weights, cites, links, len(ranked), len(others), part, labels)


def _load(store: Store, actor: Actor) -> tuple[dict[int, _Entry], dict[Key, Key]]:
    """Returns the current entries, and the month of each source that the actor may know of."""
    known, months, zone = {}, {}, store.tzinfo
    visible = sources_of(actor, store).filter(is_incognito=False)
    for pk, format, at in visible.values_list("pk", "format", "started_at"):
        known[pk] = key = BY_HAND if format in (CONSOLE, FEEDBACK) else Key("source", str(pk))
        local = at and at.astimezone(zone)
        months[key] = Key("month", f"{local.year:04}-{local.month:02}") if local and key != BY_HAND else key
    entries: dict[int, _Entry] = {}
    current = current_claims(store).exclude(entry__in=held_from(store, actor)).order_by()
    for pk, page, project, source in current.values_list("entry", "page", "project", "evidence__source"):
        if pk not in entries:
            entries[pk] = _Entry(Key("page", page), Key("project", project), set())
        if source in known:
            entries[pk].sources.add(known[source])
    return entries, months


def _nearness(centre: Key, entries: list[_Entry], links: Pairs) -> Counter[Key]:
    """Ranks pages: around a page, by links and then by shared sources; around a source, by how many cite it."""
    roots = {source for entry in entries if entry.page == centre for source in entry.sources} - {BY_HAND} | {centre}
    near = Counter(entry.page for entry in entries if not roots.isdisjoint(entry.sources))
    for ends, count in links.items():
        if centre in ends:
            near[ends[ends[0] == centre]] += count * len(entries)
    return near


def _strongest(edges: Pairs, most: int, shown: set[Key | None], centre: Key | None) -> Pairs:
    """Thins out the edges. One stays if it is among the strongest of either end, or the centre's."""
    kept: Pairs = Counter()
    seen: dict[Key, int] = defaultdict(int)
    for ends, count in sorted(edges.items(), key=lambda item: (-item[1], item[0])):
        if shown.issuperset(ends):
            if centre in ends or not seen[ends[0]] or seen[ends[1]] < most:
                kept[ends] = count
            for end in ends:
                seen[end] += 1
    return kept


def month_label(month: str) -> str:
    try:
        return f"{date.fromisoformat(f'{month}-01'):%B %Y}"
    except ValueError:
        raise NotFound from None


def _labels(store: Store, directory: Directory, keys: list[Key]) -> dict[Key, str]:
    ids = [key.value for key in keys if key.sort == "source" and key != BY_HAND]
    sources = {
        str(source.pk): source.label for source in store.sources.filter(pk__in=[0, *ids]).only("title", "path", "store")
    }
    naming: dict[str, Callable[[str], str]] = {
        "page": lambda path: directory[path].name if path in directory else path,
        "project": lambda name: name or "No project",
        "source": lambda pk: sources.get(pk, "Written by hand"),
        "month": month_label,
    }
    return {key: naming[key.sort](key.value) for key in keys}
