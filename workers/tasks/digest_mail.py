"""The morning digest's words, and sending them by email or to a Slack-compatible webhook."""

import json
import smtplib
from dataclasses import dataclass
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import unquote, urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends.smtp import EmailBackend
from django.urls import reverse

from memoryapp.core.errors import DreamdeskError
from memoryapp.core.text import count
from memoryapp.models import Store
from memoryapp.privacy.blocklist import TAKEN_OUT, finder
from reviewapp.changes.operations import Op, Risk
from reviewapp.installation.address import console_address
from reviewapp.monitoring.digests import LOOPBACK, NO_MAIL, checked_webhook, webhook_host
from reviewapp.monitoring.store_status import Morning, mornings
from reviewapp.review.decisions import pending_changes

MOST_TEXTS = 5
TIMEOUT_SECONDS = 20
SMTP_PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": 465}


class Undelivered(Exception):
    """Sending failed, but may work later. The message names no secret."""


@dataclass(frozen=True)
class Letter:
    subject: str
    lines: list[str]
    texts: list[str]  # memory's own words, only if the owner has asked for them
    links: list[tuple[str, str]]

    @property
    def body(self) -> str:
        parts = (self.lines, [f"- {text}" for text in self.texts], [f"{label}: {url}" for label, url in self.links])
        return "\n\n".join("\n".join(part) for part in parts if part) + "\n"


def compose(store: Store, *, with_text: bool) -> Letter:
    [morning], address = mornings([store]), settings.CONFIG.base_url or console_address()
    subject = f"{count(morning.pending, 'change')} to review" if morning.pending else "nothing to review"
    subject += ", and the night needs a look" if morning.alerts else ""
    subject += ", and a dream waits for answers" if morning.awaits_answers else ""
    lines = [*morning.alerts, morning.night, morning.automatic, _queue_line(morning), morning.ageing]
    links = [("Review", reverse("review", args=[store.name]))] if morning.pending else []
    if morning.dream:
        links.append(("The night's dream", reverse("dream", args=[store.name, morning.dream.pk])))
    else:
        links.append(("Dreams", reverse("dreams", args=[store.name])))
    return Letter(
        f"Dreamdesk, {store.name}: {subject}",
        [line for line in lines if line],
        _first_texts(store) if with_text else [],
        [(label, address.rstrip("/") + path) for label, path in links],
    )


def send_email(letter: Letter, recipients: list[str]) -> None:
    if not settings.CONFIG.smtp_url:
        raise DreamdeskError(NO_MAIL)
    server = urlsplit(settings.CONFIG.smtp_url)
    connection = EmailBackend(
        host=server.hostname,
        port=server.port or SMTP_PORTS[server.scheme],
        username=unquote(server.username or ""),
        password=unquote(server.password or ""),
        use_tls=server.scheme == "smtp+tls",
        use_ssl=server.scheme == "smtps",
        timeout=TIMEOUT_SECONDS,
    )
    headers = {"Auto-Submitted": "auto-generated"}
    try:
        EmailMessage(
            letter.subject, letter.body, settings.CONFIG.mail_from, recipients, connection=connection, headers=headers
        ).send()
    except smtplib.SMTPRecipientsRefused:
        raise DreamdeskError("The mail server refused every recipient. Check the addresses.") from None
    except smtplib.SMTPResponseException as error:
        kind = DreamdeskError if error.smtp_code >= 500 else Undelivered
        raise kind(f"The mail server answered {error.smtp_code}. Check smtp_url and mail_from.") from None
    except OSError as error:
        raise Undelivered(f"The mail server {server.hostname} cannot be used ({type(error).__name__}).") from None


def send_webhook(letter: Letter, url: str) -> None:
    host = webhook_host(checked_webhook(url))
    lines = [f"*{_escaped(letter.subject)}*", *map(_escaped, letter.lines), *(f"• {_escaped(t)}" for t in letter.texts)]
    lines.append(" · ".join(f"<{_escaped(link)}|{label}>" for label, link in letter.links))
    body = json.dumps({"text": "\n".join(lines), "unfurl_links": False, "unfurl_media": False}).encode()
    opener = build_opener(_NoRedirects, ProxyHandler({} if urlsplit(url).hostname in LOOPBACK else None))
    try:
        opener.open(Request(url, body, {"Content-Type": "application/json"}), timeout=TIMEOUT_SECONDS).close()
    except HTTPError as error:
        error.close()
        kind = Undelivered if error.code == 429 or error.code >= 500 else DreamdeskError
        raise kind(f"The webhook at {host} answered {error.code}. Check that its URL still holds.") from None
    except (OSError, HTTPException):
        raise Undelivered(f"The webhook at {host} cannot be reached.") from None


class _NoRedirects(HTTPRedirectHandler):
    """Refuses redirects, which could lead to a host that the operator has not allowed."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def _queue_line(morning: Morning) -> str:
    if not morning.pending:
        return "No change is waiting."
    among = [
        morning.conflicts and count(morning.conflicts, "conflict"),
        morning.quarantined and f"{morning.quarantined} quarantined",
    ]
    named = " and ".join(part for part in among if part)
    careful = f", {morning.risky} of them for a careful look{f' ({named})' if named else ''}" if morning.risky else ""
    return f"{count(morning.pending, 'change')} {'waits' if morning.pending == 1 else 'wait'}{careful}."


def _first_texts(store: Store) -> list[str]:
    """The first pending texts, but never a quarantined one: agents read mail and chat too."""
    first = pending_changes(store).exclude(risk=Risk.QUARANTINED).exclude(op=Op.RECORD)[:MOST_TEXTS]
    return finder(store, TAKEN_OUT).mask_all([f"{change.op}: {' '.join(change.text.split())}" for change in first])


def _escaped(text: str) -> str:
    """Escapes what Slack would read as a link or a mention."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
