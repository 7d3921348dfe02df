"""What a dream owes to memory apart from new claims: ageing, the cap, changed documents and feedback."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain, islice
from typing import Any

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from memoryapp.access.audit_chain import record_events
from memoryapp.access.permissions import WORKER
from memoryapp.core.enums import Kind, Status, Trust
from memoryapp.core.text import phrase_pattern
from memoryapp.core.transcripts import DOCUMENT
from memoryapp.models import EntryRevision, Evidence, Store, Turn
from memoryapp.rows.revisions import current_claims
from memoryapp.serving import entry_use
from reviewapp.changes.operations import AGEING, Op
from reviewapp.models import Change

EACH_NIGHT = 20  # so many are proposed in a night, and no more wait at a time
CAP_NIGHTS = 10  # a store that is far over its cap comes down by a tenth of the excess a night
NIGHT = timedelta(hours=20)
RULE_KINDS = (Kind.PREFERENCE, Kind.READING_STYLE, Kind.TRUSTED_SOURCE)
RULE_WORDS = re.compile(
    r"\b(?:always|never|must|do not|don'?t|alltid|aldrig|måste|immer|niemals|toujours|jamais|siempre|nunca)\b"
    r"|必须|永远|一律|不要|禁止|不得",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Due:
    entry: int
    op: Op
    cause: str


def is_due(store: Store) -> bool:
    return store.feedback.filter(is_taken=False).exists() or bool(due_entries(store))


def overtaken_by_use(store: Store) -> QuerySet[Change]:
    """Returns the pending changes that call an entry unused, which an agent has been served since."""
    pending = store.changes.filter(state=Change.State.PENDING, op__in=AGEING)
    unused = pending.filter(cause__in=(Change.Cause.SILENCE, Change.Cause.CAP))
    return unused.filter(entry_use.was_read_since("proposed_at")).exclude(entry__in=_doubted(store).values("entry"))


def withdraw_overtaken(store: Store) -> None:
    """Takes those changes out of the queue."""
    if not store.changes.filter(state=Change.State.PENDING, op__in=AGEING).exists():
        return
    overtaken = list(overtaken_by_use(store).values_list("pk", flat=True))
    store.changes.filter(pk__in=overtaken).update(state=Change.State.OUTDATED)
    record_events(store, [("change.outdated", {"change": pk}) for pk in overtaken], actor=WORKER)


def due_entries(store: Store) -> list[Due]:
    """Returns tonight's share of the entries that are due for upkeep, each at most once."""
    due: dict[int, Due] = {}
    # Building the queries below is much of a small dream's cost, so each waits for a plain one to find a candidate.
    entries = current_claims(store)
    for found in chain(
        _outdated_by_documents(store) if store.sources.filter(format=DOCUMENT).exists() else (),
        _over_the_cap(store),
        _back_in_use(store) if entries.filter(status=Status.STALE).exists() else (),
        _silent(store) if entries.filter(confirmed_at__lt=entry_use.quiet_since(store)).exists() else (),
    ):
        due.setdefault(found.entry, found)
    return list(due.values())


def _silent(store: Store) -> Iterator[Due]:
    """Yields the entries that have gone unused. Reads of a folder cannot be seen, so its entries never count."""
    unconfirmed = _ageing(store).filter(confirmed_at__lt=entry_use.quiet_since(store))
    scopes, doubted = entry_use.handed_out(store), set(_doubted(store).values_list("entry", flat=True))
    silent = (
        row
        for row in _unless_rules(unconfirmed.order_by("confirmed_at", "weight", "text"))
        if row.entry_id in doubted or not any(scope.admits(row.project, row.kind, row.page) for scope in scopes)
    )
    for row in islice(silent, _share(store, Change.Cause.SILENCE, EACH_NIGHT)):
        yield Due(row.entry_id, Op.EXPIRE if row.status == Status.STALE else Op.STALE, Change.Cause.SILENCE)


def _back_in_use(store: Store) -> Iterator[Due]:
    """Yields the entries that were marked stale for silence alone, and have been served since."""
    stale = _free(store).filter(
        entry_use.was_read(store), entry_use.was_read_since("confirmed_at"), status=Status.STALE
    )
    stale = stale.exclude(entry__in=_doubted(store).values("entry"))
    stale = stale.exclude(entry__in=_rejected_lately(store).filter(op=Op.REINFORCE, cause=Change.Cause.SILENCE))
    waiting = store.changes.filter(state=Change.State.PENDING, op=Op.REINFORCE, cause=Change.Cause.SILENCE).count()
    for entry in stale.order_by("entry_id").values_list("entry", flat=True)[: max(0, EACH_NIGHT - waiting)]:
        yield Due(entry, Op.REINFORCE, Change.Cause.SILENCE)


