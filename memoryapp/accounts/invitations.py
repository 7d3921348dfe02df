"""How an owner brings someone in. The link offers a role; it never opens an account that exists."""

import secrets
from datetime import timedelta
from typing import TypeVar

from django.db import IntegrityError, transaction
from django.db.models import Model, QuerySet
from django.utils import timezone

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import Actor, Right, require
from memoryapp.accounts.signin import hash_token, set_password
from memoryapp.accounts.stores import admit, check_membership
from memoryapp.core.errors import DreamdeskError, Forbidden, NotFound
from memoryapp.models import Invitation, Store, User

M = TypeVar("M", bound=Model)
LIFETIME = timedelta(days=7)


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now()).select_related("store", "invited_by")


@transaction.atomic
def invite(store: Store, name: str, role: str, *, actor: Actor) -> str:
    """Returns the link's token, and withdraws any earlier one for that name. Only its hash is kept."""
    require(actor, store, Right.MANAGE)
    name, token, now = User.normalize_username(name), secrets.token_urlsafe(32), timezone.now()
    check_membership(name, role)
    if store.memberships.filter(user__username__iexact=name).exists():
        raise DreamdeskError(f"{name} is in {store.name} already. Change their role in the list.")
    (store.invitations.filter(name__iexact=name) | store.invitations.filter(expires_at__lte=now)).delete()
    invitation = store.invitations.create(
        name=name, role=role, invited_by=actor.user, token_hash=hash_token(token), expires_at=now + LIFETIME
    )
    record_event(store, "member.invited", actor=actor, invitation=invitation.pk, role=role)
    return token


@transaction.atomic
def withdraw(store: Store, invitation_id: int, *, actor: Actor) -> None:
    require(actor, store, Right.MANAGE)
    if not store.invitations.filter(pk=invitation_id).delete()[0]:
        raise NotFound("That invitation has been accepted or withdrawn.")
    record_event(store, "invitation.withdrawn", actor=actor, invitation=invitation_id)


def find_invitation(token: str) -> Invitation | None:
    return open_invitations().filter(token_hash=hash_token(token)).first()


def account_of(invitation: Invitation) -> User | None:
    """Finds the invited name's account. Case is ignored, as it is when entries are matched to people."""
    users = named(User.objects.all(), "username", invitation.name)
    return min(users, key=lambda user: user.username != invitation.name, default=None)


def named(rows: QuerySet[M], field: str, name: str) -> list[M]:
    """Returns the rows with that name in any case. PostgreSQL alone would take ß for ss, and a dotless i for i."""
    alike = rows.filter(**{f"{field}__iexact": name}).order_by("pk")
    return [row for row in alike if getattr(row, field).lower() == name.lower()]


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    """Gives the invitation's role to a user who has signed in by their own means."""
    if user != account_of(invitation):
        raise Forbidden(f"This invitation is for {invitation.name}. Sign in under that name to accept it.")
    if not open_invitations().filter(pk=invitation.pk).delete()[0]:
        raise DreamdeskError("That invitation has just been accepted or withdrawn.")
    record_event(invitation.store, "invitation.accepted", actor=Actor.of(user), invitation=invitation.pk)
    admit(invitation.store, user, invitation.role, actor=Actor.of(user))


@transaction.atomic
def accept_as_new(invitation: Invitation, password: str) -> User:
    taken = Forbidden(f"{invitation.name} has an account. Sign in to it to accept the invitation.")
    if account_of(invitation):
        raise taken
    try:
        user = User.objects.create_user(invitation.name)
    except IntegrityError:
        raise taken from None
    set_password(user, password)
    accept(invitation, user)
    return user
