from django.db.models import Count, Max, Q
from django.http import HttpResponse
from django.shortcuts import render

from memoryapp.access.permissions import Right, has_say_over_entry, own_sources, say_over_entries
from memoryapp.core.entry_state import Citation, EntryState
from memoryapp.core.enums import Kind, Relation, Status, Trust
from memoryapp.core.errors import NotFound
from memoryapp.entries.entry_history import entry_history
from memoryapp.entries.page_links import ties
from memoryapp.entries.page_names import Directory
from memoryapp.models.usage import RecalledEntry
from memoryapp.privacy.closures import closures_in_force
from memoryapp.privacy.sharing import session_of
from memoryapp.rows.revisions import find_entry, latest
from memoryapp.serving.briefs import brief_of, in_parts
from memoryapp.views.entry_search import Listed, directory_for, held_entries, listed, readable
from memoryapp.views.excerpts import Excerpt, excerpts
from memoryapp.views.middleware import StoreRequest, page_of, store_page
from reviewapp.changes.queries import bearing_on
from reviewapp.models import Change

QUOTES_PER_PAGE = 20
MOST_RELATED = 20
RESTS_ON = {
    Trust.PERSON: "A person’s words",
    Trust.TOOL: "A tool’s result",
    Trust.AGENT: "The agent’s words",
    Trust.OUTSIDE: "Outside content",
}


@store_page(Right.READ, "GET")
def entry(request: StoreRequest, entry_id: int) -> HttpResponse:
    store, directory = request.store, directory_for(request.store, actor=request.actor)
    found = find_entry(store, entry_id)
    if "inspect" not in request.may:  # reviewers and auditors follow a record to its summary
        if not (shown := readable(store, [found], actor=request.actor)):
            raise NotFound
        [found] = shown
    has_say = has_say_over_entry(request.actor, store, found)
    if found.status == Status.FORGOTTEN and not (has_say or "audit" in request.may):
        raise NotFound
    paged = page_of(request, found.evidence, QUOTES_PER_PAGE)
    changes = store.changes.filter(bearing_on(entry_id))
    approved = changes.filter(entry=entry_id, state=Change.State.APPROVED).select_related("dream")
    own = set(own_sources(request.actor, store).filter(pk__in=[0, *found.sources]).values_list("pk", flat=True))
    context = {
        "own_sources": own,
        "directory": directory,
        "entry": found,
        "page": directory.get(found.page),
        "has_say": has_say,
        "may_correct": say_over_entries(request.actor, store, to_correct=True)(found),
        "sees_past": has_say or "inspect" in request.may,  # what someone corrected is not for every member
        "rests_on": RESTS_ON[found.trust],
        "paged": paged,
        "excerpts": _excerpts(request, list(paged), own),
        "brief": _brief(request, found, directory) if found.kind == Kind.QUESTION_PATTERN else None,
        "related": _related(request, found, directory),
        "history": entry_history(store, entry_id),
        "proposal": approved.order_by("pk").first(),
        "waiting": changes.filter(state=Change.State.PENDING).count(),
        "is_held": entry_id in held_entries(store),
        "is_withheld": store.withholdings.filter(entry=entry_id).exists()
        or closures_in_force(store).filter(source=session_of(found.page)).exists(),
        "recalled": RecalledEntry.objects.filter(entry=entry_id).aggregate(times=Count("pk"), last=Max("recall__at")),
        "feedback": store.feedback.filter(entry=entry_id).values_list("verdict").annotate(Count("pk")),
    }
    return render(request, "review/entry.html", context)


def _excerpts(request: StoreRequest, citations: list[Citation], own: set[int]) -> list[Excerpt]:
    """Shows the quotes. A member gets the words around one only from their own sessions."""
    shown = excerpts(citations, in_context=True)
    if "inspect" not in request.may:
        shown = {
            cited: excerpt if cited.source in own else Excerpt(cited, excerpt.turn) for cited, excerpt in shown.items()
        }
    return [shown[cited] for cited in citations if cited in shown]


def _brief(request: StoreRequest, found: EntryState, directory: Directory) -> list[tuple[str, list[Listed]]]:
    store = request.store
    rows = {row.entry.id: row for row in listed(store, brief_of(store, found), directory, actor=request.actor)}
    return [(part, [rows[entry.id] for entry in entries]) for part, entries in in_parts(r.entry for r in rows.values())]


def _related(request: StoreRequest, found: EntryState, directory: Directory) -> list[tuple[str, object]]:
    store = request.store
    rivals = latest(store).filter(Q(counterpart=found.id) | Q(entry=found.counterpart or 0))
    ends = (link.entry for link in found.links if link.relation != Relation.ANSWER)  # those are in its brief
    groups = {
        "Other values": list(rivals.values_list("entry", flat=True)[:MOST_RELATED]),
        "Links to": list(dict.fromkeys(ends))[:MOST_RELATED],
        "Linked from": sorted({tie.entry for tie in ties(store, directory) if tie.to_entry == found.id})[:MOST_RELATED],
    }
    wanted = [found.id, *(pk for ids in groups.values() for pk in ids)]
    rows = {row.entry.id: row for row in listed(store, wanted, directory, actor=request.actor)}
    return [(title, [rows[pk] for pk in ids if pk in rows]) for title, ids in groups.items()]
