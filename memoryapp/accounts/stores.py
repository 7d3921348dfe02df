"""Creating stores, their settings, and the roles in them."""

import re
from zoneinfo import ZoneInfo

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import OPERATOR, SCHEDULE, WORKER, Actor, Right, require
from memoryapp.access.seals import resealing
from memoryapp.accounts.schedule import next_night
from memoryapp.accounts.tokens import revoke_unsupported
from memoryapp.core.errors import DreamdeskError, Forbidden, NotFound
from memoryapp.db.jobs import lock_store
from memoryapp.editing.commit import commit_version
from memoryapp.models import Membership, Store, User
from memoryapp.privacy.typed_text import clean_lines

STORE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
# A person with one of these names could not be told from the system in a trace.
RESERVED_NAMES = {OPERATOR.name, SCHEDULE.name, WORKER.name, "policy", "agent", "token"}
# Commands fill these without being told a store, so whoever owned one would get the operator's sessions.
OPERATORS_STORES = {"default", "demo"}
LONGEST_INSTRUCTIONS = 4000
LIMITS = {"stale_days": (1, 36_500), "most_entries": (1, 1_000_000), "restore_days": (1, 3650)}


def ensure_store(name: str) -> Store:
    """Returns the operator's store of that name, created if it is missing."""
    return Store.objects.filter(name=name).first() or _create_store(name, OPERATOR)


def recreate_store(name: str, key: str) -> Store:
    """Creates an empty store with a lost one's key, so that it knows that store's keyed hashes."""
    return _create_store(name, OPERATOR, key=key)


def may_create_stores(actor: Actor) -> bool:
    owned = Membership.objects.filter(user=actor.user, role=Membership.Role.OWNER)
    return actor.owns_all or (actor.grant is None and owned.exists())


@transaction.atomic
def create_store(name: str, *, actor: Actor) -> Store:
    """Creates a store, and makes its creator its owner."""
    if not may_create_stores(actor):
        raise Forbidden("Only the operator, or an owner of a store, can create one.")
    if Store.objects.filter(name__iexact=name).exists() or (name.lower() in OPERATORS_STORES and not actor.owns_all):
        raise DreamdeskError(f"The name {name!r} is taken. Choose another.")
    store = _create_store(name, actor)
    if actor.user and not actor.owns_all:
        admit(store, actor.user, Membership.Role.OWNER, actor=actor)
    return store


@transaction.atomic
def _create_store(name: str, actor: Actor, **fields: str) -> Store:
    if not STORE_NAME.fullmatch(name):
        raise DreamdeskError(f"{name!r} cannot name a store. Use up to 64 letters, digits, dots, dashes and _.")
    at, zone = settings.CONFIG.dream_time, settings.CONFIG.zone
    schedule = {"dream_time": at, "zone": zone, "next_night_at": next_night(at, ZoneInfo(zone), timezone.now())}
    store, created = Store.objects.get_or_create(name=name, defaults={**schedule, **fields})
    if created:
        record_event(store, "store.created", actor=actor)
        commit_version(store, actor=actor)
    return store


@transaction.atomic
def set_settings(store: Store, *, actor: Actor, instructions: str | None = None, **numbers: int) -> None:
    """Changes the settings that are given. `numbers` are named in LIMITS."""
    require(actor, store, Right.MANAGE)
    lock_store(store)
    for name, value in numbers.items():
        least, most = LIMITS[name]
        if not least <= value <= most:
            raise DreamdeskError(f"The setting {name.replace('_', ' ')} must be from {least} to {most:,}.")
    wanted: dict[str, int | str] = {**numbers}
    if instructions is not None:
        wanted["instructions"] = instructions = clean_lines(store, instructions)
        if (length := len(instructions)) > LONGEST_INSTRUCTIONS:
            raise DreamdeskError(f"Shorten the instructions from {length} characters to {LONGEST_INSTRUCTIONS}.")
    if changed := {name: value for name, value in wanted.items() if value != getattr(store, name)}:
        Store.objects.filter(pk=store.pk).update(**changed)
        store.refresh_from_db()
        told = {name: "changed" if isinstance(value, str) else value for name, value in changed.items()}
        record_event(store, "settings.set", actor=actor, **told)


def check_membership(username: str, role: str) -> None:
    if role not in Membership.Role.values:
        raise DreamdeskError(f"{role!r} is not a role. Choose from {', '.join(Membership.Role.values)}.")
    if username.casefold() in RESERVED_NAMES:
        raise DreamdeskError(f"The name {username!r} is reserved for Dreamdesk itself. Choose another.")
    try:
        User._meta.get_field("username").clean(username, None)
    except ValidationError:
        raise DreamdeskError(f"{username!r} cannot name a user. Use up to 150 letters, digits and @.+-_") from None


@transaction.atomic
def grant_role(store: Store, username: str, role: str, *, actor: Actor) -> Membership:
    """Gives a person a role in the store, in place of any earlier one."""
    require(actor, store, Right.MANAGE)
    check_membership(username, role)
    lock_store(store)
    if role != Membership.Role.OWNER:
        _keep_an_owner(store, username, actor)
    user = User.objects.filter(username=username).first() or User.objects.create_user(username)
    return admit(store, user, role, actor=actor)


@transaction.atomic
def change_role(store: Store, username: str, role: str, *, actor: Actor) -> Membership:
    """Changes the role of someone who is in the store. Others come in by an invitation that they accept."""
    require(actor, store, Right.MANAGE)
    return grant_role(store, _membership(store, username).user.username, role, actor=actor)


@transaction.atomic
def remove_member(store: Store, username: str, *, actor: Actor) -> None:
    require(actor, store, Right.MANAGE)
    lock_store(store)
    membership = _membership(store, username)
    _keep_an_owner(store, username, actor)
    with resealing(store, store.memberships.filter(user=membership.user)):
        membership.delete()
    record_event(store, "member.removed", actor=actor, member=membership.user_id)
    store.invitations.filter(invited_by=membership.user).delete()
    revoke_unsupported(store, membership.user, actor=actor)


def admit(store: Store, user: User, role: str, *, actor: Actor) -> Membership:
    """Gives a user a role. The caller has checked the right to it."""
    with resealing(store, store.memberships.filter(user=user)):
        membership, _ = store.memberships.update_or_create(user=user, defaults={"role": role})
    store.invitations.filter(name__iexact=user.username).delete()
    if role != Membership.Role.OWNER:  # or a link kept from before would be a way back in
        store.invitations.filter(invited_by=user).delete()
    record_event(store, "member.granted", actor=actor, member=user.pk, role=role)
    revoke_unsupported(store, user, actor=actor)
    return membership


def _membership(store: Store, username: str) -> Membership:
    membership = store.memberships.filter(user__username=username).first()
    if membership is None:
        raise NotFound(f"{username!r} has no role in {store.name}.")
    return membership


def _keep_an_owner(store: Store, leaving: str, actor: Actor) -> None:
    """Refuses to take away the last owner, unless the operator asks, who owns every store."""
    owners = store.memberships.filter(role=Membership.Role.OWNER).values_list("user__username", flat=True)
    if not actor.owns_all and list(owners) == [leaving]:
        raise DreamdeskError(f"{leaving} is the last owner of {store.name}. Make someone else an owner first.")
