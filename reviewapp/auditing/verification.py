"""Checks a store's sealed rows, quotes, audit chain and repository, and repairs the repository."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass

from django.db import transaction
from django.db.models import F, OuterRef, Subquery
from django.db.models.functions import Substr
from django.utils import timezone

from memoryapp.access.audit_chain import chain_faults, record_event
from memoryapp.access.permissions import Actor, Right, require
from memoryapp.access.seal_checks import access_faults, altered_rows, seal_faults
from memoryapp.access.seal_withholding import ALTERED, withhold_altered
from memoryapp.access.sealed_rows import kind_of
from memoryapp.access.seals import mismatches, seal_older_rows
from memoryapp.accounts.speakers import link_faults
from memoryapp.core.enums import Status
from memoryapp.db.jobs import lock_store
from memoryapp.models import EntryRevision, Erasure, Evidence, Store, Turn, Verification
from memoryapp.rows.revisions import latest
from memoryapp.serving.export import refresh
from reviewapp.repository.projection import drift, project

NOT_REBUILT = (
    "Git was not built afresh: rows of the database were changed outside Dreamdesk, and Git may have the only true "
    "copy. Deal with those findings first."
)
REBUILD = "Build Git afresh."
PUT_BACK = "Put the row back as it was in the database, or restore a backup from before. That clears the finding."
WITHHELD = (
    "An altered entry is withheld from agents. An owner can edit its text, forget it or erase it, "
    "and the finding then stays on record. Git or the entry's quote may show the true text."
)
ON_RECORD = "A finding that the log holds stays on record. Only a backup from before is free of it."
END_ACCESS = "Revoke such a token. For such a user, set is_superuser back to false in the database."


@dataclass(frozen=True)
class Fault:
    check: str
    message: str
    step: str = ""  # what to do next
    entry: int | None = None


def verify_store(store: Store) -> list[Fault]:
    """Changes nothing."""
    faults, withheld = [], _withheld(store)
    for message, entry, is_lasting in seal_faults(store):
        steps = [] if is_lasting else [PUT_BACK]
        steps += [WITHHELD] if entry in withheld else []
        faults.append(Fault("seals", message, " ".join(steps) or ON_RECORD, entry))
    may_rebuild = all(fault.step == ON_RECORD for fault in faults)
    step_for = {"access": END_ACCESS, "git": REBUILD if may_rebuild else ""}
    checks = {
        "access": access_faults,
        "links": link_faults,
        "quotes": _quote_faults,
        "audit": chain_faults,
        "git": _git_faults,
        "erasures": _stuck_erasures,
    }
    return faults + [
        Fault(name, text, step_for.get(name, "")) for name, check in checks.items() for text in check(store)
    ]


def check_store(store: Store, *, actor: Actor) -> list[Fault]:
    """Verifies, withholds the entries that were altered, and keeps the result as `store.verification`."""
    require(actor, store, Right.AUDIT)
    seal_older_rows(store)  # if an upgrade was interrupted before it came to that
    awaits_rebuild = store.repository.exists() and not store.versions.exclude(commit="").exists()  # as after an upgrade
    if awaits_rebuild and not store.erasures.filter(state__in=Erasure.UNFINISHED).exists():
        repair_repository(store, actor=actor)
    faults = verify_store(store)
    if any(fault.entry for fault in faults) or store.withholdings.filter(cause=ALTERED).exists():
        with transaction.atomic():
            lock_store(store)
            withhold_altered(store, [found.row for found in mismatches(store, kind_of(EntryRevision.objects.none()))])
        faults = verify_store(store)  # the next steps depend on what is withheld
        with suppress(LookupError, TypeError, ValueError):  # an altered row cannot be read, which is among the faults
            refresh(store)
    result = {"at": timezone.now(), "findings": [asdict(fault) for fault in faults]}
    with transaction.atomic():
        Verification.objects.update_or_create(store=store, defaults=result)
        record_event(store, "store.verified", actor=actor, findings=len(faults))
    return faults


def repair_repository(store: Store, *, actor: Actor) -> bool:
    """Builds Git afresh from the database. Returns False, and leaves Git alone, while a row or an entry is altered.

    Git may then have the only true copy, and the altered text would go on to the exported folders.
    """
    require(actor, store, Right.AUDIT)
    seal_older_rows(store)
    if altered_rows(store) or _withheld(store):
        return False
    project(store, rebuild=True)
    record_event(store, "repository.rebuilt", actor=actor)
    return True


def _withheld(store: Store) -> set[int]:
    """Returns the altered entries that nobody has dealt with yet."""
    rows = latest(store).filter(entry__withholdings__cause=ALTERED).exclude(status=Status.FORGOTTEN)
    return set(rows.values_list("entry", flat=True))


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
