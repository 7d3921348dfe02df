"""Going back: what a new version would have to do to put earlier states in place, as a preview or for real."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from django.db.models import Count, Q, QuerySet

from memoryapp.access.permissions import Actor
from memoryapp.core.entry_state import EntryState, Page, unopposed
from memoryapp.core.enums import SHOWN, Kind, Status
from memoryapp.editing.commit import commit_version
from memoryapp.entries.summary_masking import ForgottenMentions
from memoryapp.models import EntryRevision, PageRevision, Store, Version
from memoryapp.privacy.blocklist import TURNED_DOWN, blocked_in
from memoryapp.rows.revisions import latest, pages, states
from memoryapp.rows.version_commits import wiki_at
from memoryapp.wiki.page_moves import Revised
from memoryapp.wiki.render import Edits

Wanted = Mapping[int, EntryState | None]  # by entry; None where it should not be in memory


@dataclass
class Plan:
    base: int  # the version that it applies to
    entries: list[EntryState] = field(default_factory=list)
    removed: list[int] = field(default_factory=list)
    pages: Revised = field(default_factory=dict)
    kept_out: list[int] = field(default_factory=list)  # entries that were forgotten or turned down since
    kept: dict[int, str] = field(default_factory=dict)  # why, for each change that is left as it is
    taken_back: list[int] = field(default_factory=list)  # changes whose approvals end
    reinstated: dict[int, int] = field(default_factory=dict)  # by change, the version whose approval of it returns

    @property
    def entry_ids(self) -> list[int]:
        return [*(entry.id for entry in self.entries), *self.removed]

    def __bool__(self) -> bool:
        return bool(self.entries or self.removed or self.pages or self.taken_back or self.reinstated)


def states_at(store: Store, version: int, ids: Collection[int] | QuerySet[EntryRevision, int]) -> dict[int, EntryState]:
    return {state.id: state for state in states(EntryRevision.objects.at(version).filter(store=store, entry__in=ids))}


def pages_at(store: Store, version: int) -> dict[str, Page]:
    return {page.path: page for page in pages(PageRevision.objects.at(version).filter(store=store))}


def difference(store: Store, base: int, other: int) -> Plan:
    """Returns the exact plan that leads from any version to any other."""
    between = (min(base, other) + 1, max(base, other))
    revised = EntryRevision.objects.filter(Q(valid_from__range=between) | Q(valid_to__range=between), store=store)
    old, new = (states_at(store, version, revised.values_list("entry", flat=True)) for version in (base, other))
    old_pages, new_pages = pages_at(store, base), pages_at(store, other)
    paths = sorted(path for path in {*old_pages, *new_pages} if old_pages.get(path) != new_pages.get(path))
    changed = [new[pk] for pk in sorted(new) if new[pk] != old.get(pk)]
    return Plan(base, changed, sorted(old.keys() - new.keys()), {path: new_pages.get(path) for path in paths})


def plan_for(store: Store, wanted: Wanted, wanted_pages: Revised) -> Plan:
    """Plans the way to the wanted states, except that what has been forgotten or turned down since stays out."""
    plan, is_blocked = Plan(store.version), blocked_in(store)
    is_turned_down, without = blocked_in(store, TURNED_DOWN), ForgottenMentions(store)
    now = states_at(store, store.version, list(wanted))
    result: dict[int, EntryState | None] = {}
    for pk, state in sorted(wanted.items()):
        present, state = now.get(pk), state and without.entry(state)
        # A summary is masked rather than kept out, or the rest of its session would be lost to deep recall.
        stays_out = is_turned_down if state and state.kind == Kind.SESSION else is_blocked
        is_forgotten = present is not None and present.status == Status.FORGOTTEN
        if state is None or state.status == Status.FORGOTTEN:
            if not is_forgotten:  # else it stays forgotten, to be restored or erased in its time
                result[pk] = None
        elif is_forgotten or ((present is None or present.text != state.text) and stays_out(state.text)):
            plan.kept_out.append(pk)
        else:
            episodes = {text: source for text, source in state.sourced_episodes.items() if not is_blocked(text)}
            overtaken = tuple(value for value in state.overtaken if not is_blocked(value[0]))
            state = state if len(episodes) == len(state.episodes) else state.with_episodes(episodes)
            result[pk] = replace(state.keeping_keys(lambda key: not is_blocked(key)), overtaken=overtaken)

    disputed = {state.id: state for state in states(latest(store).filter(status=Status.CONFLICT))}
    now |= disputed
    result |= unopposed({**disputed, **result})
    plan.entries = [state for pk, state in sorted(result.items()) if state and state != now.get(pk)]
    plan.removed = [pk for pk, state in result.items() if state is None and pk in now]
    plan.pages = _pages_for(store, plan, now, wanted_pages, without)
    return plan


def edits_of(store: Store, plan: Plan, only: Collection[str] | None = None) -> Edits:
    """Returns the plan's edits to files. `only` keeps to some pages, and leaves the index out."""
    if only is None:
        touched = [*plan.entries, *states_at(store, plan.base, plan.entry_ids).values()]
        wiki = wiki_at(store, plan.base, {*(state.page for state in touched), *plan.pages}, touched)
        return wiki.apply([], plan.entries, plan.removed, plan.pages)
    wiki = wiki_at(store, plan.base, list(only), plan.entries)
    before = wiki.files(only)
    wiki.put([], plan.entries, plan.removed, plan.pages)
    after = wiki.files(only)
    both = {path: (before.get(path, ""), after.get(path, "")) for path in sorted({*before, *after})}
    return {path: texts for path, texts in both.items() if texts[0] != texts[1]}


def commit_plan(
    store: Store, plan: Plan, *, actor: Actor, cause: str, cause_id: int, change_ids: Sequence[int] = ()
) -> Version:
    """Commits a plan as a new version. The caller has held the store's lock since the plan was made."""
    touched = {entry.page for entry in plan.entries}
    touched.update(latest(store).filter(entry__in=plan.entry_ids).values_list("page", flat=True))
    standing = pages_at(store, store.version)
    return commit_version(
        store,
        actor=actor,
        entries=plan.entries,
        removed=plan.removed,
        revised_pages={path: standing.get(path) for path in touched} | plan.pages,  # so that it is as previewed
        change_ids=change_ids,
        cause=cause,
        cause_id=cause_id,
    )


def _pages_for(
    store: Store, plan: Plan, now: Mapping[int, EntryState], wanted: Revised, without: ForgottenMentions
) -> Revised:
    """Returns the pages that the plan revises. A page stands if it has an entry, or says where its entries went."""
    counted = latest(store).filter(status__in=SHOWN).order_by().values_list("page").annotate(Count("pk"))
    shown: dict[str, int] = defaultdict(int, counted)
    leaving = [now[pk] for pk in plan.entry_ids if pk in now]
    for step, group in ((-1, leaving), (1, plan.entries)):
        for state in group:
            shown[state.page] += step * (state.status in SHOWN)
    standing = pages_at(store, plan.base)
    missing = [path for path, count in shown.items() if count and path not in standing]
    earlier = PageRevision.objects.filter(store=store, path__in=missing).order_by("pk")
    known = {row.path: without.page(Page(row.path, row.name, row.description)) for row in earlier} | standing
    known |= {path: without.page(page) for path, page in wanted.items() if page}
    result: Revised = {
        path: replace(page, moved_to="") if shown[path] else page
        for path, page in known.items()
        if shown[path] or (shown[page.moved_to] and wanted.get(path, page))
    }
    return {path: result.get(path) for path in sorted({*standing, *result}) if result.get(path) != standing.get(path)}
