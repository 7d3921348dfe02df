"""How an owner links members to the names that they speak under."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from django.db import transaction

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import Actor, Right, require
from memoryapp.access.persons import SIGNED, Person, links_in, named_turns
from memoryapp.core.errors import DreamdeskError
from memoryapp.core.hashed_phrases import MASK, letters
from memoryapp.core.person_names import name_key
from memoryapp.core.text import count
from memoryapp.db.jobs import lock_store
from memoryapp.models import Membership, Source, SpeakerLink, Store
from memoryapp.privacy.typed_text import clean
from memoryapp.rows.revisions import current_claims

LONGEST_NAME = 150
LINKED, UNLINKED = "speaker.linked", "speaker.unlinked"


@dataclass(frozen=True)
class Speaker:
    name: str
    sessions: int  # in which it speaks
    entries: int  # current ones that stand under it
    member: str  # the user name that it is linked to; empty for none

    @property
    def holdings(self) -> str:
        return f"{count(self.sessions, 'session')}, {self.entries:,} {'entry' if self.entries == 1 else 'entries'}"


@transaction.atomic
def link_speaker(store: Store, username: str, name: str, *, actor: Actor) -> str:
    """Makes the sessions and entries of that name the member's own. Returns a sentence that says what happened."""
    require(actor, store, Right.MANAGE)
    lock_store(store)
    membership, name = _membership(store, username), _checked(store, name)
    if link := _link_of(store, name):
        if link.membership == membership:
            return f"{link.name} was linked to {username} already."
        raise DreamdeskError(f"The name {link.name} is linked to {link.membership.user.username}. Unlink it first.")
    speakers = {name_key(speaker.name): speaker for speaker in list_speakers(store, actor=actor)}
    spoken = speakers.get(name_key(name))
    link = membership.speaker_links.create(name=spoken.name if spoken else name)
    _record(store, LINKED, link, actor)
    return f"{link.name} is now linked to {username}: {spoken.holdings if spoken else 'no session has that name yet'}."


@transaction.atomic
def unlink_speaker(store: Store, username: str, name: str, *, actor: Actor) -> str:
    """Takes a name from a member. Returns a sentence that says what happened."""
    require(actor, store, Right.MANAGE)
    lock_store(store)
    membership, link = _membership(store, username), _link_of(store, name)
    if link is None or link.membership != membership:
        raise DreamdeskError(f"That name is not linked to {username}, so nothing was changed.")
    _record(store, UNLINKED, link, actor)
    link.delete()
    return f"{link.name} is no longer linked to {username}, who keeps the sessions that they handed in."


def list_speakers(store: Store, *, actor: Actor) -> list[Speaker]:
    """Returns every name that is linked, or that someone speaks under."""
    require(actor, store, Right.MANAGE)
    spoken = Source.objects.published().filter(store=store, is_incognito=False).exclude(format__in=SIGNED)
    said = current_claims(store).filter(evidence__source__in=spoken)
    links = {name_key(link.name): link for link in links_in(store).select_related("membership__user")}
    names = {key: link.name for key, link in links.items()}
    sessions: dict[str, set[int]] = defaultdict(set)
    entries: dict[str, set[int]] = defaultdict(set)
    for found, rows in (
        (sessions, spoken.values_list("person", "pk")),
        (sessions, named_turns(store).filter(source__in=spoken).values_list("speaker", "source").distinct()),
        (entries, said.values_list("person", "entry")),
    ):
        for name, pk in sorted(rows):
            if name.strip() and MASK not in name:
                names.setdefault(name_key(name), name)
                found[name_key(name)].add(pk)
    members = {key: link.membership.user.username for key, link in links.items()}
    return [Speaker(names[key], len(sessions[key]), len(entries[key]), members.get(key, "")) for key in sorted(names)]


def awaiting_links(store: Store) -> list[str]:
    """Returns the members whose user name is that of a speaker who is linked to nobody."""
    memberships = store.memberships.select_related("user").order_by("user__username")
    return [membership.user.username for membership in memberships if Person(store, membership.user).awaits_link]


def link_digest(store: Store, name: str) -> str:
    """Returns what stands for a name in the audit log, which holds nobody's words."""
    return store.digest("speaker", name_key(name))


def link_faults(store: Store) -> Iterator[str]:
    """Names each link that the audit log does not bear out. One may be missing, since an erasure deletes it."""
    events = store.audit_events.filter(action__in=(LINKED, UNLINKED)).order_by("number")
    last = {details.get("link"): (action, details) for action, details in events.values_list("action", "details")}
    for link in links_in(store).select_related("membership__user"):
        action, details = last.get(link.pk, ("", {}))
        recorded = (action, details.get("member"), details.get("digest"))
        if recorded != (LINKED, link.membership.user_id, link_digest(store, link.name)):
            yield f"Speaker link {link.pk}, of {link.membership.user.username}, is not one that an owner made."


def _record(store: Store, action: str, link: SpeakerLink, actor: Actor) -> None:
    digest = link_digest(store, link.name)
    record_event(store, action, actor=actor, member=link.membership.user_id, link=link.pk, digest=digest)


def _link_of(store: Store, name: str) -> SpeakerLink | None:
    return next((link for link in links_in(store) if name_key(link.name) == name_key(name)), None)


def _membership(store: Store, username: str) -> Membership:
    membership = store.memberships.filter(user__username=username).first()
    if membership is None:
        raise DreamdeskError(f"{username!r} has no role in {store.name}, so nothing was changed. Grant one first.")
    return membership


def _checked(store: Store, name: str) -> str:
    name = clean(store, name)
    if MASK in name:
        raise DreamdeskError("That name was erased, so it cannot be linked. An owner can lift its block.")
    if not letters(name) or len(name) > LONGEST_NAME:
        raise DreamdeskError(f"Give the name as sessions spell it, in up to {LONGEST_NAME} characters.")
    return name
