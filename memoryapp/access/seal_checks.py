"""Checks a store's rows against their seals, and the seals against the audit log."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef

from memoryapp.access.audit_chain import SEAL_FIELDS, SEALS, chain_end, hash_of_seals
from memoryapp.access.permissions import OPERATOR
from memoryapp.access.seal_withholding import MISMATCH, logged_revisions
from memoryapp.access.sealed_rows import KINDS, RowKind, kind_of
from memoryapp.access.seals import Mismatch, all_mismatches, mismatches, token_seal
from memoryapp.core.entry_state import EntryState
from memoryapp.db.jobs import lock_store
from memoryapp.models import EntryRevision, PageRevision, Store, User
from memoryapp.rows.version_commits import as_stored

TOKEN_DETAILS = ("role", "member", "profile", "number")
LEFT_OUT = "[left out: this entry was altered outside Dreamdesk]"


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
    seals: set[str] = set()
    for event in store.audit_events.filter(action__in=("token.created", "token.revoked", "store.sealed")):
        seals.update(str(event.details.get("token_seals")).split())
        if event.action == "token.created":
            made[event.details.get("token")] = [event.user_id, *map(event.details.get, TOKEN_DETAILS)]
        else:
            revoked.update(event.details.get("tokens") or [event.details.get("token")])
    for token in tokens:
        stands = [token.made_by_id, token.role, token.user_id, token.profile_id, token.pinned_edit]
        if token.pk in revoked and live.filter(pk=token.pk).exists():
            yield f"Token {token.pk} was revoked, and was made to work again outside Dreamdesk."
        elif made.get(token.pk) != stands or token_seal(store, token) not in seals:
            yield f"Token {token.pk} was {'altered' if token.pk in made else 'added'} outside Dreamdesk."


def altered_rows(store: Store) -> list[Mismatch]:
    """Returns each row that differs from its seal now."""
    if not all_mismatches(store):
        return []
    with transaction.atomic():
        lock_store(store)  # the first look held up nobody, and may have met a write halfway
        return all_mismatches(store)


def as_sealed(store: Store, revision_ids: Sequence[int]) -> dict[int, EntryState]:
    """Loads revisions for Git. One that was altered, or has inherited the text of one, gives up its words."""
    found, altered = as_stored(store, revision_ids), logged_revisions(store)
    revisions = EntryRevision.objects.filter(store=store)
    if suspects := [mismatch.row for mismatch in mismatches(store, kind_of(revisions), revision_ids)]:
        with transaction.atomic():
            lock_store(store)  # as in `altered_rows`
            altered.update(mismatch.row for mismatch in mismatches(store, kind_of(revisions), suspects))
    if altered:
        same = revisions.filter(pk__in=altered, pk__lte=OuterRef("pk"), entry=OuterRef("entry"), text=OuterRef("text"))
        for pk in found.keys() & set(revisions.filter(Exists(same)).values_list("pk", flat=True)):
            found[pk] = replace(found[pk], text=LEFT_OUT, project="", person="", episodes=(), overtaken=())
    return found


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