def _over_the_cap(store: Store) -> Iterator[Due]:
    excess = current_claims(store).count() - store.most_entries
    if excess <= 0:
        return
    leaving = store.changes.filter(state=Change.State.PENDING, op=Op.EXPIRE).count()
    share = _share(store, Change.Cause.CAP, max(EACH_NIGHT, excess // CAP_NIGHTS))
    counted = _ageing(store).annotate(borne_out=Count("evidence__source", distinct=True))
    lightest = counted.order_by("weight", "borne_out", "trust", "confirmed_at", "observed_at", "text")
    for row in islice(_unless_rules(lightest), max(0, min(share, excess - leaving))):
        yield Due(row.entry_id, Op.EXPIRE, Change.Cause.CAP)


def _outdated_by_documents(store: Store) -> Iterator[Due]:
    """Yields the entries whose every quote from some document has left it. Each is flagged once."""
    flagged = store.changes.filter(cause=Change.Cause.DOCUMENT).exclude(state=Change.State.REPLACED)
    resting = _free(store).filter(status=Status.ACTIVE).exclude(entry__in=flagged.values("entry"))
    cited = Evidence.objects.filter(source__store=store, source__format=DOCUMENT, entryrevisions__in=resting)
    quotes: dict[int, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for source, entry, quote in cited.values_list("source", "entryrevisions__entry", "quote"):
        quotes[source][entry].append(quote)
    documents = store.sources.filter(pk__in=quotes).order_by("pk")
    for source, paragraphs, turns in documents.values_list("pk", "paragraphs", "turn_count"):
        standing = set(paragraphs)
        if not standing or len(standing) >= turns:  # nothing has ever left it
            continue
        rows = Turn.objects.filter(source=source).values_list("digest", "text")
        gone, kept = (
            "\n".join(text for digest, text in rows if (digest in standing) == side) for side in (False, True)
        )
        for entry, said in sorted(quotes[source].items()):
            found = [phrase_pattern(quote) for quote in said]
            if any(pattern.search(gone) for pattern in found) and not any(pattern.search(kept) for pattern in found):
                yield Due(entry, Op.STALE, Change.Cause.DOCUMENT)


def _free(store: Store) -> QuerySet[EntryRevision]:
    """Selects the entries that no pending change concerns."""
    pending = store.changes.filter(state=Change.State.PENDING, target__isnull=False)
    return (
        current_claims(store)
        .exclude(entry__in=pending.values("target"))
        .exclude(entry__in=store.withholdings.values("entry"))
    )


def _ageing(store: Store) -> QuerySet[EntryRevision]:
    """Selects the entries that may age. A use, or rejecting a stale mark or an expiry, starts the wait again."""
    spared = Q(entry__in=_rejected_lately(store).filter(op__in=AGEING))
    in_use = entry_use.was_read(store) & ~Q(entry__in=_doubted(store).values("entry"))
    exempt = Q(is_pinned=True) | Q(kind=Kind.DECISION) | Q(kind__in=RULE_KINDS, trust=Trust.PERSON)
    return _free(store).exclude(exempt | Q(status=Status.CONFLICT) | spared | in_use)


def _doubted(store: Store) -> QuerySet[EntryRevision]:
    """Selects the entries that are stale on evidence, such as a report. Being served does not make them right."""
    marks = store.changes.filter(entry=OuterRef("entry"), op=Op.STALE, state=Change.State.APPROVED)
    stale = current_claims(store).filter(status=Status.STALE)
    marked = stale.alias(marked_for=Subquery(marks.order_by("-decided_at").values("cause")[:1]))
    return marked.filter(marked_for__in=(Change.Cause.FEEDBACK, Change.Cause.DOCUMENT))


def _rejected_lately(store: Store) -> QuerySet[Change, Any]:
    return store.changes.filter(state=Change.State.REJECTED, decided_at__gt=entry_use.quiet_since(store)).values(
        "entry"
    )


def _unless_rules(rows: QuerySet[EntryRevision]) -> Iterator[EntryRevision]:
    for row in rows.only("entry", "status", "trust", "text", "project", "kind", "page"):
        if row.trust < Trust.PERSON or not RULE_WORDS.search(row.text):
            yield row


def _share(store: Store, cause: str, each_night: int) -> int:
    counted = Q(state=Change.State.PENDING) | Q(proposed_at__gt=timezone.now() - NIGHT)
    return max(0, each_night - store.changes.filter(counted, cause=cause, op__in=AGEING).count())
