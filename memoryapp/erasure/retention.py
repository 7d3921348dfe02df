"""Transcripts past their store's retention are cut down to the spans that entries and changes cite."""

from collections import defaultdict
from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import SCHEDULE, Actor, Right, require
from memoryapp.core.errors import DreamdeskError
from memoryapp.core.hashed_phrases import Span
from memoryapp.db import compaction
from memoryapp.db.jobs import lock_store
from memoryapp.models import Evidence, Source, Store, Turn
from memoryapp.privacy.legal_holds import held_sources, holds_in_force, is_held
from memoryapp.privacy.text_registry import tables
from memoryapp.privacy.wording import contents
from memoryapp.search import invalidation

GAP = "…"
MOST_DAYS = 36_500


@transaction.atomic
def set_retention(store: Store, days: int | None, *, actor: Actor, logs_questions: bool | None = None) -> None:
    """Sets how long transcripts are kept (None is for good) and, if it is given, whether questions are logged."""
    require(actor, store, Right.MANAGE)
    if days is not None and not 1 <= days <= MOST_DAYS:
        raise DreamdeskError(f"Transcripts can be kept for 1 to {MOST_DAYS} days, or for good.")
    store.transcript_days = days
    store.save(update_fields=["transcript_days"])
    if logs_questions is not None:
        store.logs_questions = logs_questions
        store.save(update_fields=["logs_questions"])
        if not logs_questions and not holds_in_force(store).exists():
            store.recalls.exclude(question="").update(question="")
    record_event(store, "privacy.set", actor=actor, transcript_days=days, logs_questions=int(store.logs_questions))


def expire_transcripts(store: Store) -> int:
    """Cuts the store's old turns down to their cited spans, and returns how many were cut."""
    count = sum(_expire(store, source, turns) for source, turns in _old_turns(store, store.sources.all()))
    if count:
        compaction.compact()
    return count


def overdue_turns(store: Store, sources: QuerySet[Source]) -> list[tuple[Source, int]]:
    """Lists those of these sources that `expire_transcripts` would cut now, each with how many turns."""
    cuts = ((source, _cuts(store, source, turns)) for source, turns in _old_turns(store, sources))
    return [(source, len(cut)) for source, cut in cuts if cut]


def _old_turns(store: Store, sources: QuerySet[Source]) -> list[tuple[Source, QuerySet[Turn]]]:
    """Returns, by source, the turns that are read, and were both said and handed in before the limit."""
    if store.transcript_days is None:
        return []
    limit = timezone.now() - timedelta(days=store.transcript_days)
    old = Turn.objects.filter(at__lt=limit, number__lt=F("source__turns_read")).exclude(text=GAP)
    sources = sources.filter(ingested_at__lt=limit, pk__in=old.values("source")).order_by("pk")
    return [(source, old.filter(source=source)) for source in sources]


def _uncited(store: Store, source: Source, turns: QuerySet[Turn]) -> QuerySet[Evidence]:
    uncited = source.evidence.filter(turn__in=turns.values("number"))
    for rows in contents(store):
        uncited = uncited.exclude(pk__in=rows.model.evidence.through.objects.values("evidence"))
    return uncited


def _cuts(store: Store, source: Source, turns: QuerySet[Turn]) -> dict[int, str]:
    """Returns what would be left of each turn that loses something, by its id."""
    if is_held(store, source):
        return {}
    spans = defaultdict(list)
    cited = source.evidence.exclude(pk__in=_uncited(store, source, turns))
    for number, start, end in cited.values_list("turn", "start", "end"):
        spans[number].append((start, end))
    return {turn.pk: text for turn in turns if (text := _cited_only(turn.text, spans[turn.number])) != turn.text}


@transaction.atomic
def _expire(store: Store, source: Source, turns: QuerySet[Turn]) -> int:
    lock_store(store)
    cut = _cuts(store, source, turns)
    if cut:
        _uncited(store, source, turns).delete()
        Turn.objects.bulk_update([Turn(pk=pk, text=text) for pk, text in cut.items()], ["text"], batch_size=200)
        for table in tables():
            if table.is_cache:
                table.clear(table.rows(store, held_sources(store)))
            elif table.source and table.dropped:
                table.rows_from(store, [source.pk]).delete()
        invalidation.purge(store)
        record_event(store, "source.expired", actor=SCHEDULE, source=source.pk, turns=len(cut))
    return len(cut)


def _cited_only(text: str, spans: list[Span]) -> str:
    """Cuts a text down to these spans, which stay at their offsets."""
    kept = ""
    for start, end in sorted(spans):
        kept += (GAP.ljust(start - len(kept)) if start > len(kept) else "") + text[max(start, len(kept)) : end]
    return kept + GAP * (len(kept) < len(text))
