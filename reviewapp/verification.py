"""Checks a store's quotes, audit chain and repository against the database."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from django.db import transaction
from django.db.models import F, OuterRef, Subquery
from django.db.models.functions import Substr
from django.utils import timezone

from memoryapp.access import Actor, Right, require
from memoryapp.audit import chain_faults, record_event
from memoryapp.models import Erasure, Evidence, Store, Turn, Verification
from reviewapp.projection import drift


@dataclass(frozen=True)
class Fault:
    check: str
    message: str


def verify_store(store: Store) -> list[Fault]:
    """Changes nothing."""
    checks = {"quotes": _quote_faults, "audit": chain_faults, "git": drift, "erasures": _stuck_erasures}
    return [Fault(name, message) for name, check in checks.items() for message in check(store)]


def check_store(store: Store, *, actor: Actor) -> list[Fault]:
    """Verifies, and keeps the result as `store.verification`."""
    require(actor, store, Right.AUDIT)
    faults = verify_store(store)
    result = {"at": timezone.now(), "findings": [asdict(fault) for fault in faults]}
    with transaction.atomic():
        Verification.objects.update_or_create(store=store, defaults=result)
        record_event(store, "store.verified", actor=actor, findings=len(faults))
    return faults


def _quote_faults(store: Store) -> Iterator[str]:
    turn = Turn.objects.filter(source=OuterRef("source"), number=OuterRef("turn"))
    words = Substr(Subquery(turn.values("text")), F("start") + 1, F("end") - F("start"))
    for evidence in Evidence.objects.filter(source__store=store).annotate(words=words).order_by("pk").iterator():
        if evidence.words != evidence.quote:
            yield f"A quote from turn {evidence.turn} of source {evidence.source_id} no longer matches that turn."


def _stuck_erasures(store: Store) -> Iterator[str]:
    for erasure in store.erasures.filter(state__in=Erasure.UNFINISHED).exclude(problems=[]):
        yield f"Erasure {erasure.pk} cannot finish. {' '.join(erasure.problems)}"
