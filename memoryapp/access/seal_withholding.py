"""Keeps an entry from agents for as long as it has the text of a revision that was found altered."""

from collections.abc import Iterable

from django.db.models import Exists, OuterRef

from memoryapp.access.audit_chain import record_events
from memoryapp.access.permissions import WORKER
from memoryapp.models import EntryRevision, Store, Version, Withholding
from memoryapp.rows.revisions import latest

MISMATCH = "seal.broken"  # the action of the event that keeps a finding
ALTERED = "altered"  # the cause of a withholding


def withhold_altered(store: Store, unlogged: Iterable[int] | None = None) -> None:
    """Brings the withholdings into step, under the store's lock. `unlogged` revisions differ from their seals now."""
    rows = store.withholdings.filter(cause=ALTERED)
    had = dict(rows.values_list("entry", "cause_id"))
    ids = {*(had.values() if unlogged is None else unlogged), *logged_revisions(store)}
    same = latest(store).filter(entry=OuterRef("entry"), text=OuterRef("text"))
    altered = EntryRevision.objects.filter(Exists(same), pk__in=ids)
    wanted = dict(altered.order_by("pk").values_list("entry", "pk"))
    ended, new = sorted(had.keys() - wanted.keys()), sorted(wanted.keys() - had.keys())
    rows.filter(entry__in=ended).delete()
    rows.bulk_create(Withholding(store=store, entry_id=pk, cause=ALTERED, cause_id=wanted[pk]) for pk in new)
    events = [("entry.released", {"entry": pk}) for pk in ended] + [("entry.withheld", {"entry": pk}) for pk in new]
    if events:
        record_events(store, events, actor=WORKER)


def logged_revisions(store: Store) -> set[int]:
    """Returns the revisions that the log has as altered."""
    logged = store.audit_events.filter(action=MISMATCH, details__kind="revision").values_list("details", flat=True)
    return {details["row"] for details in logged if isinstance(details.get("row"), int)}


def follow_version(store: Store) -> None:
    """Ends a withholding after an edit, and renews it after a rollback. A usual approval is spared the log's search."""
    brings_back = store.versions.filter(number=store.version).exclude(
        cause__in=(Version.Cause.DECISION, Version.Cause.EDIT)
    )
    if store.withholdings.filter(cause=ALTERED).exists() or brings_back.exists():
        withhold_altered(store)
