"""Holds and closures that a ledger has for sources which the backup lacked. They wait until the source comes again."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any

from memoryapp.access.permissions import OPERATOR
from memoryapp.core.transcripts import DOCUMENT
from memoryapp.models import Source, Store
from memoryapp.privacy.closures import close_sessions
from memoryapp.privacy.legal_holds import place_hold
from memoryapp.sources.identity import agree

Hashes = dict[str, Any]


def hashes_of(source: Source) -> Hashes:
    """Returns the keyed hashes by which a source is known under another id."""
    places = sorted(place.digest for place in source.places.all()) if source.format == DOCUMENT else []
    return {"identity": source.identity, "opening": source.opening, "places": places}


def welcome(store: Store, source_ids: Iterable[int]) -> None:
    """Gives these sources the holds and closures that await them. The caller has begun a transaction."""
    holds, closures = list(store.awaited_holds.order_by("pk")), list(store.awaited_closures.order_by("pk"))
    if not (holds or closures):
        return
    copies_of = _matcher(store.sources.filter(pk__in=source_ids, is_incognito=False).prefetch_related("places"))
    for hold in holds:
        if copies := copies_of(hold.hashes):
            for source_id in copies:
                place_again(store, source_id, hold.placed_at)
            hold.delete()
    for closure in closures:
        if copies := copies_of(closure.hashes):
            close_sessions(store, copies, closure.cause, closure.cause_id, actor=OPERATOR)
            closure.delete()


def place_again(store: Store, source_id: int | None, placed_at: datetime) -> None:
    """Places a ledger's hold under its own time, by which it is known."""
    hold = place_hold(store, source_id, actor=OPERATOR, reason="Placed after the backup was made.")
    store.holds.filter(pk=hold.pk).update(placed_at=placed_at)


def _matcher(sources: Iterable[Source]) -> Callable[[Hashes], list[int]]:
    by_identity, by_place = defaultdict(list), defaultdict(set)
    for source in sources:
        by_identity[source.identity].append(source)
        for place in source.places.all():
            by_place[place.digest].add(source.pk)

    def copies_of(hashes: Hashes) -> list[int]:
        alike = {source.pk for source in by_identity[hashes["identity"]] if agree(source.opening, hashes["opening"])}
        return sorted(alike.union(*(by_place[place] for place in hashes["places"])))

    return copies_of
