"""Closing sessions, so that their summaries, titles and passages are served to nobody.

An agent repeats what it is told in words of its own, which no search for the original finds. So what a person takes
back is withheld by where it came from: the whole session, until a person reopens it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from memoryapp.access.audit_chain import record_event, record_events
from memoryapp.access.permissions import WORKER, Actor, Right, require_over_source, rights_of
from memoryapp.access.persons import SIGNED
from memoryapp.core import transcripts
from memoryapp.core.errors import DreamdeskError, Forbidden
from memoryapp.core.hashed_phrases import MASK, Finder, Mark
from memoryapp.core.off_record import covered_turns
from memoryapp.core.transcripts import MEMORY_MARKER, Role
from memoryapp.db.jobs import lock_store
from memoryapp.models import Block, Closure, Evidence, Source, Store, Turn, Withholding
from memoryapp.privacy.text_registry import table_of
from memoryapp.privacy.wording import contents
from memoryapp.rows.revisions import current_claims

Cause = Closure.Cause
OFF_RECORD_REASON = "Its speaker later asked for it not to be remembered."
# What a person said, and memory that the agent was shown and so may have repeated.
SAID = Q(role__in=(Role.HUMAN, Role.DOCUMENT)) | Q(text__contains=MEMORY_MARKER)
# Someone took back what may be about them, which a colleague in the same session must not undo.
PERSONAL = (Cause.FORGOTTEN, Cause.ERASED, Cause.MASKED, Cause.CORRECTED, Cause.OFF_RECORD)


def closures_in_force(store: Store) -> QuerySet[Closure]:
    return Closure.objects.filter(source__store=store, reopened_at=None).order_by("pk")


def close_sessions(store: Store, source_ids: Iterable[int], cause: str, cause_id: int, *, actor: Actor) -> None:
    """Closes these sources. The caller has checked the actor's right to the cause, and holds the store's lock."""
    sessions = store.sources.filter(pk__in=set(source_ids), is_incognito=False)
    sessions = sessions.exclude(format__in=SIGNED)  # they have no summary or passage
    known = Closure.objects.filter(source__store=store, cause=cause, cause_id=cause_id).values("source")
    if ids := list(sessions.exclude(pk__in=known).order_by("pk").values_list("pk", flat=True)):
        closed = set(closures_in_force(store).filter(source__in=ids).values_list("source", flat=True))
        Closure.objects.bulk_create(
            Closure(source_id=pk, cause=cause, cause_id=cause_id, user=actor.user) for pk in ids
        )
        newly_closed = [pk for pk in ids if pk not in closed]
        record_events(store, [("source.closed", {"source": pk, "cause": cause}) for pk in newly_closed], actor=actor)


def close_for_forgotten(store: Store, entry_ids: Collection[int], *, actor: Actor) -> None:
    """Closes the sessions that these entries ever cited, and those in which a person says their blocked words."""
    sources: dict[int, set[int]] = defaultdict(set)
    for rows in contents(store):
        for entry, source in rows.filter(entry__in=entry_ids).values_list("entry", "evidence__source"):
            sources[entry].add(source)
    finders, any_of_them = _finders(store, store.blocks.filter(cause=Block.Cause.FORGOTTEN, cause_id__in=entry_ids))
    turns = table_of(Turn)
    saying = [pk for pk, _ in turns.matches(turns.rows(store).filter(SAID), any_of_them)]
    said = list(Turn.objects.filter(pk__in=saying).values_list("source", "text"))
    for entry, find in finders.items():
        sources[entry].update(said[at][0] for at in find.spans_in([text for _, text in said]))
    for entry, ids in sorted(sources.items()):
        close_sessions(store, ids, Cause.FORGOTTEN, entry, actor=actor)


def close_if_repeating(source: Source, first: int, end: int) -> None:
    """Closes a session in whose new turns a person repeats what was forgotten, erased or rejected as private."""
    store = source.store
    if not store.blocks.exists():
        return
    said = dict(source.turns.filter(number__gte=first, number__lt=end).filter(SAID).values_list("number", "text"))
    private = Closure.objects.filter(source__store=store, cause=Cause.PRIVATE).values("cause_id")
    for cause, blocks in (
        (Cause.FORGOTTEN, store.blocks.filter(cause=Block.Cause.FORGOTTEN)),
        (Cause.PRIVATE, store.blocks.filter(cause=Block.Cause.REJECTED, cause_id__in=private)),
    ):
        finders, any_of_them = _finders(store, blocks)
        texts = list(said.values())
        if repeating := [texts[at] for at in any_of_them.spans_in(texts)]:
            for cause_id in (cause_id for cause_id, find in finders.items() if find.spans_in(repeating)):
                close_sessions(store, [source.pk], cause, cause_id, actor=WORKER)
    # Erased words were masked on the way in.
    masked = [number for number, text in said.items() if MASK in text]
    if masked and store.blocks.filter(cause=Block.Cause.ERASED).exists():
        close_sessions(store, [source.pk], Cause.MASKED, max(masked), actor=WORKER)


@transaction.atomic
def close_for_request(source: Source, covered: Collection[int] = ()) -> None:
    """Closes a session with turns that are off the record, and withholds what a dream took from those alone.

    A request is known only by its wording, so it destroys nothing: reopening the session serves the entries again.
    Without their numbers it looks in the stored turns, which a copy that has just come in may lack or number otherwise.
    """
    store = source.store
    lock_store(store)
    turns = source.turns.order_by("number").values_list("role", "text", "thread")
    covered = covered or covered_turns([transcripts.Turn(Role(role), text, thread=at) for role, text, at in turns])
    if not covered:
        return
    close_sessions(store, [source.pk], Cause.OFF_RECORD, max(covered), actor=WORKER)
    if not source.closures.filter(cause=Cause.OFF_RECORD, reopened_at=None).exists():
        return
    quotes = [pk for pk, turn in source.evidence.values_list("pk", "turn") if turn in covered]
    others = Evidence.objects.filter(source__store=store).exclude(pk__in=quotes)
    pending = store.changes.filter(Q(target=None) | ~Q(target=F("entry")), state="pending").exclude(op="record")
    approved, proposed = (
        set(rows.filter(evidence__in=quotes).exclude(evidence__in=others).values_list("entry", flat=True))
        for rows in (current_claims(store), pending)
    )
    quarantine(pending.filter(entry__in=proposed), OFF_RECORD_REASON)
    cause = {"cause": Cause.OFF_RECORD, "cause_id": source.pk}
    new = sorted((approved | proposed) - set(store.withholdings.filter(**cause).values_list("entry", flat=True)))
    Withholding.objects.bulk_create(Withholding(store=store, entry_id=pk, **cause) for pk in new)
    record_events(store, [("entry.withheld", {"entry": pk, "source": source.pk}) for pk in new], actor=WORKER)


def close_for_requests(sources: Collection[Source]) -> None:
    """Withholds what has been proposed from off-the-record turns since their sessions were closed."""
    closures = Closure.objects.filter(source__in=sources, cause=Cause.OFF_RECORD, reopened_at=None)
    for source in Source.objects.filter(pk__in=closures.values("source")).order_by("pk"):
        close_for_request(source)


def quarantine(changes: QuerySet[Any], reason: str) -> None:
    """Holds back those that are pending, until a person decides each by itself."""
    changes.filter(state="pending").update(risk="quarantined", risk_reason=reason)


def drop_closures(store: Store, causes: Collection[str], cause_ids: Collection[int], *, actor: Actor) -> None:
    """Undoes the closures of an action that is itself undone. A session that has another cause stays closed."""
    rows = Closure.objects.filter(source__store=store, cause__in=causes, cause_id__in=cause_ids)
    ids = set(rows.filter(reopened_at=None).values_list("source", flat=True))
    rows.delete()
    if opened := ids.difference(closures_in_force(store).filter(source__in=ids).values_list("source", flat=True)):
        record_events(store, [("source.reopened", {"source": pk}) for pk in sorted(opened)], actor=actor)


def may_reopen(actor: Actor, store: Store, closures: Iterable[Closure]) -> bool:
    """Whether someone with a say over a session may reopen it."""
    own = actor.user.pk if actor.user else 0
    is_others = any(closure.cause in PERSONAL and closure.user_id != own for closure in closures)
    return not is_others or Right.MANAGE in rights_of(actor, store)


@transaction.atomic
def reopen(store: Store, source: Source, *, actor: Actor, seen: Collection[int] | None = None) -> None:
    """Lets the session be served again. `seen` has the closures that the person was shown."""
    require_over_source(actor, store, source)
    lock_store(store)
    rows = closures_in_force(store).filter(source=source)
    if not (closures := list(rows)):
        raise DreamdeskError(f"Source {source.pk} is not closed, so nothing was changed.")
    if not may_reopen(actor, store, closures):
        raise Forbidden(f"Source {source.pk} was closed for someone else's sake. Only an owner can reopen it.")
    if seen is not None and (newer := [closure for closure in closures if closure.pk not in seen]):
        raise DreamdeskError(f"It stays closed: since you looked, {newer[0].get_cause_display()}. Look again.")
    rows.update(reopened_at=timezone.now())
    store.withholdings.filter(cause=Cause.OFF_RECORD, cause_id=source.pk).delete()
    record_event(store, "source.reopened", actor=actor, source=source.pk)


def _finders(store: Store, blocks: QuerySet[Block]) -> tuple[Mapping[int, Finder], Finder]:
    """A finder for the blocks of each cause's id, and one for them all."""
    marks = defaultdict(list)
    for cause_id, length, hint, seal in blocks.values_list("cause_id", "length", "hint", "seal"):
        marks[cause_id].append(Mark(length, hint, seal))
    together = Finder(store.key, (mark for own in marks.values() for mark in own))
    return {cause_id: Finder(store.key, own) for cause_id, own in marks.items()}, together
