"""Checks a store's sealed rows, quotes, audit chain and repository, and repairs the repository."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from django.db import transaction
from django.db.models import F, OuterRef, Subquery
from django.db.models.functions import Substr
from django.utils import timezone

from memoryapp.access.audit_chain import chain_faults, record_event
from memoryapp.access.permissions import Actor, Right, require
from memoryapp.access.seal_checks import altered_rows, seal_faults
from memoryapp.access.seals import seal_older_rows
from memoryapp.accounts.speakers import link_faults
from memoryapp.models import Erasure, Evidence, Store, Turn, Verification
from reviewapp.repository.projection import drift, project

NOT_REBUILT = (
    "Git was not built afresh: rows of the database were changed outside Dreamdesk, and Git may have the only true "
    "copy. Put those rows back as they were, or restore a backup."
)


@dataclass(frozen=True)
class Fault:
    check: str
    message: str


def verify_store(store: Store) -> list[Fault]:
    """Changes nothing."""
    checks = {
        "seals": seal_faults,
        "links": link_faults,
        "quotes": _quote_faults,
        "audit": chain_faults,
        "git": _git_faults,
        "erasures": _stuck_erasures,
    }
    return [Fault(name, message) for name, check in checks.items() for message in check(store)]


def check_store(store: Store, *, actor: Actor) -> list[Fault]:
    """Verifies, and keeps the result as `store.verification`."""
    require(actor, store, Right.AUDIT)
    seal_older_rows(store)  # if an upgrade was interrupted before it came to that
    faults = verify_store(store)
    result = {"at": timezone.now(), "findings": [asdict(fault) for fault in faults]}
    with transaction.atomic():
        Verification.objects.update_or_create(store=store, defaults=result)
        record_event(store, "store.verified", actor=actor, findings=len(faults))
    return faults


def repair_repository(store: Store, *, actor: Actor) -> bool:
    """Builds Git afresh from the database. Returns False, and leaves Git alone, while a sealed row is altered.

    Git may then have the only true copy, and the altered text would go on to the exported folders.
    """
    require(actor, store, Right.AUDIT)
    seal_older_rows(store)
    if altered_rows(store):
        return False
    project(store, rebuild=True)
    record_event(store, "repository.rebuilt", actor=actor)
    return True


def _git_faults(store: Store) -> Iterator[str]:
    try:
        yield from drift(store)
    except (LookupError, TypeError, ValueError):
        if not altered_rows(store):
            raise
        yield "Git could not be compared with the database, since an altered row cannot be read."


def _quote_faults(store: Store) -> Iterator[str]:
    turn = Turn.objects.filter(source=OuterRef("source"), number=OuterRef("turn"))
    words = Substr(Subquery(turn.values("text")), F("start") + 1, F("end") - F("start"))
    for evidence in Evidence.objects.filter(source__store=store).annotate(words=words).order_by("pk").iterator():
        if evidence.words != evidence.quote:
            yield f"A quote from turn {evidence.turn} of source {evidence.source_id} no longer matches that turn."


def _stuck_erasures(store: Store) -> Iterator[str]:
    for erasure in store.erasures.filter(state__in=Erasure.UNFINISHED).exclude(problems=[]):
        yield f"Erasure {erasure.pk} cannot finish. {' '.join(erasure.problems)}"
