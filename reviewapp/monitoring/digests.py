"""Where a store's morning digest goes, and when. It leaves only by a way that the operator has opened."""

from collections.abc import Sequence
from datetime import time
from enum import IntEnum
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.utils import timezone

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import WORKER, Actor, Right, require, rights_of
from memoryapp.accounts.schedule import next_night
from memoryapp.core.errors import DreamdeskError
from memoryapp.db.jobs import Task, lock_store, request_job
from memoryapp.models import Job, Store
from reviewapp.models.policy import Digest

MOST_RECIPIENTS = 50
LOOPBACK = ("127.0.0.1", "localhost", "::1")
NO_MAIL = "No mail server is set. The operator can set smtp_url in config.toml."


class Channel(IntEnum):
    """Each has a job of its own, so that trying one again does not repeat the other."""

    EMAIL = 1
    WEBHOOK = 2


@transaction.atomic
def set_digest(
    store: Store,
    *,
    actor: Actor,
    at: time | None = None,
    recipients: Sequence[str] | None = None,
    webhook: str | None = None,
    with_text: bool | None = None,
) -> Digest:
    """None leaves a setting as it is. With no recipient and no webhook, there is no digest."""
    require(actor, store, Right.MANAGE)
    lock_store(store)
    digest = Digest.of(store)
    before = {*digest.recipients, digest.webhook, ""}
    if recipients is not None and list(recipients) != digest.recipients:
        digest.recipients, digest.email_at, digest.email_error = checked_recipients(recipients), None, ""
    if webhook is not None:
        digest.webhook, digest.webhook_at, digest.webhook_error = webhook and checked_webhook(webhook), None, ""
    if with_text is not None:
        digest.with_text = with_text
    if at is not None:
        digest.at = at
    digest.next_at = next_night(digest.at, store.tzinfo, timezone.now()) if channels_of(digest) else None
    digest.save()
    how = {"recipients": len(digest.recipients), "webhook": int(bool(digest.webhook)), "text": int(digest.with_text)}
    added = " ".join(store.digest("destination", to) for to in sorted({*digest.recipients, digest.webhook} - before))
    record_event(store, "digest.set", actor=actor, added=added, **how)
    return digest


@transaction.atomic
def end_orphaned_destinations(store: Store, actor: Actor = WORKER) -> None:
    """Drops the addresses and the webhook that were entered by someone who is no longer an owner."""
    lock_store(store)
    digest, events = Digest.of(store), store.audit_events.filter(action="digest.set").select_related("user")
    users = {event.user for event in events if event.user}
    gone = {user for user in users if Right.MANAGE not in rights_of(Actor.of(user), store)}
    setters = {to: event.user for event in events.order_by("number") for to in event.details.get("added", "").split()}
    # Release 0.4 did not log what was entered, so any of those who saved the digest then may have entered it.
    suspect = next((event.user for event in events if "added" not in event.details and event.user in gone), None)
    destinations = filter(None, (*digest.recipients, digest.webhook))
    if ended := {to for to in destinations if setters.get(store.digest("destination", to), suspect) in gone}:
        digest.recipients = [address for address in digest.recipients if address not in ended]
        digest.webhook = "" if digest.webhook in ended else digest.webhook
        digest.next_at = digest.next_at if channels_of(digest) else None
        digest.save()
        record_event(store, "digest.cut", actor=actor, destinations=len(ended))


@transaction.atomic
def request_digest(store: Store, *, actor: Actor) -> list[Job]:
    require(actor, store, Right.MANAGE)
    if not (channels := channels_of(Digest.of(store))):
        raise DreamdeskError("The digest has nowhere to go. Give it a recipient or a webhook first.")
    return [request_job(store, Task.DIGEST, channel) for channel in channels]


def channels_of(digest: Digest) -> list[Channel]:
    return [Channel.EMAIL] * bool(digest.recipients) + [Channel.WEBHOOK] * bool(digest.webhook)


def checked_recipients(addresses: Sequence[str]) -> list[str]:
    if addresses and not settings.CONFIG.smtp_url:
        raise DreamdeskError(NO_MAIL)
    if len(addresses) > MOST_RECIPIENTS:
        raise DreamdeskError(f"The digest goes to at most {MOST_RECIPIENTS} addresses. Use a mailing list.")
    for address in addresses:
        try:
            validate_email(address)
        except ValidationError:
            raise DreamdeskError(f"{address!r} is not an email address.") from None
    return list(dict.fromkeys(addresses))


def checked_webhook(url: str) -> str:
    """Checked again at each sending, since the operator may have closed the host. No message repeats the path."""
    try:
        parts = urlsplit(url)
        is_plain = url.isascii() and url.isprintable() and " " not in url and "\\" not in url
        if not is_plain or parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError
    except ValueError:
        raise DreamdeskError("The webhook must be a URL such as https://hooks.slack.com/services/…") from None
    if "@" in parts.netloc:
        raise DreamdeskError("The webhook's URL cannot hold a user name or a password.")
    if parts.scheme == "http" and parts.hostname not in LOOPBACK:
        raise DreamdeskError("A webhook on another machine must use https.")
    if (host := webhook_host(url)) not in settings.CONFIG.webhook_hosts:
        raise DreamdeskError(f"Webhooks may not go to {host}. The operator can add it to webhook_hosts in config.toml.")
    return url


def webhook_host(url: str) -> str:
    """With its port, if it names one."""
    return urlsplit(url).netloc.lower()
