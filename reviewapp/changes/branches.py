"""A dream's changes as edits to the wiki, one after another. Git and the console both show these."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from django.db.models import Q, QuerySet

from memoryapp.core.entry_state import EntryState, Page
from memoryapp.core.enums import Status
from memoryapp.models import EntryRevision
from memoryapp.rows.revisions import states, with_states
from memoryapp.rows.version_commits import Load, as_stored, wiki_at
from memoryapp.wiki.render import INDEX, Edits, Wiki, edits_between
from memoryapp.wiki.repository import Commit
from reviewapp.changes.operations import Op, effect
from reviewapp.changes.queries import concerned
from reviewapp.models import Change, Dream

Glance = tuple[int, Page, int, int | None]  # a change's id and page, the entry that it adds and any that it retires
Proposals = Sequence[tuple[Change, EntryState]]
# Git stores the whole index for each new line, so a first import would grow with the square of its size.
# The changes past so many leave the index to the branch's last commit.
MOST_INDEXED = 1000
RESHAPING = (Op.MERGE, Op.MOVE, Op.EXPIRE)  # what these do to the index depends on all that is on their pages


def steps(dream: Dream, only: Collection[int] | None = None) -> Iterator[tuple[Change, EntryState, Edits]]:
    """Yields each change as it was proposed, with its edits; `only` keeps to some changes' ids.

    Only the earlier changes to the same pages are then loaded and replayed; the others are just glanced at.
    """
    wiki, changes, glances = _loaded(dream, only)
    for change, proposed in changes:
        while glances and glances[-1][0] < change.pk:
            wiki.glance(*glances.pop()[1:])
        entries = effect(change.op, proposed, change.target_id, wiki.entries)
        pages = [change.proposed_page] if entries else []
        if only is None or change.pk in only:
            yield change, proposed, wiki.apply(pages, entries)
        else:
            wiki.put(pages, entries)


def edits_for(changes: Iterable[Change]) -> dict[int, Edits]:
    """Returns each change's edits to the wiki, by its id."""
    ids: dict[int, set[int]] = defaultdict(set)
    for change in changes:
        ids[change.dream_id].add(change.pk)
    dreams = Dream.objects.filter(pk__in=ids).select_related("store")
    return {change.pk: edits for dream in dreams for change, _, edits in steps(dream, ids[dream.pk])}


def branch_commits(dream: Dream, load: Load) -> Iterator[Commit]:
    wiki, changes, _ = _loaded(dream, None, load)
    return commits_onto(wiki, dream, changes)


def commits_onto(wiki: Wiki, dream: Dream, changes: Proposals) -> Iterator[Commit]:
    """Applies the changes to the wiki as it goes."""
    index: dict[str, str] = {}
    for number, (change, proposed) in enumerate(changes):
        if number == MOST_INDEXED:
            index = wiki.files([INDEX])
        entries = effect(change.op, proposed, change.target_id, wiki.entries)
        edits = wiki.apply([change.proposed_page] if entries else [], entries, with_index=number < MOST_INDEXED)
        if MOST_INDEXED <= number == len(changes) - 1:
            edits |= edits_between(index, wiki.files([INDEX]))
        yield commit_of(dream, change, proposed, edits)


def commit_of(dream: Dream, change: Change, proposed: EntryState, edits: Edits) -> Commit:
    trailers = [("Change", change.pk), ("Dream", dream.pk), *(("Source", source) for source in proposed.sources)]
    subject = f"Change {change.pk}: {change.op} {change.kind}"
    return Commit(subject, trailers, change.proposed_at or dream.finished_at or dream.started_at, edits)


def _loaded(dream: Dream, only: Collection[int] | None, load: Load = as_stored) -> tuple[Wiki, Proposals, list[Glance]]:
    rows = dream.changes.order_by("pk")
    glances: list[Glance] = []
    base = EntryRevision.objects.at(dream.base_version or 0).filter(store=dream.store)
    if only is not None:
        rows, glances = _bearing_on(rows.filter(pk__lte=max(only)), only, base)
    changes = with_states(rows)
    sides = Q(entry__in=rows.values("target")) | Q(counterpart__in=rows.values("target"))
    if only is None or base.filter(sides, status=Status.CONFLICT).exists():
        standing = states(base.filter(concerned(rows)))
    else:
        standing = states(base.filter(concerned(rows)).exclude(~sides, status=Status.CONFLICT))
    paths = {*(change.page for change, _ in changes), *(entry.page for entry in standing)}
    coming = [*(proposed for _, proposed in changes), *standing]
    return wiki_at(dream.store, dream.base_version or 0, paths, coming, load=load), changes, glances


def _bearing_on(
    rows: QuerySet[Change], only: Collection[int], base: QuerySet[EntryRevision]
) -> tuple[QuerySet[Change], list[Glance]]:
    """Finds the changes that must be replayed for these, and the last first, what the others add and retire."""
    outline = list(rows.values_list("pk", "op", "entry", "target", "page", "page_name", "page_description"))
    changing = {pk for row in outline if row[0] in only for pk in row[2:4] if pk}
    replayed = [row for row in outline if row[0] in only or row[1] in RESHAPING]
    paths = {row[4] for row in replayed}
    paths.update(base.filter(entry__in=[row[3] for row in replayed if row[3]]).values_list("page", flat=True))
    if any(row[1] == Op.MERGE for row in replayed):
        changing.update(base.filter(page__in=paths).values_list("entry", flat=True))
        changing.update(row[2] for row in outline if row[4] in paths)
    # A link shows its other end's page, so a page that links to a changing entry changes with it.
    for linking in (rows, base):
        ends = linking.exclude(links=[]).values_list("page", "links")
        paths.update(page for page, links in ends if any(entry in changing for _, entry in links))
    glances = [
        (pk, Page(path, name, about), entry, target if op == Op.SUPERSEDE else None)
        for pk, op, entry, target, path, name, about in reversed(outline)
        if path not in paths
    ]
    return rows.filter(page__in=paths), glances
