"""Which speakers' names are whose. A link gives a member sessions, and keeps those from everyone else."""

from contextlib import suppress

from memoryapp.access.permissions import OPERATOR
from memoryapp.access.persons import links_in
from memoryapp.accounts.speakers import LINKED, link_speaker, unlink_speaker
from memoryapp.core.errors import DreamdeskError
from memoryapp.ledger.base import Json, Part, Restored, events_of_deleted, last_events
from memoryapp.models import Store


def write_links(store: Store) -> Json:
    links = list(links_in(store).order_by("pk").values_list("pk", "membership__user__username", "name"))
    events = last_events(store, "link", LINKED)
    return {
        "ended": events_of_deleted(store, LINKED, "link", links_in(store)),
        "standing": [{"member": member, "name": name, "event": events.get(pk)} for pk, member, name in links],
    }


def apply_links(restored: Restored, written: Json) -> None:
    store, ended = restored.store, restored.rows_made_by(written["ended"], LINKED, "link")
    for member, name in list(links_in(store).filter(pk__in=ended).values_list("membership__user__username", "name")):
        unlink_speaker(store, member, name, actor=OPERATOR)
    for link in restored.news(written["standing"], LINKED):
        with suppress(DreamdeskError):  # its member joined after the backup, or the name is another's here
            link_speaker(store, link["member"], link["name"], actor=OPERATOR)


PARTS = [Part("speakers", write_links, apply_links)]
