"""Forgetting takes an entry out at once. It can be restored for 30 days, and is then erased."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import OuterRef, Q, Subquery
from django.utils import timezone

from memoryapp.access.audit_chain import record_events
from memoryapp.access.permissions import SCHEDULE, Actor, Right, acting_member, require, say_over_entries
from memoryapp.core.entry_state import EntryState, unopposed
from memoryapp.core.enums import Kind, Status
from memoryapp.core.errors import DreamdeskError, Forbidden
from memoryapp.core.hashed_phrases import MASK, Finder, masked
from memoryapp.db.jobs import lock_store
from memoryapp.editing.by_hand import own_entries, require_unchanged
from memoryapp.editing.commit import commit_version
from memoryapp.entries.summary_masking import ForgottenMentions
from memoryapp.erasure import requests
from memoryapp.erasure.finishing import finish
from memoryapp.erasure.removal import WITHHELD
from memoryapp.models import Closure, EntryRevision, PageRevision, Store, Version
from memoryapp.privacy.blocklist import Cause, block_all, finder, unblock
from memoryapp.privacy.closures import close_for_forgotten, closures_in_force, drop_closures
from memoryapp.privacy.wording import entry_wordings, mentions
from memoryapp.rows.revisions import latest, pages, states, with_states
from memoryapp.serving.export import rewrite_all
from memoryapp.wiki.page_moves import Revised

GRACE = timedelta(days=30)


@dataclass(frozen=True)
class Forgotten:
    entry: EntryState
    version: int
    at: datetime
    by: str
    may_restore: bool

    @property
    def until(self) -> datetime:
        return self.at + GRACE


def forget(store: Store, entry_ids: Collection[int], *, actor: Actor, seen: int | None = None) -> int:
    """Forgets entries in one version, and returns its number. `seen` is the version that the person saw."""
    version = forget_in_rows(store, entry_ids, actor, seen)
    try:
        rewrite_all(store)  # agents read those folders too
    except DreamdeskError as error:
        raise DreamdeskError(f"It is forgotten, but an exported folder still has it. {error}") from None
    return version


@transaction.atomic
def forget_in_rows(store: Store, entry_ids: Collection[int], actor: Actor, seen: int | None = None) -> int:
    """Forgets entries in the database only. The caller brings the exported folders up to date."""
    lock_store(store)
    going = [entry for entry in own_entries(store, entry_ids, actor=actor) if entry.status != Status.FORGOTTEN]
    if not going:
        return store.version
    ids = {entry.id for entry in going}
    require_unchanged(store, ids, seen)
    for pk, wording in entry_wordings(store, ids, spares_others=True).items():
        narrow = wording.narrowed()
        block_all(store, narrow.phrases, Cause.FORGOTTEN, pk, claims=narrow.claims)
    close_for_forgotten(store, ids, actor=actor)

    disputed = states(latest(store).filter(status=Status.CONFLICT).exclude(entry__in=ids))
    settled = unopposed({entry.id: entry for entry in disputed}).values()
    summaries, renamed = _without_mentions(store, going)
    record_events(store, [("entry.forgotten", {"entry": pk}) for pk in sorted(ids)], actor=actor)
    entries = [*(replace(entry, status=Status.FORGOTTEN) for entry in going), *settled, *summaries]
    return commit_version(store, actor=actor, entries=entries, revised_pages=renamed, cause=Version.Cause.FORGET).number


def describe_forgotten(store: Store, entry_ids: Collection[int], *, since: int) -> str:
    """Says what became of entries that a person asked to forget when the store was at version `since`."""
    rows = latest(store).filter(entry__in=entry_ids, status=Status.FORGOTTEN, valid_from__gt=since)
    going, told = list(rows.values_list("entry", flat=True)), []
    if going:
        told.append(f"{_entries_are(going)} forgotten, and can be restored from Forgotten for {GRACE.days} days.")
    if closures_in_force(store).filter(cause=Closure.Cause.FORGOTTEN, cause_id__in=going).exists():
        told.append("The sessions that said so are closed: their summaries and passages are not served until reopened.")
    if earlier := sorted(set(entry_ids).difference(going)):
        told.append(f"{_entries_are(earlier)} forgotten already.")
    return " ".join(told)


def _entries_are(ids: list[int]) -> str:
    return f"Entry {ids[0]} is" if len(ids) == 1 else f"{len(ids)} entries are"


@transaction.atomic
def restore(store: Store, entry_id: int, *, actor: Actor, seen: int | None = None) -> int:
    lock_store(store)
    [entry] = own_entries(store, [entry_id], actor=actor)
    found = next((item for item in _forgotten(store, actor) if item.entry.id == entry_id), None)
    if entry.status != Status.FORGOTTEN:
        raise DreamdeskError(f"Entry {entry_id} is not forgotten, so nothing was restored.")
    if found is None or found.until <= timezone.now():
        raise DreamdeskError(f"Entry {entry_id} can no longer be restored: it is being erased.")
    if not found.may_restore:
        raise Forbidden(f"Entry {entry_id} may be about someone else, so only they or an owner can restore it.")
    require_unchanged(store, [entry_id], seen)
    unblock(store, [Cause.FORGOTTEN], [entry_id])
    drop_closures(store, [Closure.Cause.FORGOTTEN], [entry_id], actor=actor)
    revisions = EntryRevision.objects.filter(store=store)
    before = revisions.filter(entry=entry_id).exclude(status=Status.FORGOTTEN).order_by("valid_from").last()
    entries = [replace(entry, status=Status(before.status) if before else Status.ACTIVE)]
    if entries[0].status == Status.CONFLICT:
        rivals = [rival for rival in states(latest(store).filter(entry=entry.counterpart)) if rival.is_current]
        entries += [replace(rival, status=Status.CONFLICT, counterpart=entry_id) for rival in rivals]
        entries[0] = entries[0] if rivals else replace(entry, status=Status.ACTIVE, counterpart=None)
    summaries, renamed = _with_mentions(store, entry)
    if entry.kind == Kind.SESSION:  # it must not bring back what was forgotten from its session meanwhile
        without = ForgottenMentions(store)
        entries = [without.entry(restored) for restored in entries]
        last_page = PageRevision.objects.filter(store=store, path=entry.page).order_by("-pk").values("pk")[:1]
        renamed |= {page.path: without.page(page) for page in pages(PageRevision.objects.filter(pk__in=last_page))}
    record_events(store, [("entry.restored", {"entry": entry_id})], actor=actor)
    made = commit_version(
        store, actor=actor, entries=entries + summaries, revised_pages=renamed, cause=Version.Cause.RESTORE
    )
    return made.number


def forgotten(store: Store, *, actor: Actor) -> list[Forgotten]:
    """Returns those that the actor forgot, may restore or is the subject of, the newest first."""
    member = acting_member(actor, store)
    return [
        item
        for item in _forgotten(store, actor)
        if not member or item.may_restore or item.by == actor.name or member.is_subject(item.entry)
    ]


def _forgotten(store: Store, actor: Actor) -> list[Forgotten]:
    """Returns those that the actor has a say over, less any that is being erased."""
    require(actor, store, Right.READ)
    # The first of its run of forgotten revisions: the time does not start again if it is revised meanwhile.
    earlier = EntryRevision.objects.filter(entry=OuterRef("entry")).exclude(status=Status.FORGOTTEN)
    being_erased = store.withholdings.filter(cause=WITHHELD).values("entry")
    rows = latest(store).filter(status=Status.FORGOTTEN).exclude(entry__in=being_erased)
    rows = rows.annotate(since=Subquery(earlier.order_by("-valid_from").values("valid_to")[:1]))
    has_say = say_over_entries(actor, store)
    dated = [(row.since or row.valid_from, entry) for row, entry in with_states(rows) if has_say(entry)]  # type: ignore[attr-defined]
    made = {version.number: version for version in store.versions.filter(number__in={number for number, _ in dated})}
    member, found = acting_member(actor, store), []
    for number, entry in dated:
        by = made[number].actor
        found.append(Forgotten(entry, number, made[number].at, by, not member or member.may_restore(entry, by)))
    return sorted(found, key=lambda item: -item.version)


def erase_overdue(store: Store) -> None:
    with transaction.atomic():
        lock_store(store)
        if ids := [item.entry.id for item in forgotten(store, actor=SCHEDULE) if item.until <= timezone.now()]:
            requests.accept(requests.of_entries(store, ids, actor=SCHEDULE, spares_others=True))
    finish(store)


def _summaries_of(store: Store, entries: Iterable[EntryState]) -> list[EntryState]:
    sources = {source for entry in entries if entry.kind != Kind.SESSION for source in entry.sources}
    rows = latest(store).filter(kind=Kind.SESSION, evidence__source__in=sources).exclude(status=Status.FORGOTTEN)
    return states(rows.distinct())


def _masking(store: Store, entries: Iterable[EntryState]) -> list[Finder]:
    texts = (text for entry in entries for text in (entry.text, *(cited.quote for cited in entry.evidence)))
    return [mentions(store, texts), finder(store, [Cause.FORGOTTEN])]


def _mask(text: str, finders: list[Finder]) -> str:
    return masked(text, (span for find in finders for span in find.spans(text)))


def _without_mentions(store: Store, going: list[EntryState]) -> tuple[list[EntryState], Revised]:
    finders, ids = _masking(store, going), {entry.id for entry in going}
    summaries = [summary for summary in _summaries_of(store, going) if summary.id not in ids]
    return _reworded(store, [(summary, summary, store.version) for summary in summaries], finders)


def _with_mentions(store: Store, entry: EntryState) -> tuple[list[EntryState], Revised]:
    """Returns each summary as it was last worded in full, less what is still forgotten."""
    others = states(latest(store).filter(status=Status.FORGOTTEN).exclude(Q(entry=entry.id) | Q(kind=Kind.SESSION)))
    by_forgetting = store.versions.filter(cause__in=(Version.Cause.FORGET, Version.Cause.RESTORE)).values("number")
    wordings = []
    for summary in _summaries_of(store, [entry]):
        full = EntryRevision.objects.filter(entry=summary.id).exclude(valid_from__in=by_forgetting).order_by("-pk")[:1]
        if MASK in summary.text + summary.subject:
            wordings += [(summary, state, row.valid_from) for row, state in with_states(full)]
    sources = {source for summary, *_ in wordings for source in summary.sources}
    return _reworded(
        store, wordings, _masking(store, (other for other in others if sources.intersection(other.sources)))
    )


def _reworded(
    store: Store, wordings: list[tuple[EntryState, EntryState, int]], finders: list[Finder]
) -> tuple[list[EntryState], Revised]:
    """Rewords summaries and their pages. Each comes with the state and version whose words it takes, masked."""
    entries, renamed = [], Revised()
    for summary, worded, version in wordings:
        new = replace(summary, text=_mask(worded.text, finders), subject=_mask(worded.subject, finders))
        if new != summary:
            entries.append(new)
            for page in pages(PageRevision.objects.at(version).filter(store=store, path=summary.page)):
                renamed[page.path] = replace(
                    page, name=_mask(page.name, finders), description=_mask(page.description, finders)
                )
    return entries, renamed
