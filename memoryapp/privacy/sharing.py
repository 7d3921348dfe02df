"""Whose sessions a reader is served. Each belongs to its own people and the owners, until one of them shares it."""

from collections.abc import Collection
from pathlib import PurePosixPath

from django.db import transaction
from django.db.models import Q, QuerySet

from memoryapp.access.audit_chain import record_events
from memoryapp.access.permissions import Actor, Right, own_sources, require_over_source, rights_of
from memoryapp.access.persons import borne_by
from memoryapp.core.errors import DreamdeskError
from memoryapp.db.jobs import lock_store
from memoryapp.models import Membership, Sharing, Source, Store, User
from memoryapp.privacy.closures import closures_in_force

Role = Membership.Role


def hidden_sessions(store: Store, reader: Actor | None) -> frozenset[int]:
    """Returns the sources whose summary, title and passages this reader is not served: closed ones, and other people's.

    With no reader, it is for an exported folder or the like, which anyone in the team may come to read.
    """
    closed = closures_in_force(store).values_list("source", flat=True)
    return frozenset([*closed, *_others(store, reader).filter(sharing=None).values_list("pk", flat=True)])


def session_of(page: str) -> int:
    """Returns the source after which a session's page is named; 0 for any other page."""
    stem = PurePosixPath(page).stem if page.startswith("sessions/") else ""
    return int(stem) if stem.isdecimal() else 0


@transaction.atomic
def set_shared(store: Store, sources: Collection[Source], is_shared: bool, *, actor: Actor) -> list[int]:
    """Shares sessions with the whole store, or takes that back. Returns the ids of those that changed."""
    for source in sources:
        require_over_source(actor, store, source)
    lock_store(store)
    ids = {source.pk for source in sources}
    if is_shared and (gone := store.sources.filter(pk__in=ids, is_incognito=True).first()):
        raise DreamdeskError(f"Source {gone.pk} is incognito, so nothing was shared.")
    rows = Sharing.objects.filter(source__in=ids)
    shared = set(rows.values_list("source", flat=True))
    changed = sorted(ids - shared if is_shared else shared)
    if is_shared:
        Sharing.objects.bulk_create(Sharing(source_id=pk) for pk in changed)
    else:
        rows.delete()
    action = "source.shared" if is_shared else "source.unshared"
    record_events(store, [(action, {"source": pk}) for pk in changed], actor=actor)
    return changed


def _others(store: Store, reader: Actor | None) -> QuerySet[Source]:
    sources = store.sources.filter(is_incognito=False)
    if reader and reader.user:
        person = Actor.of(reader.user)  # a token is served what its member is
        if Right.TRANSCRIPTS in rights_of(person, store):
            return sources.none()
        return sources.exclude(pk__in=own_sources(person, store).values("pk"))
    if reader and reader.owns_all:
        return sources.none()
    return _of_members(store, sources, reader.grant.token_id if reader and reader.grant else None)


def _of_members(store: Store, sources: QuerySet[Source], token_id: int | None) -> QuerySet[Source]:
    """Returns the sessions of everyone but the owners, which a reader that stands for nobody is not served."""
    owners = store.memberships.filter(role=Role.OWNER).values("user")
    theirs = Q(handed_in_by__is_superuser=False) & ~Q(handed_in_by__in=owners)
    members = User.objects.filter(memberships__store=store).exclude(pk__in=owners)
    theirs |= borne_by(store, members)
    if store.memberships.filter(role=Role.MEMBER).exists():  # a token with no member may be in any one's hands
        theirs |= Q(handed_in_by=None, token__isnull=False)
    return sources.filter(theirs).exclude(token=token_id) if token_id else sources.filter(theirs)
