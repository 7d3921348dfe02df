"""Who is acting, and what their role lets them do in a store."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from django.db.models import QuerySet

from memoryapp.access.persons import Person
from memoryapp.core.entry_state import EntryState
from memoryapp.core.errors import Forbidden, NotFound
from memoryapp.models import Membership, Source, Store, User


@dataclass(frozen=True)
class Grant:
    """All that a token or a policy may do. With a user, it only narrows that user's role."""

    store_id: int
    rights: "frozenset[Right]"
    token_id: int | None = None


@dataclass(frozen=True)
class Actor:
    kind: str
    user: User | None = None
    grant: Grant | None = None

    @classmethod
    def of(cls, user: User) -> "Actor":
        return cls("user", user)

    @property
    def name(self) -> str:
        return self.user.username if self.user else self.kind

    @property
    def owns_all(self) -> bool:
        if self.grant:
            return False
        return self.user.is_superuser if self.user else self in (OPERATOR, SCHEDULE, WORKER)


OPERATOR = Actor("operator")
SCHEDULE = Actor("schedule")
WORKER = Actor("worker")
# What `reviewapp.apps` adds to each change of a role, inside its transaction.
AFTER_ROLE_CHANGE: list[Callable[[Store, Actor], None]] = []


class Right(Enum):
    READ = "read memory"
    INGEST = "hand in sessions"
    INSPECT = "see proposed changes and the turns around a quote"
    DECIDE = "decide on changes or start a dream"
    TRANSCRIPTS = "read other people's transcripts"
    AUDIT = "read the audit log"
    MANAGE = "manage the store"


RIGHTS: dict[str, frozenset[Right]] = {
    Membership.Role.OWNER: frozenset(Right),
    Membership.Role.MEMBER: frozenset({Right.READ, Right.INGEST}),
    Membership.Role.REVIEWER: frozenset({Right.READ, Right.INSPECT, Right.DECIDE}),
    Membership.Role.AUDITOR: frozenset({Right.READ, Right.INSPECT, Right.AUDIT}),
}


def policy_of(store: Store) -> Actor:
    return Actor("policy", grant=Grant(store.pk, RIGHTS[Membership.Role.REVIEWER]))


def rights_of(actor: Actor, store: Store) -> frozenset[Right]:
    if grant := actor.grant:
        rights = grant.rights if grant.store_id == store.pk else frozenset()
        return rights & rights_of(Actor.of(actor.user), store) if actor.user else rights
    if actor.owns_all:
        return frozenset(Right)
    membership = store.memberships.filter(user=actor.user).first()
    return RIGHTS[membership.role] if membership else frozenset()


def require(actor: Actor, store: Store, right: Right) -> None:
    rights = rights_of(actor, store)
    if not rights:
        raise _no_store(store.name)
    if right not in rights:
        raise Forbidden(f"Your role in {store.name} does not let you {right.value}. An owner can change it.")


def stores_of(actor: Actor) -> QuerySet[Store]:
    stores = Store.objects.order_by("name")
    if actor.grant:
        return (stores_of(Actor.of(actor.user)) if actor.user else stores).filter(pk=actor.grant.store_id)
    return stores if actor.owns_all else stores.filter(memberships__user=actor.user, memberships__isnull=False)


def open_store(actor: Actor, name: str) -> Store:
    store = stores_of(actor).filter(name=name).first()
    if store is None:
        raise _no_store(name)
    return store


def sources_of(actor: Actor, store: Store) -> QuerySet[Source]:
    """Returns the sources that the actor may know of; a member knows only their own."""
    sources = Source.objects.published().filter(store=store)
    if Right.INSPECT in rights_of(actor, store):
        return sources
    return own_sources(actor, store)


def own_sources(actor: Actor, store: Store) -> QuerySet[Source]:
    """Returns those that the actor's user handed in, or speaks in under a name that an owner has linked."""
    return Person(store, actor.user).sources() if actor.user else Source.objects.none()


def acting_member(actor: Actor, store: Store) -> Person | None:
    """Returns the person, if the actor may change only what is their own: one with any role but an owner's."""
    return Person(store, actor.user) if actor.user and _is_member(actor, rights_of(actor, store)) else None


def say_over_entries(actor: Actor, store: Store, *, to_correct: bool = False) -> Callable[[EntryState], bool]:
    """Tells which entries the actor may delete, or else correct, with no further query for each."""
    if member := acting_member(actor, store):
        return member.may_correct if to_correct else member.may_delete
    is_owner = Right.MANAGE in rights_of(actor, store)
    return lambda entry: is_owner


def has_say_over_entry(actor: Actor, store: Store, entry: EntryState) -> bool:
    """Tells whether the actor may delete the entry: an owner any, and a member what `Person.may_delete` allows."""
    return say_over_entries(actor, store)(entry)


def has_say_over_source(actor: Actor, store: Store, source: Source) -> bool:
    rights = rights_of(actor, store)
    if Right.MANAGE in rights:
        return source.store_id == store.pk
    return _is_member(actor, rights) and own_sources(actor, store).filter(pk=source.pk).exists()


def adds_about_self(actor: Actor, store: Store) -> bool:
    """Tells whether the actor may add entries, but only about themselves."""
    rights = rights_of(actor, store)
    return _is_member(actor, rights) and Right.INGEST in rights


def require_over_entry(actor: Actor, store: Store, entry: EntryState) -> None:
    if not has_say_over_entry(actor, store, entry):
        require(actor, store, Right.READ)
        raise Forbidden(f"Only an owner, or the member whom it is from or about, can change entry {entry.id}.")


def require_over_source(actor: Actor, store: Store, source: Source) -> None:
    if not has_say_over_source(actor, store, source):
        require(actor, store, Right.READ)
        if not sources_of(actor, store).filter(pk=source.pk).exists():
            raise NotFound(f"{store.name} has no source {source.pk}. `dreamdesk sources` lists them.")
        raise Forbidden(f"Only an owner, or the member whose session it is, can change source {source.pk}.")


def _is_member(actor: Actor, rights: frozenset[Right]) -> bool:
    """Tells whether this is anyone but an owner, in person. A token never changes memory by hand."""
    return bool(rights) and Right.MANAGE not in rights and actor.grant is None


def _no_store(name: str) -> NotFound:
    return NotFound(f"There is no store named {name!r}. `dreamdesk ingest --store NAME PATH` creates one.")
