"""The shape of a part, and what parts share."""

import base64
import hmac
import json
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from cryptography.fernet import Fernet, InvalidToken
from django.db.models import QuerySet

from memoryapp.core.errors import DreamdeskError
from memoryapp.models import Entry, Source, Store

Json = dict[str, Any]
RESTORED = "backup.restored"  # the action of the event at which two installations part


@dataclass(frozen=True)
class Restored:
    """A store that a ledger is applied to. Above the last ids, the ledger's mean other things than this store's."""

    store: Store
    last_source: int
    last_entry: int
    leaves_copies: bool  # the folders and hosted stores in the ledger are not this store's to write

    @property
    def shared_sources(self) -> QuerySet[Source]:
        return self.store.sources.filter(pk__lte=self.last_source)

    @property
    def shared_entries(self) -> QuerySet[Entry]:
        return self.store.entries.filter(pk__lte=self.last_entry)

    @property
    def later_sources(self) -> QuerySet[Source]:
        """Those that were stored here since the restore."""
        return self.store.sources.published().filter(pk__gt=self.last_source, is_incognito=False)

    def news(self, items: list[Json], *actions: str) -> list[Json]:
        """Returns the items whose `event`, which had one of these actions, is not in this store's log."""
        known = set(self.store.audit_events.filter(action__in=actions).values_list("hash", flat=True))
        return [item for item in items if item["event"] and item["event"] not in known]

    def rows_made_by(self, events: Collection[str], action: str, detail: str) -> set[int]:
        """Returns the ids that this store's copies of these events name."""
        logged, wanted = self.store.audit_events.filter(action=action).values_list("hash", "details"), set(events)
        return {details[detail] for event, details in logged if event in wanted}


class Part(NamedTuple):
    name: str
    write: Callable[[Store], Any]
    apply: Callable[[Restored, Any], None]


def last_events(store: Store, detail: str, *actions: str) -> dict[int, str]:
    """Returns the hash of the newest event with one of these actions, by the id that it names under `detail`."""
    events = store.audit_events.filter(action__in=actions).order_by("number").values_list("hash", "details")
    return {details[detail]: event for event, details in events}


def last_event(store: Store, *actions: str) -> str:
    """Returns the hash of the newest event with one of these actions; empty if there is none."""
    return store.audit_events.filter(action__in=actions).order_by("number").values_list("hash", flat=True).last() or ""


def events_of_deleted(store: Store, action: str, detail: str, rows: QuerySet[Any]) -> list[str]:
    """Returns the hashes of the events that made a row which is no longer among these. See `Restored.rows_made_by`."""
    events = list(store.audit_events.filter(action=action).order_by("number").values_list("hash", "details"))
    live = set(rows.values_list("pk", flat=True))  # afterwards, or a row made meanwhile would seem deleted
    return [event for event, details in events if details[detail] not in live]


def encrypt(store: Store, value: Json) -> str:
    """Encrypts what cannot be carried as hashes: names, paths and passwords. Only the store's backups have the key."""
    return Fernet(_key(store)).encrypt(json.dumps(value).encode()).decode()


def decrypt(store: Store, text: str) -> Json:
    try:
        return dict(json.loads(Fernet(_key(store)).decrypt(text)))
    except (InvalidToken, ValueError, TypeError):
        raise DreamdeskError("That ledger is damaged or has been edited, so nothing was done. Use another.") from None


def _key(store: Store) -> bytes:
    return base64.urlsafe_b64encode(hmac.digest(store.key.encode(), b"\xffledger key", "sha256"))
