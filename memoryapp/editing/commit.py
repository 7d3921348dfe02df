"""The one function that changes live memory."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime

from django.db import transaction

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import Actor
from memoryapp.access.seals import resealing
from memoryapp.core.entry_state import EntryState, Page
from memoryapp.core.enums import CURRENT, SHOWN
from memoryapp.db.jobs import Task, lock_store, request_job
from memoryapp.models import EntryRevision, PageRevision, Store, Version
from memoryapp.rows.revisions import content_fields, latest, pages, save_with_evidence, states
from memoryapp.search import invalidation
from memoryapp.wiki.descriptions import losses, redescribed, words_of
from memoryapp.wiki.page_moves import Move, Revised, settle, shown_on

# What `reviewapp.apps` adds to each version, inside its transaction.
AFTER_VERSION: list[Callable[[Store], None]] = []


@transaction.atomic
def commit_version(
    store: Store,
    *,
    actor: Actor,
    entries: Sequence[EntryState] = (),
    new_pages: Sequence[Page] = (),
    change_ids: Sequence[int] = (),
    source_ids: Sequence[int] = (),
    removed: Collection[int] = (),
    revised_pages: Revised | None = None,
    cause: str = Version.Cause.DECISION,
    cause_id: int | None = None,
) -> Version:
    """Makes `entries` the latest state of each, with the version, its audit event and the job that updates Git.

    The `removed` entries leave memory as if they had never been approved. Pages follow their entries, except as
    `revised_pages` says.
    """
    lock_store(store)
    store.version = number = store.version + 1
    store.save(update_fields=["version"])
    entry_ids = [*(entry.id for entry in entries), *removed]
    ending = latest(store).filter(entry__in=entry_ids)
    before = states(ending)
    was_on = {entry.id: shown_on(entry.page, entry.status) for entry in before}
    with resealing(store, store.versions.filter(number=number), ending):
        version = store.versions.create(
            number=number,
            actor=actor.name,
            change_ids=change_ids,
            source_ids=source_ids,
            cause=cause,
            cause_id=cause_id,
        )
        ending.update(valid_to=number)
        revisions = [(_revision(store, entry, version.at), entry) for entry in entries]
        save_with_evidence(EntryRevision, revisions)
    invalidation.index(revisions)

    is_on = {entry.id: shown_on(entry.page, entry.status) for entry in entries}
    moves = [(was_on.get(pk, ""), is_on.get(pk, "")) for pk in entry_ids]
    # A rollback brings back the descriptions that went with its entries.
    lost = {} if cause == Version.Cause.ROLLBACK else losses(before, {entry.id: entry for entry in entries})
    _revise_pages(store, new_pages, moves, revised_pages or {}, lost)
    record_event(store, "version.created", actor=actor, version=number, entries=entry_ids, cause=cause)
    request_job(store, Task.PROJECT)
    for step in AFTER_VERSION:
        step(store)
    return version


def _revise_pages(
    store: Store, new_pages: Sequence[Page], moves: list[Move], fixed: Revised, lost: Mapping[str, list[str]]
) -> None:
    rows = PageRevision.objects.filter(store=store)
    known = {page.path: page for page in pages(rows.filter(valid_to=None))}
    missing = {new for _, new in moves if new and new not in known}
    # An entry that comes back brings its page back.
    earlier = rows.filter(path__in=missing).order_by("pk").values_list("path", "name", "description")
    offered = {page.path: page for page in (*(Page(*fields) for fields in earlier), *reversed(new_pages))}
    left = latest(store).filter(page__in={old for old, new in moves if old != new}, status__in=SHOWN)
    occupied = set(left.order_by().values_list("page", flat=True).distinct())
    revised = {path: page for path, page in offered.items() if path not in known} | settle(
        known, moves, occupied.__contains__
    )
    revised |= fixed

    def kept(path: str) -> Iterable[str]:
        return map(words_of, states(latest(store).filter(page=path, status__in=CURRENT)))

    revised |= redescribed((known | revised).get, new_pages, lost, kept)
    revised = {path: page for path, page in revised.items() if page != known.get(path)}
    if not revised:
        return
    ending = rows.filter(valid_to=None, path__in=revised)
    with resealing(store, ending):
        ending.update(valid_to=store.version)
        PageRevision.objects.bulk_create(
            PageRevision(store=store, valid_from=store.version, **asdict(page)) for page in revised.values() if page
        )


def _revision(store: Store, entry: EntryState, now: datetime) -> EntryRevision:
    return EntryRevision(
        store=store,
        valid_from=store.version,
        status=entry.status,
        superseded_at=entry.superseded_at,
        counterpart_id=entry.counterpart,
        is_pinned=entry.is_pinned,
        confirmed_at=entry.confirmed_at or now,
        **content_fields(entry),
    )
