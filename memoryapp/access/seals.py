"""Seals show that a row is as Dreamdesk wrote it.

A seal is a keyed, salted digest of one row. The next audit event carries a hash of the new seals, so the log's chain
covers them. Code that changes a sealed row does so inside `resealing`, which first compares the row with its seal and
writes any difference into the log. So no later action can make an altered row look sound.

A seal that is replaced loses its salt. The chain then still verifies, but tells nothing about text that was erased.
"""

import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from django.db import connection, transaction
from django.db.models import QuerySet

from memoryapp.access.audit_chain import SEALS, Detail, record_event, record_events
from memoryapp.access.permissions import WORKER
from memoryapp.access.seal_upgrade import differences_from_git
from memoryapp.access.seal_withholding import MISMATCH, follow_version, withhold_altered
from memoryapp.access.sealed_rows import KINDS, ROWS_AT_ONCE, RowKind, kind_of
from memoryapp.models import Seal, Store, Token

_is_resealing_all = ContextVar("is_resealing_all", default=False)


class How(StrEnum):
    ALTERED = "altered"
    ADDED = "added"
    DELETED = "deleted"


class Standing(NamedTuple):
    """The newest seal of a row that should exist."""

    pk: int
    subject: int
    digest: str
    salt: str


@dataclass(frozen=True)
class Mismatch:
    kind: RowKind
    row: int
    subject: int
    how: How
    text: str = ""  # what the row's digest would now be made from
    seal_id: int | None = None

    @property
    def details(self) -> dict[str, Detail]:
        """For the audit event that keeps it."""
        return {"kind": self.kind.name, "row": self.row, self.kind.detail: self.subject, "how": self.how}


@contextmanager
def resealing(store: Store, *querysets: QuerySet[Any]) -> Iterator[None]:
    """Lets the block change, add or delete the rows that these querysets match before or after it.

    Record the action's audit event after the block, in the same transaction: it takes the seals into the chain.
    """
    if _is_resealing_all.get():
        yield
        return
    with transaction.atomic():
        _lock(store)
        seal_older_rows(store)
        scopes = [(kind_of(rows), rows, _ids(rows)) for rows in querysets]
        _accept_as_broken(store, [found for kind, _, ids in scopes for found in mismatches(store, kind, ids)])
        yield
        _seal(store, [found for kind, rows, ids in scopes for found in mismatches(store, kind, ids | _ids(rows))])
        if any(kind.name == "revision" for kind, _, _ in scopes):
            follow_version(store)


@contextmanager
def resealing_all(store: Store) -> Iterator[None]:
    """Lets the block rewrite any row of the store, as an erasure does. See `resealing`."""
    with transaction.atomic():
        _lock(store)
        seal_older_rows(store)
        _accept_as_broken(store, all_mismatches(store))
        outer = _is_resealing_all.set(True)
        try:
            yield
        finally:
            _is_resealing_all.reset(outer)
        _seal(store, all_mismatches(store))
        withhold_altered(store)


def all_mismatches(store: Store) -> list[Mismatch]:
    return [found for kind in KINDS for found in mismatches(store, kind)]


def mismatches(store: Store, kind: RowKind, ids: Collection[int] | None = None) -> Iterator[Mismatch]:
    """Compares rows with their seals: those with these ids, or else all of the kind."""
    rows, seals = kind.model._default_manager, Seal.objects.filter(kind=kind.name)
    if ids is None:
        yield from _compare(store, kind, rows.filter(store=store), seals.filter(store=store))
        return
    ordered = sorted(ids)  # looked up by id alone, or SQLite would walk the whole store for a long list
    for at in range(0, len(ordered), ROWS_AT_ONCE):
        batch = ordered[at : at + ROWS_AT_ONCE]
        yield from _compare(store, kind, rows.filter(pk__in=batch), seals.filter(row__in=batch))


def seal_older_rows(store: Store) -> None:
    """Seals a store from before there were seals, and logs where Git differs. Deleting seals does not make it one."""
    if store.seals.exists() or not store.versions.exists():  # without a version, it is only now being made
        return
    with transaction.atomic():
        _lock(store)
        if not store.audit_events.filter(details__has_key=SEALS).exists() and (unsealed := all_mismatches(store)):
            _seal(store, unsealed)
            # The upgrade revokes some tokens with no event of their own.
            revoked = list(store.tokens.exclude(revoked_at=None).order_by("pk").values_list("pk", flat=True))
            live = " ".join(token_seal(store, token) for token in store.tokens.filter(revoked_at=None).order_by("pk"))
            record_event(store, "store.sealed", actor=WORKER, rows=len(unsealed), tokens=revoked, token_seals=live)
            _log(store, [{**details, "how": How.ALTERED} for details in differences_from_git(store)])


def token_seal(store: Store, token: Token) -> str:
    """Ties a token to its secret. The event that made the token keeps this, or else the upgrade's."""
    return store.digest("token", str(token.pk), token.digest)


def _compare(store: Store, kind: RowKind, rows: QuerySet[Any], seals: QuerySet[Seal]) -> Iterator[Mismatch]:
    standing: dict[int, Standing] = {}
    for pk, row, is_removal, *rest in sorted(seals.values_list("pk", "row", "is_removal", *Standing._fields[1:])):
        if is_removal:
            standing.pop(row, None)
        else:
            standing[row] = Standing(pk, *rest)
    for row, subject, text in kind.read(rows):
        seal = standing.pop(row, None)
        if seal is None:
            yield Mismatch(kind, row, subject, How.ADDED, text)
        elif seal.digest != _digest(store, kind, row, seal.salt, text):
            yield Mismatch(kind, row, seal.subject, How.ALTERED, text, seal.pk)
    for row, seal in standing.items():
        yield Mismatch(kind, row, seal.subject, How.DELETED, seal_id=seal.pk)


def _accept_as_broken(store: Store, found: list[Mismatch]) -> None:
    """Moves findings into the log, where they stay, since their rows are about to be sealed again."""
    if found:
        _seal(store, found)
        _log(store, [mismatch.details for mismatch in found])


def _log(store: Store, findings: list[dict[str, Detail]]) -> None:
    record_events(store, [(MISMATCH, details) for details in findings], actor=WORKER)
    withhold_altered(store)


def _seal(store: Store, changed: list[Mismatch]) -> None:
    if not changed:
        return
    event, seals = _lock(store) + 1, []
    for found in changed:
        salt = secrets.token_hex(16)
        digest = _digest(store, found.kind, found.row, salt, found.text)
        seals.append((store.pk, event, found.kind.name, found.row, found.subject, digest, salt, not found.text))
    table, columns = Seal._meta.db_table, 'store_id, event, kind, "row", subject, digest, salt, is_removal'
    with connection.cursor() as cursor:  # an approval waits for this, and the ORM takes several times as long
        cursor.executemany(f"UPDATE {table} SET salt = '' WHERE id = %s", [[m.seal_id] for m in changed if m.seal_id])
        cursor.executemany(f"INSERT INTO {table} ({columns}) VALUES (%s, %s, %s, %s, %s, %s, %s, %s)", seals)


def _digest(store: Store, kind: RowKind, row: int, salt: str, text: str) -> str:
    return store.digest("seal", kind.name, str(row), salt, text)


def _ids(rows: QuerySet[Any]) -> set[int]:
    return set(rows.values_list("pk", flat=True))


def _lock(store: Store) -> int:
    """Takes the store's lock without reloading `store`, and returns the length of its log."""
    return Store.objects.select_for_update(no_key=True).values_list("audit_length", flat=True).get(pk=store.pk)
