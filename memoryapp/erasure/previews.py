"""What a request would remove, for the person who is about to confirm it."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Q

from memoryapp.access import sources_of
from memoryapp.audit import record_event
from memoryapp.erasure.requests import Request
from memoryapp.erasure.wording import contents
from memoryapp.holdings import table_of
from memoryapp.models import Source, Turn
from memoryapp.revisions import states
from memoryapp.state import EntryState

CONTEXT = 60  # characters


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

    @property
    def is_empty(self) -> bool:
        return not (self.entries or self.proposals or self.sources or self.places)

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
        }


def preview(request: Request, *, with_samples: bool = False) -> Preview:
    """Samples are transcript text: ask for them only for someone who may read that. Showing them is audited."""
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
            Match(each, len(turns.get(each.pk, ())), each.pk in whole, samples.get(each.pk, ())) for each in known
        ],
        places={table_of(model).place: len(ids) for model, ids in reach.matches.items() if ids},
        is_held=reach.meets_a_hold,
    )
