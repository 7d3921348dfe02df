"""Releasing a legal hold: a preview of what that lets go, and a release that applies only to what was previewed."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Q

from memoryapp.access.permissions import Actor
from memoryapp.core.entry_state import EntryState
from memoryapp.core.errors import DreamdeskError
from memoryapp.core.text import count, shorten
from memoryapp.db.jobs import lock_store
from memoryapp.erasure.finishing import finish
from memoryapp.erasure.receipts import Receipt
from memoryapp.erasure.removal import reach_of
from memoryapp.erasure.retention import overdue_turns
from memoryapp.models import Erasure, Evidence, Hold, Source, Store
from memoryapp.privacy.legal_holds import is_held, release_hold
from memoryapp.rows.revisions import states
from reviewapp.models import Change
from reviewapp.repository.pruning import prunable


@dataclass(frozen=True)
class WaitingErasure:
    """What an erasure would remove after the release."""

    receipt: Receipt
    entries: list[EntryState]
    whole: list[Source]
    masked: list[tuple[Source, int]]  # with how many of its turns
    proposals: int
    stays_held: bool  # another hold covers some or all of it

    @property
    def goes_ahead(self) -> bool:
        return not self.stays_held or bool(self.entries or self.whole or self.masked or self.proposals)

    def lines(self) -> Iterator[str]:
        receipt = self.receipt
        yield f"{receipt.subject} (receipt {receipt.erasure.pk}), asked for by {receipt.requested_by}:"
        yield from (f"  {_named(source)} goes whole" for source in self.whole)
        for source, turns in self.masked:
            yield f"  {_named(source)} is masked in {count(turns, 'turn') if turns else 'its details'}"
        yield from (f"  entry {entry.id} goes: {shorten(entry.text, 100)}" for entry in self.entries)
        if self.proposals:
            yield f"  pending changes that go: {self.proposals}"
        if self.stays_held:
            yield f"  another hold keeps {'the rest' if self.goes_ahead else 'all of it'}"

    def json(self) -> dict[str, Any]:
        return {
            "id": self.receipt.erasure.pk,
            "kind": self.receipt.erasure.kind,
            "requested_by": self.receipt.requested_by,
            "entries": [entry.id for entry in self.entries],
            "sources": [{"id": source.pk, "turns": source.turn_count, "whole": True} for source in self.whole]
            + [{"id": source.pk, "turns": turns, "whole": False} for source, turns in self.masked],
            "proposals": self.proposals,
            "held": self.stays_held,
        }


@dataclass(frozen=True)
class ReleasePreview:
    hold: Hold
    erasures: list[WaitingErasure]
    expiring: list[tuple[Source, int]]  # with how many turns the next night's retention cuts
    versions: int  # that the next night prunes
    dreams: int

    @property
    def removes_anything(self) -> bool:
        return any(erasure.goes_ahead for erasure in self.erasures) or any((self.expiring, self.versions, self.dreams))

    @property
    def digest(self) -> str:
        """Stands for all that is shown. It is empty if nothing would go, since then there is nothing to confirm."""
        return self.hold.store.digest("release", json.dumps(self._effects())) if self.removes_anything else ""

    def lines(self) -> Iterator[str]:
        """Yields the preview in words, for the command."""
        yield f"Releasing hold {self.hold.pk} {'starts this:' if self.removes_anything else 'removes nothing now.'}"
        for erasure in self.erasures:
            yield from (f"  {line}" for line in erasure.lines())
        if self.expiring:
            yield "  Retention, on the next night:"
            yield from (f"    {_named(source)} is cut in {count(turns, 'turn')}" for source, turns in self.expiring)
        if self.versions or self.dreams:
            pruned = f"{count(self.versions, 'version')} and the branches of {count(self.dreams, 'dream')}"
            yield f"  Pruning, on the next night: Git loses {pruned}."

    def json(self) -> dict[str, Any]:
        return {**self._effects(), "seen": self.digest}

    def _effects(self) -> dict[str, Any]:
        return {
            "hold": self.hold.pk,
            "erasures": [erasure.json() for erasure in self.erasures],
            "retention": [{"id": source.pk, "turns": turns} for source, turns in self.expiring],
            "pruning": {"versions": self.versions, "dreams": self.dreams},
        }


@transaction.atomic
def preview_release(store: Store, hold_id: int, *, actor: Actor) -> ReleasePreview:
    """Releases the hold and rolls that back, so that the preview goes by the release's own rules."""
    preview = _release(store, hold_id, actor)
    transaction.set_rollback(True)
    return preview


def release_as_previewed(store: Store, hold_id: int, *, actor: Actor, seen: str | None) -> tuple[Hold, list[Receipt]]:
    """Releases the hold, and carries out the erasures that waited. `seen` is a preview's digest; None takes any."""
    with transaction.atomic():
        preview = _release(store, hold_id, actor)
        if seen not in (None, preview.digest):
            raise DreamdeskError(
                f"Hold {hold_id} was not released: what would go is not what was previewed. Look at it again."
            )
    finish(store)
    waited = store.erasures.filter(pk__in=[waiting.receipt.erasure.pk for waiting in preview.erasures])
    return preview.hold, [Receipt(erasure) for erasure in waited.order_by("pk")]


def _release(store: Store, hold_id: int, actor: Actor) -> ReleasePreview:
    lock_store(store)
    hold = release_hold(store, hold_id, actor=actor)
    # Also those that were asked for so lately that they have not yet met the hold.
    waiting = store.erasures.filter(state=Erasure.State.ACCEPTED).select_related("user").order_by("pk")
    erasures = [_foresee(erasure) for erasure in waiting]
    going = {source.pk for erasure in erasures for source in erasure.whole}
    freed = store.sources.filter(pk=hold.source_id) if hold.source_id else store.sources.all()
    versions, dreams = prunable(store)
    return ReleasePreview(
        hold, erasures, overdue_turns(store, freed.exclude(pk__in=going)), versions.count(), dreams.count()
    )


def _foresee(erasure: Erasure) -> WaitingErasure:
    store, reach = erasure.store, reach_of(erasure)
    if is_held(store):
        return WaitingErasure(Receipt(erasure), [], [], [], 0, stays_held=True)
    stays_held = reach.meets_a_hold
    reach.leave_spared()
    going = set() if erasure.kind == Erasure.Kind.SECRET else reach.going - reach.frozen
    leaving = reach.latest_going.exclude(entry__in=reach.going - going)
    pending = store.changes.filter(state=Change.State.PENDING)

    turns = {source: len(ids) for source, ids in reach.matching_turns.items()}
    quoted = Evidence.objects.filter(entryrevisions__entry__in=going.intersection(erasure.entry_ids))
    for source in quoted.values_list("source", flat=True):
        turns[source] = turns.get(source) or 1  # a short quote is masked without being sought
    stored = store.sources.filter(turn_count__gt=0).exclude(pk__in=reach.spared).order_by("pk")
    return WaitingErasure(
        Receipt(erasure),
        states(leaving),
        whole=list(stored.filter(pk__in=reach.source_ids)),
        masked=[(source, turns[source.pk]) for source in stored.filter(pk__in=turns.keys() - {*reach.source_ids})],
        proposals=pending.filter(Q(entry__in=going) | Q(pk__in=reach.resting_alone(pending))).count(),
        stays_held=stays_held,
    )


def _named(source: Source) -> str:
    return f"source {source.pk} ({shorten(source.label, 60)})"
