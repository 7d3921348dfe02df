"""Tokens. Each is for one store and one profile, and only its hash is kept."""

import secrets
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from django.conf import settings
from django.db import transaction
from django.db.models import Case, F, Q, QuerySet, When
from django.utils import timezone

from memoryapp.access.audit_chain import chain_end, record_event, record_events
from memoryapp.access.permissions import AFTER_ROLE_CHANGE, RIGHTS, Actor, Grant, Right, require, rights_of
from memoryapp.access.seals import token_seal
from memoryapp.accounts.signin import hash_token
from memoryapp.core.errors import DreamdeskError, Forbidden, NotFound
from memoryapp.core.text import count
from memoryapp.db.jobs import lock_store
from memoryapp.models import AuditEvent, Membership, Store, Token, User
from memoryapp.privacy.typed_text import clean
from memoryapp.serving.profiles import DEFAULT, find_profile

PREFIX = "ddsk_"  # by which redaction knows one
LONGEST_NAME = 100
TOKEN_RIGHTS: dict[str, frozenset[Right]] = {
    Token.Role.AGENT: frozenset({Right.READ, Right.INGEST}),
    Token.Role.REVIEWER: RIGHTS[Membership.Role.REVIEWER],
}


class BadToken(DreamdeskError):
    def __init__(self) -> None:
        super().__init__("The token is missing, unknown or revoked. Send `Authorization: Bearer TOKEN`.")


class TooManyRequests(DreamdeskError):
    def __init__(self, wait: int) -> None:
        limit = settings.CONFIG.requests_per_minute
        super().__init__(f"This token has made its {limit} requests of the minute. Try again in {wait} s.")
        self.wait = wait


@transaction.atomic
def issue_token(
    store: Store,
    *,
    actor: Actor,
    name: str = "",
    role: str = Token.Role.AGENT,
    profile: str = DEFAULT,
    pinned_edit: int | None = None,
    member: str = "",
) -> tuple[Token, str]:
    """Creates a token and returns it with its secret, which cannot be shown again. See `revoke_unsupported`."""
    lock_store(store)  # or its maker could be removed meanwhile
    require(actor, store, Right.MANAGE)
    if len(name) > LONGEST_NAME:
        raise DreamdeskError(f"The name has {len(name)} characters. Shorten it to {LONGEST_NAME}.")
    user = _member(store, member, role) if member else None
    if role == Token.Role.REVIEWER:
        if user not in (None, actor.user) and not actor.owns_all:
            raise Forbidden("A reviewer's token decides in a person's name. Make one only for yourself.")
        user = user or actor.user
    secret = PREFIX + secrets.token_urlsafe(32)
    token = store.tokens.create(
        digest=hash_token(secret),
        name=clean(store, name),
        role=role,
        user=user,
        made_by=actor.user,
        profile=find_profile(store, profile, pinned_edit).profile,
        pinned_edit=pinned_edit,
    )
    details = {"token": token.pk, "profile": token.profile_id, "number": pinned_edit, "member": token.user_id}
    record_event(store, "token.created", actor=actor, role=role, token_seals=token_seal(store, token), **details)
    return token, secret


@transaction.atomic
def revoke_token(store: Store, token_id: int, *, actor: Actor) -> None:
    token = list_tokens(store, actor=actor).filter(pk=token_id)
    if not token.exists():
        raise NotFound(f"{store.name} has no token {token_id}. `dreamdesk token --list` lists them.")
    revoke_all(store, [token_id], actor=actor)


def revoke_unsupported(store: Store, user: User, *, actor: Actor) -> None:
    """Revokes the tokens that the user's role no longer allows. Call it after any change to their membership.

    A token for them must need no right that they lack. One that they made for others needs them to be an owner.
    """
    rights = rights_of(Actor.of(user), store)
    theirs = store.tokens.filter(Q(user=user) | Q(made_by=user))
    needs = {token.pk: TOKEN_RIGHTS[token.role] if token.user_id == user.pk else {Right.MANAGE} for token in theirs}
    revoke_all(store, [pk for pk, needed in needs.items() if not needed <= rights], actor=actor)
    for step in AFTER_ROLE_CHANGE:
        step(store, actor)


def revoke_all(store: Store, token_ids: Collection[int], *, actor: Actor) -> None:
    """Revokes those that are still live. The caller has checked the right to it, and begun a transaction."""
    lock_store(store)
    live = list(store.tokens.filter(pk__in=token_ids, revoked_at=None).order_by("pk").values_list("pk", flat=True))
    store.tokens.filter(pk__in=live).update(revoked_at=timezone.now())
    record_events(store, [("token.revoked", {"token": pk}) for pk in live], actor=actor)


@contextmanager
def revocations(store: Store) -> Iterator[list[AuditEvent]]:
    """Yields a list that holds, after the block, the events that were logged during it."""
    events: list[AuditEvent] = []
    length, _ = chain_end(store)
    yield events
    events += store.audit_events.filter(number__gt=length).order_by("number")


def describe_revoked(events: Sequence[AuditEvent]) -> str:
    """Says what ended with a role, for the end of a message about it; empty if nothing did."""
    ids = [str(event.details["token"]) for event in events if event.action == "token.revoked"]
    told = f" Token{'s' * (len(ids) > 1)} {', '.join(ids)}, made by or for them, ended with that." if ids else ""
    if cut := sum(event.details["destinations"] for event in events if event.action == "digest.cut"):
        told += f" The digest no longer goes to {count(cut, 'destination')} that they had set."
    return told


def list_tokens(store: Store, *, actor: Actor) -> QuerySet[Token]:
    require(actor, store, Right.MANAGE)
    live_first = F("revoked_at").desc(nulls_first=True)
    return store.tokens.select_related("profile", "user", "made_by").order_by(live_first, "pk")


def admit(authorization: str) -> Token:
    """Finds the token in an Authorization header, and counts this request against it."""
    scheme, _, secret = authorization.strip().partition(" ")
    live = Token.objects.filter(digest=hash_token(secret.strip()), revoked_at=None)
    token = live.select_related("store", "profile", "user").first()
    if token is None or scheme.lower() != "bearer" or not rights_of(actor_of(token), token.store):
        raise BadToken
    now = timezone.now()
    minute = now.replace(second=0, microsecond=0)
    # Counted in the database, so that the limit holds across processes.
    within_limit = live.filter(~Q(used_at=minute) | Q(requests__lt=settings.CONFIG.requests_per_minute))
    if not within_limit.update(requests=Case(When(used_at=minute, then=F("requests") + 1), default=1), used_at=minute):
        raise TooManyRequests(60 - now.second)
    return token


def actor_of(token: Token) -> Actor:
    kind = "agent" if token.role == Token.Role.AGENT else "token"
    return Actor(kind, token.user, Grant(token.store_id, TOKEN_RIGHTS[token.role], token.pk))


def _member(store: Store, name: str, role: str) -> User:
    membership = store.memberships.filter(user__username=name).first()
    if membership is None:
        raise NotFound(f"{name!r} has no role in {store.name}. `dreamdesk member NAME --role ROLE` grants one.")
    if lacking := TOKEN_RIGHTS[role] - RIGHTS[membership.role]:
        cannot = min(right.value for right in lacking)
        raise DreamdeskError(f"{name}'s role does not let them {cannot}, and a token can do no more than its member.")
    return membership.user
