"""What an erasure does to dreams and to the changes that they proposed."""

from collections.abc import Collection
from dataclasses import replace

from django.db.models import Exists, F, OuterRef, QuerySet

from memoryapp.access.permissions import WORKER
from memoryapp.core.enums import Status
from memoryapp.core.hashed_phrases import Finder
from memoryapp.editing.commit import commit_version
from memoryapp.erasure.sources import drop_source_details
from memoryapp.models import EntryRevision, Evidence, Source, Store, Version
from memoryapp.privacy.text_registry import table_of
from memoryapp.rows.revisions import latest, states
from reviewapp.changes.operations import Op
from reviewapp.dreams.lifecycle import organize_when_read, request_analyses
from reviewapp.models import Change, Dream, DroppedClaim, Reading
from reviewapp.review.decisions import return_replaced
from reviewapp.review.withholding import end_withholdings, withhold_replaced


def void_readings(store: Store, find: Finder, source_ids: Collection[int]) -> None:
    """Takes the going sources from a dream in flight, which reads again those beside them or with the words."""
    groups = Reading.objects.filter(source__in=source_ids).exclude(group=None).values("group")
    beside = Reading.objects.filter(group__in=groups).exclude(source__in=source_ids)
    # A model may have drawn on any session of a request for what it found in another.
    beside.filter(is_settled=True).exclude(findings=[]).update(findings=[])
    again = list(beside.filter(is_settled=False, state=Reading.State.READ).values_list("pk", flat=True))
    unpublished = Reading.objects.filter(dream__store=store, dream__state=Dream.State.RUNNING, is_settled=False)
    has_lost_any = unpublished.filter(source__in=source_ids).delete()[0]
    again += [pk for pk, _ in table_of(Reading).matches(unpublished.filter(state=Reading.State.READ), find)]
    if again:
        unpublished.filter(pk__in=again).update(state=Reading.State.WAITING, findings=[], dropped={})
        request_analyses(store, unpublished.filter(pk__in=again))
    if has_lost_any:
        organize_when_read(store)


def blank_dropped_claims(store: Store, sources: list[Source]) -> None:
    """Takes the words from the dropped claims that a model may have drawn from these sources.

    It is shown a session, its typed turns or its claims whenever it reads the same project.
    """
    by_model = Reading.objects.filter(dream=OuterRef("dream"), source=OuterRef("source")).exclude(prompt_version="")
    dropped = DroppedClaim.objects.filter(Exists(by_model), dream__store=store, overtaken_by=None).exclude(text="")
    for project in {source.project for source in sources}:
        since = min(source.ingested_at for source in sources if source.project == project)
        dropped.filter(source__project__iexact=project).exclude(dream__finished_at__lt=since).update(text="")


def outdate_proposals(store: Store, entry_ids: Collection[int]) -> None:
    """Prepares the queue for the erasure of these entries, whose changes go with them."""
    _outdate(store, entry_ids)
    end_withholdings(store, store.changes.filter(entry__in=entry_ids))


def _outdate(store: Store, entry_ids: Collection[int]) -> None:
    """Takes up again each claim that waited on an entry which goes, or that such an entry's change had replaced."""
    pending = store.changes.filter(state=Change.State.PENDING)
    return_replaced(pending.filter(entry__in=entry_ids))
    pending.filter(target__in=entry_ids).exclude(entry=F("target")).update(state=Change.State.OUTDATED)
    withhold_replaced(store, actor=WORKER)


def remove_proposals(store: Store, sources: list[Source]) -> None:
    cited = store.changes.filter(evidence__in=Evidence.objects.filter(source__in=sources))
    affected = store.changes.filter(pk__in=list(cited.values_list("pk", flat=True)))
    elsewhere = Evidence.objects.filter(source__store=store).exclude(source__in=sources)
    alone = affected.exclude(evidence__in=elsewhere)
    staying = EntryRevision.objects.filter(store=store, evidence__in=elsewhere).values("entry")
    _outdate(store, list(alone.exclude(entry__in=staying).values_list("entry", flat=True)))
    return_replaced(alone.filter(state=Change.State.PENDING))
    _undo_expiries(store, alone)
    end_withholdings(store, alone)
    alone.delete()
    drop_source_details(affected, sources)


def _undo_expiries(store: Store, going: QuerySet[Change]) -> None:
    """Makes an entry current again if it was expired on the word of these changes alone."""
    expiries = going.filter(
        op=Op.EXPIRE, state=Change.State.APPROVED, entry=OuterRef("entry"), version=OuterRef("valid_from")
    )
    if expired := states(latest(store).filter(Exists(expiries), status=Status.EXPIRED)):
        current = [replace(entry, status=Status.ACTIVE) for entry in expired]
        commit_version(store, actor=WORKER, entries=current, cause=Version.Cause.ERASE)
