"""What has been taken out of each store, as ids and keyed hashes, so that a restored backup can take it out again."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet

from memoryapp.access import OPERATOR
from memoryapp.audit import record_event
from memoryapp.erasure.requests import Kind, Request, accept, set_going
from memoryapp.errors import DreamdeskError
from memoryapp.forgetting import forget
from memoryapp.holds import holds_in_force, place_hold, release_hold
from memoryapp.identity import agree
from memoryapp.jobs import lock_store
from memoryapp.models import Block, Entry, Source, Store
from memoryapp.revisions import latest
from memoryapp.vocabulary import Status

FORMAT = "dreamdesk-ledger-1"
BLOCK_FIELDS = ("digest", "token_count", "length", "hint", "seal")
RESTORED, ANY_ID = "backup.restored", 2**63 - 1
Json = dict[str, Any]


def ledger() -> Json:
    return {"format": FORMAT, "stores": {_name(store): _ledger_of(store) for store in Store.objects.order_by("pk")}}


@transaction.atomic
def apply_ledger(written: Json) -> int:
    """Returns how many erasures were new here. They are accepted, and `finish` carries them out."""
    known = [(store, written["stores"].get(_name(store))) for store in Store.objects.order_by("pk")]
    if known and not any(own for _, own in known):
        raise DreamdeskError("That ledger is another installation's: it knows none of these stores. Nothing was done.")
    return sum(_apply(store, own) for store, own in known if own)


def stores_missing_from(written: Json) -> list[str]:
    return [store.name for store in Store.objects.order_by("name") if _name(store) not in written["stores"]]


def note_restore(store: Store) -> None:
    """From here on, this installation and the one that was backed up give the same ids to different things."""
    last = {name: getattr(store, name).aggregate(last=Max("pk"))["last"] or 0 for name in ("sources", "entries")}
    record_event(store, RESTORED, actor=OPERATOR, last_source=last["sources"], last_entry=last["entries"])


def _restores(store: Store) -> Json:
    return dict(store.audit_events.filter(action=RESTORED).order_by("number").values_list("hash", "details"))


def _shared_ids(store: Store, own: Json) -> tuple[int, int]:
    """The highest source and entry that are the same here as where the ledger was written."""
    ours = _restores(store)
    theirs = own.get("restores", dict(list(ours.items())[:-1]))  # a ledger of release 0.3 is taken to lack the last
    partings = [details for event, details in (ours | theirs).items() if (event in ours) != (event in theirs)]
    source, entry = (
        min((each.get(name, ANY_ID) for each in partings), default=ANY_ID) for name in ("last_source", "last_entry")
    )
    return source, entry


def _name(store: Store) -> str:
    """By its key, without which the hashes mean nothing."""
    return store.digest("ledger")


def _ledger_of(store: Store) -> Json:
    blocks = store.blocks.filter(cause=Block.Cause.ERASED)
    incognito = Source.objects.published().filter(store=store, is_incognito=True).prefetch_related("places")
    return {
        "restores": _restores(store),
        "erasures": [
            {"at": each.requested_at.isoformat(), "kind": each.kind, "entries": each.entry_ids}
            | {"sources": each.source_ids, "blocks": list(blocks.filter(cause_id=each.pk).values(*BLOCK_FIELDS))}
            | {"skipped": each.skipped_ids}
            for each in store.erasures.order_by("pk")
        ],
        "incognito": [
            {"format": each.format, "identity": each.identity, "opening": each.opening}
            | {"places": [place.digest for place in each.places.all()]}
            for each in incognito
        ],
        "forgotten": list(latest(store).filter(status=Status.FORGOTTEN).values_list("entry", flat=True)),
        "blocks": list(store.blocks.exclude(cause=Block.Cause.ERASED).values("cause", "cause_id", *BLOCK_FIELDS)),
        "holds": [
            {"at": each.placed_at.isoformat(), "source": each.source_id, "is_released": bool(each.released_at)}
            for each in store.holds.order_by("pk")
        ],
    }


def _apply(store: Store, own: Json) -> int:
    lock_store(store)
    last_source, last_entry = _shared_ids(store, own)
    sources, entries = store.sources.filter(pk__lte=last_source), store.entries.filter(pk__lte=last_entry)
    for hold in own["holds"]:  # first, since a hold outranks an erasure
        _apply_hold(store, hold, sources)
    forgotten = latest(store).filter(entry__in=own["forgotten"], entry__lte=last_entry)
    forget(store, list(forgotten.values_list("entry", flat=True)), actor=OPERATOR)
    # What was turned down or forgotten later. Its id may yet be given to something else, so it is kept negative.
    present = set(store.blocks.values_list("cause", "digest"))
    Block.objects.bulk_create(
        Block(store=store, cause=each["cause"], cause_id=-abs(each["cause_id"]), **{n: each[n] for n in BLOCK_FIELDS})
        for each in own.get("blocks", ())
        if (each["cause"], each["digest"]) not in present
    )
    known = set(store.erasures.values_list("requested_at", flat=True))
    before = store.erasures.count()
    new = [each for each in own["erasures"] if datetime.fromisoformat(each["at"]) not in known]
    for each in new:
        _accept(store, each, sources, entries)
    _exclude_resent(store, own["incognito"], store.sources.filter(pk__gt=last_source, is_incognito=False))
    excluded = [*store.sources.filter(is_incognito=True).values_list("identity", "opening")]
    for each in own["incognito"]:
        if (each["identity"], each["opening"]) not in excluded:
            hashes = {name: each[name] for name in ("format", "identity", "opening")}
            source = store.sources.create(external_id=each["identity"], is_incognito=True, is_published=True, **hashes)
            for digest in each["places"]:
                source.places.create(digest=digest)
    added = store.erasures.count() - before
    record_event(store, "ledger.applied", actor=OPERATOR, erasures=added)
    return added


def _apply_hold(store: Store, written: Json, sources: QuerySet[Source]) -> None:
    placed_at, source = datetime.fromisoformat(written["at"]), written["source"]
    if written["is_released"]:
        for hold in holds_in_force(store).filter(placed_at=placed_at):
            release_hold(store, hold.pk, actor=OPERATOR)
    elif not store.holds.filter(placed_at=placed_at).exists() and (not source or sources.filter(pk=source)):
        hold = place_hold(store, source, actor=OPERATOR, reason="Placed after the backup was made.")
        store.holds.filter(pk=hold.pk).update(placed_at=placed_at)


def _exclude_resent(store: Store, incognito: list[Json], stored_since: QuerySet[Source]) -> None:
    """Sessions that came again between a restore and its ledger, under new ids."""
    openings = defaultdict(list)
    for each in incognito:
        openings[each["identity"]].append(each["opening"])
    for pk, identity, opening in list(stored_since.filter(is_published=True).values_list("pk", "identity", "opening")):
        if any(agree(opening, other) for other in openings[identity]):
            accept(Request(store, OPERATOR, Kind.EXCLUSION, source_ids=[pk]))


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
