"""The parts of pages that say who is who."""

from django import template
from django.template import Context

from memoryapp.access.permissions import Right, rights_of
from memoryapp.access.persons import Person, known_names
from memoryapp.accounts.speakers import list_speakers
from memoryapp.core.entry_state import EntryState
from memoryapp.core.person_names import name_key
from memoryapp.views.entry_search import directory_for, listed
from memoryapp.views.middleware import page_of

PER_PAGE = 50

register = template.Library()


@register.inclusion_tag("settings/speakers.html", takes_context=True)
def speakers_panel(context: Context) -> dict[str, object]:
    """Lists the speakers, each that is free with the member of the same user name, if there is one."""
    request = context["request"]
    members = list(request.store.memberships.order_by("user__username").values_list("user__username", flat=True))
    namesakes = {name_key(member): member for member in members}
    speakers = list_speakers(request.store, actor=request.actor)
    rows = [(speaker, "" if speaker.member else namesakes.get(name_key(speaker.name), "")) for speaker in speakers]
    rows.sort(key=lambda row: (not row[1], not row[0].member))
    return {"store": request.store, "rows": rows, "members": members}


@register.inclusion_tag("parts/link_notice.html", takes_context=True)
def link_notice(context: Context) -> dict[str, object]:
    """Tells a member that sessions under their name are not theirs until an owner links it."""
    request = context["request"]
    is_owner = Right.MANAGE in rights_of(request.actor, request.store)
    return {"name": request.actor.name, "awaits": not is_owner and Person(request.store, request.user).awaits_link}


@register.inclusion_tag("memory/own_entries.html", takes_context=True)
def own_entries(context: Context) -> dict[str, object]:
    """Lists the entries from or about the person who is signed in."""
    request = context["request"]
    person, directory = Person(request.store, request.user), directory_for(request.store, actor=request.actor)
    paged = page_of(request, [entry.id for entry in person.entries()], PER_PAGE)
    rows = listed(request.store, list(paged), directory, actor=request.actor)
    return {
        "request": request,
        "store": request.store,
        "directory": directory,
        "names": person.names,
        "paged": paged,
        "rows": rows,
    }


@register.simple_tag(takes_context=True)
def subjects_of(context: Context, entry: EntryState) -> str:
    return ", ".join(known_names(context["store"]).subjects_of(entry).values())
