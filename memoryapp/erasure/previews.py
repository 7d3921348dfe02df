"""What a request would remove, for the person who is about to confirm it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Q

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import Actor, Right, rights_of, sources_of
from memoryapp.core.entry_state import EntryState
from memoryapp.core.errors import DreamdeskError
from memoryapp.db.jobs import lock_store
from memoryapp.erasure.names import PLACE, Name, names_remaining
from memoryapp.erasure.requests import Request, accept, takeable_names
from memoryapp.models import Erasure, Source, Store, Turn
from memoryapp.privacy.text_registry import table_of
from memoryapp.privacy.wording import contents
from memoryapp.rows.revisions import states

CONTEXT = 60  # characters


class Changed(DreamdeskError):
    """The erasure would no longer take what its preview showed."""


@dataclass(frozen=True)
class Match:
    source: Source
    turns: int  # that have the words
    is_whole: bool
    sample: tuple[str, ...] = ()  # before, the words, and after


@dataclass(frozen=True)
class Preview:
    request: Request
    entries: list[EntryState]  # that go
    weakened: int  # entries that only lose evidence
    proposals: int  # that go before they were approved
    sources: list[Match]  # those that the actor may know of
    places: dict[str, int]  # how many rows have the words
    is_held: bool
    offers: list["Offer"]

    @property
    def is_empty(self) -> bool:
        return not (self.entries or self.proposals or self.sources or self.places)

    @property
    def stamp(self) -> str:
        """A digest that differs whenever the erasure would destroy something else."""
        entries = [f"{entry.id} {entry.text}" for entry in self.entries]
        sources = [f"{m.source.pk} {m.source.turn_count if m.is_whole else m.turns}" for m in self.sources]
        names = [f"{offer.words} {sorted(offer.entries)}" for offer in self.offers]
        return self.request.store.digest("erasure", *entries, *sources, *names)

    def json(self) -> dict[str, Any]:
        return {
            "store": self.request.store.name,
            "entries": [entry.id for entry in self.entries],
            "entries_losing_evidence": self.weakened,
            "proposals": self.proposals,
            "sources": [
                {"id": m.source.pk, "external_id": m.source.external_id, "turns": m.turns, "whole": m.is_whole}
                for m in self.sources
            ],
            "matches": self.places,
            "held": self.is_held,
            "names": [offer.json() for offer in self.offers],
        }


@dataclass(frozen=True)
class Offer:
    """A rare name, with the places that the actor may know of."""

    words: str
    places: list[tuple[Source, list[int]]]  # each with its turns' numbers
    entries: Collection[int]
    may_take: bool

    def json(self) -> dict[str, Any]:
        places = [{"source": source.pk, "turns": turns} for source, turns in self.places]
        return {"name": self.words, "sources": places, "entries": sorted(self.entries)}


def offers_of(store: Store, names: Sequence[Name], takeable: Sequence[Name], actor: Actor) -> list[Offer]:
    known = sources_of(actor, store).in_bulk({pk for name in names for pk in name.turns})
    offers = []
    for name in names:
        places = [(known[pk], turns) for pk, turns in name.turns.items() if pk in known]
        if places or name.entries:  # a member is not told what only other people's sessions say
            offers.append(Offer(name.words, places, name.entries, name in takeable))
    return offers


def remaining_offers(erasure: Erasure, actor: Actor) -> list[Offer]:
    """Lists the names that an erasure left, for an owner or whoever asked for it. Others learn only their number."""
    is_entitled = Right.MANAGE in rights_of(actor, erasure.store) or (actor.user and actor.user == erasure.user)
    names = names_remaining(erasure) if is_entitled and PLACE in erasure.remaining else []
    return offers_of(erasure.store, names, (), actor)


def accept_as_seen(request: Request, stamp: str, shown: Request | None = None) -> Erasure:
    """Accepts an erasure, unless its preview has changed. `shown` is the request before the person's choices."""
    with transaction.atomic():
        lock_store(request.store)
        if stamp and preview((shown or request).afresh()).stamp != stamp:
            raise Changed(f"Nothing was erased: what would go from {request.store.name} has changed. Look again.")
        return accept(request)


def preview(request: Request, *, with_samples: bool = False) -> Preview:
    """Works out what a request would remove.

    Samples are transcript text: ask for them only for someone who may read that. Showing them is audited.
    """
    store, reach = request.store, request.foreseen
    revisions, *changes = contents(store)
    entries = states(reach.latest_going)
    samples: dict[int, tuple[str, ...]] = {}
    firsts = [min(ids) for ids in reach.matching_turns.values() if ids and with_samples]
    for source, text in Turn.objects.filter(pk__in=firsts).values_list("source", "text").iterator():
        for start, end in reach.find.spans(text)[:1]:
            samples[source] = text[max(0, start - CONTEXT) : start], text[start:end], text[end : end + CONTEXT]
    if samples:
        record_event(store, "erasure.previewed", actor=request.actor, sources=sorted(samples))
    turns, whole = reach.matching_turns, set(request.source_ids)
    known = sources_of(request.actor, store).filter(pk__in={*turns, *whole}, turn_count__gt=0).order_by("pk")
    unapproved = [rows.filter(state="pending") for rows in changes]
    return Preview(
        request,
        entries,
        weakened=reach.citing(revisions.filter(valid_to=None)).exclude(entry__in=[e.id for e in entries]).count(),
        proposals=sum(
            rows.filter(Q(entry__in=reach.going) | Q(pk__in=reach.resting_alone(rows))).count() for rows in unapproved
        ),
        sources=[
            Match(source, len(turns.get(source.pk, ())), source.pk in whole, samples.get(source.pk, ()))
            for source in known
        ],
        places={table_of(model).place: len(ids) for model, ids in reach.matches.items() if ids},
        is_held=reach.meets_a_hold,
        offers=offers_of(store, request.names, takeable_names(request), request.actor),
    )
