"""Checks a store's rows against their seals, and the seals against the audit log."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from django.db import transaction

from memoryapp.access.audit_chain import SEAL_FIELDS, SEALS, chain_end, hash_of_seals
from memoryapp.access.permissions import OPERATOR
from memoryapp.access.seal_withholding import MISMATCH
from memoryapp.access.sealed_rows import KINDS, RowKind
from memoryapp.access.seals import Mismatch, all_mismatches
from memoryapp.db.jobs import lock_store
from memoryapp.models import PageRevision, Store, User

TOKEN_DETAILS = ("role", "member", "profile", "number")


class Finding(NamedTuple):
    message: str
    entry: int | None = None
    is_lasting: bool = True  # or else it ends when the row is put back


def seal_faults(store: Store) -> list[Finding]:
    """Names each row that is not as it was sealed, or was not when Dreamdesk came to change it."""
    now = [_finding(found.kind, found.row, found.subject, found.how) for found in altered_rows(store)]
    return [*(found._replace(is_lasting=False) for found in now), *_logged_rows(store), *_altered_seals(store)]


def access_faults(store: Store) -> Iterator[str]:
    """Names each user who owns every store without being the operator, and each live token that the log disowns."""
    for user in User.objects.filter(is_superuser=True).exclude(username=OPERATOR.name).order_by("pk"):
        yield f"The user {user.username} was made a superuser outside Dreamdesk, and so owns every store."
    # The rows are read on both sides of the log, so that a token made or revoked meanwhile is no finding.
    live = store.tokens.filter(revoked_at=None).order_by("pk")
    tokens, made = list(live.all()), {}
    revoked: set[int] = set()
    for event in store.audit_events.filter(action__in=("token.created", "token.revoked", "store.sealed")):
        if event.action == "token.created":
            made[event.details.get("token")] = [event.user_id, *map(event.details.get, TOKEN_DETAILS)]
        else:
            revoked.update(event.details.get("tokens") or [event.details.get("token")])
    for token in tokens:
        if token.pk in revoked and live.filter(pk=token.pk).exists():
            yield f"Token {token.pk} was revoked, and was made to work again outside Dreamdesk."
        elif made.get(token.pk) != [token.made_by_id, token.role, token.user_id, token.profile_id, token.pinned_edit]:
            yield f"Token {token.pk} was {'altered' if token.pk in made else 'added'} outside Dreamdesk."


def altered_rows(store: Store) -> list[Mismatch]:
    """Returns each row that differs from its seal now."""
    if not all_mismatches(store):
        return []
    with transaction.atomic():
        lock_store(store)  # the first look held up nobody, and may have met a write halfway
        return all_mismatches(store)


def _logged_rows(store: Store) -> Iterator[Finding]:
    kinds = {kind.name: kind for kind in KINDS}
    for event in store.audit_events.filter(action=MISMATCH).order_by("number"):
        try:
            kind = kinds[event.details["kind"]]
            finding = _finding(kind, event.details["row"], event.details[kind.detail], event.details["how"])
        except (LookupError, TypeError, ValueError):  # the event itself was altered, which the chain's check reports
            continue
        yield Finding(
            f"{finding.message} Audit event {event.number} recorded that on {event.at:%Y-%m-%d}.", finding.entry
        )


def _altered_seals(store: Store) -> Iterator[Finding]:
    length, _ = chain_end(store)
    events = store.audit_events.filter(number__lte=length, details__has_key=SEALS)
    carried = {number: details[SEALS] for number, details in events.values_list("number", "details").iterator()}
    seals = store.seals.filter(event__lte=length).order_by("event", "pk").values_list("event", *SEAL_FIELDS)
    actual = {
        number: hash_of_seals([seal[1:] for seal in group])
        for number, group in groupby(seals.iterator(), key=lambda seal: seal[0])
    }
    for number in sorted({*carried, *actual}):
        # An event that is missing is for the chain's check to report.
        if carried.get(number) != actual.get(number) and store.audit_events.filter(number=number).exists():
            yield Finding(
                f"The seals of audit event {number} were altered, so the rows that it wrote cannot be trusted."
            )


def _finding(kind: RowKind, row: int, subject: int, how: str) -> Finding:
    name = str(subject)
    if kind.subject == "user":
        name = User.objects.filter(pk=subject).values_list("username", flat=True).first() or f"user {subject}"
    message = f"{kind.wording.format(row=row, subject=name)} was {how} outside Dreamdesk."
    if kind.name == "page" and (page := PageRevision.objects.filter(pk=row).first()):
        message += f" The page is {page.path}."
    return Finding(message, subject if kind.subject == "entry" else None)
