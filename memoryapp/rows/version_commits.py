"""The wiki as of any version, and the commits that lead from one version to the next."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from django.db.models import Q

from memoryapp.core.entry_state import EntryState, Page
from memoryapp.core.enums import CURRENT
from memoryapp.models import EntryRevision, PageRevision, Store, Version
from memoryapp.rows.revision_sql import states_by_row
from memoryapp.rows.revisions import pages
from memoryapp.wiki.page_moves import Revised
from memoryapp.wiki.render import Wiki
from memoryapp.wiki.repository import Commit

Load = Callable[[Store, Sequence[int]], dict[int, EntryState]]


def as_stored(store: Store, revision_ids: Sequence[int]) -> dict[int, EntryState]:
    return states_by_row(EntryRevision, revision_ids)


def wiki_at(
    store: Store,
    version: int,
    only: Collection[str] | None = None,
    coming: Iterable[EntryState] = (),
    *,
    as_of_0_4: bool = False,
    load: Load = as_stored,
) -> Wiki:
    """Loads the wiki as of a version.

    `only` names the pages that will be rendered, to spare loading the rest. `coming` is what will be put in it.
    """
    rows = EntryRevision.objects.at(version).filter(store=store)
    listed = pages(PageRevision.objects.at(version).filter(store=store))
    ids = rows.values_list("pk", flat=True)
    if only is None:
        return Wiki(listed, load(store, list(ids)).values(), as_of_0_4=as_of_0_4)
    coming = list(coming)
    # A link shows its other end's page, so a page that links to a changing entry changes with it.
    changing = {entry.id for entry in coming}
    links = rows.exclude(links=[]).values_list("page", "links") if changing else ()
    linking = {page for page, ends in links if any(entry in changing for _, entry in ends)}
    entries = load(store, list(ids.filter(page__in={*only, *linking}))).values()
    linked = {link.entry for entry in (*entries, *coming) for link in entry.links}
    places = dict(rows.filter(entry__in=linked, status__in=CURRENT).values_list("entry", "page"))
    return Wiki(listed, entries, places, as_of_0_4=as_of_0_4)


def main_commits(store: Store, versions: Sequence[Version], load: Load = as_stored) -> Iterator[Commit]:
    """Yields a commit for each of these consecutive versions. If those before were pruned, the first has all."""
    return (commit for commit, _ in replay(store, versions, load))


def replay(
    store: Store, versions: Sequence[Version], load: Load = as_stored, *, as_of_0_4: bool = False
) -> Iterator[tuple[Commit, Wiki]]:
    """Yields each commit beside the wiki as it then stands, which is whole if the versions begin with the oldest."""
    first, last = versions[0].number, versions[-1].number
    within = Q(valid_from__range=(first, last)) | Q(valid_to__range=(first, last))
    rows = EntryRevision.objects.filter(within, store=store).order_by("pk")
    spans = {pk: span for pk, *span in rows.values_list("pk", "valid_from", "valid_to")}
    entries, ended = defaultdict(list), defaultdict(list)
    found = load(store, list(spans))
    for pk, state in found.items():
        entries[spans[pk][0]].append(state)
        ended[spans[pk][1]].append(state)
    revised: dict[int | None, Revised] = defaultdict(dict)
    for row in PageRevision.objects.filter(within, store=store).order_by("valid_from"):
        revised[row.valid_from][row.path] = Page(row.path, row.name, row.description, row.moved_to)
        revised[row.valid_to][row.path] = None

    paths = {state.page for state in found.values()}.union(*(revised[version.number] for version in versions))
    is_root = store.versions.filter(number=first - 1, is_pruned=True).exists()
    only = None if is_root else paths
    wiki = wiki_at(store, first - 1, only, found.values(), as_of_0_4=as_of_0_4, load=load)
    for version in versions:
        trailers = [("Change", change) for change in version.change_ids]
        trailers += [("Source", source) for source in version.source_ids]
        is_approval = version.change_ids and version.cause == Version.Cause.DECISION
        trailers.append(("Approved-by" if is_approval else "Made-by", version.actor))
        if version.cause != Version.Cause.DECISION:
            trailers.append(("Cause", f"{version.cause} {version.cause_id or ''}".strip()))
        number = version.number
        removed = {state.id for state in ended[number]} - {state.id for state in entries[number]}
        edits = wiki.apply([], entries[number], removed, revised[number])
        if is_root and number == first:
            edits = {path: ("", text) for path, text in wiki.files().items()}
        yield Commit(f"Version {number}", trailers, version.at, edits), wiki


def root_commit(store: Store, number: int, load: Load = as_stored) -> Commit:
    """Returns a commit of a whole version, without those that led to it."""
    files = wiki_at(store, number, load=load).files()
    return Commit(f"Version {number}", [], store.versions.get(number=number).at, {p: ("", t) for p, t in files.items()})
