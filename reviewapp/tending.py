"""What a dream owes to memory apart from new claims: ageing, the cap, changed documents and feedback."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain, islice

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from memoryapp.models import EntryRevision, Evidence, Store, Turn
from memoryapp.revisions import current_claims
from memoryapp.transcripts import DOCUMENT
from memoryapp.vocabulary import Kind, Status, Trust
from memoryapp.words import phrase_pattern
from reviewapp.models import Change
from reviewapp.operations import AGEING, Op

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


def due_entries(store: Store) -> list[Due]:
    """Tonight's share, an entry at most once."""
    due: dict[int, Due] = {}
    for each in chain(_outdated_by_documents(store), _over_the_cap(store), _silent(store)):
        due.setdefault(each.entry, each)
    return list(due.values())


def _silent(store: Store) -> Iterator[Due]:
    quiet_since = timezone.now() - timedelta(days=store.stale_days)
    unconfirmed = _ageing(store).filter(confirmed_at__lt=quiet_since).order_by("confirmed_at", "weight", "text")
    for entry, status in islice(_unless_rules(unconfirmed), _share(store, Change.Cause.SILENCE, EACH_NIGHT)):
        yield Due(entry, Op.EXPIRE if status == Status.STALE else Op.STALE, Change.Cause.SILENCE)


def _over_the_cap(store: Store) -> Iterator[Due]:
    excess = current_claims(store).count() - store.most_entries
    if excess <= 0:
        return
    leaving = store.changes.filter(state=Change.State.PENDING, op=Op.EXPIRE).count()
    share = _share(store, Change.Cause.CAP, max(EACH_NIGHT, excess // CAP_NIGHTS))
    counted = _ageing(store).annotate(borne_out=Count("evidence__source", distinct=True))
    lightest = counted.order_by("weight", "borne_out", "trust", "confirmed_at", "observed_at", "text")
    for entry, _ in islice(_unless_rules(lightest), max(0, min(share, excess - leaving))):
        yield Due(entry, Op.EXPIRE, Change.Cause.CAP)


def _outdated_by_documents(store: Store) -> Iterator[Due]:
    """The entries whose every quote from some document has left it. Each is flagged once."""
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
            if any(each.search(gone) for each in found) and not any(each.search(kept) for each in found):
                yield Due(entry, Op.STALE, Change.Cause.DOCUMENT)


def _free(store: Store) -> QuerySet[EntryRevision]:
    """Those that no pending change concerns."""
    pending = store.changes.filter(state=Change.State.PENDING, target__isnull=False)
    return (
        current_claims(store)
        .exclude(entry__in=pending.values("target"))
        .exclude(entry__in=store.withholdings.values("entry"))
    )


def _ageing(store: Store) -> QuerySet[EntryRevision]:
    """Those that may age. Rejecting a stale mark or an expiry says that the entry holds, for as long again."""
    since = timezone.now() - timedelta(days=store.stale_days)
    spared = store.changes.filter(op__in=AGEING, state=Change.State.REJECTED, decided_at__gt=since).values("entry")
    exempt = Q(is_pinned=True) | Q(kind=Kind.DECISION) | Q(kind__in=RULE_KINDS, trust=Trust.PERSON)
    return _free(store).exclude(exempt | Q(status=Status.CONFLICT) | Q(entry__in=spared))


def _unless_rules(rows: QuerySet[EntryRevision]) -> Iterator[tuple[int, str]]:
    for entry, status, trust, text in rows.values_list("entry", "status", "trust", "text"):
        if trust < Trust.PERSON or not RULE_WORDS.search(text):
            yield entry, status


def _share(store: Store, cause: str, each_night: int) -> int:
    counted = Q(state=Change.State.PENDING) | Q(proposed_at__gt=timezone.now() - NIGHT)
    return max(0, each_night - store.changes.filter(counted, cause=cause).count())
