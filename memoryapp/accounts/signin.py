"""Signing in: one-time links, and passwords with a limit on guesses."""

import hashlib
import math
import secrets
from datetime import timedelta

from django.contrib.auth import authenticate, password_validation
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import OPERATOR, Actor, stores_of
from memoryapp.core.errors import DreamdeskError, NotFound
from memoryapp.models import SignInAttempt, SignInLink, User

LIFETIME = timedelta(minutes=15)
WINDOW = timedelta(minutes=15)
# Wrong passwords in one window. Many people may share an address, as behind a proxy.
MOST_FROM_ONE_PLACE = 5  # for one name: from an address, or from the browsers that have signed in under it
MOST_FOR_A_NAME, MOST_FROM_AN_ADDRESS = 20, 100


class Throttled(DreamdeskError):
    pass


@transaction.atomic
def issue_link(username: str) -> str:
    """Returns the link's token. Only its hash is kept."""
    if username == OPERATOR.name and not User.objects.filter(username=username).exists():
        User.objects.create_superuser(username)
    user = User.objects.filter(username=username, is_active=True).first()
    if user is None:
        raise NotFound(f"There is no user named {username!r}. `dreamdesk member NAME --role ROLE` creates one.")
    token, now = secrets.token_urlsafe(32), timezone.now()
    SignInLink.objects.filter(expires_at__lte=now).delete()
    SignInLink.objects.create(user=user, token_hash=hash_token(token), expires_at=now + LIFETIME)
    for store in stores_of(Actor.of(user)):
        record_event(store, "link.issued", actor=OPERATOR, member=user.pk)
    return token


@transaction.atomic
def redeem_link(token: str, *, address: str) -> User | None:
    """Returns the link's user, and lifts the limits on their name."""
    links = SignInLink.objects.filter(token_hash=hash_token(token), expires_at__gt=timezone.now(), user__is_active=True)
    link = links.select_related("user").first()
    if not (link and links.delete()[0]):
        return None
    name = link.user.username
    counts = [_digest("name", name), _digest("browser", name), _digest("name at address", f"{address} {name}")]
    SignInAttempt.objects.filter(digest__in=counts).delete()
    return link.user


def browser_proof(user: User) -> str:
    """Returns what a browser keeps to show that it has signed in as this user. A new password ends it."""
    return _digest("proof", f"{user.pk} {user.get_session_auth_hash()}")


def check_password(username: str, password: str, *, address: str, proof: str = "") -> User | None:
    """Returns the user, if that is their password. A name that nobody has is throttled like any other.

    A browser with their `proof` has a count of its own, so that no stranger's guesses can lock it out.
    """
    named = User.objects.filter(username=username).first()
    if named and constant_time_compare(proof, browser_proof(named)):
        limits = {_digest("browser", username): MOST_FROM_ONE_PLACE}
    else:
        limits = {
            _digest("name at address", f"{address} {username}"): MOST_FROM_ONE_PLACE,
            _digest("name", username): MOST_FOR_A_NAME,
            _digest("address", address): MOST_FROM_AN_ADDRESS,
        }
    attempts = _count_attempt(limits)  # before it is checked, or guesses made at once would all get through
    user = authenticate(username=username, password=password)
    if not isinstance(user, User):
        return None
    SignInAttempt.objects.filter(pk__in=attempts).delete()
    return user


def set_password(user: User, password: str) -> None:
    """Ends the user's other sessions and unused links. The caller has made sure that it is they."""
    try:
        password_validation.validate_password(password, user)
    except ValidationError as error:
        raise DreamdeskError(" ".join(error.messages)) from None
    user.set_password(password)  # slow, so before the database is locked
    user.password_changed_at = timezone.now()
    with transaction.atomic():
        user.save()
        SignInLink.objects.filter(user=user).delete()
        for store in stores_of(Actor.of(user)):
            record_event(store, "password.set", actor=Actor.of(user))


@transaction.atomic
def _count_attempt(limits: dict[str, int]) -> list[int]:
    now = timezone.now()
    SignInAttempt.objects.filter(at__lte=now - WINDOW).delete()
    for digest, limit in limits.items():
        times = list(SignInAttempt.objects.filter(digest=digest).order_by("at").values_list("at", flat=True))
        if len(times) >= limit:
            minutes = math.ceil((times[-limit] + WINDOW - now) / timedelta(minutes=1))
            raise Throttled(f"Too many wrong passwords. Try again in {minutes} min, or sign in with a link.")
    return [SignInAttempt.objects.create(digest=digest, at=now).pk for digest in limits]


def _digest(kind: str, value: str) -> str:
    # People type their password into the name's field.
    return salted_hmac(f"sign-in {kind}", value.casefold(), algorithm="sha256").hexdigest()


def hash_token(token: str) -> str:
    """Hashes a token for storage. Tokens are random and long, so a slow or salted hash would add nothing."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
