"""Lists for a ledger what was taken out of a store, and takes that out of a restored one again."""

from collections import defaultdict
from datetime import datetime

from memoryapp.access.permissions import OPERATOR
from memoryapp.core.enums import CURRENT, Status
from memoryapp.erasure.forget import forget_in_rows
from memoryapp.erasure.requests import Kind, Request, accept, start_erasure
from memoryapp.ledger.base import RESTORED, Json, Restored
from memoryapp.models import Block, Erasure, RareName, Store
from memoryapp.privacy.blocklist import BLOCK_FIELDS, fingerprint
from memoryapp.privacy.legal_holds import holds_in_force, is_held, release_hold
from memoryapp.privacy.text_registry import tables
from memoryapp.rows.revisions import latest
from memoryapp.sources import awaited, gaps
from memoryapp.sources.forks import stored_line
from memoryapp.sources.identity import agree

SOURCE_FIELDS = ("format", "identity", "opening", "traits")
NAME_FIELDS = ("length", "hint", "seal", "is_taken")


def taken_out(store: Store) -> Json:
    """Returns the erasures, exclusions, blocks and holds, as ids and keyed hashes."""
    incognito = store.sources.published().filter(is_incognito=True).prefetch_related("places")
    blocked = set(store.blocks.values_list("digest", flat=True))
    return {
        "erasures": [_write_erasure(erasure) for erasure in store.erasures.order_by("pk")],
        "incognito": [
            {name: getattr(source, name) for name in SOURCE_FIELDS}
            | {"places": [place.digest for place in source.places.all()]}
            for source in incognito
        ],
        "gaps": gaps.for_ledger(store),
        "forgotten": list(latest(store).filter(status=Status.FORGOTTEN).values_list("entry", flat=True)),
        "blocks": list(store.blocks.exclude(cause=Block.Cause.ERASED).values("cause", "cause_id", *BLOCK_FIELDS)),
        # Approved before the same words were turned down elsewhere, or written by an owner.
        "still_served": sorted(blocked.intersection(_current_claims(store).values())) if blocked else [],
        "holds": _write_holds(store),
    }


def reapply(restored: Restored, own: Json) -> int:
    """Takes out again what the ledger lists, and returns how many erasures were new. The caller holds the lock."""
    store = restored.store
    for hold in own["holds"]:  # first, since a hold outranks an erasure
        _apply_hold(restored, hold)
    awaited.welcome(store, restored.later_sources.values_list("pk", flat=True))
    _forget_and_block(restored, own)
    known, before = set(store.erasures.values_list("requested_at", flat=True)), store.erasures.count()
    for erasure in own["erasures"]:
        if datetime.fromisoformat(erasure["at"]) not in known:
            _accept(restored, erasure)
    _exclude_resent(restored, own["incognito"])
    _note_incognito(store, own["incognito"])
    gaps.reapply(store, own.get("gaps", []))
    return store.erasures.count() - before


def _write_erasure(erasure: Erasure) -> Json:
    blocks = erasure.store.blocks.filter(cause=Block.Cause.ERASED, cause_id=erasure.pk).values(*BLOCK_FIELDS)
    return {
        "at": erasure.requested_at.isoformat(),
        "kind": erasure.kind,
        "entries": erasure.entry_ids,
        "sources": erasure.source_ids,
        "skipped": erasure.skipped_ids,
        "forks": erasure.fork_turns,
        "blocks": [*blocks, *erasure.lifted_blocks.values_list("hashes", flat=True)],
        "names": list(erasure.rare_names.values(*NAME_FIELDS)),
    }


def _write_holds(store: Store) -> list[Json]:
    placed = [
        {"at": hold.placed_at.isoformat(), "source": hold.source_id, "is_released": bool(hold.released_at)}
        | {"hashes": hold.source and awaited.hashes_of(hold.source)}
        for hold in store.holds.select_related("source").order_by("pk")
    ]
    return placed + [
        {"at": hold.placed_at.isoformat(), "source": -1, "is_released": False, "hashes": hold.hashes}
        for hold in store.awaited_holds.order_by("pk")
    ]


def _current_claims(store: Store) -> dict[int, str]:
    """Returns each current entry's fingerprint."""
    rows = latest(store).filter(status__in=CURRENT).values_list("entry", "text")
    return {pk: fingerprint(store, text) for pk, text in rows}


def _forget_and_block(restored: Restored, own: Json) -> None:
    """Restores the ledger's blocks, and forgets the entries that it names or that newly match one.

    Such an entry's approval may have been undone and rejected, or it may have been dreamt again since.
    """
    store = restored.store
    blocks, present = own.get("blocks", ()), set(store.blocks.values_list("cause", "digest"))
    unwanted = {block["digest"] for block in blocks if (block["cause"], block["digest"]) not in present}
    unwanted -= set(own.get("still_served", unwanted))  # a ledger of release 0.3 does not say
    named = latest(store).filter(entry__in=own["forgotten"], entry__lte=restored.last_entry)
    alike = [pk for pk, digest in _current_claims(store).items() if digest in unwanted] if unwanted else []
    forget_in_rows(store, [*named.values_list("entry", flat=True), *alike], OPERATOR)
    # A cause's id may yet be given to something else, so it is kept negative.
    standing = set(store.blocks.values_list("cause", "digest", "symbols"))
    Block.objects.bulk_create(
        _block(store, block, block["cause"], -abs(block["cause_id"]))
        for block in blocks
        if (block["cause"], block["digest"], block.get("symbols", "")) not in standing
    )


