"""What a reviewer's token may list and decide: only what lies within its profile."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import QuerySet

from memoryapp.core.enums import Kind, Status
from memoryapp.core.errors import NotFound
from memoryapp.models import Source, Store
from memoryapp.rows.revisions import latest
from memoryapp.serving.visibility import EVERYTHING, Scope
from reviewapp.changes.operations import Op
from reviewapp.models import Change
from reviewapp.review.retiring import displaced_rows


def changes_within(store: Store, scope: Scope, changes: QuerySet[Change]) -> list[int]:
    """Returns, in order, the ids of the changes that the scope admits along with every entry that they touch."""
    if scope == EVERYTHING:
        return list(changes.values_list("pk", flat=True))
    hidden, disputed_outside, shared_pages = _entries_outside(store, scope)
    behind = displaced_rows(store, changes.order_by()).values_list("replaced_by", "project", "kind", "page")
    displacing_outside = {pk for pk, *place in behind if not scope.admits(*place)}
    rows = changes.values_list("pk", "op", "entry", "target", "rival", "project", "kind", "page")
    return [
        pk
        for pk, op, entry, target, rival, *place in rows
        if scope.admits(*place)
        and hidden.isdisjoint((entry, target, rival))
        and pk not in displacing_outside
        and not (op in (Op.SUPERSEDE, Op.CONFLICT) and target in disputed_outside)
        and not (op == Op.MERGE and target in shared_pages)
    ]


def require_within(store: Store, scope: Scope, change_ids: Sequence[int]) -> None:
    """Refuses a change outside the scope, just as one that does not exist."""
    admitted = changes_within(store, scope, store.changes.filter(pk__in=change_ids))
    if missing := sorted(set(change_ids).difference(admitted)):
        raise NotFound(f"{store.name} has no change {missing[0]}, so nothing was decided. `GET changes` lists them.")


def sources_within(scope: Scope, sources: QuerySet[Source]) -> list[int]:
    """Returns, in order, the ids of the sources whose summaries the scope would admit."""
    if scope == EVERYTHING:
        return list(sources.values_list("pk", flat=True))
    # An incognito source has lost its project, so nothing shows that it belongs to this scope.
    rows = sources.filter(is_incognito=False).values_list("pk", "project", "started_at", "ingested_at")
    return [
        pk
        for pk, project, started_at, ingested_at in rows
        if scope.admits(project, Kind.SESSION, f"sessions/{started_at or ingested_at:%Y-%m}/{pk}.md")
    ]


def _entries_outside(store: Store, scope: Scope) -> tuple[set[int], set[int], set[int]]:
    """Returns the entries outside the scope, those in a dispute with one, and those on a page with one."""
    columns = ("entry", "project", "kind", "page")
    stored = list(latest(store).values_list("status", "counterpart", *columns))
    proposed = store.changes.filter(state=Change.State.PENDING).exclude(entry__in=latest(store).values("entry"))
    hidden = {entry for entry, *place in proposed.values_list(*columns) if not scope.admits(*place)}
    hidden |= {entry for _, _, entry, *place in stored if not scope.admits(*place)}

    on_page, sides = defaultdict[str, set[int]](set), defaultdict[int, set[int]](set)
    for status, counterpart, entry, _, _, page in stored:
        on_page[page].add(entry)
        if status == Status.CONFLICT and counterpart:
            sides[counterpart] |= {entry, counterpart}
    disputed = {entry for group in sides.values() if not hidden.isdisjoint(group) for entry in group}
    sharing = {entry for group in on_page.values() if not hidden.isdisjoint(group) for entry in group}
    return hidden, disputed, sharing
