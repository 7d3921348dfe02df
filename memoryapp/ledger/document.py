"""The ledger: what was taken out of each store and whose access ended, so that a restored backup can follow suit.

Erasures, blocks and holds stand in it as ids and keyed hashes. The rest is in the parts, and is encrypted.
"""

from collections import Counter
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Max

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.stores import recreate_store
from memoryapp.core.errors import DreamdeskError
from memoryapp.db.jobs import lock_store
from memoryapp.ledger import access, accounts, copies, keeping_out, reapplying, sessions, speakers
from memoryapp.ledger.base import RESTORED, Json, Part, Restored, decrypt, encrypt
from memoryapp.models import Store
from memoryapp.sources import awaited

FORMAT = "dreamdesk-ledger-1"
APPLIED, ANY_ID = "ledger.applied", 2**63 - 1
# These are applied before the erasures, which must reach what they bring.
PARTS = [*access.PARTS, *speakers.PARTS, *keeping_out.PARTS, *copies.PARTS]
LAST_PARTS = sessions.PARTS  # after them, since erasing and forgetting close sessions themselves


def ledger(parts: Sequence[Part] = PARTS) -> Json:
    stores = list(Store.objects.order_by("pk"))
    written = {_name(store): _ledger_of(store, parts) for store in stores}
    if stores:  # under the oldest store's key, which every backup has
        keys = [{"name": store.name, "key": store.key} for store in stores]
        installation = {"accounts": accounts.write_accounts(), "stores": keys}
        written[_name(stores[0])]["installation"] = encrypt(stores[0], installation)
    return {"format": FORMAT, "stores": written}


@transaction.atomic
def apply_ledger(written: Json, parts: Sequence[Part] = PARTS) -> int:
    """Applies a ledger, and returns how many erasures were new. They are accepted, and `finish` carries them out."""
    known = _known(written)
    if not known and Store.objects.exists():
        raise DreamdeskError("That ledger is another installation's: it knows none of these stores. Nothing was done.")
    lengths = dict(Store.objects.values_list("pk", "audit_length"))
    for store, own in known:
        if "installation" in own:
            installation = decrypt(store, own["installation"])
            accounts.apply_accounts(installation["accounts"])
            _recreate_stores(installation["stores"])
    total = 0
    for store, own in _known(written):
        erasures = 0 if _has_seen(store, own) else _apply(store, own, parts)
        record_event(store, APPLIED, actor=OPERATOR, erasures=erasures, after=lengths.get(store.pk, 0))
        total += erasures
    return total


def last_applied(written: Json) -> Counter[str]:
    """Counts, by action, the events that this ledger has just brought."""
    actions = Counter[str]()
    for store, _ in _known(written):
        applied = store.audit_events.filter(action=APPLIED).latest("number")
        events = store.audit_events.filter(number__gt=applied.details["after"], number__lt=applied.number)
        actions.update(events.values_list("action", flat=True))
    return actions


def stores_missing_from(written: Json) -> list[str]:
    return [store.name for store in Store.objects.order_by("name") if _name(store) not in written["stores"]]


def stores_unknown_here(written: Json) -> int:
    return len(written["stores"]) - len(_known(written))


def lacks_parts(written: Json) -> bool:
    """Tells whether it is of release 0.4 or earlier, and so says nothing of access."""
    return any("parts" not in own for own in written["stores"].values())


def is_old(written: Json) -> bool:
    """Tells whether every store here knows all that it says."""
    return all(_has_seen(store, own) for store, own in _known(written)) and not stores_unknown_here(written)


def is_outdated_by_ours(written: Json) -> bool:
    """Tells whether a ledger written now would replace this one.

    It would not replace another installation's, or one from before a restore: either may know what we do not.
    """
    ours = {_name(store): _restores(store) for store in Store.objects.all()}
    return all(ours.get(name) == own.get("restores", {}) for name, own in written["stores"].items())


def note_restore(store: Store, **details: int) -> None:
    """Records a restore, after which this installation and the backed-up one give the same ids to different things."""
    last = {name: getattr(store, name).aggregate(last=Max("pk"))["last"] or 0 for name in ("sources", "entries")}
    record_event(store, RESTORED, actor=OPERATOR, last_source=last["sources"], last_entry=last["entries"], **details)


def _ledger_of(store: Store, parts: Sequence[Part]) -> Json:
    own = reapplying.taken_out(store) | {"restores": _restores(store)}
    own["parts"] = encrypt(store, {part.name: part.write(store) for part in (*parts, *LAST_PARTS)})
    # Read last, so that a log which has this event has all that is above.
    return own | {"head": Store.objects.values_list("audit_head", flat=True).get(pk=store.pk)}


def _apply(store: Store, own: Json, parts: Sequence[Part]) -> int:
    lock_store(store)
    restore, written = _last_restore(store), decrypt(store, own["parts"]) if "parts" in own else {}
    # The folders of a store that the backup lacked are all that is left of it, and must not be emptied.
    restored = Restored(store, *_shared_ids(store, own), leaves_copies="drill" in restore or "empty" in restore)
    _apply_parts(restored, written, parts)
    erasures = reapplying.reapply(restored, own)
    _apply_parts(restored, written, LAST_PARTS)
    awaited.welcome(store, restored.later_sources.values_list("pk", flat=True))
    return erasures


def _apply_parts(restored: Restored, written: Json, parts: Sequence[Part]) -> None:
    for part in parts:
        if part.name in written:
            part.apply(restored, written[part.name])


def _recreate_stores(stores: list[Json]) -> None:
    """Makes the stores that the backup lacks again, empty, so that what was kept out of them stays out."""
    for store in stores:
        if not Store.objects.filter(name=store["name"]).exists():
            note_restore(recreate_store(store["name"], store["key"]), empty=1)


def _known(written: Json) -> list[tuple[Store, Json]]:
    """Returns the stores here that it covers, each with its part of it."""
    pairs = ((store, written["stores"].get(_name(store))) for store in Store.objects.order_by("pk"))
    return [(store, own) for store, own in pairs if own]


def _has_seen(store: Store, own: Json) -> bool:
    """Tells whether the ledger is of this store's own past, so that applying it would only undo what came since."""
    return "head" in own and store.audit_events.filter(hash=own["head"]).exists()


def _restores(store: Store) -> Json:
    return dict(store.audit_events.filter(action=RESTORED).order_by("number").values_list("hash", "details"))


def _last_restore(store: Store) -> Json:
    return next(reversed(_restores(store).values()), {})


def _shared_ids(store: Store, own: Json) -> tuple[int, int]:
    """Returns the highest source and entry that are the same here as where the ledger was written."""
    ours = _restores(store)
    theirs = own.get("restores", dict(list(ours.items())[:-1]))  # a ledger of release 0.3 is taken to lack the last
    partings = [details for event, details in (ours | theirs).items() if (event in ours) != (event in theirs)]
    source, entry = (
        min((last.get(name, ANY_ID) for last in partings), default=ANY_ID) for name in ("last_source", "last_entry")
    )
    return source, entry


def _name(store: Store) -> str:
    """Names a store by a hash under its key, without which the ledger's hashes mean nothing."""
    return store.digest("ledger")
