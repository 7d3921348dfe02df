"""Takes out of a restored store again what its part of a ledger lists."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from memoryapp.access import OPERATOR
from memoryapp.audit import record_event
from memoryapp.blocks import fingerprint
from memoryapp.erasure.requests import Kind, Request, accept, set_going
from memoryapp.forgetting import forget_in_rows
from memoryapp.forks import stored_line
from memoryapp.holds import holds_in_force, place_hold, release_hold
from memoryapp.identity import agree
from memoryapp.jobs import lock_store
from memoryapp.models import Block, Entry, Source, Store
from memoryapp.revisions import latest
from memoryapp.vocabulary import CURRENT

BLOCK_FIELDS = ("digest", "token_count", "length", "hint", "seal")
Json = dict[str, Any]


def reapply(store: Store, own: Json, last_source: int, last_entry: int) -> int:
    """Returns how many erasures were new. Above the last ids, the ledger's mean other things than this store's."""
    lock_store(store)
    sources, entries = store.sources.filter(pk__lte=last_source), store.entries.filter(pk__lte=last_entry)
    for hold in own["holds"]:  # first, since a hold outranks an erasure
        _apply_hold(store, hold, sources)
    _forget_and_block(store, own, last_entry)
    known, before = set(store.erasures.values_list("requested_at", flat=True)), store.erasures.count()
    for each in own["erasures"]:
        if datetime.fromisoformat(each["at"]) not in known:
            _accept(store, each, sources, entries)
    _exclude_resent(store, own["incognito"], store.sources.filter(pk__gt=last_source, is_incognito=False))
    _note_incognito(store, own["incognito"])
    added = store.erasures.count() - before
    record_event(store, "ledger.applied", actor=OPERATOR, erasures=added)
    return added


def current_claims(store: Store) -> dict[int, str]:
    """Each current entry's fingerprint."""
    rows = latest(store).filter(status__in=CURRENT).values_list("entry", "text")
    return {pk: fingerprint(store, text) for pk, text in rows}


def _forget_and_block(store: Store, own: Json, last_entry: int) -> None:
    """An entry may also be one whose approval was undone and rejected, or one that was dreamt again since."""
    blocks, present = own.get("blocks", ()), set(store.blocks.values_list("cause", "digest"))
    unwanted = {each["digest"] for each in blocks if (each["cause"], each["digest"]) not in present}
    unwanted -= set(own.get("still_served", unwanted))  # a ledger of release 0.3 does not say
    named = latest(store).filter(entry__in=own["forgotten"], entry__lte=last_entry).values_list("entry", flat=True)
    alike = [pk for pk, digest in current_claims(store).items() if digest in unwanted] if unwanted else []
    forget_in_rows(store, [*named, *alike], OPERATOR)
    # A cause's id may yet be given to something else, so it is kept negative.
    present = set(store.blocks.values_list("cause", "digest"))
    Block.objects.bulk_create(
        Block(store=store, cause=each["cause"], cause_id=-abs(each["cause_id"]), **{n: each[n] for n in BLOCK_FIELDS})
        for each in blocks
        if (each["cause"], each["digest"]) not in present
    )


def _note_incognito(store: Store, incognito: list[Json]) -> None:
    excluded = [*store.sources.filter(is_incognito=True).values_list("identity", "opening")]
    for each in incognito:
        if (each["identity"], each["opening"]) not in excluded:
            hashes = {name: each[name] for name in ("format", "identity", "opening")}
            source = store.sources.create(external_id=each["identity"], is_incognito=True, is_published=True, **hashes)
            for digest in each["places"]:
                source.places.create(digest=digest)


def _apply_hold(store: Store, written: Json, sources: QuerySet[Source]) -> None:
    placed_at, source = datetime.fromisoformat(written["at"]), written["source"]
    if written["is_released"]:
        for hold in holds_in_force(store).filter(placed_at=placed_at):
            release_hold(store, hold.pk, actor=OPERATOR)
    elif not store.holds.filter(placed_at=placed_at).exists() and (not source or sources.filter(pk=source)):
        hold = place_hold(store, source, actor=OPERATOR, reason="Placed after the backup was made.")
        store.holds.filter(pk=hold.pk).update(placed_at=placed_at)


def _exclude_resent(store: Store, incognito: list[Json], stored_since: QuerySet[Source]) -> None:
    """Sessions, forks and documents that came again between a restore and its ledger, under new ids."""
    openings, places = defaultdict(list), {digest for each in incognito for digest in each["places"]}
    for each in incognito:
        openings[each["identity"]].append(each["opening"])
    for source in list(stored_since.filter(is_published=True).prefetch_related("places")):
        is_same = any(agree(source.opening, other) for other in openings[source.identity])
        if is_same or not places.isdisjoint([stored_line(source), *(each.digest for each in source.places.all())]):
            accept(Request(store, OPERATOR, Kind.EXCLUSION, source_ids=[source.pk]))


def _accept(store: Store, written: Json, sources: QuerySet[Source], entries: QuerySet[Entry]) -> None:
    """What came after the backup is not here to be erased, but its words are blocked all the same."""
    erasure = store.erasures.create(
        kind=written["kind"],
        actor_kind=OPERATOR.kind,
        requested_at=datetime.fromisoformat(written["at"]),
        entry_ids=sorted(entries.filter(pk__in=written["entries"]).values_list("pk", flat=True)),
        source_ids=sorted(sources.filter(pk__in=written["sources"]).values_list("pk", flat=True)),
        skipped_ids=sorted(sources.filter(pk__in=written.get("skipped", [])).values_list("pk", flat=True)),
    )
    cause = {"store": store, "cause": Block.Cause.ERASED, "cause_id": erasure.pk}
    Block.objects.bulk_create(
        Block(**cause, **{name: each[name] for name in BLOCK_FIELDS}) for each in written["blocks"]
    )
    set_going(erasure, OPERATOR)
