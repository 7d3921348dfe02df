"""Sessions that were closed, or are no longer shared."""

from memoryapp.access.permissions import OPERATOR
from memoryapp.ledger.base import Json, Part, Restored, last_events
from memoryapp.models import Closure, Sharing, Store
from memoryapp.privacy.closures import close_sessions, closures_in_force
from memoryapp.privacy.sharing import set_shared
from memoryapp.sources import awaited

REMADE = (Closure.Cause.FORGOTTEN, Closure.Cause.ERASED)  # applying the ledger has closed most of these already


def write_closures(store: Store) -> list[Json]:
    closures = closures_in_force(store).filter(source__is_incognito=False).prefetch_related("source__places")
    stored = [
        {"source": row.source_id, "hashes": awaited.hashes_of(row.source), "cause": row.cause, "cause_id": row.cause_id}
        for row in closures
    ]
    return [*stored, *map(dict, store.awaited_closures.order_by("pk").values("hashes", "cause", "cause_id"))]


def apply_closures(restored: Restored, written: list[Json]) -> None:
    store, shared = restored.store, set(restored.shared_sources.values_list("pk", flat=True))
    known = set(Closure.objects.filter(source__store=store).values_list("source", "cause", "cause_id"))
    remade = set(closures_in_force(store).filter(cause__in=REMADE).values_list("source", "cause"))
    for closure in written:
        # A cause's id may yet be given to something else, so it is kept negative.
        source, cause, cause_id = closure.get("source"), closure["cause"], -abs(closure["cause_id"])
        if source not in shared:
            store.awaited_closures.get_or_create(hashes=closure["hashes"], cause=cause, cause_id=cause_id)
        elif (source, cause, -cause_id) not in known and (source, cause) not in remade:
            close_sessions(store, [source], cause, cause_id, actor=OPERATOR)


def write_unshared(store: Store) -> list[Json]:
    events = last_events(store, "source", "source.unshared")
    shared = set(Sharing.objects.filter(source__store=store).values_list("source", flat=True))
    return [{"source": pk, "event": event} for pk, event in events.items() if pk not in shared]


def apply_unshared(restored: Restored, written: list[Json]) -> None:
    ids = {item["source"] for item in restored.news(written, "source.unshared")}
    if sources := [source for source in restored.shared_sources.exclude(sharing=None) if source.pk in ids]:
        set_shared(restored.store, sources, False, actor=OPERATOR)


PARTS = [Part("closures", write_closures, apply_closures), Part("unshared", write_unshared, apply_unshared)]
