"""The list of sources, and one transcript with what came of it."""

from django.conf import settings
from django.db.models import Count, F, OuterRef, Q, Subquery
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import Right, has_say_over_source, own_sources, sources_of
from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import CURRENT, Status
from memoryapp.core.errors import NotFound
from memoryapp.core.text import storable
from memoryapp.core.transcripts import Role
from memoryapp.models import Source, Turn
from memoryapp.models.sources import PARKED_AFTER
from memoryapp.privacy.legal_holds import with_is_held
from memoryapp.privacy.typed_text import CONSOLE, FEEDBACK
from memoryapp.rows.revisions import latest, states
from memoryapp.views.entry_search import held_entries, held_from
from memoryapp.views.excerpts import open_transcript
from memoryapp.views.highlighting import runs
from memoryapp.views.middleware import StoreRequest, attachment, ids_in, page_of, store_page
from memoryapp.views.sessions import audience_of
from reviewapp.auditing.packs import source_pack
from reviewapp.models import Change, Reading

PER_PAGE, TURNS_PER_PAGE = 50, 100
MOST_LEARNED = 40
TYPED = Q(format__in=(CONSOLE, FEEDBACK))
UNREAD = Q(is_incognito=False, turn_count__gt=F("turns_read"))
LAST_READING = Reading.objects.filter(source=OuterRef("pk")).exclude(state=Reading.State.WAITING).order_by("-pk")[:1]
# They tell apart the untitled sessions of one file.
FIRST_WORDS = (
    Turn.objects.filter(source=OuterRef("pk"), role__in=(Role.HUMAN, Role.AGENT), number__lt=20)
    .order_by("number")
    .values_list(Left("text", 160))[:1]
)
PARKED = UNREAD & Q(failed_nights__gte=PARKED_AFTER)
TABS = {
    "": ("All", ~TYPED),
    "unread": ("Unread", UNREAD),
    "read": ("Read", Q(is_incognito=False) & ~UNREAD & ~TYPED),
    "failed": ("Failed", UNREAD & Q(last_reading=Reading.State.FAILED) & ~PARKED),
    "parked": ("Parked", PARKED),
    "incognito": ("Incognito", Q(is_incognito=True)),
    "written": ("Written by hand", TYPED),
}


@store_page(Right.READ, "GET")
def sources(request: StoreRequest) -> HttpResponse:
    store, tab, words = request.store, request.GET.get("state", ""), storable(request.GET.get("q", "")).split()
    if tab not in TABS:
        raise NotFound
    known = sources_of(request.actor, store).annotate(last_reading=Subquery(LAST_READING.values("state")))
    for word in words[:20]:
        fields = ("title", "path", "project", "person", "format", "external_id")
        known = known.filter(Q.create([(f"{field}__icontains", word) for field in fields], Q.OR), turn_count__gt=0)
    counts = known.aggregate(**{f"n_{name}": Count("pk", filter=rule) for name, (_, rule) in TABS.items()})
    found = known.filter(TABS[tab][1]).order_by(F("started_at").desc(nulls_last=True), "-pk")
    paged = page_of(request, found.values_list("pk", flat=True), PER_PAGE)
    ids = list(paged)
    shown = with_is_held(found.filter(pk__in=ids)).defer("paragraphs")
    shown = shown.annotate(error=Subquery(LAST_READING.values("error")), first_words=Subquery(FIRST_WORDS))
    citing = (
        latest(store)
        .filter(status__in=CURRENT, evidence__source__in=ids)
        .exclude(entry__in=held_entries(store))
        .order_by()
    )
    learned = dict(citing.values_list("evidence__source").annotate(Count("pk", distinct=True)))
    own = set(own_sources(request.actor, store).filter(pk__in=ids).values_list("pk", flat=True))
    opened = [each.pk for each in shown if each.first_words and not each.title and each.pk not in own]
    if opened and "transcripts" in request.may:  # the list shows how these begin, and they are other people's
        record_event(store, "source.glimpsed", actor=request.actor, sources=sorted(opened))
    context = {
        "paged": paged,
        "rows": [(each, learned.get(each.pk, 0), "transcripts" in request.may or each.pk in own) for each in shown],
        "tab": tab,
        "upload_limit": settings.FILE_UPLOAD_MAX_MEMORY_SIZE,
        "tabs": [(name, label, counts[f"n_{name}"]) for name, (label, _) in TABS.items()],
        "unread": 0 if words else counts["n_unread"],
        "has_any": bool(words) or any(counts.values()),
    }
    return render(request, "memory/sources.html", context)


@store_page(Right.READ, "GET")
def transcript(request: StoreRequest, source_id: int) -> HttpResponse:
    store = request.store
    source = get_object_or_404(with_is_held(sources_of(request.actor, store)), pk=source_id)
    if "download" in request.GET:
        pack = source_pack(store, source.pk, actor=request.actor)
        return attachment(f"dreamdesk-{store.name}-source-{source.pk}", "zip", pack)
    quoted, only = (ids_in(request.GET.getlist(name))[:1] for name in ("evidence", "turn"))
    evidence = get_object_or_404(source.evidence, pk=quoted[0]) if quoted else None
    turns, is_whole = open_transcript(source, evidence, actor=request.actor)
    holding_quote = evidence.turn // TURNS_PER_PAGE + 1 if evidence and is_whole else 1
    paged = page_of(request, turns.filter(number__in=only) if only else turns, TURNS_PER_PAGE, holding_quote)
    hidden, held = held_from(store, request.actor), held_entries(store)
    kept = latest(store).exclude(status=Status.FORGOTTEN).exclude(entry__in=hidden)
    # What is only proposed is not a member's to see.
    pending = store.changes.filter(state=Change.State.PENDING if "inspect" in request.may else "")
    cited = source.evidence.filter(Q(entryrevisions__in=kept.values("pk")) | Q(changes__in=pending.values("pk")))
    learned, proposed = (rows.filter(evidence__source=source).distinct() for rows in (kept, pending.order_by("pk")))
    context = {
        "source": source,
        "paged": paged,
        "runs": runs(paged, list(cited.distinct().defer("quote")), evidence, whole=bool(only)),
        "is_whole": is_whole,
        "only": only,
        "back_page": only[0] // TURNS_PER_PAGE + 1 if only and is_whole else 1,
        "has_say": has_say_over_source(request.actor, store, source),
        "audience": audience_of(request, source),
        "learned": _with_quotes(source, states(learned[:MOST_LEARNED])),
        "learned_count": learned.exclude(entry__in=held).count(),
        "held": held,
        "held_count": learned.filter(entry__in=held).count(),
        "proposed": _with_quotes(source, states(proposed[:MOST_LEARNED])),
        "proposed_count": proposed.count(),
        "reading": source.readings.exclude(state=Reading.State.WAITING).defer("findings").order_by("pk").last(),
    }
    return render(request, "memory/transcript.html", context)


def _with_quotes(source: Source, entries: list[EntryState]) -> list[tuple[EntryState, object]]:
    """Each with its first quote from this source, in the transcript's order."""
    pairs = [(entry, min(each for each in entry.evidence if each.source == source.pk)) for entry in entries]
    return [*sorted(pairs, key=lambda pair: pair[1])]
