"""Legal holds. While one lasts, nothing that it covers is pruned, aged out or erased."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import Actor, Right, require
from memoryapp.access.seals import resealing
from memoryapp.core.errors import DreamdeskError, NotFound
from memoryapp.db.jobs import Task, lock_store, request_job
from memoryapp.models import Erasure, Hold, Source, Store
from memoryapp.privacy.typed_text import clean

LONGEST_REASON = 2000


def holds_in_force(store: Store) -> QuerySet[Hold]:
    return store.holds.filter(released_at=None).order_by("pk")


def is_held(store: Store, source: Source | None = None) -> bool:
    """Tells whether the whole store is held or, if one is named, at least that source."""
    return holds_in_force(store).filter(Q(source=None) | Q(source=source)).exists()


def held_sources(store: Store) -> set[int]:
    """Returns the ids of the sources that have a hold of their own."""
    return set(holds_in_force(store).exclude(source=None).values_list("source", flat=True))


def with_is_held(sources: QuerySet[Source]) -> QuerySet[Source]:
    """Gives each source `is_held`: whether a hold covers it."""
    covering = Hold.objects.filter(Q(source=None) | Q(source=OuterRef("pk")), store=OuterRef("store"), released_at=None)
    return sources.annotate(is_held=Exists(covering))


@transaction.atomic
def place_hold(store: Store, source_id: int | None = None, *, actor: Actor, reason: str = "") -> Hold:
    require(actor, store, Right.AUDIT)
    lock_store(store)
    if source_id is not None and not Source.objects.published().filter(store=store, pk=source_id).exists():
        raise NotFound(f"{store.name} has no source {source_id}. `dreamdesk sources` lists them.")
    if len(reason) > LONGEST_REASON:
        raise DreamdeskError(f"The reason has {len(reason)} characters. Shorten it to {LONGEST_REASON}.")
    with resealing(store, store.holds.all()):
        hold = store.holds.create(source_id=source_id, reason=clean(store, reason), placed_by=actor.name)
    record_event(store, "hold.placed", actor=actor, hold=hold.pk, source=source_id)
    return hold


@transaction.atomic
def release_hold(store: Store, hold_id: int, *, actor: Actor) -> Hold:
    """Releases a hold, and queues the erasures that waited for it."""
    require(actor, store, Right.AUDIT)
    lock_store(store)
    hold = holds_in_force(store).filter(pk=hold_id).first()
    if hold is None:
        raise NotFound(f"{store.name} has no hold {hold_id} in force. `dreamdesk holds` lists them.")
    hold.released_at = timezone.now()
    with resealing(store, store.holds.all()):
        hold.save(update_fields=["released_at"])
    record_event(store, "hold.released", actor=actor, hold=hold.pk, source=hold.source_id)
    if store.erasures.filter(is_held=True).update(state=Erasure.State.ACCEPTED):
        request_job(store, Task.ERASE)
    return hold
