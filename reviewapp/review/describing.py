"""Page descriptions in review: a reviewer's own, and keeping out one that has the words of a claim that was lost.

A model describes a page with all of its claims in view, so a description can echo any of them.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from django.db.models import Q

from memoryapp.access.permissions import Actor
from memoryapp.core.entry_state import EntryState, Page
from memoryapp.core.enums import CURRENT, Status
from memoryapp.core.errors import DreamdeskError
from memoryapp.editing.commit import commit_version
from memoryapp.models import EntryRevision, PageRevision, Store, Version
from memoryapp.privacy.blocklist import blocked_in
from memoryapp.privacy.typed_text import clean
from memoryapp.rows.revisions import latest, pages, states
from memoryapp.wiki.descriptions import DESCRIBED, LONGEST_DESCRIPTION, description_of, echoes, words_of
from memoryapp.wiki.page_moves import Revised
from reviewapp.changes.operations import CLAIMING
from reviewapp.models import Change


def undescribed(store: Store, changes: Iterable[Change]) -> dict[int, bool]:
    """Maps each change that could give its page a description to whether that page is new."""
    claiming = [change for change in changes if change.op in CLAIMING and change.page.startswith(DESCRIBED)]
    standing = {page.path: page for page in _standing(store, {change.page for change in claiming})}
    return {
        change.pk: change.page not in standing
        for change in claiming
        # One that retires an entry brings a description in case the page's own goes with that.
        if change.page not in standing or not description_of(standing[change.page]) or _replaces_one(change)
    }


def offers_of(store: Store, proposals: Sequence[tuple[Change, EntryState]]) -> dict[int, tuple[bool, str]]:
    """For each change that could describe its page: whether the page is new, and the description that it would get."""
    is_new = undescribed(store, [change for change, _ in proposals])
    offering = [pair for pair in proposals if pair[0].pk in is_new]
    offered = without_echoes(store, [change.proposed_page for change, _ in offering], [entry for _, entry in offering])
    pairs = zip(offering, offered, strict=True)
    return {change.pk: (is_new[change.pk], description_of(page)) for (change, _), page in pairs}


def checked_description(store: Store, change: Change, description: str) -> str:
    """Returns a reviewer's description as it would be stored, or refuses it. An empty one drops the proposed one."""
    if (description := clean(store, description)) and change.pk not in undescribed(store, [change]):
        raise DreamdeskError(f"Change {change.pk} does not describe a page, so it takes no description.")
    if len(description) > LONGEST_DESCRIPTION:
        raise DreamdeskError(f"The description has {len(description)} characters. Shorten it to {LONGEST_DESCRIPTION}.")
    if description not in ("", change.page_description) and blocked_in(store)(description):
        raise DreamdeskError("That description was rejected, forgotten or erased. Put it another way.")
    return description


def without_echoes(store: Store, listed: Sequence[Page], coming: Collection[EntryState] = ()) -> list[Page]:
    """Drops each description that echoes a rejected, reworded or forgotten claim. `coming` is about to be in memory."""
    described = {page for page in listed if page.path.startswith(DESCRIBED) and description_of(page)}
    if not described:
        return list(listed)
    paths = {page.path for page in described}
    staying = [entry for entry in (*states(latest(store).filter(page__in=paths)), *coming) if entry.is_current]
    # A claim can have gone to another page than the one that was described for its subject.
    near = Q(page__in=paths) | Q(subject__in={entry.subject for entry in staying if entry.page in paths} - {""})
    turned_down = store.changes.filter(near, Q(state=Change.State.REJECTED) | ~Q(edited_text=""), op__in=CLAIMING)
    lost = [*states(turned_down), *states(latest(store).filter(near, status=Status.FORGOTTEN))]

    def is_echo(page: Page) -> bool:
        own = [entry for entry in staying if entry.page == page.path]
        subjects = {entry.subject for entry in own} - {""}
        theirs = (entry for entry in lost if entry.page == page.path or entry.subject in subjects)
        return echoes(page, map(words_of, theirs), map(words_of, own))

    return [replace(page, description="") if page in described and is_echo(page) else page for page in listed]


def revised_without_echoes(store: Store, revised: Revised, coming: Collection[EntryState]) -> Revised:
    listed = [page for page in revised.values() if page]
    return revised | {page.path: page for page in without_echoes(store, listed, coming)}


def lapsing(store: Store, turned_down: Sequence[Change], coming: Collection[EntryState] = ()) -> Revised:
    """Returns the pages in memory that lose their description, now that these changes are rejected or reworded."""
    claims = [change for change in turned_down if change.op in CLAIMING]
    subjects = {change.subject for change in claims} - {""}
    alike = EntryRevision.objects.filter(store=store, valid_to=None, status__in=CURRENT, subject__in=subjects)
    before = _standing(store, {*(change.page for change in claims), *alike.values_list("page", flat=True)})
    return {new.path: new for old, new in zip(before, without_echoes(store, before, coming), strict=True) if new != old}


def drop_echoes(store: Store, rejected: Sequence[Change], *, actor: Actor) -> None:
    if revised := lapsing(store, rejected):
        commit_version(store, actor=actor, revised_pages=revised, cause=Version.Cause.EDIT)


def _replaces_one(change: Change) -> bool:
    return bool(change.target_id and description_of(change.proposed_page))


def _standing(store: Store, paths: Collection[str]) -> list[Page]:
    return pages(PageRevision.objects.filter(store=store, valid_to=None, path__in=paths))
