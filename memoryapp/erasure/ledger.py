"""What has been taken out of each store, as ids and keyed hashes, so that a restored backup can take it out again."""

from django.db import transaction
from django.db.models import Max

from memoryapp.access import OPERATOR
from memoryapp.audit import record_event
from memoryapp.erasure.reapplying import BLOCK_FIELDS, Json, current_claims, reapply
from memoryapp.errors import DreamdeskError
from memoryapp.models import Block, Source, Store
from memoryapp.revisions import latest
from memoryapp.vocabulary import Status

FORMAT = "dreamdesk-ledger-1"
RESTORED, ANY_ID = "backup.restored", 2**63 - 1


def ledger() -> Json:
    return {"format": FORMAT, "stores": {_name(store): _ledger_of(store) for store in Store.objects.order_by("pk")}}


@transaction.atomic
def apply_ledger(written: Json) -> int:
    """Returns how many erasures were new here. They are accepted, and `finish` carries them out."""
    known = [(store, written["stores"].get(_name(store))) for store in Store.objects.order_by("pk")]
    if known and not any(own for _, own in known):
        raise DreamdeskError("That ledger is another installation's: it knows none of these stores. Nothing was done.")
    return sum(reapply(store, own, *_shared_ids(store, own)) for store, own in known if own)


def stores_missing_from(written: Json) -> list[str]:
    return [store.name for store in Store.objects.order_by("name") if _name(store) not in written["stores"]]


def stores_unknown_here(written: Json) -> int:
    return len(written["stores"].keys() - set(map(_name, Store.objects.all())))


def is_outdated_by_ours(written: Json) -> bool:
    """False for another installation's, and for one from before a restore: either may know what this one does not."""
    ours = {_name(store): _restores(store) for store in Store.objects.all()}
    return all(ours.get(name) == own.get("restores", {}) for name, own in written["stores"].items())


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
    blocked = set(store.blocks.values_list("digest", flat=True))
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
        # Approved before the same words were turned down elsewhere, or written by an owner.
        "still_served": sorted(blocked.intersection(current_claims(store).values())) if blocked else [],
        "holds": [
            {"at": each.placed_at.isoformat(), "source": each.source_id, "is_released": bool(each.released_at)}
            for each in store.holds.order_by("pk")
        ],
    }