def _block(store: Store, written: Json, cause: str, cause_id: int) -> Block:
    hashes = {name: written[name] for name in BLOCK_FIELDS if name in written}  # an older ledger has fewer
    return Block(store=store, cause=cause, cause_id=cause_id, **hashes)


def _note_incognito(store: Store, incognito: list[Json]) -> None:
    excluded = store.sources.filter(is_incognito=True).values_list("identity", "opening")
    known = {(identity, *opening) for identity, opening in excluded}
    for written in incognito:
        if (written["identity"], *written["opening"]) not in known:
            hashes = {name: written[name] for name in SOURCE_FIELDS if name in written}
            source = store.sources.create(
                external_id=written["identity"], is_incognito=True, is_published=True, **hashes
            )
            for digest in written["places"]:
                source.places.create(digest=digest)


def _apply_hold(restored: Restored, written: Json) -> None:
    store, placed_at, source = restored.store, datetime.fromisoformat(written["at"]), written["source"]
    if written["is_released"]:
        store.awaited_holds.filter(placed_at=placed_at).delete()
        for hold in holds_in_force(store).filter(placed_at=placed_at):
            release_hold(store, hold.pk, actor=OPERATOR)
    elif store.holds.filter(placed_at=placed_at).exists():
        return
    elif not source or restored.shared_sources.filter(pk=source).exists():
        awaited.place_again(store, source, placed_at)
    elif "hashes" in written:  # a ledger of release 0.4 does not say which source it is
        store.awaited_holds.get_or_create(placed_at=placed_at, defaults={"hashes": written["hashes"]})


def _exclude_resent(restored: Restored, incognito: list[Json]) -> None:
    """Excludes sessions, forks and documents that came again between a restore and its ledger, under new ids."""
    openings, places = defaultdict(list), {digest for written in incognito for digest in written["places"]}
    for written in incognito:
        openings[written["identity"]].append(written["opening"])
    for source in list(restored.later_sources.prefetch_related("places")):
        is_same = any(agree(source.opening, other) for other in openings[source.identity])
        if is_same or not places.isdisjoint([stored_line(source), *(place.digest for place in source.places.all())]):
            accept(Request(restored.store, OPERATOR, Kind.EXCLUSION, source_ids=[source.pk]))


def _accept(restored: Restored, written: Json) -> None:
    """Accepts a ledger's erasure. What came after the backup is not here to erase, but its words are blocked too."""
    store, sources, entries = restored.store, restored.shared_sources, restored.shared_entries
    erasure = store.erasures.create(
        kind=_empty_all_but_the_new(store) if written["kind"] == Kind.STORE else written["kind"],
        actor_kind=OPERATOR.kind,
        requested_at=datetime.fromisoformat(written["at"]),
        entry_ids=sorted(entries.filter(pk__in=written["entries"]).values_list("pk", flat=True)),
        source_ids=sorted(sources.filter(pk__in=written["sources"]).values_list("pk", flat=True)),
        skipped_ids=sorted(sources.filter(pk__in=written.get("skipped", [])).values_list("pk", flat=True)),
        fork_turns=[[pk, numbers] for pk, numbers in written.get("forks", []) if sources.filter(pk=pk).exists()],
    )
    Block.objects.bulk_create(_block(store, block, Block.Cause.ERASED, erasure.pk) for block in written["blocks"])
    RareName.objects.bulk_create(RareName(erasure=erasure, **name) for name in written.get("names", ()))
    start_erasure(erasure, OPERATOR)


def _empty_all_but_the_new(store: Store) -> str:
    """Spares from a whole store's erasure the cases and instructions written since the restore. Returns its kind.

    That kind would clear them all, so with any to spare this clears the rest, and leaves an erasure of sources.
    """
    restore = store.audit_events.filter(action=RESTORED).order_by("number").last()
    since = store.audit_events.filter(number__gt=restore.number) if restore else store.audit_events.none()
    new = {
        "case": list(since.filter(action="case.saved").values_list("details__case", flat=True)),
        "store": [store.pk] if since.filter(action="settings.set", details__has_key="instructions").exists() else [],
    }
    if not any(new.values()) or is_held(store):
        return Kind.STORE
    for table in tables():
        if table.is_stores_own:
            table.clear(table.rows(store).exclude(pk__in=new.get(table.model.__name__.lower(), [])))
    return Kind.SOURCE
